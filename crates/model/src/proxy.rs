//! Finds the client's address behind proxies.

use http::HeaderMap;

use crate::{Address, Invalid, Network};

/// The proxies whose word about the hop before them is taken.
#[derive(Debug, Clone, Default)]
pub struct TrustedProxies(pub Vec<Network>);

impl TrustedProxies {
    /// The client of a request that came from `peer`. Only a trusted peer can name another.
    pub fn client_of(&self, peer: Address, headers: &HeaderMap) -> Address {
        let forwarded = self.trusts(peer).then(|| self.forwarded_for(headers).ok().flatten());
        forwarded.flatten().unwrap_or(peer)
    }

    /// Reads `X-Forwarded-For` from the right, past the trusted proxies. What stands further left
    /// is the client's own invention, and is never looked at.
    pub fn forwarded_for(&self, headers: &HeaderMap) -> Result<Option<Address>, Invalid> {
        let lines = headers.get_all("x-forwarded-for").iter().rev();
        let hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
        let mut client = None;
        for hop in hops.filter(|hop| !hop.trim_ascii().is_empty()) {
            let address = String::from_utf8_lossy(hop).parse();
            let address = address.map_err(|_| {
                Invalid::new("X-Forwarded-For", "must end with the client's IP address")
            })?;
            client = Some(address);
            if !self.trusts(address) {
                break;
            }
        }
        Ok(client)
    }

    fn trusts(&self, address: Address) -> bool {
        self.0.iter().any(|network| network.contains(address))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(peer: &str, lines: &[&str]) -> String {
        let mut headers = HeaderMap::new();
        for line in lines {
            headers.append("x-forwarded-for", line.parse().unwrap());
        }
        let proxies = TrustedProxies(vec!["10.0.0.0/8".parse().unwrap()]);
        proxies.client_of(peer.parse().unwrap(), &headers).expose().to_string()
    }

    #[test]
    fn the_client_is_the_last_hop_that_is_not_trusted() {
        assert_eq!(client("10.0.0.1", &["198.51.100.1, 203.0.113.7"]), "203.0.113.7");
        assert_eq!(client("10.0.0.1", &["nonsense, 203.0.113.7:4001", "10.0.0.2"]), "203.0.113.7");
        assert_eq!(client("10.0.0.1", &["10.0.0.3, 10.0.0.2"]), "10.0.0.3");
        assert_eq!(client("10.0.0.1", &[]), "10.0.0.1");
    }

    #[test]
    fn an_untrusted_peer_cannot_choose_its_address() {
        assert_eq!(client("192.0.2.9", &["198.51.100.1, 203.0.113.7"]), "192.0.2.9");
    }
}
