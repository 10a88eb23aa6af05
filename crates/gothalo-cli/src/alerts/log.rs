//! `gothalo alerts`.

use anyhow::Result;
use gothalo_core::Environment;
use gothalo_core::alerts::{Delivery, LogEntry};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::config::ConfigArg;
use crate::output::{local_time, print, print_table};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    config: ConfigArg,
    /// Only this pane
    #[arg(long)]
    pane: Option<String>,
    /// How many of the latest decisions, up to 500
    #[arg(short = 'n', long, default_value_t = 30)]
    limit: u32,
    /// Send a test alert first
    #[arg(long)]
    test: bool,
    /// Print JSON, newest first
    #[arg(long)]
    json: bool,
}

/// What `GET /alerts` answers.
#[derive(Serialize, Deserialize)]
pub(crate) struct Log {
    pub(crate) alerts: Vec<LogEntry>,
}

impl Args {
    pub(super) async fn run(self, env: Environment) -> Result<()> {
        let settings = self.config.load(env)?;
        if self.test {
            settings
                .post::<serde::de::IgnoredAny>("/testpush", json!({}))
                .await?;
        }
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("limit", &self.limit.to_string())
            .extend_pairs(self.pane.map(|pane| ("pane", pane)))
            .finish();
        let log: Log = settings.get(&format!("/alerts?{query}")).await?;
        if self.json {
            print(json!(log))?;
        } else if log.alerts.is_empty() {
            print("nothing has been decided yet")?;
        } else {
            // The newest goes last, where the eye lands.
            let rows = log.alerts.into_iter().rev().flat_map(rows);
            print_table(["TIME", "PANE", "WHAT", "RESULT", "WHY"], rows)?;
        }
        Ok(())
    }
}

/// The decision, and beneath it what followed, in order of time.
fn rows(entry: LogEntry) -> impl Iterator<Item = [String; 5]> {
    let change = format!("{} -> {}", entry.from.as_deref().unwrap_or("new"), entry.to);
    let decision = [
        time(entry.ts),
        entry.pane.into(),
        change,
        word(entry.decision),
        entry.reason,
    ];
    let ended = entry
        .ended
        .map(|ended| (ended.ts, [String::new(), "ended".into(), ended.reason]));
    let mut later: Vec<_> = ended
        .into_iter()
        .chain(entry.deliveries.into_iter().map(delivery))
        .collect();
    later.sort_by_key(|(ts, _)| *ts);
    let later = later
        .into_iter()
        .map(|(ts, [what, result, why])| [time(ts), String::new(), what, result, why]);
    std::iter::once(decision).chain(later)
}

fn delivery(delivery: Delivery) -> (i64, [String; 3]) {
    let service = delivery
        .service
        .map(|service| format!(" ({})", word(service)));
    let what = format!(
        "  {} to {}{}",
        word(delivery.purpose),
        delivery.name,
        service.unwrap_or_default()
    );
    let arrived = delivery
        .acknowledged_ts
        .map(|ts| format!("; arrived {}", time(ts)));
    let why = delivery.outcome.detail + &arrived.unwrap_or_default();
    (delivery.ts, [what, word(delivery.outcome.result), why])
}

fn word(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().into()
}

fn time(unix_ms: i64) -> String {
    let time = Timestamp::from_millisecond(unix_ms).unwrap_or_default();
    local_time(time, "%m-%d %H:%M:%S")
}
