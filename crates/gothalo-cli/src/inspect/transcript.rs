//! `gothalo inspect transcript`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use gothalo_core::transcript::{Locator, read_store};

use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The kind of agent
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(Locator::KINDS))]
    kind: String,
    /// A session's log or, for Hermes and OpenCode, the database
    path: PathBuf,
    /// The session to print, when the database holds several
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl Args {
    pub(super) fn run(self) -> Result<()> {
        let context = || format!("cannot read {}", self.path.display());
        let session = self.session.as_deref().map(str::trim);
        for entry in
            read_store(&self.kind.to_lowercase(), &self.path, session).with_context(context)?
        {
            print(serde_json::to_string(&entry.with_context(context)?)?)?;
        }
        Ok(())
    }
}
