//! Spares a phone's data: a JSON read carries an `ETag`, and is gzipped for a client that takes that.

use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use gothalo_core::Snapshot;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http::response::Parts;
use http::{Method, StatusCode};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::problem::{Problem, Reply};

const JSON: &str = "application/json";
/// Bytes below which a reply fits one packet as it is.
const WORTH_PACKING: usize = 1024;

/// A JSON body, with what is worked out from it once for all who ask.
pub(crate) struct Prepared {
    plain: Bytes,
    /// Weak, because it stands for both encodings.
    tag: HeaderValue,
    gzip: OnceCell<Bytes>,
}

impl Prepared {
    pub(crate) fn new(plain: Bytes) -> Arc<Self> {
        let mut hasher = DefaultHasher::new();
        hasher.write(&plain);
        Arc::new(Self {
            tag: format!("W/\"{:016x}\"", hasher.finish())
                .try_into()
                .expect("it is ASCII"),
            plain,
            gzip: OnceCell::new(),
        })
    }

    /// The reply of a route, for [`apply`] to finish.
    pub(crate) fn response(self: Arc<Self>) -> Response {
        let mut response = Response::from_parts(json_head(), Body::from(self.plain.clone()));
        response.extensions_mut().insert(self);
        response
    }

    /// The finished reply to a request with these headers.
    pub(crate) async fn answer(&self, mut head: Parts, asked: &HeaderMap) -> Reply {
        let caching = [
            (header::ETAG, self.tag.clone()),
            (
                header::CACHE_CONTROL,
                HeaderValue::from_static("private, no-cache"),
            ),
            (header::VARY, HeaderValue::from_static("Accept-Encoding")),
        ];
        if is_known(asked, self.tag.as_bytes()) {
            return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
        }
        let mut body = self.plain.clone();
        if body.len() >= WORTH_PACKING && takes_gzip(asked) {
            let encoding = HeaderValue::from_static("gzip");
            head.headers.insert(header::CONTENT_ENCODING, encoding);
            body = self.gzip().await?;
        }
        head.headers.extend(caching);
        Ok(Response::from_parts(head, Body::from(body)))
    }

    async fn gzip(&self) -> Reply<Bytes> {
        let plain = self.plain.clone();
        let pack = move || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::new(4));
            encoder.write_all(&plain)?;
            encoder.finish().map(Bytes::from)
        };
        let packed = async || tokio::task::spawn_blocking(pack).await?;
        let packed = match self.gzip.get() {
            Some(packed) => Ok(packed),
            // Boxed, so that the replies that find it done do not carry its weight.
            None => Box::pin(self.gzip.get_or_try_init(packed)).await,
        };
        packed.cloned().map_err(Problem::internal)
    }
}

/// The snapshot that was last asked for. Until the model changes, every reply shares its bytes.
#[derive(Default)]
pub(crate) struct LatestSnapshot(Mutex<Option<(Arc<Snapshot>, Arc<Prepared>)>>);

impl LatestSnapshot {
    pub(crate) fn prepare(&self, snapshot: Arc<Snapshot>) -> Arc<Prepared> {
        struct Text(Arc<Snapshot>);
        impl AsRef<[u8]> for Text {
            fn as_ref(&self) -> &[u8] {
                self.0.json().as_bytes()
            }
        }
        let mut latest = self.0.lock();
        latest.take_if(|(known, _)| !Arc::ptr_eq(known, &snapshot));
        let (_, prepared) = latest.get_or_insert_with(|| {
            let text = Bytes::from_owner(Text(Arc::clone(&snapshot)));
            (snapshot, Prepared::new(text))
        });
        Arc::clone(prepared)
    }
}

pub(crate) async fn apply<F: Future<Output = Response>>(
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Reply {
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        return Ok(next(request).await);
    }
    let asked = request.headers().clone();
    let response = next(request).await;
    let media_type = response.headers().get(header::CONTENT_TYPE);
    if response.status() != StatusCode::OK || media_type.is_none_or(|it| it != JSON) {
        return Ok(response);
    }
    let (mut head, body) = response.into_parts();
    let prepared = match head.extensions.remove::<Arc<Prepared>>() {
        Some(prepared) => prepared,
        None => {
            let plain = axum::body::to_bytes(body, usize::MAX).await;
            Prepared::new(plain.map_err(Problem::internal)?)
        }
    };
    head.headers.remove(header::CONTENT_LENGTH);
    prepared.answer(head, &asked).await
}

/// The head of a JSON reply, with room for the headers that it gains on its way out.
pub(crate) fn json_head() -> Parts {
    let (mut head, ()) = http::Response::new(()).into_parts();
    head.headers.reserve(8);
    head.headers
        .insert(header::CONTENT_TYPE, HeaderValue::from_static(JSON));
    head
}

/// Whether a client that sent these headers has the body that `tag` names, weakly or not.
pub(crate) fn is_known(asked: &HeaderMap, tag: &[u8]) -> bool {
    let tag = tag.strip_prefix(b"W/").unwrap_or(tag);
    let mut known = items(asked, header::IF_NONE_MATCH);
    known.any(|known| known.trim_start_matches("W/").as_bytes() == tag || known == "*")
}

pub(crate) fn takes_gzip(headers: &HeaderMap) -> bool {
    items(headers, header::ACCEPT_ENCODING).any(|item| {
        let (coding, weight) = item.split_once(';').unwrap_or((item, ""));
        coding.trim().eq_ignore_ascii_case("gzip")
            && weight.trim().trim_start_matches("q=").parse::<f32>() != Ok(0.0)
    })
}

/// The members of a header that is a list.
fn items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter();
    lines
        .flat_map(HeaderValue::to_str)
        .flat_map(|line| line.split(','))
        .map(str::trim)
}
