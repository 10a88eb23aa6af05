//! `gothalo devices`.

use anyhow::Result;
use gothalo_core::{Device, Environment};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use crate::config::ConfigArg;
use crate::output::{local_time, print, print_table};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    config: ConfigArg,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the paired devices
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Forget a device and end its connections
    Revoke {
        /// The id from `devices list`
        id: String,
    },
}

impl Args {
    pub(crate) async fn run(self, env: Environment) -> Result<()> {
        #[derive(Deserialize)]
        struct Listed {
            devices: Vec<Device>,
        }
        #[derive(Deserialize)]
        struct Revoked {
            name: String,
        }
        let settings = self.config.load(env)?;
        match self.command {
            Command::List { json } => {
                let Listed { devices } = settings.get("/admin/devices").await?;
                if json {
                    print(format_args!("{:#}", json!({ "devices": devices })))?;
                } else {
                    let header = ["ID", "NAME", "PAIRED", "LAST SEEN", "LIMITS"];
                    print_table(header, devices.into_iter().map(row))?;
                }
            }
            Command::Revoke { id } => {
                let Revoked { name } = settings
                    .post("/admin/devices/revoke", json!({ "id": id }))
                    .await?;
                print(format_args!("revoked {name}"))?;
            }
        }
        Ok(())
    }
}

fn row(device: Device) -> [String; 5] {
    let minute = |at| local_time(at, "%Y-%m-%d %H:%M");
    let limits = [
        device.read_only.then(|| "read-only".to_owned()),
        device.expires_at.map(|at| format!("until {}", minute(at))),
    ];
    [
        device.id.to_string(),
        device.name,
        minute(device.paired_at),
        device.last_seen.map_or("never".into(), ago),
        limits.into_iter().flatten().collect::<Vec<_>>().join(", "),
    ]
}

fn ago(then: Timestamp) -> String {
    match Timestamp::now().duration_since(then).as_mins() {
        ..1 => "just now".to_owned(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..1440 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}
