//! `gothalo inspect transcript`.

use anyhow::{Result, bail};
use gothalo_core::Environment;

#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(super) async fn run(self, _env: Environment) -> Result<()> {
        bail!("no transcript reader is built in")
    }
}
