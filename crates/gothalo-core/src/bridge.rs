//! The bridge itself: its parts, its tasks, and how it stops.

use std::path::PathBuf;
use std::sync::Arc;

use herdr_client::HerdrCli;
use schemars::JsonSchema;
use serde::Serialize;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use crate::alerts::{Alerts, AlertsConfig};
use crate::audit::Unsaved;
use crate::auth::{Codes, Devices, Rates};
use crate::conversations::Conversations;
use crate::events::Bus;
use crate::git::Git;
use crate::lifecycle::Lifecycle;
use crate::live::{Model, Sequence, Sessions};
use crate::machine::{Machine, MachineConfig};
use crate::outbound::Outbound;
use crate::queue::Queues;
use crate::secret::{Hash, hash};
use crate::store::Store;
use crate::terminal::Terminals;
use crate::{DEFAULT_SESSION, Discovery, Environment, ErrorKind, PaneRef, Result, Secret};

/// The capability level that the Flutter app knows as the highest. Later abilities are `features`.
pub const API_VERSION: u32 = 11;

/// Abilities beyond [`API_VERSION`].
const FEATURES: &[&[&str]] = &[
    &["answer", "idempotency_key", "needs_input", "send_receipt"],
    &["read_only", "unpair"],
    crate::alerts::FEATURES,
    crate::conversations::FEATURES,
    crate::git::FEATURES,
    crate::lifecycle::FEATURES,
    crate::machine::FEATURES,
];

/// What a bridge is started with. Start from [`BridgeConfig::new`] and set fields.
#[non_exhaustive]
pub struct BridgeConfig {
    /// Where the store is kept. It is made if it is missing.
    pub data_dir: PathBuf,
    /// The API socket of the default session.
    pub socket: PathBuf,
    /// The operator's token. By default it is random, and so unusable.
    pub admin_token: Secret,
    /// What phones know this bridge by. Keep it the same across restarts.
    pub server_id: String,
    /// What phones call this bridge.
    pub server_name: String,
    /// Where phones reach it, for the pairing QR.
    pub public_url: String,
    /// How often callers may write.
    pub rates: Rates,
    /// Where agents keep their files, and the `PATH` on which they are found. Empty by default.
    pub environment: Environment,
    /// Finds sessions other than the default one.
    pub discovery: Option<Arc<dyn Discovery>>,
    /// Herdr's program, which lists agent kinds and streams terminals. The built-in host needs none.
    pub herdr_cli: Option<HerdrCli>,
    /// Reaches OpenCode's local service.
    pub outbound: Option<Arc<dyn Outbound>>,
    /// Reads repositories.
    pub git: Option<Arc<dyn Git>>,
    /// Push channels and the alert policy.
    pub alerts: AlertsConfig,
    /// This computer's files, ports and quota.
    pub machine: MachineConfig,
}

impl BridgeConfig {
    /// A bridge over one session, with no outside parts.
    pub fn new(data_dir: impl Into<PathBuf>, socket: impl Into<PathBuf>) -> Self {
        Self {
            data_dir: data_dir.into(),
            socket: socket.into(),
            admin_token: Secret::random::<24>(),
            server_id: crate::random_hex::<8>(),
            server_name: "gothalo".to_owned(),
            public_url: String::new(),
            rates: Rates::default(),
            environment: Environment::default(),
            discovery: None,
            herdr_cli: None,
            outbound: None,
            git: None,
            alerts: AlertsConfig::default(),
            machine: MachineConfig::default(),
        }
    }
}

/// Which bridge this is, and what it can do.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Info {
    /// What phones know it by.
    pub server_id: String,
    /// What phones call it.
    pub server_name: String,
    /// Always [`API_VERSION`].
    pub version: u32,
    /// What it can do beyond that.
    pub features: Vec<&'static str>,
}

/// The whole bridge. Everything that a route does is one call on it.
///
/// Clones share one bridge. Dropping the last of them stops it at once; [`Bridge::shutdown`] first
/// lets writes in progress finish.
#[derive(Clone)]
pub struct Bridge(
    pub(crate) Arc<Shared>,
    /// Held by the embedder's handles and by writes in progress, but not by background tasks.
    #[expect(dead_code, reason = "it acts by being dropped")]
    Option<Arc<DropGuard>>,
);

pub(crate) struct Shared {
    /// As given, except that `alerts` and `machine` have moved into their parts.
    pub(crate) config: BridgeConfig,
    pub(crate) admin_hash: Hash,
    pub(crate) store: Store,
    pub(crate) devices: Devices,
    pub(crate) codes: Codes,
    pub(crate) audit: Unsaved,
    pub(crate) sequence: Arc<Sequence>,
    pub(crate) model: Arc<Model>,
    pub(crate) events: Arc<Bus>,
    pub(crate) sessions: Sessions,
    pub(crate) pane_writes: Queues<PaneRef>,
    pub(crate) keyed_writes: Queues<Hash>,
    pub(crate) conversations: Conversations,
    pub(crate) terminals: Terminals,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) alerts: Alerts,
    pub(crate) machine: Machine,
    /// Background tasks, which end at `stopped`.
    pub(crate) tasks: TaskTracker,
    /// Writes in progress, which a shutdown waits for.
    writes: TaskTracker,
    stopping: CancellationToken,
    pub(crate) stopped: CancellationToken,
}

impl Bridge {
    /// Opens the store and starts following the backend, which need not be up.
    pub async fn start(mut config: BridgeConfig) -> Result<Self> {
        if config.admin_token.expose().is_empty() {
            return Err(ErrorKind::Invalid.because("the admin token is empty"));
        }
        let store = Store::open(config.data_dir.clone()).await?;
        let stopped = CancellationToken::new();
        let shared = Shared {
            admin_hash: hash(config.admin_token.expose()),
            devices: Devices::load(&store, config.rates).await?,
            audit: Unsaved::default(),
            codes: Codes::default(),
            sequence: Arc::new(Sequence::reserve(&store).await?),
            model: Arc::default(),
            events: Arc::default(),
            sessions: Sessions::default(),
            pane_writes: Queues::default(),
            keyed_writes: Queues::default(),
            conversations: Conversations::new(&config),
            terminals: Terminals::default(),
            lifecycle: Lifecycle::default(),
            alerts: Alerts::new(std::mem::take(&mut config.alerts), &store).await?,
            machine: Machine::new(std::mem::take(&mut config.machine)),
            tasks: TaskTracker::new(),
            writes: TaskTracker::new(),
            stopping: stopped.child_token(),
            stopped: stopped.clone(),
            store,
            config,
        };
        let bridge = Self(Arc::new(shared), Some(Arc::new(stopped.drop_guard())));

        bridge.drop_expired().await;
        bridge.background(Self::expire_devices);
        // Watchers of the model start before the first session, so that they miss nothing.
        bridge.start_alerts();
        bridge.start_timeline();
        bridge.start_conversations();
        bridge.background(Self::tell_untold_changes);
        let config = &bridge.0.config;
        if let Some(git) = config.git.clone() {
            bridge.background(|bridge| bridge.follow_branches(git));
        }
        bridge.follow_session(DEFAULT_SESSION.to_owned(), config.socket.clone());
        if let Some(discovery) = config.discovery.clone() {
            bridge.background(|bridge| bridge.discover(discovery));
        }
        Ok(bridge)
    }

    /// Which bridge this is, and what it can do.
    pub fn info(&self) -> Info {
        Info {
            server_id: self.0.config.server_id.clone(),
            server_name: self.0.config.server_name.clone(),
            version: API_VERSION,
            features: FEATURES.concat(),
        }
    }

    /// Where phones reach it, or empty.
    pub fn public_url(&self) -> &str {
        &self.0.config.public_url
    }

    /// Ends every stream and has servers drain, while calls keep working until [`Bridge::shutdown`].
    pub fn drain(&self) {
        self.0.stopping.cancel();
    }

    /// Ends every stream, waits for writes in progress, and stops.
    pub async fn shutdown(&self) {
        self.0.stopping.cancel();
        self.0.writes.close();
        self.0.writes.wait().await;
        self.0.stopped.cancel();
        self.0.tasks.close();
        self.0.tasks.wait().await;
    }

    /// Completes when the bridge begins to stop, so that streams can end.
    pub async fn stopping(&self) {
        self.0.stopping.cancelled().await;
    }

    /// A handle that does not keep the bridge running.
    pub(crate) fn internal(&self) -> Self {
        Self(Arc::clone(&self.0), None)
    }

    /// Runs a task until it ends or the bridge stops.
    pub(crate) fn background<F: Future<Output = ()> + Send + 'static>(
        &self,
        task: impl FnOnce(Self) -> F,
    ) {
        self.0.tasks.spawn(
            self.0
                .stopped
                .clone()
                .run_until_cancelled_owned(task(self.internal())),
        );
    }

    /// Starts a write that nobody waits for but a shutdown.
    pub(crate) fn write_later<F: Future<Output = ()> + Send + 'static>(
        &self,
        work: impl FnOnce(Self) -> F,
    ) {
        self.0.writes.spawn(work(self.internal()));
    }

    /// Runs a change of several steps to its end, even if the caller goes away.
    pub(crate) async fn finish<T, F>(&self, work: impl FnOnce(Self) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        self.0.writes.spawn(work(self.clone())).await?
    }
}
