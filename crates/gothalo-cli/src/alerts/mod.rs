//! The settings and commands of alerts.

use anyhow::Result;
use gothalo_core::Environment;

/// The `push` section of the configuration file.
#[derive(Debug, Default, serde::Deserialize)]
#[non_exhaustive]
pub struct PushSettings {}

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) async fn run(self, _env: Environment) -> Result<()> {
        match self {}
    }
}
