//! The commands for someone at the machine itself.

use std::process::ExitCode;

use anyhow::Result;
use gothalo_core::Environment;

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) async fn run(self, _env: Environment) -> Result<ExitCode> {
        match self {}
    }
}
