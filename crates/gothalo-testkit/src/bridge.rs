//! A real bridge on port 0, over a real backend, in a throw-away home.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use gothalo_core::{Bridge, BridgeConfig, DEFAULT_SESSION, Discovery};
use gothalo_http::{HttpClient, HttpConfig};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::{Home, Phone, ReplayAgent, TestBackend, eventually, screens};

/// The admin token of every test bridge.
pub const ADMIN_TOKEN: &str = "admin-token-for-tests";
/// A browser origin that every test bridge allows.
pub const ALLOWED_ORIGIN: &str = "https://app.example";

type Configure = Box<dyn Fn(&mut BridgeConfig, &Home) + Send + Sync>;

/// Everything that one test needs. Dropping it cleans up.
pub struct TestBridge {
    /// A paired device.
    pub phone: Phone,
    /// The operator.
    pub admin: Phone,
    /// The default session.
    pub backend: TestBackend,
    /// The sessions that the bridge discovers.
    pub sessions: Arc<SessionList>,
    running: Option<(Bridge, AbortOnDropHandle<()>)>,
    configure: Configure,
    /// The home of the bridge and of every pane.
    pub home: Home,
}

/// Sessions by name, as a test sets them.
#[derive(Default)]
pub struct SessionList(pub Mutex<BTreeMap<String, PathBuf>>);

#[async_trait]
impl Discovery for SessionList {
    async fn sessions(&self) -> gothalo_core::Result<BTreeMap<String, PathBuf>> {
        Ok(self.0.lock().clone())
    }
}

impl TestBridge {
    /// A bridge with no outside parts but the HTTP client.
    pub async fn start() -> Self {
        Self::start_with(|_, _| {}).await
    }

    /// A bridge whose configuration `configure` completes, now and at each restart.
    pub async fn start_with(
        configure: impl Fn(&mut BridgeConfig, &Home) + Send + Sync + 'static,
    ) -> Self {
        Self::start_in(Home::default(), configure).await
    }

    /// The same, in a home that the test has prepared.
    pub async fn start_in(
        home: Home,
        configure: impl Fn(&mut BridgeConfig, &Home) + Send + Sync + 'static,
    ) -> Self {
        let mut this = Self {
            phone: Phone::new("", ""),
            admin: Phone::new("", ADMIN_TOKEN),
            backend: TestBackend::start(&home, DEFAULT_SESSION).await,
            sessions: Arc::default(),
            running: None,
            configure: Box::new(configure),
            home,
        };
        this.restart().await;
        this.phone = this.admin.pair("Test phone").await;
        this
    }

    /// The bridge itself, for calls without HTTP.
    pub fn core(&self) -> &Bridge {
        &self.running.as_ref().expect("the bridge is stopped").0
    }

    /// Stops the bridge and leaves the backend running.
    pub async fn stop(&mut self) {
        if let Some((bridge, server)) = self.running.take() {
            bridge.shutdown().await;
            server.await.unwrap();
        }
    }

    /// Starts the bridge again on the same data, at a new port that `phone` and `admin` follow.
    pub async fn restart(&mut self) {
        self.stop().await;
        // The data directory is free once the old bridge's last socket has closed.
        let bridge = eventually("the data directory", async || {
            match Bridge::start(self.config()).await {
                Err(error) if error.kind() == gothalo_core::ErrorKind::Conflict => None,
                started => Some(started.unwrap()),
            }
        })
        .await;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let addr = listener.local_addr().unwrap().to_string();
        (self.phone.addr, self.admin.addr) = (addr.clone(), addr);
        let mut http = HttpConfig::default();
        http.allowed_origins.push(ALLOWED_ORIGIN.to_owned());
        let server = AbortOnDropHandle::new(tokio::spawn(gothalo_http::serve(
            listener,
            bridge.clone(),
            http,
        )));
        // A test may have pointed the bridge at a backend that is down.
        let _ = bridge.snapshot().await;
        self.running = Some((bridge, server));
    }

    fn config(&self) -> BridgeConfig {
        let mut config = BridgeConfig::new(
            self.home.path().join(".gothalo"),
            self.backend.client.socket(),
        );
        config.admin_token = ADMIN_TOKEN.into();
        config.server_id = "3fa94c0e7b12d865".to_owned();
        config.server_name = "build-box".to_owned();
        config.environment = self.home.env.clone();
        config.discovery = Some(self.sessions.clone());
        config.herdr_cli = self.home.herdr_cli();
        config.outbound = Some(Arc::new(HttpClient::default()));
        (self.configure)(&mut config, &self.home);
        config
    }

    /// Starts a named session, and restarts the bridge so that it is discovered at once.
    pub async fn add_session(&mut self, name: &str) -> TestBackend {
        let backend = TestBackend::start(&self.home, name).await;
        self.sessions
            .0
            .lock()
            .insert(name.to_owned(), backend.client.socket().to_owned());
        self.restart().await;
        eventually("the new session", async || {
            self.phone.snapshot().await["sessions"]
                .as_array()?
                .iter()
                .any(|known| known == name)
                .then_some(())
        })
        .await;
        backend
    }

    /// An idle agent of this kind with a blank screen, once the bridge knows of it.
    pub async fn agent(&self, kind: &str) -> ReplayAgent {
        let agent = ReplayAgent::start(&self.backend, kind, None).await;
        self.phone.agent_when(&agent.pane, |_| true).await;
        agent
    }

    /// Claude Code asking leave to run `command`, and the seq of that prompt.
    pub async fn blocked_agent(&self, command: &str) -> (ReplayAgent, u64) {
        let agent = self.agent("claude").await;
        agent.block(&screens::shell_dialog(command, 1)).await;
        let seq = self.phone.seq_when(&agent.pane, "blocked").await;
        (agent, seq)
    }
}
