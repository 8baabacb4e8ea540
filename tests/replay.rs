use std::{fs, io::Write, process::Stdio};

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use crate::harness::command;

const LIMITS: &str = r#"{"limits": [{"name": "per-ip", "per": ["ip"], "algorithm": "fixed_window", "limit": 2, "window": "10s"}]}"#;

fn line(client: u8, time: &str, path: &str) -> String {
    format!(
        "203.0.113.{client} - - [31/Jan/2027:12:{time} +0000] \"GET {path} HTTP/1.1\" 200 5 \"-\" \"-\"\n"
    )
}

/// In time order, the first client's third and fourth requests are refused.
fn log() -> String {
    let lines = [
        line(1, "00:01", "/docs/a"),
        line(1, "00:11", "/docs/b"),
        line(2, "00:02", "/"),
        "not a log line\n".to_owned(),
        line(1, "00:02", "/docs/c"),
        line(1, "00:03", "/docs/d"),
        line(1, "00:04", "/user@example.com/inbox"),
    ];
    lines.concat()
}

/// What it prints, or its complaint. The log is both the file `log` and standard input.
fn replay(log: &[u8], limits: &str, arguments: &[&str]) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("log"), log).unwrap();
    fs::write(folder.path().join("limits"), limits).unwrap();
    let input = Stdio::from(fs::File::open(folder.path().join("log")).unwrap());
    let output = command(folder.path(), &["replay", "--limits=limits"])
        .args(arguments)
        .stdin(input)
        .output()
        .unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2, "it stores nothing");
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn report(log: &str, limits: &str, more: &[&str]) -> Value {
    serde_json::from_str(
        &replay(log.as_bytes(), limits, &[&["log", "--json"], more].concat()).unwrap(),
    )
    .unwrap()
}

#[test]
fn the_report_says_who_is_hit_without_naming_them() {
    let text = replay(log().as_bytes(), LIMITS, &["log"]).unwrap();
    assert!(!text.contains("203.0.113") && !text.contains("example.com"));
    insta::assert_snapshot!("replay", text);

    let report = report(&log(), LIMITS, &[]);
    assert_eq!(
        ["requests", "refused", "skipped", "late"].map(|field| &report[field]),
        [6, 2, 1, 0]
    );
    assert_eq!(report["skipped_lines"], json!([4]));
}

#[test]
fn the_same_log_and_limits_in_other_forms_give_the_same_report() {
    let expected = replay(log().as_bytes(), LIMITS, &["log"]);
    let gzip = |text: &str| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let windows = format!("\u{feff}{}\r\n\r\n", log().trim_end().replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let two_members = [gzip(&log()[..100]), gzip(&log()[100..])].concat();
    let long_lines = log().replace("\"-\"\n", &format!("\"{}\"\r", "x".repeat(100_000)));
    for form in [two_members, windows.into_bytes(), utf16, long_lines.into_bytes()] {
        assert_eq!(replay(&form, LIMITS, &["log"]), expected);
        assert_eq!(replay(&form, LIMITS, &["-"]), expected);
    }
    let toml = "\u{feff}[[limits]]\nname = 'per-ip'\nper = ['ip']\nalgorithm = 'fixed_window'\nlimit = 2\nwindow = '10s'\nshadow = true";
    assert_eq!(replay(log().as_bytes(), toml, &["log"]), expected);
}

#[test]
fn lines_later_than_the_window_are_counted_and_one_wild_date_harms_no_other() {
    let times = ["00:00", "10:00", "20:00", "20:01", "05:00", "19:00"];
    let log: String = times.iter().map(|time| line(1, time, "/")).collect();
    let counts = |report: Value| [report["requests"].clone(), report["late"].clone()];
    assert_eq!(counts(report(&log, LIMITS, &[])), [5, 1]);
    assert_eq!(counts(report(&log, LIMITS, &["--reorder=20m"])), [6, 0]);

    let wild = [
        line(1, "00:09", "/"),
        line(2, "00:00", "/").replace("2027", "2072"),
        line(1, "00:01", "/"),
    ];
    assert_eq!(counts(report(&wild.concat(), LIMITS, &[])), [3, 0]);
}

#[test]
fn a_limit_that_a_log_cannot_serve_is_named() {
    let limits = LIMITS
        .replace("]}", r#", {"name": "per-key", "per": ["key"], "limit": 1, "window": "1s"}]}"#);
    let report = report(&log(), &limits, &[]);
    assert_eq!(
        (&report["refused"], &report["left_out"][0]["name"]),
        (&json!(2), &json!("per-key"))
    );
}

#[test]
fn unusable_input_is_an_error_that_names_the_cause() {
    let log = log();
    for (log, limits, cause) in [
        (&b"ip,time\n203.0.113.7,12:00\n"[..], LIMITS, "common or combined log format"),
        (b"", LIMITS, "no line of log"),
        (&[0x1f, 0x8b, 8, 0][..], LIMITS, "cannot read log"),
        (log.as_bytes(), &LIMITS.replace("10s", "0s"), "`limits[0].window` must be at least 1s"),
        (log.as_bytes(), &LIMITS.replace("\"ip\"", "\"key\""), "counts API keys"),
        (log.as_bytes(), "", "at least one limit"),
    ] {
        let complaint = replay(log, limits, &["log"]).unwrap_err();
        assert!(complaint.contains(cause) && !complaint.contains("203.0.113"), "{complaint}");
    }
}
