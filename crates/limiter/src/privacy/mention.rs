//! Keeps identifiers out of the references that are logged with subject requests.

use std::net::IpAddr;

use ebbgate_model::{Address, Subject};

use crate::{MasterSecret, pseudonym::caseless};

/// An identifier with fewer letters and digits counts only where it stands alone.
const DISTINCTIVE: usize = 4;

/// Whether a short `text` holds the subject, in any letter case and with any punctuation.
pub fn mentions(text: &str, subject: &Subject) -> bool {
    let spelled = match subject {
        Subject::Ip(address) if holds_address(text, *address) => return true,
        Subject::Ip(address) => address.expose().to_string(),
        Subject::Account(account) => account.expose().to_owned(),
        Subject::User(user) => user.expose().to_owned(),
    };
    let (text, spelled) = (caseless(text), caseless(&spelled));
    let (words, wanted) = (words(&text), words(&spelled));
    match wanted.concat() {
        nothing if nothing.is_empty() => text.contains(&spelled),
        joined if joined.len() >= DISTINCTIVE => words.concat().contains(&joined),
        _ => words.windows(wanted.len()).any(|run| run == wanted),
    }
}

/// 16 bits of a keyed hash: enough to tell the few identifiers of one request apart, and too little
/// to find one by.
pub fn request_tag(secret: &MasterSecret, reference: &str, subject: &Subject) -> String {
    let spelled = match subject {
        Subject::Ip(address) => address.expose().to_string(),
        Subject::Account(account) => caseless(account.expose()),
        Subject::User(user) => user.expose().to_owned(),
    };
    secret.derive("ebbgate 1 requests", reference).signature(spelled.as_bytes())[..4].to_owned()
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// In any notation, or its /64.
fn holds_address(text: &str, address: Address) -> bool {
    let network = |address: Address| match address.expose() {
        IpAddr::V6(v6) if v6.to_bits() >> 64 != 0 => {
            IpAddr::from((v6.to_bits() >> 64).to_be_bytes())
        }
        other => other,
    };
    let mut parts = (0..text.len())
        .flat_map(|from| (from..=text.len()).filter_map(move |to| text.get(from..to)));
    parts.any(|part| part.parse().is_ok_and(|other| network(other) == network(address)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identifier_is_found_however_it_is_spelled() {
        let ip = |text: &str| Subject::Ip(text.parse().unwrap());
        let user = |text: &str| Subject::User(text.parse().unwrap());
        let account = Subject::Account("Zoë@Example.com".parse().unwrap());
        for (text, subject, expected) in [
            ("ticket ip203.0.113.7", ip("203.0.113.7"), true),
            ("DSR 203-0-113-7", ip("::ffff:203.0.113.7"), true),
            ("for 2001:0DB8:0000:1:0:0:0:5.", ip("2001:db8:0:1::5"), true),
            ("for 2001:db8:0:1::/64", ip("2001:db8:0:1::5"), true),
            ("DSR-2027-014", ip("203.0.113.7"), false),
            ("re ZOË_example_com", account.clone(), true),
            ("DSR-2027-014", account, false),
            ("user8241", user("8241"), true),
            ("DSR 14", user("14"), true),
            ("DSR-2027-014", user("14"), false),
            ("a +++ b", user("+++"), true),
        ] {
            assert_eq!(mentions(text, &subject), expected, "{text}");
        }
    }
}
