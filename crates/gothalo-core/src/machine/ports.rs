//! The servers on this machine, and the panes that started them.
//!
//! Only a listener under a pane is ever connected to. The rest are other people's databases and
//! daemons, which are listed as they are found.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::ops::Not;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::memo::Memo;
use super::reach::{Reach, direct_url};
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// A caller waits this long for a new server's first answer. The probe goes on without it, so a
/// server that compiles its first page is found by a later call.
const PROBE_WAIT: Duration = Duration::from_secs(2);
/// Between two probes of a listener that says nothing.
const PROBE_AGAIN: Duration = Duration::from_secs(15);
/// For a session to name the shells of its panes. Those that it has not named by then are skipped.
const SESSION_TIME: Duration = Duration::from_secs(3);
/// Panes of one session that are asked about at once.
const PANES_AT_ONCE: usize = 16;

/// Finds listening sockets, and asks one what it speaks.
#[async_trait]
pub trait Ports: Send + Sync {
    /// Every listening TCP socket that this user can see. It connects to none.
    async fn listeners(&self) -> io::Result<Vec<Listener>>;

    /// Sends one HTTP request. `None` means that nothing came back, which may change.
    async fn probe(&self, address: SocketAddr) -> Option<Protocol>;
}

/// A listening TCP socket.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listener {
    /// What it is bound to.
    pub address: SocketAddr,
    /// Its process.
    pub pid: u32,
    /// The name of that process's program.
    pub program: String,
    /// That process, then its parent, and so on.
    pub lineage: Vec<u32>,
}

/// What a listener speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Protocol {
    /// HTTP without TLS.
    Http,
    /// Anything else.
    Other,
}

/// The servers on this machine.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PortList {
    /// By port.
    pub ports: Vec<Port>,
}

/// One server.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Port {
    /// Its port.
    pub port: u16,
    /// Its address, or `*` for all interfaces.
    pub bind: String,
    /// Its process.
    pub pid: u32,
    /// The name of its program.
    pub proc: String,
    /// Only this machine can reach it.
    pub loopback: bool,
    /// The pane that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pane: Option<PaneRef>,
    /// The kind of agent in that pane.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// A direct link, if the caller can reach it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// No pane started it, so it was sent nothing and may not speak HTTP.
    #[serde(skip_serializing_if = "Not::not")]
    pub unprobed: bool,
}

/// The first process of each pane, by pane and terminal.
pub(super) type Shells = Memo<(PaneRef, String), Option<u32>, 30>;

pub(super) struct Scanner {
    ports: Arc<dyn Ports>,
    scan: Memo<(), Arc<[Listener]>, 5>,
    /// One for each listener that was asked about, so that a server's log gets one request only.
    probes: Mutex<HashMap<(u32, SocketAddr), Probe>>,
}

struct Probe {
    began: Instant,
    answer: watch::Receiver<Option<Protocol>>,
    task: AbortOnDropHandle<()>,
}

impl Listener {
    /// The bridge may itself run in a pane, and is not that pane's dev server.
    fn lineage_for_panes(&self) -> &[u32] {
        if self.pid == std::process::id() {
            &[]
        } else {
            &self.lineage
        }
    }

    pub(super) fn is_under(&self, shell: u32) -> bool {
        self.lineage_for_panes().contains(&shell)
    }
}

impl Scanner {
    pub(super) fn new(ports: Arc<dyn Ports>) -> Arc<Self> {
        Arc::new(Self {
            ports,
            scan: Memo::default(),
            probes: Mutex::default(),
        })
    }

    /// The listeners by port, as they were a few seconds ago at most.
    async fn recent(&self) -> Result<Arc<[Listener]>> {
        self.scan.get((), self.scan()).await
    }

    /// The listeners by port, from a scan that begins after this call.
    pub(super) async fn now(&self) -> Result<Arc<[Listener]>> {
        self.scan.get_within(Duration::ZERO, (), self.scan()).await
    }

    async fn scan(&self) -> Result<Arc<[Listener]>> {
        let mut found = self.ports.listeners().await.map_err(|error| {
            ErrorKind::Backend.because(format_args!("cannot list this machine's ports: {error}"))
        })?;
        found.sort_by_key(|it| (it.address.port(), it.pid, it.address));
        let listens = |key: &(u32, SocketAddr)| found.iter().any(|it| (it.pid, it.address) == *key);
        self.probes.lock().retain(|key, _| listens(key));
        Ok(found.into())
    }

    /// The HTTP servers that descend from a pane's first process, by port.
    pub(super) async fn servers_under(&self, shell: u32) -> Result<Vec<Listener>> {
        let all = self.recent().await?;
        let checks = all
            .iter()
            .filter(|it| it.is_under(shell))
            .map(async |it| self.speaks_http(it).await.then(|| it.clone()));
        Ok(join_all(checks).await.into_iter().flatten().collect())
    }

    async fn speaks_http(&self, listener: &Listener) -> bool {
        let (began, mut answer) = {
            let mut probes = self.probes.lock();
            let start = || self.start_probe(listener.address);
            let probe = probes
                .entry((listener.pid, listener.address))
                .or_insert_with(start);
            let unanswered = probe.task.is_finished() && probe.answer.borrow().is_none();
            if unanswered && probe.began.elapsed() > PROBE_AGAIN {
                *probe = start();
            }
            (probe.began, probe.answer.clone())
        };
        // With no answer in time, the value stays empty.
        let _ = timeout_at(began + PROBE_WAIT, answer.changed()).await;
        *answer.borrow() == Some(Protocol::Http)
    }

    fn start_probe(&self, address: SocketAddr) -> Probe {
        let (ports, (tell, answer)) = (Arc::clone(&self.ports), watch::channel(None));
        let task = tokio::spawn(async move {
            tell.send_replace(ports.probe(address).await);
        });
        Probe {
            began: Instant::now(),
            answer,
            task: AbortOnDropHandle::new(task),
        }
    }
}

impl Bridge {
    /// The HTTP servers that panes started and every listener that none did, or one pane's servers.
    pub async fn ports(&self, only: Option<&PaneRef>, reach: &Reach) -> Result<PortList> {
        let scanner = self.0.machine.scanner.as_ref();
        let scanner = scanner
            .ok_or_else(|| ErrorKind::Unavailable.because("this bridge cannot list ports"))?;
        let (listeners, shells) = tokio::join!(scanner.recent(), self.shells(only));
        let (listeners, host) = (listeners?, reach.link_host(&self.0.config.public_url));
        let described = listeners.iter().map(async |listener| {
            let pane = listener
                .lineage_for_panes()
                .iter()
                .find_map(|pid| shells.get(pid));
            let listed = match pane {
                Some(_) => scanner.speaks_http(listener).await,
                None => only.is_none(),
            };
            let ip = listener.address.ip();
            listed.then(|| Port {
                port: listener.address.port(),
                bind: if ip.is_unspecified() {
                    "*".to_owned()
                } else {
                    ip.to_string()
                },
                pid: listener.pid,
                proc: listener.program.clone(),
                loopback: ip.is_loopback(),
                pane: pane.cloned(),
                agent: pane.and_then(|it| Some(self.0.model.agent(it)?.kind().to_owned())),
                url: direct_url(listener.address, host.as_deref()),
                unprobed: pane.is_none(),
            })
        });
        let mut ports: Vec<_> = join_all(described).await.into_iter().flatten().collect();
        ports.sort_by(|a, b| (a.port, a.pid, &a.bind).cmp(&(b.port, b.pid, &b.bind)));
        ports.dedup_by(|a, b| (a.port, a.pid, &a.bind) == (b.port, b.pid, &b.bind));
        Ok(PortList { ports })
    }

    async fn shells(&self, only: Option<&PaneRef>) -> HashMap<u32, PaneRef> {
        let mut sessions = Vec::new();
        for (session, snapshot) in self.0.model.sessions() {
            let mut lookups = Vec::new();
            for info in &snapshot.panes {
                let pane = PaneRef::new(&session, &info.pane_id);
                if only.is_none_or(|only| *only == pane) {
                    lookups.push(self.shell_of(pane, info.terminal_id.to_string()));
                }
            }
            let answers = stream::iter(lookups).buffer_unordered(PANES_AT_ONCE);
            sessions.push(answers.take_until(sleep(SESSION_TIME)).collect::<Vec<_>>());
        }
        join_all(sessions)
            .await
            .into_iter()
            .flatten()
            .flatten()
            .collect()
    }

    async fn shell_of(&self, pane: PaneRef, terminal: String) -> Option<(u32, PaneRef)> {
        let ask = async { self.foreground(&pane).await.map(|it| it.root) };
        let shell = self.0.machine.shells.get((pane.clone(), terminal), ask);
        Some((shell.await.ok()??, pane))
    }
}
