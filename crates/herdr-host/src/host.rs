//! The owner of everything that runs.

use std::{fmt, path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_util::sync::CancellationToken;

use crate::{
    Error, HostConfig,
    limits::{CONNECTIONS, PANES},
    server::Server,
    socket::{self, Claim, SocketFile},
    writer::Writer,
};

/// A running host.
///
/// Dropping it closes its sockets and ends its panes, and blocks until their processes have gone,
/// which takes under a second. [`Host::shutdown`] does the same without blocking.
pub struct Host {
    socket_path: PathBuf,
    stop: CancellationToken,
    server: JoinHandle<()>,
    /// Removed when the server stops or the host is dropped, whichever comes first.
    sockets: Arc<Mutex<Vec<SocketFile>>>,
    /// Dropped in this order, so that the next host on this path finds the state saved.
    parts: Option<(Writer, Claim)>,
}

impl Host {
    /// Binds both sockets, brings back the saved workspaces, and serves on the current runtime.
    ///
    /// It raises the process's limit on open files to what its connections and panes can need.
    pub async fn start(mut config: HostConfig) -> Result<Self, Error> {
        // Panes are told the path, and they change directory.
        let socket_path =
            std::path::absolute(&config.socket_path).map_err(Error::socket(&config.socket_path))?;
        config.socket_path.clone_from(&socket_path);
        if let Some(dir) = config.state_dir.take() {
            config.state_dir = Some(std::path::absolute(&dir).map_err(Error::state(&dir))?);
        }
        allow_open_files((2 * CONNECTIONS + 4 * PANES) as u64);

        let claim = Claim::take(&socket_path)?;
        let frames_path = socket_path.with_added_extension("tty");
        let (api, api_file) = socket::bind(&socket_path).await?;
        let (frames, frames_file) = socket::bind(&frames_path).await?;
        let (writer, handle) = Writer::start(Arc::new(config))?;

        let stop = CancellationToken::new();
        let server = Server::new(handle, frames_path, stop.clone());
        let sockets = Arc::new(Mutex::new(vec![api_file, frames_file]));
        let files = sockets.clone();
        let server = tokio::spawn(async move {
            server.run(api, frames).await;
            files.lock().clear();
        });
        Ok(Self {
            socket_path,
            stop,
            server,
            sockets,
            parts: Some((writer, claim)),
        })
    }

    /// Returns once a client has called `server.stop`. The host then closes its sockets, and its
    /// panes last until it is shut down or dropped.
    pub async fn stopped(&self) {
        self.stop.cancelled().await;
    }

    /// Tells the clients, saves the layout, ends every pane and removes the sockets.
    pub async fn shutdown(mut self) {
        self.stop.cancel();
        let _ = (&mut self.server).await;
        let parts = self.parts.take();
        let _ = spawn_blocking(move || drop(parts)).await;
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.stop.cancel();
        self.sockets.lock().clear();
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(&self.socket_path).finish()
    }
}

/// Raises this process's limit on open files to `wanted`, or as far as it may. The usual limit, 256 or
/// 1,024, would refuse connections long before a server's own does.
pub fn allow_open_files(wanted: u64) {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < wanted) {
        let current = Some(maximum.map_or(wanted, |maximum| maximum.min(wanted)));
        if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current, maximum }) {
            tracing::warn!(%error, "cannot raise the limit on open files");
        }
    }
}
