//! Why a call on the bridge failed.

use std::fmt;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// The result of a call on the bridge.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with one sentence for the person and the cause for the log.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    #[source]
    cause: Option<Cause>,
}

/// What a caller can do about a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is malformed.
    Invalid,
    /// The token is missing, wrong, or not allowed here.
    Unauthorized,
    /// The request is understood and never allowed.
    Forbidden,
    /// What it names does not exist.
    NotFound,
    /// It is unsafe or impossible in the present state.
    Conflict,
    /// It is over a size limit.
    TooLarge,
    /// Its content is of a type that is not taken.
    UnsupportedType,
    /// Its idempotency key was used for another request.
    KeyReused,
    /// There are too many like it; it may work later.
    Busy,
    /// Herdr, or the built-in host, failed or did not answer.
    Backend,
    /// This bridge lacks what the call needs.
    Unavailable,
    /// The bridge's own fault, or its disk's.
    Internal,
}

impl ErrorKind {
    /// An error of this kind.
    pub fn because(self, message: impl fmt::Display) -> Error {
        Error {
            kind: self,
            message: message.to_string(),
            cause: None,
        }
    }
}

impl Error {
    /// What can be done about it.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Keeps the cause, which is logged and not shown.
    #[must_use]
    pub fn caused_by(self, cause: impl Into<Cause>) -> Self {
        Self {
            cause: Some(cause.into()),
            ..self
        }
    }

    /// The same failure, as another kind.
    #[must_use]
    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }
}

/// A Herdr code that ends in `_not_found` means that the target is gone, and any other that Herdr failed.
impl From<herdr_client::Error> for Error {
    fn from(error: herdr_client::Error) -> Self {
        let mapped = match error.api() {
            Some(body) => {
                let missing = body.code.as_str().ends_with("_not_found");
                let kind = if missing {
                    ErrorKind::NotFound
                } else {
                    ErrorKind::Backend
                };
                kind.because(format_args!(
                    "herdr: {}: {}",
                    body.code.as_str(),
                    body.message
                ))
            }
            None => ErrorKind::Backend.because(&error),
        };
        mapped.caused_by(error)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        ErrorKind::Internal
            .because(format_args!("the bridge's store failed: {error}"))
            .caused_by(error)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        ErrorKind::Internal
            .because("the work was cut short")
            .caused_by(error)
    }
}
