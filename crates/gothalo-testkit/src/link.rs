//! A relay in front of a backend's socket that can hang, lose events and rewrite replies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{broadcast, watch};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

type Rewrite = Box<dyn FnMut(Value) -> Option<Value> + Send>;

/// Stands between a bridge and its backend.
pub struct FaultyLink {
    /// Where the bridge should connect.
    pub socket: PathBuf,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

struct Shared {
    frozen: watch::Sender<bool>,
    injected: broadcast::Sender<Value>,
    rewrite: Mutex<Option<Rewrite>>,
    exchanges: Mutex<BTreeMap<usize, (Value, Value)>>,
}

impl FaultyLink {
    /// Listens at `socket` and passes everything on to `backend`.
    pub fn start(socket: PathBuf, backend: &Path) -> Self {
        let listener = UnixListener::bind(&socket).unwrap();
        let shared = Arc::new(Shared {
            frozen: watch::Sender::new(false),
            injected: broadcast::Sender::new(4096),
            rewrite: Mutex::default(),
            exchanges: Mutex::default(),
        });
        let (backend, state) = (backend.to_owned(), Arc::clone(&shared));
        let task = tokio::spawn(async move {
            let mut relays = JoinSet::new();
            for turn in 0.. {
                let Ok((client, _)) = listener.accept().await else {
                    break;
                };
                while relays.try_join_next().is_some() {}
                relays.spawn(relay(turn, client, backend.clone(), Arc::clone(&state)));
            }
        });
        Self {
            socket,
            shared,
            _task: AbortOnDropHandle::new(task),
        }
    }

    /// Holds every new request, or lets them go again.
    pub fn freeze(&self, frozen: bool) {
        self.shared.frozen.send_replace(frozen);
    }

    /// Passes each reply and event through `rewrite`, which drops it by giving `None`.
    pub fn rewrite(&self, rewrite: impl FnMut(Value) -> Option<Value> + Send + 'static) {
        *self.shared.rewrite.lock() = Some(Box::new(rewrite));
    }

    /// Loses every event from now on.
    pub fn lose_events(&self) {
        self.rewrite(|line| line.get("event").is_none().then_some(line));
    }

    /// Sends a line on every subscription to the session's own events.
    pub fn inject(&self, event: Value) {
        assert!(self.offer(event), "nobody is subscribed");
    }

    /// The same, when there may be no such subscription. Says whether there was one.
    pub fn offer(&self, event: Value) -> bool {
        self.shared.injected.send(event).is_ok()
    }

    /// Each request answered since the last call, with its reply, in the order that they were made.
    pub fn exchanges(&self) -> Vec<(Value, Value)> {
        std::mem::take(&mut *self.shared.exchanges.lock())
            .into_values()
            .collect()
    }
}

async fn relay(
    turn: usize,
    mut client: UnixStream,
    backend: PathBuf,
    shared: Arc<Shared>,
) -> Option<()> {
    let (from_client, mut to_client) = client.split();
    let mut from_client = BufReader::new(from_client).lines();
    let request: Value = serde_json::from_str(&from_client.next_line().await.ok()??).ok()?;
    shared
        .frozen
        .subscribe()
        .wait_for(|frozen| !frozen)
        .await
        .ok()?;
    let session_wide = request["method"] == "events.subscribe"
        && request["params"]["subscriptions"][0]["pane_id"].is_null();
    let mut injected = session_wide.then(|| shared.injected.subscribe());
    let mut server = UnixStream::connect(backend).await.ok()?;
    server
        .write_all(format!("{request}\n").as_bytes())
        .await
        .ok()?;
    let mut from_server = BufReader::new(server).lines();
    loop {
        let line = tokio::select! {
            _ = from_client.next_line() => return None,
            Some(event) = async { injected.as_mut()?.recv().await.ok() } => Some(event),
            line = from_server.next_line() => {
                let line: Value = serde_json::from_str(&line.ok()??).ok()?;
                if line.get("event").is_none() {
                    shared.exchanges.lock().insert(turn, (request.clone(), line.clone()));
                }
                match shared.rewrite.lock().as_mut() {
                    Some(rewrite) => rewrite(line),
                    None => Some(line),
                }
            }
        };
        if let Some(line) = line {
            to_client
                .write_all(format!("{line}\n").as_bytes())
                .await
                .ok()?;
        }
    }
}
