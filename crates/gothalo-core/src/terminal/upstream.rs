//! The one stream from the backend that all viewers of a pane share.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use futures_util::StreamExt;
use herdr_client::{Client, TerminalHandle, TerminalStream, TerminalUpdate};
use parking_lot::Mutex;
use tokio::sync::{Mutex as Fifo, Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::film::Film;
use super::{End, Size};
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// Panes that may be streamed at once. On Herdr each costs a process.
const PANES: usize = 256;
/// The least time between two full frames that are made for viewers who fell behind.
const REPAINT_PAUSE: Duration = Duration::from_millis(250);
/// How long a frame may take to show that an input had an effect.
const ECHO: Duration = Duration::from_millis(300);

/// The panes that someone is watching.
#[derive(Default)]
pub(crate) struct Terminals(Mutex<HashMap<PaneRef, Weak<Upstream>>>);

/// A viewer's hold on a pane's stream, which ends with the last of them.
pub(super) struct Upstream {
    shared: Arc<Shared>,
    /// The sizes that viewers want, by viewer, the latest last. Its lock is held while one is applied.
    sizes: Fifo<Vec<(u64, Size)>>,
    _unwatched: DropGuard,
}

#[derive(Default)]
struct Shared {
    film: watch::Sender<Film>,
    /// Set before the first frame.
    handle: OnceLock<TerminalHandle>,
    full_frame_wanted: Notify,
}

impl Bridge {
    /// Joins the pane's stream, or begins to open one.
    pub(super) fn upstream(&self, pane: &PaneRef) -> Result<Arc<Upstream>> {
        let client = self.client(pane.session())?;
        let mut watched = self.0.terminals.0.lock();
        let known = watched.get(pane).and_then(Weak::upgrade);
        if let Some(upstream) = known.filter(|known| known.shared.film.borrow().end.is_none()) {
            return Ok(upstream);
        }
        watched.retain(|_, upstream| upstream.strong_count() > 0);
        if watched.len() >= PANES {
            return Err(
                ErrorKind::Busy.because(format_args!("{PANES} panes are being watched already"))
            );
        }
        let stop = self.0.stopped.child_token();
        let upstream = Arc::new(Upstream {
            shared: Arc::default(),
            sizes: Fifo::default(),
            _unwatched: stop.clone().drop_guard(),
        });
        watched.insert(pane.clone(), Arc::downgrade(&upstream));
        let (bridge, shared, pane) = (self.internal(), Arc::clone(&upstream.shared), pane.clone());
        // This is not a background task, which a shutdown would cut off before the size is back.
        self.0.tasks.spawn(async move {
            let end = shared.run(&bridge, &client, &pane, &stop).await;
            shared.film.send_modify(|film| film.end = Some(end));
        });
        Ok(upstream)
    }
}

impl Shared {
    async fn run(
        &self,
        bridge: &Bridge,
        client: &Client,
        pane: &PaneRef,
        stop: &CancellationToken,
    ) -> End {
        let stopped = || End::Closed("the bridge is stopping".to_owned());
        let id = pane.pane_id();
        let open = TerminalStream::open_or_poll(client, bridge.0.config.herdr_cli.as_ref(), &id);
        let mut stream = match stop.run_until_cancelled(open).await {
            Some(Ok(stream)) => stream,
            Some(Err(error)) => {
                tracing::warn!(%error, %pane, "cannot stream a pane");
                return End::NotOpened(error.kind().to_string());
            }
            None => return stopped(),
        };
        let handle = self.handle.get_or_init(|| stream.handle());
        let record = async {
            loop {
                match stream.next().await {
                    Some(TerminalUpdate::Frame(frame)) => {
                        self.film.send_modify(|film| film.push(frame))
                    }
                    Some(TerminalUpdate::Closed(reason)) => return End::Closed(reason),
                    None => return stopped(),
                }
            }
        };
        let end = tokio::select! {
            end = record => end,
            end = self.repaint_on_demand(handle) => end,
            () = stop.cancelled() => stopped(),
        };
        // This fails only if the stream is over, and then it holds no size.
        let _ = handle.release().await;
        end
    }

    async fn repaint_on_demand(&self, handle: &TerminalHandle) -> End {
        loop {
            self.full_frame_wanted.notified().await;
            let whole = self.film.borrow().is_whole();
            let failed = !whole && handle.repaint().await.is_err();
            sleep(REPAINT_PAUSE).await;
            // If the stream has ended, its own reason arrives meanwhile. Otherwise viewers ask again.
            if failed {
                self.film.send_modify(|_| {});
            }
        }
    }
}

impl Upstream {
    pub(super) fn film(&self) -> watch::Receiver<Film> {
        self.shared.film.subscribe()
    }

    pub(super) fn ask_for_full_frame(&self) {
        self.shared.full_frame_wanted.notify_one();
    }

    /// The writing side, once the stream has opened. It is `None` if the stream is over.
    pub(super) async fn handle(&self) -> Option<&TerminalHandle> {
        let mut film = self.film();
        let ready = film.wait_for(|film| film.size().is_some() || film.end.is_some());
        let open = ready.await.ok()?.end.is_none();
        self.shared.handle.get().filter(|_| open)
    }

    /// Completes soon after the first frame from now on, or when there seems to be none.
    pub(super) fn echo(&self) -> impl Future<Output = ()> + use<> {
        let mut film = self.film();
        async move { drop(timeout(ECHO, film.changed()).await) }
    }

    /// Notes one viewer's size, or that it has none, and applies the latest of those that remain.
    pub(super) async fn resize(&self, viewer: u64, size: Option<Size>) {
        let mut sizes = self.sizes.lock().await;
        let before = sizes.last().copied();
        sizes.retain(|(owner, _)| *owner != viewer);
        sizes.extend(size.map(|size| (viewer, size)));
        if size.is_none() && sizes.last().copied() == before {
            return;
        }
        let Some(handle) = self.handle().await else {
            return;
        };
        let outcome = match sizes.last() {
            Some((_, size)) => handle.resize(size.cols, size.rows).await,
            None => handle.release().await,
        };
        // Herdr refuses while another client is attached. The viewer goes on at the pane's size.
        if let Err(error) = outcome {
            tracing::info!(%error, "a pane keeps its size");
        }
    }
}
