//! Stands between one server and its host, and counts its calls. Each has a connection.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::task::AbortOnDropHandle;

use crate::stage::Stage;

pub(crate) struct Relay {
    /// Where the server should connect.
    pub(crate) socket: PathBuf,
    calls: Arc<AtomicU64>,
    _task: AbortOnDropHandle<()>,
}

impl Relay {
    pub(crate) fn start(stage: &Stage) -> Result<Self> {
        let (socket, calls) = (stage.scratch()?.join("herdr.sock"), Arc::default());
        let listener = UnixListener::bind(&socket)?;
        let (host, counter) = (stage.client.socket().to_owned(), Arc::clone(&calls));
        let task = tokio::spawn(async move {
            while let Ok((caller, _)) = listener.accept().await {
                tokio::spawn(pass_on(caller, host.clone(), Arc::clone(&counter)));
            }
        });
        Ok(Self {
            socket,
            calls,
            _task: AbortOnDropHandle::new(task),
        })
    }

    pub(crate) fn calls(&self) -> u64 {
        self.calls.load(Ordering::Relaxed)
    }
}

/// Herdr sleeps if a connection begins with silence, so the request is read before connecting.
async fn pass_on(caller: UnixStream, host: PathBuf, calls: Arc<AtomicU64>) -> std::io::Result<()> {
    let (mut caller, mut request) = (BufReader::new(caller), String::new());
    if caller.read_line(&mut request).await? == 0 {
        return Ok(());
    }
    calls.fetch_add(1, Ordering::Relaxed);
    let mut host = UnixStream::connect(host).await?;
    host.write_all(request.as_bytes()).await?;
    copy_bidirectional(&mut caller, &mut host).await.map(drop)
}
