//! The styles, scripts and wasm that `build.rs` has put into the binary.

use std::io::Read;

use axum::{
    body::Body,
    extract::Path,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};

struct Asset {
    name: &'static str,
    media_type: &'static str,
    etag: &'static str,
    gzipped: &'static [u8],
    brotli: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// Browsers ask again for each page and are mostly told 304, so an upgrade never meets a stale copy.
pub async fn serve(Path(name): Path<String>, request: HeaderMap) -> Response {
    let Some(asset) = ASSETS.iter().find(|asset| asset.name == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let mentions = |name, text| {
        request
            .get(name)
            .and_then(|value| value.to_str().ok())
            .is_some_and(|value| value.contains(text))
    };
    let headers = [
        (header::CONTENT_TYPE, asset.media_type),
        (header::ETAG, asset.etag),
        (header::CACHE_CONTROL, "no-cache"),
        (header::VARY, "accept-encoding"),
    ];
    if mentions(header::IF_NONE_MATCH, asset.etag) {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else if mentions(header::ACCEPT_ENCODING, "br") {
        (headers, [(header::CONTENT_ENCODING, "br")], Body::from(asset.brotli)).into_response()
    } else if mentions(header::ACCEPT_ENCODING, "gzip") {
        (headers, [(header::CONTENT_ENCODING, "gzip")], Body::from(asset.gzipped)).into_response()
    } else {
        let mut plain = Vec::new();
        flate2::read::GzDecoder::new(asset.gzipped)
            .read_to_end(&mut plain)
            .expect("the build gzipped it");
        (headers, plain).into_response()
    }
}
