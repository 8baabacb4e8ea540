use http::{HeaderName, HeaderValue};
use proptest::prelude::*;

use super::*;

/// 1,801,396,800 as a Unix time.
const DATE: &str = "date: Sun, 31 Jan 2027 12:00:00 GMT";

fn read(status: u16, lines: &str) -> Signal {
    let header = |line: &str| {
        let (name, value) = line.trim().split_once(": ")?;
        Some((name.parse::<HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?))
    };
    Signal::read(
        status.try_into().unwrap(),
        &lines.lines().chain([DATE]).filter_map(header).collect(),
    )
}

#[test]
fn every_dialect_gives_the_same_wait() {
    for lines in [
        "retry-after: 30",
        "retry-after: Sun, 31 Jan 2027 12:00:30 GMT",
        "retry-after: Sunday, 31-Jan-27 12:00:30 GMT",
        "retry-after: Sun Jan 31 12:00:30 2027",
        "retry-after-ms: 30000\nretry-after: 31",
        "retry-after: 30\nratelimit: \"day\";r=0;t=900",
        "retry-after: soon\nratelimit: \"burst\";r=0;t=5, \"day\";r=7;t=900\nratelimit: minute;r=0;t=30",
        "ratelimit: limit=100, remaining=0, reset=30",
        "ratelimit-limit: 100, 100;w=60\nratelimit-remaining: 0\nratelimit-reset: 30",
        "x-ratelimit-remaining: 0\nx-ratelimit-reset: 1801396830",
        "x-rate-limit-remaining: 0.0\nx-rate-limit-reset: 1801396830000",
        "x-ratelimit-remaining: 0\nx-ratelimit-reset: 1\nx-ratelimit-reset-after: 30.0",
        "ratelimit-policy: \"day\";q=9\nx-ratelimit-remaining: 0\nx-ratelimit-reset: 30",
        "x-ratelimit-remaining-requests: 9\nx-ratelimit-remaining-tokens: 0\nx-ratelimit-reset-tokens: 0m29.5s500ms",
        "anthropic-ratelimit-input-tokens-remaining: 0\nanthropic-ratelimit-input-tokens-reset: 2027-01-31T12:00:30Z",
    ] {
        for status in [429, 503] {
            assert_eq!(read(status, lines).retry_after, Some(Duration::from_secs(30)), "{lines}");
        }
        assert_eq!(read(403, lines).retry_after, None);
    }
}

#[test]
fn a_malformed_value_is_ignored() {
    for lines in [
        "retry-after: -1",
        "retry-after: NaN",
        "retry-after: 1e3",
        "ratelimit: \"a\";r=-1;t=5",
        "ratelimit: \"a",
    ] {
        assert_eq!(read(429, lines), Signal::default(), "{lines}");
    }
    assert_eq!(
        read(429, "retry-after: Sun, 31 Jan 2027 11:00:00 GMT").retry_after,
        Some(Duration::ZERO)
    );
}

#[test]
fn a_policy_and_its_state_make_one_quota() {
    let (limit, window, remaining, reset) =
        (Some(100), Some(Duration::from_secs(60)), Some(7), Some(Duration::from_secs(3)));
    for (lines, name, unit) in [
        (
            "ratelimit-policy: \"tpm\";q=100;w=60;ebb-unit=\"tokens\"\nratelimit: \"tpm\";r=7;t=3",
            "tpm",
            "tokens",
        ),
        (
            "ratelimit-policy: 10;w=1, 100;w=60\nratelimit: limit=100, remaining=7, reset=3",
            "",
            "requests",
        ),
    ] {
        assert_eq!(
            read(200, lines).quotas,
            [Quota { limit, window, remaining, reset, ..Quota::named(name, unit) }]
        );
    }
}

proptest! {
    #[test]
    fn any_value_gives_waits_that_a_clock_can_hold(
        value in "[0-9]{1,400}|[0-9.]{1,20}(ms|s|h|y)?|\"a\";r=0;t=[0-9]{1,16}|9999-12-31T23:59:59Z|[ -~]{0,30}",
        name in "retry-after(-ms)?|ratelimit(-reset)?|x-ratelimit-reset",
    ) {
        let wait = read(429, &format!("{name}: {value}\nratelimit-remaining: 0\nx-ratelimit-remaining: 0")).retry_after;
        prop_assert!(tokio::time::Instant::now().checked_add(wait.unwrap_or_default() * 2).is_some());
    }
}
