//! How a running bridge is found: by the other commands, and on the tailnet.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use gothalo_core::Holder;
use gothalo_http::Tls;
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::backend::Choice;
use crate::built_in::NewHost;
use crate::config::file::write_private;
use crate::tailscale::Tailscale;

/// What a bridge was started with, which its flags may have made other than what is configured.
#[derive(Serialize, Deserialize)]
pub(crate) struct Running {
    pub(crate) pid: u32,
    pub(crate) version: String,
    pub(crate) address: SocketAddr,
    pub(crate) tls: bool,
    pub(crate) public_url: String,
    pub(crate) backend: Choice,
    /// The default session's socket.
    pub(crate) socket: String,
}

impl Running {
    pub(crate) fn url(&self) -> String {
        url(&self.address.to_string(), self.tls)
    }

    /// Whether tokens may cross a network in clear.
    pub(crate) fn is_exposed(&self) -> bool {
        !self.tls && !self.address.ip().to_canonical().is_loopback()
    }

    pub(crate) fn warn_if_exposed(&self) {
        if self.is_exposed() {
            let rule = "!".repeat(78);
            eprintln!(
                "{rule}\n\
                 WARNING: {} is plain HTTP beyond loopback.\n\
                 Whoever can read that network can take a token, and run any command as you.\n\
                 Listen on 127.0.0.1 with --tailscale or a proxy, or use --tls-cert and --tls-key.\n\
                 {rule}",
                self.address
            );
        }
    }
}

pub(crate) fn url(addr: &str, tls: bool) -> String {
    format!("{}://{addr}", if tls { "https" } else { "http" })
}

impl Settings {
    /// The bridge that serves from this data directory now. What a killed one left does not count.
    pub(crate) fn running(&self) -> Option<Running> {
        let holder = Holder::of(&self.data_dir)?;
        let noted = std::fs::read(self.running_file()).ok()?;
        let running: Running = serde_json::from_slice(&noted).ok()?;
        (running.pid == holder.pid).then_some(running)
    }

    fn running_file(&self) -> PathBuf {
        self.data_dir.join("running.json")
    }

    /// Where a bridge keeps a copy of the certificate that it serves.
    pub(crate) fn pin_file(&self) -> PathBuf {
        self.data_dir.join("served-certificate.der")
    }
}

/// Makes a bridge known once it holds its data directory, and takes that back at its end.
pub struct Presence {
    running: Running,
    file: PathBuf,
    pin: PathBuf,
    tls: Option<Tls>,
    tailscale: Option<Tailscale>,
    /// A start that is refused before it is announced leaves no host of its own behind.
    host: Mutex<Option<NewHost>>,
}

impl Presence {
    pub(crate) fn new(
        settings: &Settings,
        running: Running,
        tls: Option<Tls>,
        tailscale: Option<Tailscale>,
        host: NewHost,
    ) -> Self {
        Self {
            running,
            file: settings.running_file(),
            pin: settings.pin_file(),
            tls,
            tailscale,
            host: Mutex::new(Some(host)),
        }
    }

    /// Sets up Tailscale if that was asked for, and says where the bridge listens.
    pub async fn announce(&self) -> Result<()> {
        // Tailscale may wait long for its user, who may start agents meanwhile.
        if let Some(host) = self.host.lock().ok().and_then(|mut host| host.take()) {
            host.keep();
        }
        if let Some(tailscale) = &self.tailscale {
            tailscale.map().await?;
        }
        if let Some(tls) = &self.tls {
            tls.pin_at(self.pin.clone()).await?;
        }
        write_private(&self.file, &serde_json::to_string(&self.running)?)?;
        self.running.warn_if_exposed();
        if !self.running.public_url.is_empty() {
            tracing::info!("phones reach this bridge at {}", self.running.public_url);
        }
        tracing::info!("listening on {}", self.running.url());
        Ok(())
    }

    /// Undoes as much of [`Presence::announce`] as was done.
    pub async fn withdraw(&self) {
        // If they are gone already, so much the better.
        let _ = [&self.file, &self.pin].map(std::fs::remove_file);
        if let Some(tailscale) = &self.tailscale
            && let Err(error) = tailscale.unmap().await
        {
            tracing::warn!("Tailscale may still lead here: {error:#}");
        }
    }
}
