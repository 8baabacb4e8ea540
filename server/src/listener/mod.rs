//! Takes connections, and holds each to limits of time and size.

mod body;

use std::{
    convert::Infallible,
    io::Write,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{extract::Request, response::Response};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Semaphore,
    time::sleep,
};
use tokio_util::sync::CancellationToken;

pub use self::body::Cutoff;
use self::body::Guarded;
use crate::routes::Routes;

const MAX_CONNECTIONS: u32 = 4096;
/// For the database, the stores and the snapshot.
const SPARE_FILES: u32 = 128;
const MAX_HEAD: usize = 64 * 1024;
const FIRST_REQUEST_WITHIN: Duration = Duration::from_secs(10);
/// Longer than gateways keep a connection, so that it is they who close it.
const NEXT_REQUEST_WITHIN: Duration = Duration::from_secs(120);
const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\
    content-length: 21\r\n\r\ntoo many connections\n";

/// Returns once it has been told to stop and its requests have been answered.
pub async fn serve(listener: TcpListener, routes: Routes, stopping: CancellationToken) {
    let wanted = MAX_CONNECTIONS + SPARE_FILES;
    let files = rlimit::increase_nofile_limit(wanted.into())
        .map_or(wanted, |files| files.min(wanted.into()) as u32);
    let count = files.saturating_sub(SPARE_FILES).max(1);
    let (places, bodies) = (Arc::new(Semaphore::new(count as usize)), body::budget());
    let routes = Arc::new(routes);
    while let Some(accepted) = stopping.run_until_cancelled(listener.accept()).await {
        let Ok((stream, peer)) = accepted else {
            sleep(Duration::from_millis(20)).await;
            continue;
        };
        let Ok(place) = places.clone().try_acquire_owned() else {
            let _ = stream.into_std().and_then(|mut stream| stream.write(FULL));
            continue;
        };
        let _ = stream.set_nodelay(true);
        // Ends a connection whose client has stopped reading.
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(NEXT_REQUEST_WITHIN));
        let (routes, bodies, stopping) = (routes.clone(), bodies.clone(), stopping.child_token());
        tokio::spawn(async move {
            converse(stream, &bodies, &stopping, |request| routes.answer(request, peer)).await;
            drop(place);
        });
    }
    drop(listener);
    let _ = places.acquire_many(count).await;
}

async fn converse<F: Future<Output = Response>>(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    bodies: &Arc<Semaphore>,
    stopping: &CancellationToken,
    answer: impl Fn(Request) -> F,
) {
    let has_asked = AtomicBool::new(false);
    let service = service_fn(|request: Request<_>| {
        has_asked.store(true, Ordering::Relaxed);
        let response = answer(request.map(|body| Guarded::wrap(body, bodies)));
        async { Ok::<_, Infallible>(response.await) }
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(NEXT_REQUEST_WITHIN)
            .max_buf_size(MAX_HEAD)
            .writev(false)
            .serve_connection(TokioIo::new(stream), service)
    );
    let mute = async {
        sleep(FIRST_REQUEST_WITHIN).await;
        if has_asked.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    };
    tokio::select! {
        biased;
        _ = &mut connection => {}
        () = mute => {}
        () = stopping.cancelled() => {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}

#[cfg(test)]
mod tests {
    use axum::response::IntoResponse;
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        time::Instant,
    };

    use super::*;
    use crate::api::read_body;

    /// Sends `start` and then a byte each second. Returns the reply, and the seconds to the close.
    async fn drip(start: &str, budget: usize) -> (String, u64) {
        let (client, server) = tokio::io::duplex(1 << 20);
        let (mut reading, mut writing) = tokio::io::split(client);
        let start = start.to_owned();
        tokio::spawn(async move {
            let mut written = writing.write_all(start.as_bytes()).await;
            while written.is_ok() {
                sleep(Duration::from_secs(1)).await;
                written = writing.write_all(b"x").await;
            }
        });
        let (began, mut reply) = (Instant::now(), String::new());
        let answer =
            async |request| read_body(request, 1 << 20).await.map(|_| "whole").into_response();
        converse(server, &Semaphore::new(budget).into(), &CancellationToken::new(), answer).await;
        reading.read_to_string(&mut reply).await.unwrap();
        (reply, began.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn slow_and_large_requests_are_cut_off() {
        let post = |length: usize, sent| {
            format!("POST / HTTP/1.1\r\ncontent-length: {length}\r\n\r\n{}", "x".repeat(sent))
        };
        for (start, budget, text, seconds) in [
            ("GET / HTTP/1.1\r\nslow: ".to_owned(), 0, "", 10),
            ("GET / HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nslow: ".to_owned(), 0, "whole", 120),
            (format!("GET / HTTP/1.1\r\nlong: {}", "x".repeat(MAX_HEAD)), 0, " 431 ", 0),
            (post(1000, 0), 0, "too_slow", 30),
            (post(2 << 20, 0), 0, "too_large", 0),
            (post(500_000, 400_000), 100_000, "busy", 0),
            (post(500_000, 500_000) + "GET /", 500_000, "whole", 120),
        ] {
            let (reply, took) = drip(&start, budget).await;
            assert!(reply.contains(text) && took == seconds, "{reply} after {took} s, for {text}");
        }
    }
}
