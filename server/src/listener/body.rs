//! A request's body, which must come in good time, and fit the memory that all bodies share.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use axum::{BoxError, body::Bytes};
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Sleep, sleep},
};

const WITHIN: Duration = Duration::from_secs(30);
/// A body of up to this size always has room, so that large ones cannot keep checks out.
const SMALL: usize = 16 * 1024;

/// In bytes.
pub fn budget() -> Arc<Semaphore> {
    Semaphore::new(128 * 1024 * 1024).into()
}

#[derive(Debug, thiserror::Error)]
pub enum Cutoff {
    #[error("the body must arrive within {} seconds", WITHIN.as_secs())]
    Slow,
    #[error("too many large requests are arriving at once; try again in a moment")]
    Crowded,
}

pub struct Guarded {
    body: Incoming,
    /// Begins when it is first waited for.
    deadline: Option<Pin<Box<Sleep>>>,
    read: usize,
    /// `None` if it says that it is small.
    budget: Option<Arc<Semaphore>>,
    taken: Option<OwnedSemaphorePermit>,
}

impl Guarded {
    pub fn wrap(body: Incoming, budget: &Arc<Semaphore>) -> axum::body::Body {
        let budget =
            body.size_hint().upper().is_none_or(|size| size > SMALL as u64).then(|| budget.clone());
        axum::body::Body::new(Self { body, deadline: None, read: 0, budget, taken: None })
    }

    fn account(&mut self, frame: Frame<Bytes>) -> Result<Frame<Bytes>, BoxError> {
        let size = frame.data_ref().map_or(0, Bytes::len);
        self.read += size;
        if let Some(budget) = self.budget.clone().filter(|_| self.read > SMALL) {
            let share = budget.try_acquire_many_owned(size as u32).map_err(|_| Cutoff::Crowded)?;
            match &mut self.taken {
                Some(taken) => taken.merge(share),
                None => self.taken = Some(share),
            }
        }
        Ok(frame)
    }
}

impl Body for Guarded {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) {
            return Poll::Ready(frame.map(|frame| self.account(frame?)));
        }
        let deadline = self.deadline.get_or_insert_with(|| Box::pin(sleep(WITHIN)));
        deadline.as_mut().poll(context).map(|()| Some(Err(Cutoff::Slow.into())))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
