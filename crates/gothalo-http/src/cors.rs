//! Which browser origins may read replies. An origin never authorises anything.
//!
//! tower-http's layer does not fit: it answers every `OPTIONS` itself, and with 200, where clients
//! expect 204, 403 or the route's own reply.

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::header::{self, HeaderValue};
use http::{Method, StatusCode};

use crate::HttpConfig;

/// Where the Flutter app's web build is published.
const PUBLISHED_APP: &str = "https://dipeshdulal.github.io";

pub(crate) async fn apply<F: Future<Output = Response>>(
    config: &HttpConfig,
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Response {
    let headers = request.headers();
    let origin = headers
        .get(header::ORIGIN)
        .filter(|origin| is_allowed(config, origin))
        .cloned();
    let preflight = request.method() == Method::OPTIONS
        && headers.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD);
    let mut response = match (preflight, &origin) {
        (false, _) => next(request).await,
        (true, None) => StatusCode::FORBIDDEN.into_response(),
        (true, Some(_)) => {
            let grant = [
                (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, OPTIONS"),
                (
                    header::ACCESS_CONTROL_ALLOW_HEADERS,
                    "Authorization, Content-Type, Idempotency-Key",
                ),
                (header::ACCESS_CONTROL_MAX_AGE, "600"),
                (header::VARY, "Access-Control-Request-Headers"),
            ];
            (StatusCode::NO_CONTENT, grant).into_response()
        }
    };
    response
        .headers_mut()
        .append(header::VARY, HeaderValue::from_static("Origin"));
    if let Some(origin) = origin {
        response
            .headers_mut()
            .insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    }
    response
}

fn is_allowed(config: &HttpConfig, origin: &HeaderValue) -> bool {
    fn bare(origin: &str) -> &str {
        origin.trim().trim_end_matches('/')
    }
    let origin = bare(origin.to_str().unwrap_or_default());
    let mut allowed = config
        .allowed_origins
        .iter()
        .map(String::as_str)
        .chain([PUBLISHED_APP]);
    !origin.is_empty() && allowed.any(|allowed| bare(allowed).eq_ignore_ascii_case(origin))
}
