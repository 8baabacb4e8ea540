//! One server, a master that Sentinels name, or a Cluster: read from a URL, and dialled.

use std::time::Duration;

use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ConnectionInfo, ErrorKind, IntoConnectionInfo,
    RedisError, RedisResult, TlsMode,
    cluster::ClusterClient,
    sentinel::{Sentinel, SentinelNodeConnectionInfo},
};
use tokio::sync::Mutex;

use super::line::{Connection, in_time};

pub(super) struct Topology {
    /// Without any password.
    pub address: String,
    servers: Servers,
}

enum Servers {
    One(Client),
    Watched {
        sentinels: Box<Mutex<Sentinel>>,
        master: String,
        login: SentinelNodeConnectionInfo,
    },
    /// The URL's servers, and all that the Cluster had when last asked.
    Cluster {
        seeds: Vec<ConnectionInfo>,
        members: parking_lot::Mutex<Vec<(String, u16)>>,
    },
}

impl Topology {
    pub fn parse(url: &str) -> RedisResult<Self> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        match scheme.split_once('+') {
            Some((scheme, "cluster")) => Self::cluster(&Parts::of(scheme, rest)),
            Some((scheme, "sentinel")) => Self::watched(&Parts::of(scheme, rest)),
            _ => {
                let info = url.into_connection_info()?;
                let address = format!("{}/{}", info.addr(), info.redis_settings().db());
                Ok(Self { address, servers: Servers::One(Client::open(info)?) })
            }
        }
    }

    fn cluster(url: &Parts) -> RedisResult<Self> {
        let seeds = url.servers(url.login, url.path)?;
        let address = format!("cluster {}", addresses(&seeds));
        Ok(Self { address, servers: Servers::Cluster { seeds, members: Vec::new().into() } })
    }

    fn watched(url: &Parts) -> RedisResult<Self> {
        let (master, database) = url.path.split_once('/').unwrap_or((url.path, ""));
        if master.is_empty() {
            return Err(unreadable("the master's name must follow the Sentinels, as in /mymaster"));
        }
        let own_login = match url.query {
            "" => "",
            query => query
                .strip_prefix("sentinel_login=")
                .ok_or_else(|| unreadable("the only option is sentinel_login=USER:PASSWORD"))?,
        };
        let sentinels = url.servers(own_login, "")?;
        let settings = url.servers(url.login, database)?[0].redis_settings().clone();
        let address = format!("sentinel {}/{master}/{}", addresses(&sentinels), settings.db());
        let mut login = SentinelNodeConnectionInfo::default().set_redis_connection_info(settings);
        if url.scheme == "rediss" {
            login = login.set_tls_mode(TlsMode::Secure);
        }
        let sentinels = Box::new(Sentinel::build(sentinels)?.into());
        Ok(Self { address, servers: Servers::Watched { sentinels, master: master.into(), login } })
    }

    pub fn is_cluster(&self) -> bool {
        matches!(self.servers, Servers::Cluster { .. })
    }

    /// So that a Cluster can be dialled when the servers in its URL are gone.
    pub fn remember(&self, hosts: Vec<(String, u16)>) {
        if let Servers::Cluster { members, .. } = &self.servers {
            *members.lock() = hosts;
        }
    }

    /// The connection has no time-outs of its own: each [line](super::line::Line) has one.
    pub async fn dial(&self, within: Duration) -> RedisResult<Connection> {
        let dial = async {
            let client = match &self.servers {
                Servers::Cluster { seeds, members } => {
                    let mut servers: Vec<_> =
                        members.lock().iter().map(|member| moved(&seeds[0], member)).collect();
                    servers.retain(|server| seeds.iter().all(|seed| seed.addr() != server.addr()));
                    // The client would also repeat a call whose reply was lost.
                    let client = ClusterClient::builder([seeds.clone(), servers].concat())
                        .retries(0)
                        .build()?;
                    return client.get_async_connection().await.map(Connection::Cluster);
                }
                Servers::One(client) => client.clone(),
                Servers::Watched { sentinels, master, login } => {
                    sentinels.lock().await.async_master_for(master, Some(login)).await?
                }
            };
            let config = AsyncConnectionConfig::new()
                .set_connection_timeout(None)
                .set_response_timeout(None);
            let connection = client.get_multiplexed_async_connection_with_config(&config).await?;
            Ok(Connection::One(connection, client.get_connection_info().addr().to_string().into()))
        };
        in_time(within, dial).await
    }

    /// A master that the Sentinels have replaced goes on taking writes for a while, and loses them.
    pub async fn has_replaced(&self, connection: &Connection, within: Duration) -> bool {
        let (Servers::Watched { sentinels, master, login }, Connection::One(_, dialled)) =
            (&self.servers, connection)
        else {
            return false;
        };
        let ask = async { sentinels.lock().await.async_master_for(master, Some(login)).await };
        let named = in_time(within, ask).await;
        named.is_ok_and(|client| client.get_connection_info().addr().to_string() != **dialled)
    }
}

/// `scheme://login@hosts/path?query`, which no URL parser takes with several hosts.
struct Parts<'a> {
    scheme: &'a str,
    login: &'a str,
    hosts: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> Parts<'a> {
    fn of(scheme: &'a str, rest: &'a str) -> Self {
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        Self { scheme, login, hosts, path, query }
    }

    /// At least one.
    fn servers(&self, login: &str, database: &str) -> RedisResult<Vec<ConnectionInfo>> {
        let url = |host| format!("{}://{login}@{host}/{database}", self.scheme);
        self.hosts.split(',').map(|host| url(host).into_connection_info()).collect()
    }
}

/// With the same login and TLS.
fn moved(server: &ConnectionInfo, to: &(String, u16)) -> ConnectionInfo {
    let mut address = server.addr().clone();
    if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } =
        &mut address
    {
        (*host, *port) = to.clone();
    }
    server.clone().set_addr(address)
}

fn addresses(servers: &[ConnectionInfo]) -> String {
    let mut addresses: Vec<_> = servers.iter().map(|server| server.addr().to_string()).collect();
    addresses.sort_unstable();
    addresses.join(",")
}

fn unreadable(reason: &'static str) -> RedisError {
    (ErrorKind::InvalidClientConfig, reason).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_no_password_and_no_order() {
        for (url, address) in [
            ("redis://user:hush@a:1/3", "a:1/3"),
            ("rediss+cluster://user:hush@b:2,a:1", "cluster a:1,b:2"),
            ("redis+sentinel://b:2,a:1/main", "sentinel a:1,b:2/main/0"),
            ("redis+sentinel://:hush@a:1/main/3?sentinel_login=:hush", "sentinel a:1/main/3"),
        ] {
            assert_eq!(Topology::parse(url).unwrap().address, address);
        }
        for url in ["redis+sentinel://:hush@a", "redis+cluster://:hush@a,", "redis+ring://:hush@a"]
        {
            assert!(!Topology::parse(url).err().unwrap().to_string().contains("hush"));
        }
    }

    proptest::proptest! {
        #[test]
        fn no_url_gives_its_password_away(scheme in "rediss?(\\+cluster|\\+sentinel)?", rest in "[a1:,/?=\\[\\]]{0,12}") {
            let parsed = Topology::parse(&format!("{scheme}://user:hush@{rest}"));
            assert!(!parsed.map_or_else(|error| error.to_string(), |topology| topology.address).contains("hush"));
        }
    }
}
