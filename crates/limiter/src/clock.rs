use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::SystemTime,
};

use ebbgate_model::{Span, Timestamp};

/// The system's time, or one that moves only when told to: for tests, and for replaying a log.
#[derive(Debug, Clone, Default)]
pub struct Clock(Option<Arc<AtomicU64>>);

impl Clock {
    pub const SYSTEM: Self = Self(None);

    /// Clones of it share one time.
    pub fn starting_at(time: Timestamp) -> Self {
        Self(Some(Arc::new(time.millis().into())))
    }

    pub fn now(&self) -> Timestamp {
        self.given().unwrap_or_else(|| {
            #[expect(
                clippy::disallowed_methods,
                reason = "the one place that reads the wall clock"
            )]
            let since_epoch = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
            Timestamp::from_millis(since_epoch.unwrap_or_default().as_millis() as u64)
        })
    }

    /// The time, unless it is the system's.
    pub fn given(&self) -> Option<Timestamp> {
        self.0.as_ref().map(|time| Timestamp::from_millis(time.load(Ordering::Relaxed)))
    }

    /// # Panics
    /// On the system's clock.
    pub fn set(&self, time: Timestamp) {
        let given = self.0.as_ref().expect("the system's clock cannot be set");
        given.store(time.millis(), Ordering::Relaxed);
    }

    /// # Panics
    /// On the system's clock.
    pub fn advance(&self, span: Span) {
        self.set(self.now() + span);
    }
}
