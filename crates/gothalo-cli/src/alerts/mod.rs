//! The settings and commands of alerts.

mod log;
mod push;

use anyhow::Result;
use gothalo_core::Environment;
use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};

use crate::Settings;
use crate::config::user_path;

/// The `push` section of the configuration file.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct PushSettings {
    channels: gothalo_push::Settings,
    keep_awake: bool,
}

/// As elsewhere in the file, `null` means "not set".
impl<'de> Deserialize<'de> for PushSettings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut keys = Map::deserialize(deserializer)?;
        keys.retain(|_, value| !value.is_null());
        let keep_awake = keys.remove("keep_awake").unwrap_or(false.into());
        Ok(Self {
            keep_awake: bool::deserialize(keep_awake).map_err(de::Error::custom)?,
            channels: Deserialize::deserialize(Value::Object(keys)).map_err(de::Error::custom)?,
        })
    }
}

impl Settings {
    /// How the push channels are set up, by the environment or else the file.
    pub fn push_channels(&self) -> Result<gothalo_push::Settings> {
        let mut channels = self.push.channels.clone().overridden_by(&self.env);
        if !channels.service_account_path.as_os_str().is_empty() {
            channels.service_account_path = user_path(&channels.service_account_path, &self.env)?;
        }
        Ok(channels)
    }

    /// Whether to keep the machine awake while an agent works.
    pub fn keep_awake(&self) -> bool {
        let is_on = |flag: &str| {
            ["1", "true", "yes"]
                .iter()
                .any(|on| flag.trim().eq_ignore_ascii_case(on))
        };
        self.env
            .text("GOTHALO_KEEP_AWAKE")
            .map_or(self.push.keep_awake, is_on)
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
