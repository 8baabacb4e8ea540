//! One line of an Apache or nginx access log.

use ebbgate_model::{Check, Timestamp};
use time::{OffsetDateTime, format_description::BorrowedFormatItem, macros::format_description};

const LOG_TIME: &[BorrowedFormatItem] = format_description!(
    version = 2,
    "[day padding:none]/[month repr:short case_sensitive:false]/[year]:[hour]:[minute]:[second]\
     [optional [.[subsecond]]] [offset_hour][optional [:]][offset_minute]"
);

pub struct Entry {
    pub line: u64,
    pub at: Timestamp,
    pub check: Check,
}

impl Entry {
    /// `[virtual host] address identity user [time] "request" …`. A request that is not HTTP still
    /// came from its address, so it counts, without a method or path.
    pub fn parse(line: u64, text: &str) -> Option<Self> {
        let (before, request) = text.split_once('"')?;
        let (who, time) = before.trim_end().strip_suffix(']')?.rsplit_once('[')?;

        let who: Vec<_> = who.split_whitespace().collect();
        let behind_host =
            who.get(1).filter(|_| who.len() > 3).and_then(|address| address.parse().ok());
        let (ip, user) = match behind_host {
            Some(ip) => (ip, &who[3..]),
            None => (who.first()?.parse().ok()?, who.get(2..).unwrap_or_default()),
        };
        let user = if user == ["-"] { None } else { user.join(" ").parse().ok() };

        let mut words = request.split_whitespace();
        let method = words.next().and_then(|method| method.parse().ok());
        let path = words.next().and_then(|path| path.trim_end_matches('"').parse().ok());
        let (method, path) = method.zip(path).unzip();
        Some(Self {
            line,
            at: timestamp(time)?,
            check: Check { ip: Some(ip), user, method, path, ..Check::default() },
        })
    }
}

/// The log formats' own spelling, or nginx's `$time_iso8601`.
fn timestamp(text: &str) -> Option<Timestamp> {
    let time = match OffsetDateTime::parse(text, LOG_TIME) {
        Ok(time) => Timestamp::try_from(time).ok(),
        Err(_) => text.parse().ok(),
    };
    // The stores' arithmetic is for times that a clock can show.
    time.filter(|time| time.to_datetime().year() < 9000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_formats_give_the_same_request() {
        for line in [
            r#"203.0.113.7 - - [31/Jan/2027:12:00:00 +0000] "GET /a?b=1 HTTP/1.1" 200 5"#,
            r#"203.0.113.7 - - [31/JAN/2027:07:00:00 -0500] "GET /a HTTP/2.0" 200 5 "-" "agent [x] \"y\"""#,
            r#"example.com:443 203.0.113.7 - - [31/Jan/2027:17:30:00 +0530] "get /a" 200 5"#,
            "::ffff:203.0.113.7\t-\t-\t[2027-01-31T13:00:00+01:00]\t\"GET /a HTTP/1.1\"\t200\r\n",
        ] {
            let Entry { at, check, .. } = Entry::parse(1, line).unwrap();
            assert_eq!(at.to_string(), "2027-01-31T12:00:00Z", "{line}");
            assert_eq!(check.ip, "203.0.113.7".parse().ok(), "{line}");
            assert_eq!(
                (check.method, check.path, check.user),
                ("GET".parse().ok(), "/a".parse().ok(), None),
                "{line}"
            );
        }
    }

    #[test]
    fn a_request_that_is_not_http_counts_for_its_address_and_user() {
        let check = Entry::parse(1, r#"::1 - a b [01/Feb/2027:12:00:00 +0000] "\x16\x03" 400 0"#)
            .unwrap()
            .check;
        assert_eq!(
            (check.ip, check.user, check.path),
            ("::1".parse().ok(), "a b".parse().ok(), None)
        );
    }

    #[test]
    fn a_line_without_an_address_or_a_time_is_unreadable() {
        for line in [
            "#Fields: date time",
            r#"client.example.com - - [31/Jan/2027:12:00:00 +0000] "GET / HTTP/1.1" 200 5"#,
            r#"203.0.113.7 - - [31/Feb/2027:12:00:00 +0000] "GET / HTTP/1.1" 200 5"#,
            r#"203.0.113.7 - - [31/Jan/2027:12:0"#,
        ] {
            assert!(Entry::parse(1, line).is_none(), "{line}");
        }
    }

    proptest::proptest! {
        #[test]
        fn no_request_text_changes_whose_line_it_is_or_when(user in "[a-z\\[\\] ]{1,9}", rest in "\\PC*") {
            let line = format!("192.0.2.1 - {user} [31/Jan/2027:12:00:00 +0100] \"{rest}");
            let Entry { at, check, .. } = Entry::parse(1, &line).unwrap();
            assert_eq!(at.to_string(), "2027-01-31T11:00:00Z");
            assert_eq!(check.ip.unwrap().expose().to_string(), "192.0.2.1");
            let _ = Entry::parse(1, &rest);
        }
    }
}
