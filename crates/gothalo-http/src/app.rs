//! The web app at `/`: the one built into this crate, or a directory in its place.

use std::path::{Path, PathBuf};

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::{Method, StatusCode, header};
use tower::ServiceExt;
use tower_http::services::ServeDir;

use crate::compact::{is_known, takes_gzip};
use crate::problem::Problem;

/// Only this origin's own files run or show. Calls may go anywhere, because the other machines that
/// a phone has paired are not known here. Styles may be inline, because xterm.js writes its own.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' blob: data:; font-src 'self'; manifest-src 'self'; worker-src 'self'; \
    connect-src 'self' https: wss: http: ws:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";
/// What another app needs is not known: Flutter's has inline scripts, and loads from Google.
const DIRECTORY_POLICY: &str = "frame-ancestors 'none'";
/// The build names each file here after its content, so a changed one has another address.
const HASHED: &str = "assets/";

struct File {
    path: &'static str,
    media_type: &'static str,
    tag: &'static str,
    plain: &'static [u8],
    gzip: &'static [u8],
}

const FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/app.rs"));

/// Answers every request that no route has taken.
pub(crate) async fn serve(directory: Option<PathBuf>, request: Request) -> Response {
    let found = match directory {
        _ if !matches!(*request.method(), Method::GET | Method::HEAD) => None,
        Some(directory) => from_directory(&directory, request).await,
        None => built_in(&request),
    };
    let Some(response) = found else {
        return Problem::new(StatusCode::NOT_FOUND, "404 page not found").into_response();
    };
    let guards = [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    (guards, response).into_response()
}

fn built_in(request: &Request) -> Option<Response> {
    let path = match request.uri().path().strip_prefix('/')? {
        "" => "index.html",
        path => path,
    };
    let file = FILES.iter().find(|file| file.path == path)?;
    let cache = if path.starts_with(HASHED) {
        "public, max-age=31536000, immutable"
    } else {
        "no-cache"
    };
    // Weak, because it stands for both encodings.
    let tag = format!("W/{}", file.tag);
    let head = [
        (header::CACHE_CONTROL, cache),
        (header::ETAG, tag.as_str()),
        (header::VARY, "Accept-Encoding"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
    ];
    let asked = request.headers();
    if is_known(asked, tag.as_bytes()) {
        return Some((StatusCode::NOT_MODIFIED, head).into_response());
    }
    let media_type = [(header::CONTENT_TYPE, file.media_type)];
    let packed = file.gzip.len() < file.plain.len();
    Some(if packed && takes_gzip(asked) {
        let encoding = [(header::CONTENT_ENCODING, "gzip")];
        (head, media_type, encoding, file.gzip).into_response()
    } else {
        (head, media_type, file.plain).into_response()
    })
}

async fn from_directory(directory: &Path, mut request: Request) -> Option<Response> {
    // A build that is put back has older dates, and "not modified since" would keep the newer one.
    request.headers_mut().remove(header::IF_MODIFIED_SINCE);
    let Ok(response) = ServeDir::new(directory).oneshot(request).await;
    let head = [
        (header::CACHE_CONTROL, "no-cache"),
        (header::CONTENT_SECURITY_POLICY, DIRECTORY_POLICY),
    ];
    (response.status() != StatusCode::NOT_FOUND)
        .then(|| (head, response.map(Body::new)).into_response())
}
