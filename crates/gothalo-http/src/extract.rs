//! Reads bodies and queries, with a clear line for each way in which they can be wrong.

use std::time::Duration;

use axum::body::Body;
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use bytes::Bytes;
use futures_util::StreamExt;
use gothalo_core::PaneRef;
use http::StatusCode;
use http::request::Parts;
use hyper::body::Body as _;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::problem::{Problem, Reply};

/// Bytes in a JSON body: room for the longest message, escaped.
const MAX_BODY: usize = 1024 * 1024;
/// For a JSON body to arrive.
const BODY_TIME: Duration = Duration::from_secs(30);

/// A request type that can say what it should look like.
pub(crate) trait Shape: DeserializeOwned + JsonSchema {
    /// Such as `{pane,text}`.
    const WANT: &'static str;
    /// Whether an empty body stands for `{}`.
    const OPTIONAL: bool = false;

    /// The 400 for a request that does not look like that.
    fn wanted() -> Problem {
        Problem::bad_request(format_args!("want {}", Self::WANT))
    }
}

/// A JSON body. Its declared type is ignored, and so are unknown fields.
pub(crate) struct JsonBody<T>(pub(crate) T);

impl<T: Shape, S: Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        let bytes = whole_body(request.into_body()).await?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let absent = T::OPTIONAL && json.trim_ascii().is_empty();
        let json = if absent { b"{}" } else { json };
        // serde would also fill a struct from an array, by position.
        if !json.trim_ascii_start().starts_with(b"{") {
            return Err(Problem::bad_request(format_args!(
                "want {}: the body is not a JSON object",
                T::WANT
            )));
        }
        let parsed = serde_json::from_slice(json);
        parsed
            .map(Self)
            .map_err(|error| Problem::bad_request(format_args!("want {}: {error}", T::WANT)))
    }
}

/// A body of at most [`MAX_BODY`]. One that is declared larger is refused unread.
pub(crate) async fn whole_body(body: Body) -> Reply<Bytes> {
    let too_large = || {
        Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format_args!("the body is over {} MiB", MAX_BODY >> 20),
        )
    };
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    // Collecting the pieces as they are would cost forty times the body when each is one byte.
    let read = async {
        let (mut pieces, mut whole) = (body.into_data_stream(), Vec::new());
        while let Some(piece) = pieces.next().await {
            let piece = piece.map_err(|_| Problem::bad_request("the body was cut off"))?;
            if whole.len() + piece.len() > MAX_BODY {
                return Err(too_large());
            }
            whole.extend_from_slice(&piece);
        }
        Ok(whole.into())
    };
    timeout(BODY_TIME, read).await.map_err(|_| {
        Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            format_args!("the body did not arrive within {} s", BODY_TIME.as_secs()),
        )
    })?
}

/// A query string.
pub(crate) struct Params<T>(pub(crate) T);

impl<T: Shape, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        Query::try_from_uri(&parts.uri)
            .map(|Query(params)| Self(params))
            .map_err(|_| T::wanted())
    }
}

/// A pane's id, behind `<session>/` outside the default session.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("minLength" = 1))]
pub(crate) struct Pane(pub(crate) PaneRef);

impl TryFrom<String> for Pane {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        if id.is_empty() {
            Err("the pane id is empty")
        } else {
            Ok(Self(id.into()))
        }
    }
}

/// Whether a query's flag is on.
pub(crate) fn is_on(flag: Option<&str>) -> bool {
    flag.is_some_and(|flag| {
        ["1", "true", "yes"]
            .iter()
            .any(|on| flag.eq_ignore_ascii_case(on))
    })
}
