//! Every parser takes any text without a panic, and what it accepts it writes so that it reads the
//! same again. The texts are sound examples, damaged a little.

use std::{fmt::Display, net::IpAddr, str::FromStr};

use axum::http::{HeaderMap, HeaderValue};
use ebbgate_limiter::{DenialCursor, store::EntryName};
use ebbgate_model::*;
use proptest::{collection::vec, prelude::*, sample::select};

use super::for_all;

fn damaged(examples: &'static [&'static str]) -> impl Strategy<Value = String> {
    let snippet = select(
        &[
            "",
            "0",
            "9",
            "99999999999999999999",
            "-",
            "+",
            ".",
            "/",
            ":",
            " ",
            "%",
            "%2e",
            "{",
            "}",
            "*",
            "[",
            "]",
            ",",
            ";",
            "\"",
            "\n",
            "\0",
            "é",
            "İ",
            "𝟗",
        ][..],
    );
    (select(examples), vec((any::<usize>(), 0..3_usize, snippet), 0..4)).prop_map(
        |(example, edits)| {
            let mut text: Vec<_> = example.chars().collect();
            for (at, removed, snippet) in edits {
                let at = at % (text.len() + 1);
                text.splice(at..text.len().min(at + removed), snippet.chars());
            }
            text.into_iter().collect()
        },
    )
}

fn reads_back<T: FromStr + Display + PartialEq>(examples: &'static [&'static str]) {
    assert!(examples.iter().all(|example| example.parse::<T>().is_ok()), "{examples:?}");
    for_all(500, damaged(examples), async |text| {
        if let Ok(value) = text.parse::<T>() {
            assert!(
                value.to_string().parse::<T>().ok().as_ref() == Some(&value),
                "{text:?} became {value}"
            );
        }
    });
}

#[test]
fn settings_read_back_as_they_are_written() {
    reads_back::<Span>(&["250ms", "15m", "366d"]);
    reads_back::<Window>(&["1h", "month"]);
    reads_back::<Timestamp>(&["2027-01-31T12:00:00Z", "2027-01-31T12:00:00.250+05:30"]);
    reads_back::<Day>(&["2027-01-31"]);
    reads_back::<Name>(&["per-ip"]);
    reads_back::<Label>(&["Acme Maps"]);
    reads_back::<Email>(&["User@example.com"]);
    reads_back::<Scope>(&["reports:read"]);
    reads_back::<KeyId>(&["x4Tq9LmB"]);
    reads_back::<Network>(&["10.0.0.0/8", "2001:db8::/32", "::ffff:192.0.2.1"]);
    reads_back::<Pattern>(&["POST /reports/{id}", "/a%20b"]);
    reads_back::<Country>(&["DE"]);
    reads_back::<Region>(&["EEA", "fr"]);
    reads_back::<Backups>(&["none", "FR"]);
}

#[test]
fn no_text_from_a_client_causes_a_panic() {
    let examples = &[
        "203.0.113.7:80",
        "[2001:db8::1%eth0]:443",
        "/a/../b%2F/./c;d?e#f",
        "http://host/a",
        "Bearer ebb_123",
        "POST",
        "1800000000000-17",
        "{x4Tq9LmB}:li:AbCdEfGh:aPseudonym:h",
        r#"{"tenant": "a", "cost": {"tokens": 5}, "reserve": "1m"}"#,
    ];
    let patterns = ["/a/{id}", "POST /b"].map(|pattern| pattern.parse::<Pattern>().unwrap());
    for_all(5000, damaged(examples), async |text| {
        let _ = (
            text.parse::<Address>(),
            text.parse::<Account>(),
            text.parse::<UserId>(),
            text.parse::<Method>(),
        );
        let _ = (text.parse::<DenialId>(), text.parse::<DenialCursor>(), Scope::list(&text));
        let _ = (from_json::<Check>(text.as_bytes()), EntryName::from(text.as_bytes()).kind());
        if let Ok(path) = text.parse::<RequestPath>() {
            let _ = (path.climbs(), best_route(&patterns, None, &path.segments()));
        }
        if let Ok(value) = HeaderValue::from_bytes(text.as_bytes()) {
            let headers = HeaderMap::from_iter(
                ["authorization", "x-forwarded-for"]
                    .map(|name| (name.parse().unwrap(), value.clone())),
            );
            let _ = (api_key(&headers), TrustedProxies(Vec::new()).forwarded_for(&headers));
        }
    });
}

#[test]
fn nothing_that_a_client_puts_first_changes_its_forwarded_address() {
    let proxies = TrustedProxies(vec!["10.0.0.0/8".parse().unwrap()]);
    for_all(1000, (damaged(&["198.51.100.1, 10.0.0.1"]), 11..224_u8), async |(lie, first)| {
        let client = IpAddr::from([first, 0, 2, 1]);
        if let Ok(value) = HeaderValue::from_bytes(format!("{lie}, {client}, 10.1.1.1").as_bytes())
        {
            let headers = HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), value)]);
            assert_eq!(proxies.forwarded_for(&headers).unwrap().unwrap().expose(), client);
        }
    });
}
