//! Stands between one server and its host, to count its calls and to overhear its events.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::broadcast;
use tokio_util::task::AbortOnDropHandle;

use crate::stage::Stage;

/// Events that a listener may fall behind by.
const BACKLOG: usize = 4096;

/// A line of a subscription, and when it came from the host.
pub(crate) type Overheard = (Instant, String);

pub(crate) struct Relay {
    /// Where the server should connect.
    pub(crate) socket: PathBuf,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

struct Shared {
    host: PathBuf,
    calls: AtomicU64,
    events: broadcast::Sender<Overheard>,
}

impl Relay {
    pub(crate) fn start(stage: &Stage) -> Result<Self> {
        let (socket, host) = (stage.scratch()?.join("herdr.sock"), stage.client.socket());
        // Herdr's program streams terminals over a second socket, beside the first.
        let [streams, link] = [host, &socket].map(|it| it.with_file_name("herdr-client.sock"));
        std::os::unix::fs::symlink(streams, link)?;
        let listener = UnixListener::bind(&socket)?;
        let shared = Arc::new(Shared {
            host: host.to_owned(),
            calls: AtomicU64::new(0),
            events: broadcast::Sender::new(BACKLOG),
        });
        let own = Arc::clone(&shared);
        let task = tokio::spawn(async move {
            while let Ok((caller, _)) = listener.accept().await {
                tokio::spawn(Arc::clone(&own).pass_on(caller));
            }
        });
        Ok(Self {
            socket,
            shared,
            _task: AbortOnDropHandle::new(task),
        })
    }

    pub(crate) fn calls(&self) -> u64 {
        self.shared.calls.load(Ordering::Relaxed)
    }

    pub(crate) fn events(&self) -> broadcast::Receiver<Overheard> {
        self.shared.events.subscribe()
    }

    /// Lets new calls go straight to the host. Open subscriptions still pass through here.
    pub(crate) fn step_aside(&self) -> Result<()> {
        let link = self.socket.with_extension("new");
        std::os::unix::fs::symlink(&self.shared.host, &link)?;
        Ok(std::fs::rename(link, &self.socket)?)
    }
}

impl Shared {
    async fn pass_on(self: Arc<Self>, mut caller: UnixStream) -> std::io::Result<()> {
        let (from_caller, mut to_caller) = caller.split();
        let mut from_caller = BufReader::new(from_caller).lines();
        // Herdr sleeps if a connection begins with silence, so the request is read before connecting.
        let Some(request) = from_caller.next_line().await? else {
            return Ok(());
        };
        self.calls.fetch_add(1, Ordering::Relaxed);
        let subscribes = request.contains("events.subscribe");
        let mut host = UnixStream::connect(&self.host).await?;
        host.write_all((request + "\n").as_bytes()).await?;
        let mut from_host = BufReader::new(host).lines();
        loop {
            let line = tokio::select! {
                line = from_host.next_line() => line?,
                _ = from_caller.next_line() => None,
            };
            let Some((came, line)) = line.map(|line| (Instant::now(), line + "\n")) else {
                return Ok(());
            };
            to_caller.write_all(line.as_bytes()).await?;
            if subscribes {
                // Sending fails only when nobody listens.
                let _ = self.events.send((came, line));
            }
        }
    }
}
