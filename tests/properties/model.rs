//! Each algorithm against a naive model that remembers every request that was admitted.

use ebbgate_limiter::{Clock, Policy};
use ebbgate_model::{Algorithm, Check, Costs, Name, Span};
use proptest::{prelude::*, sample::select};
use serde_json::json;

use super::{for_all, limiter, store, tenant};
use crate::harness::{Backend, START};

const DAY: u64 = 86_400_000;
/// The tenant's zone is Asia/Kolkata, whose clocks never change.
const ZONE_OFFSET: u64 = 19_800_000;

#[derive(Debug, Clone)]
struct Case {
    algorithm: Algorithm,
    amount: u64,
    burst: u64,
    window: u64,
    requests: Vec<Request>,
}

/// Lengths are in thousandths of the window, and the cost in thousandths of what fits at once.
#[derive(Debug, Clone)]
struct Request {
    pause: u64,
    cost: u64,
    /// The lease that it asks for, and the wait that it offers.
    patience: u64,
    /// After a refusal it waits as told and tries again.
    obeys: bool,
    /// Before it, the oldest open lease is settled.
    releases: bool,
}

fn cases() -> impl Strategy<Value = Case> {
    let amounts = || prop_oneof![4 => 1..30_u64, 1 => 1..=1_000_000_000_000_u64];
    let request = (
        prop_oneof![Just(0), 0..100_u64, 0..1500_u64],
        0..600_u64,
        0..1000_u64,
        any::<[bool; 2]>(),
    )
        .prop_map(|(pause, cost, patience, [obeys, releases])| Request {
            pause,
            cost,
            patience,
            obeys,
            releases,
        });
    let windows = prop_oneof![1000..60_000_u64, 1000..DAY];
    (select(Algorithm::ALL), amounts(), 1..3000_u64, windows, prop::collection::vec(request, 1..60))
        .prop_map(|(algorithm, amount, burst, window, requests)| {
            let burst = if algorithm.is_bucket() {
                (amount * burst / 1000).clamp(1, 1_000_000_000_000)
            } else {
                amount
            };
            let window = if algorithm == Algorithm::Calendar { DAY } else { window };
            Case { algorithm, amount, burst, window, requests }
        })
}

struct Admitted {
    at: u64,
    cost: u64,
    /// How long it counts, in a sliding window or as a lease.
    lasts: u64,
    reservation: Option<String>,
}

impl Case {
    /// What is in use at `now`, in `1 / window` of a unit. With `slack`, charges count for a slot
    /// longer, which is as much as the limiter may add.
    fn in_use(&self, history: &[Admitted], now: u64, slack: bool) -> u128 {
        let parts = |admitted: &Admitted| u128::from(admitted.cost) * u128::from(self.window);
        let sum = |counts: &dyn Fn(&Admitted) -> bool| {
            history.iter().filter(|one| counts(one)).map(parts).sum()
        };
        match self.algorithm {
            Algorithm::SlidingWindow | Algorithm::Concurrency => {
                sum(&|one| now < one.at + one.lasts + if slack { self.window / 22 } else { 0 })
            }
            Algorithm::FixedWindow => sum(&|one| one.at / self.window == now / self.window),
            Algorithm::Calendar => {
                sum(&|one| (one.at + ZONE_OFFSET) / DAY == (now + ZONE_OFFSET) / DAY)
            }
            // The most by which any stretch of time up to now has outrun the rate.
            Algorithm::TokenBucket | Algorithm::LeakyBucket => (0..history.len())
                .map(|first| {
                    let drained = u128::from(now - history[first].at) * u128::from(self.amount);
                    history[first..].iter().map(parts).sum::<u128>().saturating_sub(drained)
                })
                .max()
                .unwrap_or(0),
        }
    }

    /// The wait in milliseconds, if the model admits the request.
    fn admits(
        &self,
        history: &[Admitted],
        now: u64,
        cost: u64,
        max_wait: u64,
        slack: bool,
    ) -> Option<u64> {
        let in_use = self.in_use(history, now, slack);
        let wait = if self.algorithm == Algorithm::LeakyBucket {
            (in_use / u128::from(self.amount)) as u64
        } else {
            0
        };
        (in_use <= u128::from(self.burst - cost) * u128::from(self.window) && wait <= max_wait)
            .then_some(wait)
    }
}

async fn follows_the_model(backend: Backend, case: Case) {
    let clock = Clock::starting_at(START.parse().unwrap());
    let limiter = limiter(store(backend, &clock).await, clock.clone());
    let window = if case.algorithm == Algorithm::Calendar {
        "day".to_owned()
    } else {
        format!("{}ms", case.window)
    };
    let burst = case.algorithm.is_bucket().then_some(case.burst);
    let limit = json!({"name": "main", "algorithm": case.algorithm, "limit": case.amount, "window": window, "burst": burst});
    let tenant = tenant(json!({"name": "A", "timezone": "Asia/Kolkata", "limits": [limit]}));
    let policy = Policy { plan: None, tenant: &tenant, key: None };
    let leases = case.algorithm == Algorithm::Concurrency;

    let mut history = Vec::<Admitted>::new();
    for request in &case.requests {
        clock.advance(Span::from_millis(request.pause * case.window / 1000));
        if leases && request.releases && !history.is_empty() {
            let reservation =
                limiter.open_reservation(history[0].reservation.as_ref().unwrap()).unwrap();
            if limiter.settle(policy, &reservation, &Costs::default()).await.unwrap().settled {
                history.remove(0);
            } else {
                history.rotate_left(1);
            }
        }
        let (cost, patience) =
            ((request.cost * case.burst / 1000).max(1), request.patience * case.window / 1000);
        let lasts = if leases { patience.max(1000) } else { case.window };
        let check = Check {
            cost: Costs([(Name::REQUESTS, cost)].into()),
            max_wait: Some(Span::from_millis(patience)),
            reserve: leases.then_some(Span::from_millis(lasts)),
            ..Check::default()
        };
        for retry in [false, true] {
            let (now, decision) =
                (clock.now().millis(), limiter.check(policy, &check).await.unwrap());
            let Some(refusal) = decision.refusal else {
                let wait = case
                    .admits(&history, now, cost, patience, false)
                    .expect("admitted beyond the limit");
                assert_eq!(decision.wait_ms.unwrap_or(0), wait);
                history.push(Admitted { at: now, cost, lasts, reservation: decision.reservation });
                break;
            };
            assert_eq!(
                case.admits(&history, now, cost, patience, true),
                None,
                "refused with room to spare"
            );
            assert!(!retry, "waiting for Retry-After was not enough");
            if !request.obeys {
                break;
            }
            clock.advance(Span::seconds(refusal.retry_after));
        }
    }
}

#[test]
fn the_embedded_store_never_over_admits_and_its_waits_suffice() {
    for_all(1500, cases(), async |case| follows_the_model(Backend::Standalone, case).await);
}

#[test]
#[ignore = "needs Redis: ./dev test"]
fn redis_never_over_admits_and_its_waits_suffice() {
    for_all(300, cases(), async |case| follows_the_model(Backend::Fleet, case).await);
}
