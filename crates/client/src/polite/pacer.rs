//! What one server has said is left, less what has been sent since.

use std::{pin::pin, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, timeout_at},
};

use crate::{Backoff, ComeBack, Cost, Signal};

/// While nothing is known, one request goes ahead, and the others wait this long for its reply.
const SCOUTING: Duration = Duration::from_secs(1);
/// With less than a fifth of a quota left, the rest is spread over the time until its reset.
const LOW: u64 = 5;

#[derive(Default)]
pub(super) struct Pacer {
    state: Mutex<State>,
    /// Tasks take their turns in order, and only the first watches the clock.
    line: tokio::sync::Mutex<()>,
    news: Notify,
}

#[derive(Default)]
struct State {
    /// `None` until the first reply.
    allowances: Option<Vec<Allowance>>,
    paused_until: Option<Instant>,
    last_sent: Option<Instant>,
    sent: Spend,
    under_way: Spend,
}

struct Allowance {
    unit: Unit,
    left: u64,
    size: u64,
    resets_at: Instant,
}

#[derive(Clone, Copy)]
enum Unit {
    Requests,
    Tokens,
}

/// By [`Unit`].
type Spend = [u64; 2];

/// A request that is under way.
pub(super) struct Turn<'a> {
    pacer: &'a Pacer,
    cost: Spend,
    /// All that had been sent, with this one.
    sent: Spend,
}

impl Pacer {
    pub async fn turn(&self, cost: &Cost, backoff: &Backoff) -> Result<Turn<'_>, ComeBack> {
        let (cost, _place) = ([cost.of("requests"), cost.of("tokens")], self.line.lock().await);
        loop {
            let news = pin!(self.news.notified());
            let now = Instant::now();
            let ready_at = {
                let mut state = self.state.lock();
                let Some(ready_at) = state.ready_at(cost, now, backoff)? else {
                    state.send(cost, now);
                    return Ok(Turn { pacer: self, cost, sent: state.sent });
                };
                ready_at
            };
            let _ = timeout_at(ready_at, news).await;
        }
    }

    pub fn is_holding_back(&self) -> bool {
        !matches!(self.state.lock().ready_at([1, 0], Instant::now(), &Backoff::default()), Ok(None))
    }
}

impl State {
    /// `None` for now.
    fn ready_at(
        &self,
        cost: Spend,
        now: Instant,
        backoff: &Backoff,
    ) -> Result<Option<Instant>, ComeBack> {
        let last_sent = self.last_sent.unwrap_or(now);
        let scouted = (self.under_way != [0, 0]).then(|| last_sent + SCOUTING);
        let (mut wall, mut pace) =
            (self.paused_until, scouted.filter(|_| self.allowances.is_none()));
        for Allowance { unit, left, size, resets_at } in self.allowances.iter().flatten() {
            let room = left / cost[*unit as usize].max(1);
            match room {
                0 if *resets_at > now => wall = wall.max(Some(*resets_at)),
                // There is more now, and only a reply says how much.
                0 => pace = pace.max(scouted),
                _ if *resets_at > now && left.saturating_mul(LOW) < *size => {
                    let gap = (*resets_at - last_sent).div_f64(room as f64 + 1.0);
                    pace = pace.max(Some(last_sent + gap.min(backoff.cap)));
                }
                _ => {}
            }
        }
        // A reply that is still to come may show that there is room after all.
        let certain = if self.under_way == [0, 0] { wall } else { self.paused_until };
        backoff.bear(certain.unwrap_or(now) - now)?;
        Ok(wall.max(pace).filter(|ready_at| *ready_at > now))
    }

    fn send(&mut self, cost: Spend, now: Instant) {
        for allowance in self.allowances.iter_mut().flatten() {
            allowance.left = allowance.left.saturating_sub(cost[allowance.unit as usize]);
        }
        let add = |sum: Spend| [0, 1].map(|unit| sum[unit].wrapping_add(cost[unit]));
        (self.sent, self.under_way, self.last_sent) =
            (add(self.sent), add(self.under_way), Some(now));
    }
}

impl Turn<'_> {
    pub fn learn(self, signal: &Signal) {
        let (now, mut state) = (Instant::now(), self.pacer.state.lock());
        let allowances = signal.quotas.iter().filter_map(|quota| {
            let unit = match &*quota.unit {
                "requests" => Unit::Requests,
                "tokens" => Unit::Tokens,
                _ => return None,
            };
            // The server may not have counted what was sent later, nor what is still under way.
            let index = unit as usize;
            let later = state.sent[index].wrapping_sub(self.sent[index]);
            let uncounted = later.max(state.under_way[index].wrapping_sub(self.cost[index]));
            let (left, size) =
                (quota.remaining?.saturating_sub(uncounted), quota.limit.unwrap_or(10 * LOW));
            Some(Allowance { unit, left, size, resets_at: now + quota.reset.or(quota.window)? })
        });
        state.allowances = Some(allowances.collect());
        state.paused_until = state.paused_until.max(signal.retry_after.map(|wait| now + wait));
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let under_way = &mut self.pacer.state.lock().under_way;
        *under_way = [0, 1].map(|unit| under_way[unit].wrapping_sub(self.cost[unit]));
        self.pacer.news.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::time::sleep;

    use super::*;
    use crate::Quota;

    #[tokio::test(start_paused = true)]
    async fn many_tasks_fill_each_window_and_overrun_none() {
        let (pacer, began, used) = (Pacer::default(), Instant::now(), Mutex::new([0; 9]));
        let window = Duration::from_secs(10);
        let call = async |task: u64| {
            let turn = pacer.turn(&Cost::default(), &Backoff::default()).await.unwrap();
            sleep(Duration::from_millis(task % 7 * 5)).await;
            let index = (began.elapsed().as_secs() / 10) as usize;
            used.lock()[index] += 1;
            let (remaining, reset) = (
                Some(40 - used.lock()[index]),
                Some(window * (index as u32 + 1) - began.elapsed()),
            );
            sleep(Duration::from_millis(task % 5 * 20)).await;
            let quota = Quota { limit: Some(40), remaining, reset, ..Quota::named("", "requests") };
            turn.learn(&Signal { retry_after: None, quotas: vec![quota] });
        };
        join_all((0..150).map(call)).await;
        let used = used.into_inner();
        assert!(used[..3].iter().all(|used| (38..=40).contains(used)) && used[4] == 0, "{used:?}");
    }
}
