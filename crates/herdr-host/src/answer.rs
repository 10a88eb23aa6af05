//! Short ways to write the protocol's replies, events and refusals.

use std::fmt::Display;

use herdr_proto::{ErrorBody, ErrorCode, ResponseResult};

/// What a method gives, or why it does not.
pub(crate) type Outcome<T = ResponseResult> = Result<T, ErrorBody>;

/// A protocol struct or variant with all of its known fields, and no unknown ones.
macro_rules! wire {
    ($($name:ident)::+ { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        herdr_proto::$($name)::+ { $($field $(: $value)?,)* extra: herdr_proto::Extra::new() }
    };
}

/// A successful [`Outcome`] that holds this reply.
macro_rules! reply {
    ($($reply:tt)+) => {
        Ok(herdr_proto::ResponseResult::from(wire!($($reply)+)))
    };
}

/// An error with this code and a formatted message.
macro_rules! refusal {
    ($code:ident, $($message:tt)+) => {
        herdr_proto::ErrorBody::new(herdr_proto::ErrorCode::$code, format!($($message)+))
    };
}

/// Returns a [`refusal!`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($refusal:tt)+) => {
        match $condition {
            true => {}
            false => return Err(refusal!($($refusal)+)),
        }
    };
}

/// The protocol's types keep values that they do not know, but a request must not have any.
pub(crate) fn unknown(field: &str, value: impl Display) -> ErrorBody {
    let message = format!("invalid request: unknown {field} `{value}`");
    ErrorBody::new(ErrorCode::InvalidRequest, message)
}

/// The answer to a request that the host's end has cut off.
pub(crate) fn stopping() -> ErrorBody {
    refusal!(ServerUnavailable, "the host is stopping")
}

/// The answer to a request whose work has panicked.
pub(crate) fn panicked() -> ErrorBody {
    refusal!(InternalError, "the host failed on this request")
}

/// Does work that may block on a thread of its own, to its end even if the caller is dropped.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Outcome<T> + Send + 'static,
) -> Outcome<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|_| panicked())?
}
