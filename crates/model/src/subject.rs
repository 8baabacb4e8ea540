//! Identifiers of people. None of them can be printed, logged or serialized: they exist in memory
//! until the limiter has turned them into pseudonyms.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    str::FromStr,
};

use compact_str::CompactString;

use crate::{Malformed, text_type::text_type};

const MAX_LEN: usize = 512;

/// Implements `Debug` without the value.
macro_rules! redacted {
    ($($type:ident),+) => {$(
        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(concat!(stringify!($type), "(..)"))
            }
        }
    )+};
}
pub(crate) use redacted;

redacted!(Address, UserId, Account);

/// A client's IP address. An IPv4 address inside an IPv6 one is that IPv4 address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address(IpAddr);

text_type!(Address, "An IPv4 or IPv6 address; a port is ignored.", "203.0.113.7");

impl Address {
    pub fn expose(self) -> IpAddr {
        self.0
    }
}

impl From<IpAddr> for Address {
    fn from(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            // NAT64 (RFC 6052) would otherwise put every IPv4 client in one /64.
            IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
                Ipv4Addr::from_bits(v6.to_bits() as u32).into()
            }
            other => other,
        })
    }
}

impl FromStr for Address {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let text = text.trim();
        let bracketed_or_zoned = || {
            let inner = text.strip_prefix('[').and_then(|rest| Some(rest.split_once(']')?.0));
            inner.unwrap_or(text).split('%').next()?.parse::<Ipv6Addr>().ok()
        };
        text.parse::<IpAddr>()
            .ok()
            .or_else(|| text.parse::<SocketAddr>().ok().map(|socket| socket.ip()))
            .or_else(|| bracketed_or_zoned().map(IpAddr::from))
            .map(Self::from)
            .ok_or(Malformed("must be one IPv4 or IPv6 address"))
    }
}

/// The application's own id for a user, compared exactly.
#[derive(Clone, PartialEq, Eq)]
pub struct UserId(CompactString);

text_type!(UserId, "A user id of 1 to 512 bytes, compared exactly.", "8241");

impl UserId {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl FromStr for UserId {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        bounded(text).map(Self)
    }
}

/// The name that someone typed into a login form, trimmed.
#[derive(Clone, PartialEq, Eq)]
pub struct Account(CompactString);

text_type!(
    Account,
    "A login name of 1 to 512 bytes, compared without regard to case or surrounding spaces.",
    "user@example.com"
);

impl Account {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl FromStr for Account {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        bounded(text.trim()).map(Self)
    }
}

fn bounded(text: &str) -> Result<CompactString, Malformed> {
    match text.len() {
        0 => Err(Malformed("must not be empty")),
        1..=MAX_LEN => Ok(text.into()),
        _ => Err(Malformed("must be at most 512 bytes long")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        text.parse::<Address>().unwrap().expose().to_string()
    }

    #[test]
    fn every_spelling_of_an_address_is_that_address() {
        for text in [" 203.0.113.7", "203.0.113.7:4001", "::ffff:203.0.113.7", "64:ff9b::cb00:7107"]
        {
            assert_eq!(read(text), "203.0.113.7");
        }
        for text in ["[2001:db8::1]:4001", "[2001:DB8:0::1]", "2001:db8::1%eth0"] {
            assert_eq!(read(text), "2001:db8::1");
        }
    }

    #[test]
    fn the_last_group_of_an_ipv6_address_is_not_a_port() {
        assert_eq!(read("2001:db8::1:443"), "2001:db8::1:443");
    }

    #[test]
    fn what_is_not_one_address_is_refused() {
        for text in ["", "unknown", "203.0.113.007", "203.0.113.0/24", "192.0.2.1, 192.0.2.2"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }

    #[test]
    fn debug_output_names_nobody() {
        let address: Address = "203.0.113.7".parse().unwrap();
        assert_eq!(format!("{address:?}"), "Address(..)");
    }
}
