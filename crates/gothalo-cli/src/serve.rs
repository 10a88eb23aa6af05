//! `gothalo serve`, up to the point at which the bridge can be built.

use std::path::PathBuf;

use anyhow::{Context, Result};
use gothalo_core::{BridgeConfig, DEFAULT_SESSION, Environment};
use gothalo_http::HttpConfig;
use tokio::net::TcpListener;

use crate::Settings;
use crate::backend::{Backend, Choice};
use crate::config::{ConfigArg, listen_address};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to listen [default: 127.0.0.1:5338]
    #[arg(long, value_name = "HOST:PORT")]
    addr: Option<String>,
    /// Which server holds the panes
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    backend: Choice,
    #[command(flatten)]
    config: ConfigArg,
}

/// A bridge that is ready to be started.
#[non_exhaustive]
pub struct Serve {
    /// What was configured, for the outside parts.
    pub settings: Settings,
    /// The bridge's configuration, as yet without those parts.
    pub bridge: BridgeConfig,
    /// The server's configuration.
    pub http: HttpConfig,
    /// Its listener.
    pub listener: TcpListener,
    /// Where to write the listener's address once the bridge has started, for the other commands.
    pub address_file: PathBuf,
}

impl Args {
    pub(crate) async fn prepare(self, env: Environment) -> Result<Serve> {
        let settings = self.config.load(env)?;
        let addr = self
            .addr
            .as_deref()
            .map_or(settings.addr.clone(), listen_address);
        let listener = TcpListener::bind(&addr)
            .await
            .with_context(|| format!("cannot listen on {addr}"))?;
        if !listener.local_addr()?.ip().is_loopback() {
            tracing::warn!(
                "{addr} is plain HTTP beyond loopback: whoever can read that network can take a token and run commands"
            );
        }
        let identity = settings.identity()?;
        let backend = Backend::choose(self.backend, &settings).await?;
        if let Err(error) = backend.client(DEFAULT_SESSION, true).await {
            tracing::warn!("{error:#}");
        }

        let mut bridge = BridgeConfig::new(&settings.data_dir, backend.socket()?);
        (bridge.admin_token, bridge.server_id) = identity;
        bridge.server_name.clone_from(&settings.server_name);
        bridge.public_url.clone_from(&settings.public_url);
        bridge.environment = settings.env.clone();
        bridge.discovery = Some(backend.discovery());
        bridge.herdr_cli = backend.herdr_cli().cloned();
        let mut http = HttpConfig::default();
        http.allowed_origins.clone_from(&settings.allowed_origins);
        http.web_dir = settings.web_dir()?;
        Ok(Serve {
            address_file: settings.address_file(),
            settings,
            bridge,
            http,
            listener,
        })
    }
}
