use std::time::{Duration, SystemTime};

use ebbgate_model::{Span, words};

/// How often and how long to wait for a server.
#[derive(Debug, Clone, Copy)]
pub struct Backoff {
    /// The first one included.
    pub attempts: u32,
    /// Without an instruction, the wait is random from zero up to this, doubled for each failure.
    pub base: Duration,
    /// The doubling stops here.
    pub cap: Duration,
    /// An instruction to wait for longer is an error, at once. It is never cut short.
    pub patience: Duration,
}

impl Default for Backoff {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self {
            attempts: 5,
            base: Duration::from_millis(500),
            cap: seconds(30),
            patience: seconds(60),
        }
    }
}

/// The wait would be longer than the caller's [patience](Backoff::patience).
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error("the limit has no room for {}", words::roughly(Span::from_millis(wait.as_millis() as u64)))]
pub struct ComeBack {
    pub wait: Duration,
    pub at: SystemTime,
}

impl Backoff {
    /// The wait after `failures` failures. `told` is the server's instruction; a little is added to
    /// it, so that all who were told the same do not return together.
    pub fn delay(&self, failures: u32, told: Option<Duration>) -> Result<Duration, ComeBack> {
        let jitter = |longest: Duration| longest.mul_f64(rand::random());
        Ok(match told {
            Some(told) => self.bear(told)? + jitter(self.base.min(told / 10)),
            None => jitter(
                self.base.saturating_mul(1 << failures.saturating_sub(1).min(30)).min(self.cap),
            ),
        })
    }

    pub(crate) fn bear(&self, wait: Duration) -> Result<Duration, ComeBack> {
        if wait <= self.patience {
            Ok(wait)
        } else {
            Err(ComeBack { wait, at: crate::signal::now() + wait })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_is_never_cut_short_and_a_guess_is_capped() {
        let (backoff, seconds) = (Backoff::default(), Duration::from_secs);
        let delays = |failures, told| (0..500).map(move |_| backoff.delay(failures, told).unwrap());
        assert!(
            delays(1, Some(seconds(45))).all(|delay| delay >= seconds(45) && delay < seconds(46))
        );
        assert!(delays(1, None).all(|delay| delay <= backoff.base));
        assert!(delays(u32::MAX, None).all(|delay| delay <= backoff.cap));
        assert!(
            delays(9, None).min() < Some(seconds(10)) && delays(9, None).max() > Some(seconds(20))
        );
        assert_eq!(backoff.delay(1, Some(seconds(61))).unwrap_err().wait, seconds(61));
    }
}
