//! Which sessions exist, and a task for each.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use herdr_client::Client;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::session::{Command, Session};
use crate::ids::DEFAULT_SESSION;
use crate::{Bridge, ErrorKind, Result};

const DISCOVER_EVERY: Duration = Duration::from_secs(15);
/// A session that fails brings the next discovery forward, but not closer to the last than this.
const DISCOVER_AT_MOST: Duration = Duration::from_secs(2);
/// Far more than anyone runs; each costs two connections and a task.
const MAX_SESSIONS: usize = 64;
/// Commands that may wait for one session.
const COMMAND_BACKLOG: usize = 1024;
/// For one short call. It is under the 8 s after which the Flutter app gives up.
pub(super) const CALL_LIMIT: Duration = Duration::from_secs(6);

/// Lists the backend's sessions.
#[async_trait]
pub trait Discovery: Send + Sync {
    /// The socket of each running session, by name. An entry named `default` moves that session's
    /// socket. It is asked every 15 s, and soon after any session fails.
    async fn sessions(&self) -> Result<BTreeMap<String, PathBuf>>;
}

#[derive(Default)]
pub(crate) struct Sessions {
    running: Mutex<HashMap<String, Running>>,
    failed: Notify,
}

struct Running {
    client: Client,
    commands: mpsc::Sender<Command>,
    retire: CancellationToken,
    task: JoinHandle<()>,
}

impl Sessions {
    fn with<T>(&self, session: &str, pick: impl FnOnce(&Running) -> T) -> Result<T> {
        let found = self.running.lock().get(session).map(pick);
        found.ok_or_else(|| {
            ErrorKind::NotFound.because(format_args!("herdr session {session:?} not found"))
        })
    }

    pub(super) fn commands(&self, session: &str) -> Result<mpsc::Sender<Command>> {
        self.with(session, |running| running.commands.clone())
    }
}

impl Bridge {
    /// The client of one session. An unknown session is not found.
    pub(crate) fn client(&self, session: &str) -> Result<Client> {
        self.0
            .sessions
            .with(session, |running| running.client.clone())
    }

    pub(crate) fn follow_session(&self, name: String, socket: PathBuf) {
        let mut client = Client::new(&name, socket).with_timeout(CALL_LIMIT);
        let may_be_herdr = self.0.config.herdr_cli.is_some();
        if may_be_herdr {
            client = client.redialling();
        }
        let (commands, mut inbox) = mpsc::channel(COMMAND_BACKLOG);
        let retire = CancellationToken::new();
        let mut session = Session::new(
            &name,
            client.clone(),
            may_be_herdr,
            Arc::clone(&self.0.model),
            Arc::clone(&self.0.events),
            Arc::clone(&self.0.sequence),
        );
        let (bridge, retired) = (self.internal(), retire.clone());
        let task = self.0.tasks.spawn(async move {
            tokio::select! {
                _ = session.run(&mut inbox, || bridge.0.sessions.failed.notify_one()) => {}
                () = retired.cancelled() => session.retire(),
                () = bridge.0.stopped.cancelled() => {}
            }
        });
        self.0.sessions.running.lock().insert(
            name,
            Running {
                client,
                commands,
                retire,
                task,
            },
        );
    }

    /// Keeps the set of followed sessions equal to the set that exists.
    pub(crate) async fn discover(self, discovery: Arc<dyn Discovery>) {
        let mut failing = false;
        loop {
            match discovery.sessions().await {
                Ok(found) => {
                    failing = false;
                    self.follow_only(found).await;
                }
                // The sessions already known are kept: each reports its own state.
                Err(error) if !std::mem::replace(&mut failing, true) => {
                    tracing::warn!(%error, "cannot list sessions")
                }
                Err(_) => {}
            }
            sleep(DISCOVER_AT_MOST).await;
            let _ = timeout(
                DISCOVER_EVERY - DISCOVER_AT_MOST,
                self.0.sessions.failed.notified(),
            )
            .await;
        }
    }

    async fn follow_only(&self, found: BTreeMap<String, PathBuf>) {
        let is_stale = |name: &String, running: &mut Running| match found.get(name) {
            Some(socket) => socket != running.client.socket(),
            None => name != DEFAULT_SESSION,
        };
        let stale: Vec<_> = self
            .0
            .sessions
            .running
            .lock()
            .extract_if(is_stale)
            .collect();
        for (_, running) in stale {
            running.retire.cancel();
            // Its successor must not write to the model before it has left.
            let _ = running.task.await;
        }
        for (name, socket) in found
            .into_iter()
            .filter(|(name, _)| !name.is_empty() && !name.contains('/'))
        {
            let (known, count) = {
                let running = self.0.sessions.running.lock();
                (running.contains_key(&name), running.len())
            };
            match (known, count < MAX_SESSIONS || name == DEFAULT_SESSION) {
                (true, _) => {}
                (false, true) => self.follow_session(name, socket),
                (false, false) => {
                    tracing::warn!(session = name, "not followed: over {MAX_SESSIONS} sessions")
                }
            }
        }
    }
}
