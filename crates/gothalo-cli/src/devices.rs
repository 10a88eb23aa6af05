//! `gothalo pair` and `gothalo devices`.

use anyhow::Result;
use gothalo_core::auth::PairingCode;
use gothalo_core::{Device, Environment};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use serde::Deserialize;
use serde_json::json;

use crate::Settings;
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

pub(crate) async fn pair(settings: &Settings) -> Result<()> {
    let code: PairingCode = settings.post("/admin/pairing", json!({})).await?;
    if code.url.is_empty() {
        eprintln!(
            "warning: public_url is not set, so this code does not tell a phone where the bridge is.\n\
             Set GOTHALO_PUBLIC_URL, or transport.public_url in {}, and restart `gothalo serve`.",
            settings.file.display()
        );
    }
    let payload = serde_json::to_string(&code)?;
    let qr = QrCode::with_error_correction_level(&payload, EcLevel::M)?;
    // Blocks are the light modules. In a terminal they are forced white on black, whatever its theme.
    let picture = qr
        .render()
        .dark_color(Dense1x2::Light)
        .light_color(Dense1x2::Dark)
        .build();
    let (on, off) = if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        ("\x1b[97;40m", "\x1b[0m")
    } else {
        ("", "")
    };
    for row in picture.lines() {
        print(format_args!("{on}{row}{off}"))?;
    }
    print(payload)?;
    eprintln!("Scan this within 5 minutes. It pairs one device.");
    Ok(())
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
