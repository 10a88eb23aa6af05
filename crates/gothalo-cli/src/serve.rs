//! `gothalo serve`, up to the point at which the bridge can be built.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gothalo_core::{BridgeConfig, DEFAULT_SESSION, Environment, Holder};
use gothalo_http::{HttpConfig, Tls};
use tokio::net::TcpListener;

use crate::backend::{Backend, Choice};
use crate::built_in::NewHost;
use crate::config::{ConfigArg, listen_address, user_path};
use crate::presence::Running;
use crate::tailscale::Tailscale;
use crate::version::VERSION;
use crate::{Presence, Settings};

/// For 2,048 connections, 1,024 WebSockets, a call to the backend for each, and the terminals' streams.
/// A service asks for as many, since launchd's usual limit is 256.
pub(crate) const OPEN_FILES: u64 = 8192;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    config: ConfigArg,
}

/// What `serve` is told, by a person or by its service.
#[derive(clap::Args)]
pub(crate) struct Flags {
    /// Where to listen [default: 127.0.0.1:5338]
    #[arg(long, value_name = "HOST:PORT")]
    addr: Option<String>,
    /// Which server holds the panes
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    backend: Choice,
    /// Serve to your tailnet over HTTPS, on port 5338, and use that as the public URL
    #[arg(long)]
    tailscale: bool,
    /// Serve HTTPS with this PEM certificate chain; a renewed one is picked up
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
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
    /// Makes the bridge known once it has started.
    pub presence: Presence,
}

impl Flags {
    /// Lays the flags over the settings, and checks that a bridge could be started with the result.
    pub(crate) fn apply(&self, settings: &mut Settings) -> Result<Option<Tls>> {
        if let Some(addr) = &self.addr {
            settings.addr = listen_address(addr.trim());
        }
        settings.tailscale |= self.tailscale;
        for (key, flag, setting) in [
            ("transport.tls_cert", &self.tls_cert, &mut settings.tls_cert),
            ("transport.tls_key", &self.tls_key, &mut settings.tls_key),
        ] {
            if let Some(path) = flag {
                *setting = Some(user_path(path, &settings.env)?);
                settings.relative_paths.retain(|it| *it != key);
            }
        }
        settings.check_public_url()?;
        settings.tls()
    }

    /// The flags again, as words that mean the same in any directory.
    pub(crate) fn words(&self, env: &Environment) -> Result<Vec<std::ffi::OsString>> {
        let mut words = Vec::new();
        if let Some(addr) = &self.addr {
            words.extend(["--addr".into(), addr.into()]);
        }
        if self.backend != Choice::Auto {
            words.extend(["--backend".into(), self.backend.word().into()]);
        }
        words.extend(self.tailscale.then(|| "--tailscale".into()));
        for (flag, path) in [("--tls-cert", &self.tls_cert), ("--tls-key", &self.tls_key)] {
            if let Some(path) = path {
                words.extend([flag.into(), user_path(path, env)?.into()]);
            }
        }
        Ok(words)
    }
}

impl Settings {
    pub(crate) fn tls(&self) -> Result<Option<Tls>> {
        let (certificate, key) = match (&self.tls_cert, &self.tls_key) {
            (None, None) => return Ok(None),
            (Some(certificate), Some(key)) => (certificate.clone(), key.clone()),
            _ => {
                bail!("HTTPS needs both --tls-cert and --tls-key (transport.tls_cert and tls_key)")
            }
        };
        ensure!(
            !self.tailscale,
            "Tailscale brings its own certificate; use either --tailscale or --tls-cert"
        );
        Ok(Some(Tls::open(certificate, key)?))
    }
}

impl Args {
    pub(crate) async fn prepare(self, env: Environment) -> Result<Serve> {
        let mut settings = self.config.load(env)?;
        let tls = self.flags.apply(&mut settings)?;
        // The store's lock decides. Asking first gives its answer rather than "address in use".
        if let Some(holder) = Holder::of(&settings.data_dir) {
            let at = settings.running().map(|it| format!(", on {}", it.url()));
            bail!(
                "{}{}; stop it, or give this one its own GOTHALO_DIR",
                holder.refusal(&settings.data_dir),
                at.unwrap_or_default()
            );
        }
        herdr_host::allow_open_files(OPEN_FILES);
        let listener = listen(&settings.addr).await?;
        let address = listener.local_addr()?;
        let mut tailscale = None;
        if settings.tailscale {
            let found = tailscale.insert(Tailscale::find(&settings, address).await?);
            let configured = std::mem::replace(&mut settings.public_url, found.url());
            // Phones that were paired under the other name keep working.
            let earlier = configured.parse::<http::Uri>().ok();
            let earlier = earlier.and_then(|url| url.host().map(str::to_owned));
            settings.allowed_hosts.extend(earlier);
        }
        let identity = settings.identity()?;
        let backend = Backend::choose(self.flags.backend, &settings).await?;
        let mut host = NewHost::default();
        if let Backend::BuiltIn(built_in) = &backend {
            match built_in.start(DEFAULT_SESSION).await {
                Ok(started) => host = started,
                Err(error) => tracing::warn!("{error:#}"),
            }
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
        http.allowed_hosts.clone_from(&settings.allowed_hosts);
        http.web_dir = settings.web_dir()?;
        http.tls.clone_from(&tls);
        let running = Running {
            pid: std::process::id(),
            version: VERSION.to_owned(),
            address,
            tls: tls.is_some(),
            public_url: settings.public_url.clone(),
            backend: backend.kind(),
            socket: bridge.socket.display().to_string(),
        };
        Ok(Serve {
            presence: Presence::new(&settings, running, tls, tailscale, host),
            settings,
            bridge,
            http,
            listener,
        })
    }
}

async fn listen(addr: &str) -> Result<TcpListener> {
    let error = match TcpListener::bind(addr).await {
        Ok(listener) => return Ok(listener),
        Err(error) => error,
    };
    let hint = match error.kind() {
        io::ErrorKind::AddrInUse => {
            "; stop the program that listens there, or choose another --addr"
        }
        io::ErrorKind::InvalidInput => "; write it as HOST:PORT, such as 127.0.0.1:5338",
        _ => "",
    };
    Err(anyhow::anyhow!("{error}{hint}")).with_context(|| format!("cannot listen on {addr}"))
}
