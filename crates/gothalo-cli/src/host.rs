//! `gothalo host`: its arguments, and the host's configuration.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use gothalo_core::screen::{READERS, Screen, reader};
use gothalo_core::{DEFAULT_SESSION, Environment};
use herdr_host::{Detection, Detector, HostConfig};

use crate::built_in::BuiltIn;
use crate::config::{ConfigArg, user_path};

/// The bridge's secrets, which no agent should find in its environment.
pub(crate) const BRIDGE_SECRETS: [&str; 3] = [
    "GOTHALO_ADMIN_TOKEN",
    "GOTHALO_NTFY_TOKEN",
    "GOTHALO_NTFY_URL",
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to listen [default: the session's socket in the data directory]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Which named session of the data directory to be
    #[arg(long, value_name = "NAME", default_value = DEFAULT_SESSION, conflicts_with = "socket")]
    session: String,
    /// Leave the terminal that started it
    #[arg(long, hide = true)]
    detached: bool,
    #[command(flatten)]
    config: ConfigArg,
}

impl Args {
    pub(crate) fn prepare(self, env: Environment) -> Result<HostConfig> {
        if self.detached {
            rustix::process::setsid().context("cannot leave the terminal")?;
        }
        let socket = match &self.socket {
            Some(socket) => user_path(socket, &env)?,
            None => BuiltIn::new(&self.config.load(env.clone())?).socket(&self.session)?,
        };
        let mut config = host_config(socket, &env);
        config.reporter = Some(vec![std::env::current_exe()?.into(), "report".into()]);
        Ok(config)
    }
}

/// A host that recognises gothalo's agents, starts panes from `env`, and keeps its state beside its socket.
pub fn host_config(socket: PathBuf, env: &Environment) -> HostConfig {
    let mut config = HostConfig::new(&socket);
    let mut state_dir = socket.into_os_string();
    state_dir.push(".state");
    config.state_dir = Some(state_dir.into());
    config.env = without_secrets(env)
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    config.detector = Arc::new(Readers);
    config
}

pub(crate) fn without_secrets(
    env: &Environment,
) -> impl Iterator<Item = (&std::ffi::OsString, &std::ffi::OsString)> {
    env.iter()
        .filter(|(name, _)| !BRIDGE_SECRETS.iter().any(|secret| name == secret))
}

/// Lends the bridge's screen readers to the host.
struct Readers;

impl Detector for Readers {
    fn kinds(&self) -> Vec<String> {
        READERS
            .iter()
            .map(|reader| reader.kind().to_owned())
            .collect()
    }

    fn identify(&self, argv: &[String]) -> Option<String> {
        READERS
            .iter()
            .find(|reader| reader.runs_as(argv))
            .map(|reader| reader.kind().to_owned())
    }

    fn classify(&self, kind: &str, screen_ansi: &str) -> Detection {
        let reading = reader(kind)
            .map(|reader| reader.read(&Screen::parse(screen_ansi)))
            .unwrap_or_default();
        Detection {
            status: reading.status(),
            rule: reading.rule().map(str::to_owned),
        }
    }
}
