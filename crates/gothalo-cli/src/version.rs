//! `gothalo version`.

use anyhow::Result;
use gothalo_core::API_VERSION;
use jiff::Timestamp;
use serde_json::json;

use crate::output::print;

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where a binary came from. What is not known is empty.
#[derive(Debug, Clone, Copy, Default)]
pub struct Build {
    /// The git commit.
    pub commit: &'static str,
    /// When it was built, in seconds.
    pub unix_time: &'static str,
    /// What `rustc --version` said.
    pub rustc: &'static str,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print only the capability level that /info reports
    #[arg(short, long, conflicts_with = "json")]
    quiet: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self, build: &Build) -> Result<()> {
        let seconds = build.unix_time.parse().ok();
        let built = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
        let built = built.map(|time| time.to_string()).unwrap_or_default();
        let [commit, built, rustc] = [
            build.commit,
            &built,
            build.rustc.trim_start_matches("rustc "),
        ]
        .map(|fact| if fact.is_empty() { "unknown" } else { fact });
        if self.quiet {
            print(API_VERSION)?;
        } else if self.json {
            print(json!({
                "version": VERSION, "bridge": API_VERSION, "commit": commit, "built": built, "rustc": rustc,
            }))?;
        } else {
            print(format_args!(
                "gothalo {VERSION}\n  bridge: {API_VERSION}\n  commit: {commit}\n  built:  {built}\n  rustc:  {rustc}"
            ))?;
        }
        Ok(())
    }
}
