//! What a host is started with.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{Detector, Error, detector::NoDetector};

/// Longest name of a session, as in Herdr.
const SESSION_NAME_BYTES: usize = 64;

/// The settings of a [`Host`](crate::Host). Start from [`HostConfig::new`] and set fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct HostConfig {
    /// Where the API listens. The frame socket lies beside it.
    pub socket_path: PathBuf,
    /// Where the layout and the plugins are kept across restarts, one directory for each session.
    /// With `None`, nothing is kept, no plugin can be linked and agents start without a hook.
    pub state_dir: Option<PathBuf>,
    /// The whole environment that panes start from, `SHELL`, `HOME` and `PATH` included. The host
    /// never reads its own.
    pub env: BTreeMap<OsString, OsString>,
    /// Recognises agents. The default recognises none.
    pub detector: Arc<dyn Detector>,
    /// The command, with its first arguments, that agents' hooks run to report to the host.
    pub reporter: Option<Vec<OsString>>,
    /// Gives panes terminals in which nothing runs.
    #[cfg(any(test, fuzzing))]
    pub(crate) without_programs: bool,
}

impl HostConfig {
    /// A host on this socket that keeps nothing, detects nothing and gives panes no environment.
    pub fn new(socket_path: impl Into<PathBuf>) -> Self {
        Self {
            socket_path: socket_path.into(),
            state_dir: None,
            env: BTreeMap::new(),
            detector: Arc::new(NoDetector),
            reporter: None,
            #[cfg(any(test, fuzzing))]
            without_programs: false,
        }
    }

    /// A variable of the panes' environment, unless it is empty.
    pub(crate) fn var(&self, name: &str) -> Option<&OsStr> {
        let value = self.env.get(OsStr::new(name))?;
        (!value.is_empty()).then_some(value)
    }

    /// The panes' home directory.
    pub(crate) fn home(&self) -> Option<&Path> {
        self.var("HOME").map(Path::new)
    }
}

impl fmt::Debug for HostConfig {
    // The environment is left out, because it holds API keys.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostConfig")
            .field("socket_path", &self.socket_path)
            .field("state_dir", &self.state_dir)
            .finish_non_exhaustive()
    }
}

/// The API socket of the session `name` under `dir`, laid out as Herdr does: `herdr.sock` for the
/// session `default`, and `sessions/NAME/herdr.sock` for any other.
pub fn session_socket_path(dir: &Path, name: &str) -> Result<PathBuf, Error> {
    let plain = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    if !plain || name.len() > SESSION_NAME_BYTES || matches!(name, "" | "." | "..") {
        return Err(Error::SessionName(name.to_owned()));
    }
    Ok(match name {
        "default" => dir.join("herdr.sock"),
        _ => dir.join("sessions").join(name).join("herdr.sock"),
    })
}
