use std::{net::SocketAddr, time::Duration};

use reqwest::{Client, ClientBuilder};

/// It loads no certificates, which would take longer than most tests.
pub fn client() -> ClientBuilder {
    ebbgate::choose_cryptography();
    Client::builder().no_proxy().tls_certs_only([])
}

pub fn http() -> Client {
    client().build().unwrap()
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Returns its URL.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
            .into_future(),
    );
    url
}

/// For what nodes and servers do by themselves.
pub async fn until<T>(look: impl AsyncFn() -> Option<T>) -> T {
    let wait = async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.expect("it did not happen")
}
