//! Keeps work that reads everything from taking what decisions need.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::Limiter;

/// How many times as long as it has worked.
const RESTS: u32 = 11;
/// The timer is no finer.
const STRETCH: Duration = Duration::from_millis(1);

/// When work rests.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rest {
    Always,
    /// For work that someone waits for.
    WhileBusy,
}

pub struct Pace<'a> {
    limiter: &'a Limiter,
    rest: Rest,
    working_since: Instant,
}

impl Limiter {
    pub fn pace(&self, rest: Rest) -> Pace<'_> {
        Pace { limiter: self, rest, working_since: Instant::now() }
    }
}

impl Pace<'_> {
    /// To be called between two pieces of the work, with no lock held.
    pub async fn rest(&mut self) {
        let worked = self.working_since.elapsed();
        if worked >= STRETCH {
            if self.rest == Rest::Always || self.limiter.is_busy() {
                sleep(worked * RESTS).await;
            }
            self.working_since = Instant::now();
        }
    }
}

#[cfg(test)]
mod tests {
    use ebbgate_model::{Check, Name, Retention, TenantId, TenantSettings};
    use tokio::time::advance;

    use super::*;
    use crate::{Clock, MasterSecret, Policy, TenantPolicy};

    #[tokio::test(start_paused = true)]
    async fn work_that_someone_waits_for_rests_only_while_the_fleet_is_busy() {
        let secret = MasterSecret::generate();
        let limiter = Limiter::new([].into(), &secret, Clock::SYSTEM);
        let settings = TenantSettings::named("Acme".parse().unwrap());
        let tenant = TenantPolicy::new(
            TenantId::INSTALLATION,
            Name::SIGN_IN,
            settings,
            &Retention::STANDARD,
            &secret,
            "",
        )
        .unwrap();
        limiter.set_nodes(10);
        for (rest, decisions, rested) in
            [(Rest::WhileBusy, 100, 55), (Rest::WhileBusy, 99, 0), (Rest::Always, 0, 55)]
        {
            for _ in 0..decisions {
                let policy = Policy { plan: None, tenant: &tenant, key: None };
                limiter.check(policy, &Check::default()).await.unwrap();
            }
            limiter.flush_journal(&|_| None, &|_| false).await;
            let mut pace = limiter.pace(rest);
            advance(Duration::from_millis(5)).await;
            let worked = Instant::now();
            pace.rest().await;
            assert_eq!(worked.elapsed().as_millis(), rested, "{rest:?}, {decisions}");
        }
    }
}
