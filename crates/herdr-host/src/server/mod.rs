//! The connection side: it accepts, parses, waits and writes, and never holds the state.

mod connection;
mod dispatch;
mod frames;
mod output;
mod painter;
mod patterns;
mod subscriptions;
#[cfg(test)]
mod tests;
mod waits;
mod wire;

use std::{path::PathBuf, sync::Arc, time::Duration};

use herdr_proto::{Response, terminal::ServerMessage};
use tokio::{
    net::{UnixListener, UnixStream},
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use self::connection::Connection;
use crate::{limits::CONNECTIONS, plugins::Plugins, worktrees::Worktrees, writer::Handle};

/// How long connections get to say goodbye when the host stops.
const FAREWELL_TIME: Duration = Duration::from_secs(1);
/// The pause after a failed accept. Running out of descriptors would otherwise be a busy loop.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct Server {
    handle: Handle,
    frames_path: PathBuf,
    stop: CancellationToken,
    plugins: Plugins,
    worktrees: Worktrees,
    /// Makes waits start following only after their probe, to show that the race test can fail.
    #[cfg(test)]
    without_boundary: std::sync::atomic::AtomicBool,
}

#[derive(Clone, Copy)]
enum Socket {
    Api,
    Frames,
}

impl Server {
    pub(crate) fn new(handle: Handle, frames_path: PathBuf, stop: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            plugins: Plugins::new(handle.clone()),
            worktrees: Worktrees::new(handle.clone()),
            handle,
            frames_path,
            stop,
            #[cfg(test)]
            without_boundary: false.into(),
        })
    }

    /// Serves until the host is stopped.
    pub(crate) async fn run(self: Arc<Self>, api: UnixListener, frames: UnixListener) {
        tokio::join!(
            biased;
            self.stop.run_until_cancelled(self.plugins.run()),
            self.accept(api, Socket::Api),
            self.accept(frames, Socket::Frames),
        );
        self.plugins.stop().await;
    }

    /// Serves one connection to the API that came from no listener.
    #[cfg(any(test, fuzzing))]
    pub(crate) async fn serve_stream(&self, stream: UnixStream) {
        self.serve(Connection::new(stream).expect("a socket can be watched"))
            .await;
    }

    async fn accept(self: &Arc<Self>, listener: UnixListener, socket: Socket) {
        let mut connections = JoinSet::new();
        while let Some(accepted) = self.stop.run_until_cancelled(listener.accept()).await {
            while connections.try_join_next().is_some() {}
            if let Ok((stream, _)) = &accepted
                && connections.len() >= CONNECTIONS
            {
                turn_away(stream, socket);
                continue;
            }
            match accepted.and_then(|(stream, _)| Connection::new(stream)) {
                Ok(connection) => {
                    let server = self.clone();
                    match socket {
                        Socket::Api => {
                            connections.spawn(async move { server.serve(connection).await })
                        }
                        Socket::Frames => {
                            connections.spawn(async move { server.stream(connection).await })
                        }
                    };
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
        drop(listener);
        let _ = timeout(FAREWELL_TIME, async {
            while connections.join_next().await.is_some() {}
        })
        .await;
    }
}

/// One short line always fits in a new socket, so it is written without a task.
fn turn_away(stream: &UnixStream, socket: Socket) {
    let error = refusal!(
        ServerUnavailable,
        "the host already has {CONNECTIONS} connections"
    );
    let line = match socket {
        Socket::Api => connection::line(&Response::new("", Err(error))),
        Socket::Frames => connection::line(&ServerMessage::closed(error.message)),
    };
    let _ = rustix::io::write(stream, &line);
}
