//! API keys, tokens and links: a prefix, 26 random letters and digits (154 bits), and six
//! more for the CRC-32 of all that. They are shown once and stored as SHA-256.

use std::str::FromStr;

use ebbgate_model::Malformed;
use rand::{RngExt, distr::Alphanumeric};
use sha2::{Digest as _, Sha256};

const RANDOM_LEN: usize = 26;
const CHECKSUM_LEN: usize = 6;
const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

#[derive(Debug, Clone, Copy)]
pub(crate) enum Kind {
    Key,
    Token,
    Link,
}

impl Kind {
    const fn prefix(self) -> &'static str {
        match self {
            Self::Key => "ebb_",
            Self::Token => "ebbt_",
            Self::Link => "ebbs_",
        }
    }

    pub fn issue(self) -> Credential {
        let body = self.prefix().to_owned() + &random_text(RANDOM_LEN);
        let checksum = checksum(body.as_bytes());
        Credential(body.chars().chain(checksum.map(char::from)).collect())
    }

    /// Whether Ebbgate could have issued this text; a typo or a stray header could not.
    pub fn is_well_formed(self, text: &str) -> bool {
        let expected_len = self.prefix().len() + RANDOM_LEN + CHECKSUM_LEN;
        text.len() == expected_len
            && text.starts_with(self.prefix())
            && text.as_bytes().split_last_chunk().is_some_and(|(body, sum)| checksum(body) == *sum)
    }
}

/// A credential that has just been made. It has no `Debug`, and gives its text up only once.
pub(crate) struct Credential(String);

impl Credential {
    pub fn digest(&self) -> Digest {
        Digest::of(&self.0)
    }

    /// Part of the checksum, so it gives away none of the random characters.
    pub fn hint(&self) -> String {
        self.0[self.0.len() - 4..].to_owned()
    }

    pub fn reveal(self) -> String {
        self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    pub fn of(text: &str) -> Self {
        Self(Sha256::digest(text).into())
    }

    pub fn to_hex(self) -> String {
        hex::encode(self.0)
    }
}

impl FromStr for Digest {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        hex::FromHex::from_hex(text)
            .map(Self)
            .map_err(|_| Malformed("must be a SHA-256 in hexadecimal"))
    }
}

pub(crate) fn alphanumeric() -> u8 {
    rand::rng().sample(Alphanumeric)
}

pub(crate) fn random_text(len: usize) -> String {
    (0..len).map(|_| char::from(alphanumeric())).collect()
}

fn checksum(body: &[u8]) -> [u8; CHECKSUM_LEN] {
    let mut sum = crc32fast::hash(body) as usize;
    let mut digits = [0; CHECKSUM_LEN];
    for digit in digits.iter_mut().rev() {
        *digit = DIGITS[sum % DIGITS.len()];
        sum /= DIGITS.len();
    }
    digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checksum_catches_any_one_mistyped_character() {
        let key = Kind::Key.issue().reveal();
        assert!(Kind::Key.is_well_formed(&key));
        assert!(!Kind::Token.is_well_formed(&key));
        for index in 0..key.len() {
            let mut typo = key.clone();
            typo.replace_range(index..=index, if &key[index..=index] == "x" { "y" } else { "x" });
            assert!(!Kind::Key.is_well_formed(&typo), "{typo}");
        }
    }
}
