//! What can go wrong with a call.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use herdr_proto::{ErrorBody, ErrorCode};

/// A failed call, with the session and socket that it was for.
#[derive(Debug, thiserror::Error)]
#[error("{method} on herdr session {session:?} ({}): {kind}", socket.display())]
pub struct Error {
    method: String,
    session: String,
    socket: PathBuf,
    kind: Box<ErrorKind>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The server could not be reached. Nothing was sent.
    #[error("cannot connect: {0}")]
    Connect(io::Error),
    /// The request is longer than a server reads. Nothing was sent.
    #[error("the request is over the limit of {0} bytes")]
    RequestTooLong(usize),
    /// The server answered with an error.
    #[error(transparent)]
    Api(ErrorBody),
    /// No answer came in time.
    #[error("no answer within {0:?}")]
    Timeout(Duration),
    /// The server hung up without an answer.
    #[error("the connection closed before an answer")]
    Closed,
    /// The connection broke.
    #[error("the connection failed: {0}")]
    Io(#[from] io::Error),
    /// The answer is longer than this client reads.
    #[error("a line from the server is over the limit of {0} bytes")]
    LineTooLong(usize),
    /// The answer is not what the API describes.
    #[error("unreadable answer: {0}")]
    Malformed(#[from] serde_json::Error),
    /// The answer is a result, but another method's.
    #[error("unexpected result of type {0:?}")]
    UnexpectedResult(String),
    /// The server has no terminal socket, and there is no `herdr` program that can stream a pane.
    #[error("terminal streams need the built-in host, or a herdr with `terminal session`")]
    NoTerminalStreams,
    /// A terminal stream could not start, or did not take a command, for this reason.
    #[error("{0}")]
    Terminal(String),
}

impl Error {
    pub(crate) fn new(session: &str, socket: &Path, method: &str, kind: ErrorKind) -> Self {
        Self {
            method: method.to_owned(),
            session: session.to_owned(),
            socket: socket.to_owned(),
            kind: Box::new(kind),
        }
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The server's own error, if it answered with one.
    pub fn api(&self) -> Option<&ErrorBody> {
        match self.kind() {
            ErrorKind::Api(body) => Some(body),
            _ => None,
        }
    }

    /// The server's error code, if it answered with one.
    pub fn code(&self) -> Option<&ErrorCode> {
        self.api().map(|body| &body.code)
    }

    /// Whether the request certainly never reached the server, and so is safe to send again.
    pub fn never_sent(&self) -> bool {
        matches!(
            self.kind(),
            ErrorKind::Connect(_) | ErrorKind::RequestTooLong(_) | ErrorKind::NoTerminalStreams
        )
    }

    /// Whether the request may have been carried out. Sending it again could press a key twice.
    pub fn outcome_unknown(&self) -> bool {
        match self.code() {
            // Herdr sends these when it stops waiting for work that it has already queued or done.
            Some(code) => matches!(
                code,
                ErrorCode::ServerUnavailable | ErrorCode::Timeout | ErrorCode::AgentPromptStalled
            ),
            None => !self.never_sent(),
        }
    }

    /// The method that was called.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// The session's name.
    pub fn session(&self) -> &str {
        &self.session
    }

    /// The socket's path.
    pub fn socket(&self) -> &Path {
        &self.socket
    }
}
