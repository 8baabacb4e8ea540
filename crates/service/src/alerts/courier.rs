//! Posts an alert, signed as Standard Webhooks says, and only to where it may go.

use std::{
    error::Error as _,
    net::IpAddr,
    sync::{LazyLock, OnceLock},
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use ebbgate_model::{Address, Invalid, Network, Timestamp};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{
    Client,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect::Policy,
};
use sha2::Sha256;
use url::{Host, Url};

const ANSWER_WITHIN: Duration = Duration::from_secs(10);
const UNLESS_ALLOWED: &str = "unless the nodes are started with --private-webhooks";

/// The special-purpose ranges that are not on the public internet. IPv6 is public only in 2000::/3.
static NOT_PUBLIC: LazyLock<Vec<Network>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
        192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
        ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16";
    ranges.split_whitespace().map(|range| range.parse().expect("they are networks")).collect()
});

pub(super) struct Courier {
    private_targets: bool,
    /// Loading the certificates waits for the first alert.
    http: OnceLock<Result<Client, String>>,
}

impl Courier {
    pub fn new(private_targets: bool) -> Self {
        Self { private_targets, http: OnceLock::new() }
    }

    pub fn vet(&self, text: &str) -> Result<Url, Invalid> {
        let url = Url::parse(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && text.len() <= 2048);
        let url = url
            .ok_or_else(|| Invalid::new("url", "must be an https address of up to 2,048 bytes"))?;
        let is_private = match url.host() {
            Some(Host::Ipv4(address)) => !is_public(address.into()),
            Some(Host::Ipv6(address)) => !is_public(address.into()),
            _ => false,
        };
        match self.private_targets {
            false if is_private => Err(Invalid::new(
                "url",
                format_args!("must not be a private address, {UNLESS_ALLOWED}"),
            )),
            false if url.scheme() != "https" => {
                Err(Invalid::new("url", format_args!("must be https, {UNLESS_ALLOWED}")))
            }
            _ => Ok(url),
        }
    }

    /// A failure is worded without the URL, and without anything that the target said.
    pub async fn post(
        &self,
        url: &str,
        key: &[u8],
        id: &str,
        body: &str,
        now: Timestamp,
    ) -> Result<(), String> {
        let (url, seconds) = (
            self.vet(url).map_err(|invalid| format!("the URL {}", invalid.reason))?,
            now.millis() / 1000,
        );
        let request = self
            .http()?
            .post(url)
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", signature(key, id, seconds, body));
        match request.body(body.to_owned()).send().await.map(|response| response.status()) {
            Ok(status) if status.is_success() => Ok(()),
            Ok(status) if status.is_redirection() => {
                Err(format!("it answered {status}, and redirects are not followed"))
            }
            Ok(status) => Err(format!("it answered {status}")),
            Err(error) if error.is_timeout() => Err("it did not answer within 10 s".to_owned()),
            Err(error) => Err(cause(error)),
        }
    }

    fn http(&self) -> Result<&Client, String> {
        let build = || {
            let builder = Client::builder()
                .no_proxy()
                .redirect(Policy::none())
                .timeout(ANSWER_WITHIN)
                .user_agent("Ebbgate");
            if self.private_targets { builder } else { builder.dns_resolver(PublicOnly) }
                .build()
                .map_err(cause)
        };
        self.http.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

/// Judges the very addresses that are then connected to, so a name cannot change in between.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            match addresses.iter().all(|address| is_public(address.ip())) {
                true => Ok(Box::new(addresses.into_iter()) as Addrs),
                false => Err(format!(
                    "its name leads to a private address, which is refused {UNLESS_ALLOWED}"
                )
                .into()),
            }
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    !NOT_PUBLIC.iter().any(|range| range.contains(Address::from(address)))
}

fn signature(key: &[u8], id: &str, seconds: u64, body: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key)
        .expect("HMAC takes any key")
        .chain_update(format!("{id}.{seconds}.{body}"));
    format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes()))
}

fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(error.source(), |cause| (*cause).source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_address_is_refused_in_any_spelling() {
        let vet = |host: &str| Courier::new(false).vet(&format!("https://{host}/hook"));
        for host in [
            "127.1",
            "2130706433",
            "0x7f.1",
            "10.1.2.3",
            "169.254.1.1",
            "[::1]",
            "[::ffff:192.168.0.1]",
            "[fd00::1]",
            "[64:ff9b::a00:1]",
        ] {
            assert!(vet(host).unwrap_err().reason.contains("private"), "{host}");
        }
        assert!(
            vet("hooks.example.com").is_ok() && vet("11.0.0.1").is_ok() && vet("[2a00::1]").is_ok()
        );
    }
}
