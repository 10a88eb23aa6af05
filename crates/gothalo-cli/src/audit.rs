//! `gothalo audit`.

use anyhow::Result;
use gothalo_core::Environment;
use gothalo_core::audit::Entry;
use serde::{Deserialize, Serialize};

use crate::config::ConfigArg;
use crate::output::{local_time, print, print_table};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only what was done to this pane
    #[arg(long)]
    pane: Option<String>,
    /// Only what the device with this id did
    #[arg(long, value_name = "ID")]
    device: Option<String>,
    /// How many of the latest entries
    #[arg(short = 'n', long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    limit: u32,
    /// Print JSON, newest first
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigArg,
}

#[derive(Serialize, Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

impl Args {
    pub(crate) async fn run(self, env: Environment) -> Result<()> {
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("limit", &self.limit.to_string())
            .extend_pairs(self.pane.map(|pane| ("pane", pane)))
            .extend_pairs(self.device.map(|device| ("device", device)))
            .finish();
        let settings = self.config.load(env)?;
        let log: Log = settings.get(&format!("/admin/audit?{query}")).await?;
        if self.json {
            return Ok(print(serde_json::to_string_pretty(&log)?)?);
        }
        let header = ["TIME", "DEVICE", "NAME", "ACTION", "TARGET", "OUTCOME"];
        Ok(print_table(header, log.entries.into_iter().rev().map(row))?)
    }
}

fn row(entry: Entry) -> [String; 6] {
    [
        local_time(entry.at, "%Y-%m-%d %H:%M:%S"),
        entry.device.map_or("-".into(), |id| id.to_string()),
        entry.name,
        entry.action,
        entry.target,
        entry.outcome.as_str().to_owned(),
    ]
}
