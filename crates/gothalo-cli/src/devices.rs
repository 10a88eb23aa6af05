//! `gothalo devices`.

use anyhow::Result;
use gothalo_core::{Device, Environment};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::json;

use crate::config::ConfigArg;
use crate::output::{print, print_table};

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
    List,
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
            Command::List => {
                let Listed { devices } = settings.get("/admin/devices").await?;
                let row = |device: Device| {
                    let paired = device
                        .paired_at
                        .to_zoned_datetime(TimeZone::system())
                        .strftime("%Y-%m-%d %H:%M")
                        .to_string();
                    [
                        device.id.to_string(),
                        device.name,
                        paired,
                        device.last_seen.map_or("never".into(), ago),
                    ]
                };
                print_table(
                    ["ID", "NAME", "PAIRED", "LAST SEEN"],
                    devices.into_iter().map(row),
                )?;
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

pub(crate) fn ago(then: Timestamp) -> String {
    match Timestamp::now().duration_since(then).as_mins() {
        ..1 => "just now".to_owned(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..1440 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}
