//! The one place that picks a status and a body for a failure.

use std::error::Error as _;

use axum::Json;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use gothalo_core::ErrorKind;
use http::{StatusCode, header};
use schemars::JsonSchema;
use serde::Serialize;

/// The routes on which the Flutter app expects `{"error": …}`, for every status but 401.
pub(crate) const JSON_ERRORS: [&str; 3] = ["/herdr", "/branch-info", "/branch-delete"];
/// Characters in an error. The Flutter app shows no longer one.
const MAX_LINE: usize = 399;

/// What a handler gives.
pub(crate) type Reply<T = Response> = Result<T, Problem>;

/// `{"ok": true}`, and the fields of `T`.
#[derive(Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub(crate) struct Done<T = ()> {
    /// Always true.
    ok: bool,
    #[serde(flatten)]
    what: T,
}

pub(crate) fn done<T>(what: T) -> Reply<Json<Done<T>>> {
    Ok(Json(Done { ok: true, what }))
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct JsonError {
    error: String,
}

/// A refusal: a status and one line.
#[derive(Debug, Clone)]
pub(crate) struct Problem {
    status: StatusCode,
    line: String,
}

impl Problem {
    /// The message may quote the request or an agent, so it is made one short line.
    pub(crate) fn new(status: StatusCode, message: impl ToString) -> Self {
        let message = message.to_string();
        let mut line: String = message
            .chars()
            .take(MAX_LINE)
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect();
        if message.chars().nth(MAX_LINE).is_some() {
            line.pop();
            line.push('…');
        }
        Self { status, line }
    }

    pub(crate) fn internal(message: impl ToString) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    pub(crate) fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }
}

impl From<gothalo_core::Error> for Problem {
    fn from(error: gothalo_core::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::Unauthorized => StatusCode::UNAUTHORIZED,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::UnsupportedType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            ErrorKind::KeyReused => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorKind::Busy => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::Backend => StatusCode::BAD_GATEWAY,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => {
                let causes: Vec<_> = std::iter::successors(error.source(), |&e| e.source())
                    .map(ToString::to_string)
                    .collect();
                tracing::error!(%error, ?causes, "a request failed");
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        Self::new(status, error)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (
            self.status,
            [(header::X_CONTENT_TYPE_OPTIONS, "nosniff")],
            self.line + "\n",
        )
            .into_response()
    }
}

/// Gives the router's own 405 a line, and the errors of a few routes their JSON form.
pub(crate) async fn shape<F: Future<Output = Response>>(
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Response {
    let as_json = JSON_ERRORS.contains(&request.uri().path());
    let mut response = next(request).await;
    let status = response.status();
    if let (StatusCode::METHOD_NOT_ALLOWED, Some(allow)) =
        (status, response.headers().get(header::ALLOW).cloned())
    {
        let method = allow
            .to_str()
            .ok()
            .and_then(|methods| methods.split(',').next())
            .unwrap_or_default();
        response = (
            [(header::ALLOW, allow.clone())],
            Problem::new(status, format_args!("use {method}")),
        )
            .into_response();
    }
    if !as_json || status.as_u16() < 400 || status == StatusCode::UNAUTHORIZED {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let line = axum::body::to_bytes(body, MAX_LINE * 4 + 1)
        .await
        .unwrap_or_default();
    head.headers.remove(header::CONTENT_TYPE);
    head.headers.remove(header::CONTENT_LENGTH);
    let error = String::from_utf8_lossy(&line).trim_end().to_owned();
    (head, Json(JsonError { error })).into_response()
}
