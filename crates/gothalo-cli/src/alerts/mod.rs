//! The settings and commands of alerts.

pub(crate) mod log;
mod push;

use anyhow::Result;
use gothalo_core::Environment;
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::config::{switch, user_path};

/// The `push` section of the configuration file.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PushSettings {
    #[serde(flatten)]
    channels: gothalo_push::Settings,
    keep_awake: bool,
}

impl PushSettings {
    pub(crate) fn service_account(&self) -> &str {
        let path = &self.channels.service_account_path;
        path.to_str().unwrap_or_default()
    }

    pub(crate) fn overridden_by(self, env: &Environment) -> Result<Self> {
        Ok(Self {
            channels: self.channels.overridden_by(env),
            keep_awake: switch(env, "GOTHALO_KEEP_AWAKE")?.unwrap_or(self.keep_awake),
        })
    }
}

impl Settings {
    /// How the push channels are set up, by the environment or else the file.
    pub fn push_channels(&self) -> Result<gothalo_push::Settings> {
        let mut channels = self.push.channels.clone();
        if !channels.service_account_path.as_os_str().is_empty() {
            channels.service_account_path = user_path(&channels.service_account_path, &self.env)?;
        }
        Ok(channels)
    }

    /// Whether to keep the machine awake while an agent works.
    pub fn keep_awake(&self) -> bool {
        self.push.keep_awake
    }
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show what was alerted, what was not, and why
    Alerts(log::Args),
    /// Set up and check Firebase, which the native app needs
    Push(push::Args),
}

impl Command {
    pub(crate) async fn run(self, env: Environment) -> Result<()> {
        match self {
            Self::Alerts(args) => args.run(env).await,
            Self::Push(args) => args.run(env).await,
        }
    }
}
