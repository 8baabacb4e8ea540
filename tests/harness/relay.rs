//! The network between a node and a server, which a test can cut.

use std::sync::{Arc, Mutex};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
};

pub struct Relay {
    /// The server's, with the relay's port.
    pub url: String,
    cut: watch::Sender<bool>,
    trap: Trap,
}

/// What one connection is still to send, in this order, before it loses the reply.
type Trap = Arc<Mutex<Vec<&'static str>>>;

impl Relay {
    pub async fn to(url: &str) -> Self {
        let (mut url, listener) =
            (url::Url::parse(url).unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let port = url.port().unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let relay = Self { url: url.into(), cut: watch::Sender::new(false), trap: Trap::default() };
        let (cut, trap) = (relay.cut.subscribe(), relay.trap.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (mut cut, trap) = (cut.clone(), trap.clone());
                tokio::spawn(async move {
                    tokio::select! { biased; _ = cut.wait_for(|cut| *cut) => {}, _ = pass(client, port, trap) => {} }
                });
            }
        });
        relay
    }

    pub fn set_cut(&self, cut: bool) {
        self.cut.send_replace(cut);
    }

    /// Once: the server gets all these texts from one connection, which closes as it replies.
    pub fn lose_the_reply_to(&self, texts: &[&'static str]) {
        *self.trap.lock().unwrap() = texts.to_vec();
    }

    pub fn has_lost_it(&self) -> bool {
        self.trap.lock().unwrap().is_empty()
    }
}

async fn pass(mut client: TcpStream, port: u16, trap: Trap) -> std::io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut up, mut down, mut seen, mut doomed) = (vec![0; 65_536], vec![0; 65_536], 0, false);
    loop {
        tokio::select! {
            read = client.read(&mut up) => {
                let bytes @ [_, ..] = &up[..read?] else { return Ok(()) };
                server.write_all(bytes).await?;
                let mut trap = trap.lock().unwrap();
                if trap.get(seen).is_some_and(|text| String::from_utf8_lossy(bytes).contains(text)) {
                    seen += 1;
                    doomed = seen == trap.len();
                    trap.retain(|_| !doomed);
                }
            }
            read = server.read(&mut down) => match &down[..read?] {
                bytes if bytes.is_empty() || doomed => return Ok(()),
                bytes => client.write_all(bytes).await?,
            },
        }
    }
}
