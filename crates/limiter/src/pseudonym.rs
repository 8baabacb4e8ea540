//! Turns subjects into pseudonyms. Nothing beyond this file sees an address, account or user id.

use std::net::IpAddr;

use ebbgate_model::{Account, Address, Method, Segments, Subject, UserId};
use icu_casemap::CaseMapper;
use icu_normalizer::DecomposingNormalizer;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{
    names::Part,
    secret::{Key, MasterSecret, abbreviate},
};

/// 72 bits of a keyed hash, as text. It is still personal data. Among two million people, two share
/// one with a chance of one in two billion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pseudonym(pub [u8; 12]);

impl From<Pseudonym> for String {
    fn from(pseudonym: Pseudonym) -> Self {
        Self::from_utf8_lossy(&pseudonym.0).into_owned()
    }
}

/// One tenant's way of naming people, which no other tenant shares.
pub(crate) struct Pseudonymiser {
    key: Key,
    ipv6_prefix: u8,
}

impl Pseudonymiser {
    pub fn new(secret: &MasterSecret, salt: &str, ipv6_prefix: u8) -> Self {
        Self { key: secret.derive("ebbgate 1 pseudonyms", salt), ipv6_prefix }
    }

    pub fn subject(&self, subject: &Subject) -> Part {
        match subject {
            Subject::Ip(address) => Part::Ip(self.address(*address)),
            Subject::User(user) => Part::User(self.user(user)),
            Subject::Account(account) => Part::Account(self.account(account)),
        }
    }

    /// Every pseudonym that a subject can have been given, as the IPv6 prefix may have changed.
    pub fn aliases(&self, subject: &Subject) -> Vec<Pseudonym> {
        match subject {
            Subject::Ip(address) if address.expose().is_ipv6() => {
                (32..=128).map(|prefix| self.network(*address, prefix)).collect()
            }
            Subject::Ip(address) => vec![self.address(*address)],
            Subject::User(user) => vec![self.user(user)],
            Subject::Account(account) => vec![self.account(account)],
        }
    }

    pub fn address(&self, address: Address) -> Pseudonym {
        self.network(address, self.ipv6_prefix)
    }

    fn network(&self, address: Address, ipv6_prefix: u8) -> Pseudonym {
        match address.expose() {
            IpAddr::V4(v4) => self.of(b'4', &v4.octets()),
            IpAddr::V6(v6) => {
                let mask = !u128::MAX.checked_shr(ipv6_prefix.into()).unwrap_or(0);
                let mut network = [ipv6_prefix; 17];
                network[1..].copy_from_slice(&(v6.to_bits() & mask).to_be_bytes());
                self.of(b'6', &network)
            }
        }
    }

    pub fn user(&self, user: &UserId) -> Pseudonym {
        self.of(b'u', user.expose().as_bytes())
    }

    pub fn account(&self, account: &Account) -> Pseudonym {
        self.of(b'a', caseless(account.expose()).as_bytes())
    }

    pub fn path(&self, method: &Method, path: &Segments) -> Pseudonym {
        let identity = postcard::to_stdvec(&(method.handled_as(), path));
        self.of(b'p', &identity.expect("a path is plain data"))
    }

    pub fn device(&self, nonce: &[u8]) -> Pseudonym {
        self.of(b'd', nonce)
    }

    fn of(&self, kind: u8, subject: &[u8]) -> Pseudonym {
        let mut message = SmallVec::<[u8; 64]>::from_slice(&[kind]);
        message.extend_from_slice(subject);
        Pseudonym(abbreviate(self.key.hash(&message).as_bytes()))
    }
}

/// The form that Unicode's compatibility caseless matching compares (definition D146).
pub(crate) fn caseless(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let fold = |text: &str| {
        let folded = CaseMapper::new().fold_string(text);
        DecomposingNormalizer::new_nfkd().normalize(&folded).into_owned()
    };
    fold(&fold(&DecomposingNormalizer::new_nfd().normalize(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_account_fold_together() {
        for (one, other) in [
            ("USER@Example.com", "user@example.com"),
            ("ｕｓｅｒ", "user"),
            ("Straße", "STRASSE"),
            ("CAF\u{c9}", "cafe\u{301}"),
            ("\u{212a}", "k"),
        ] {
            assert_eq!(caseless(one), caseless(other));
        }
        assert_ne!(caseless("café"), caseless("cafe"));
    }

    #[test]
    fn tenants_and_kinds_of_subject_share_no_pseudonym() {
        let secret = MasterSecret::generate();
        let [one, other] = ["one", "other"].map(|salt| Pseudonymiser::new(&secret, salt, 64));
        let user = "17".parse().unwrap();

        assert_eq!(one.user(&user), one.user(&user));
        assert_ne!(one.user(&user), other.user(&user));
        assert_ne!(one.user(&user), one.account(&"17".parse().unwrap()));
    }
}
