//! Why a host did not start.

use std::{
    io,
    path::{Path, PathBuf},
};

/// Why a host did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A server already answers on the socket. It was left alone.
    #[error("a server is already running at {}", .0.display())]
    AlreadyRunning(PathBuf),
    /// Something other than a socket has the path. It was left alone.
    #[error("{} exists and is not a socket", .0.display())]
    NotASocket(PathBuf),
    /// The socket could not be made.
    #[error("cannot listen at {}", path.display())]
    Socket {
        /// The socket's path.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The state directory could not be made or read.
    #[error("cannot use the saved state at {}", path.display())]
    State {
        /// The file or directory.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The system would not start a thread.
    #[error("cannot start the host's threads")]
    Thread(#[source] io::Error),
    /// The text cannot be the name of a session.
    #[error("{0:?} is not a session name: use 1 to 64 letters, digits, '.', '_' and '-'")]
    SessionName(String),
}

impl Error {
    pub(crate) fn socket(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Socket {
            path: path.to_owned(),
            source,
        }
    }

    pub(crate) fn state(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::State {
            path: path.to_owned(),
            source,
        }
    }
}
