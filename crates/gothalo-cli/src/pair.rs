//! `gothalo pair`, and the same code from `serve` while no device is paired.

use std::io::{IsTerminal, stdout};

use anyhow::Result;
use gothalo_core::auth::PairingCode;
use gothalo_core::{Bridge, Environment};
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use serde_json::json;

use crate::Settings;
use crate::config::ConfigArg;
use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show a link to the web app, for the phone's camera, in place of the Flutter app's code
    #[arg(long)]
    web: bool,
    #[command(flatten)]
    config: ConfigArg,
}

impl Args {
    pub(crate) async fn run(self, env: Environment) -> Result<()> {
        let settings = self.config.load(env)?;
        let code = settings.pairing_code().await?;
        if self.web {
            return show_link(&code, &settings);
        }
        warn_if_unreachable(&code, &settings);
        let payload = serde_json::to_string(&code)?;
        print_qr(&payload)?;
        print(payload)?;
        eprintln!("Scan this within 5 minutes. It pairs one device.");
        Ok(())
    }
}

impl Settings {
    pub(crate) async fn pairing_code(&self) -> Result<PairingCode> {
        self.post("/admin/pairing", json!({})).await
    }
}

/// Tells how to pair the first device. A code is shown only in a terminal, so none reaches a log.
pub fn welcome(bridge: &Bridge, settings: &Settings) -> Result<()> {
    if !bridge.devices().is_empty() {
        return Ok(());
    }
    tracing::info!("no device is paired yet; `gothalo pair --web` shows a code");
    if stdout().is_terminal() {
        show_link(&bridge.pairing_code(), settings)?;
    }
    Ok(())
}

fn show_link(code: &PairingCode, settings: &Settings) -> Result<()> {
    warn_if_unreachable(code, settings);
    let link = link(code, settings);
    print_qr(&link)?;
    print(link)?;
    eprintln!(
        "Scan or open this within 5 minutes, or type {} in the app. It pairs one device.",
        spelled(code)
    );
    Ok(())
}

/// The app's address. The code is in the fragment, which a browser sends to no server or proxy.
pub(crate) fn link(code: &PairingCode, settings: &Settings) -> String {
    let secret = code.code.expose();
    match code.url.as_str() {
        "" => format!("http://{}/#pair={secret}", settings.local_address()),
        url => format!("{url}/#pair={secret}"),
    }
}

/// The code as a person reads it out, such as `3FA9-4C0E`.
pub(crate) fn spelled(code: &PairingCode) -> String {
    let code = code.code.expose().to_ascii_uppercase();
    let groups = code.as_bytes().chunks(4).map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join("-")
}

fn warn_if_unreachable(code: &PairingCode, settings: &Settings) {
    if code.url.is_empty() {
        eprintln!(
            "warning: public_url is not set, so this code does not tell a phone where the bridge is.\n\
             Set GOTHALO_PUBLIC_URL, or transport.public_url in {}, and restart `gothalo serve`.",
            settings.file.display()
        );
    }
}

pub(crate) fn print_qr(payload: &str) -> Result<()> {
    // Blocks are the light modules. In a terminal they are forced white on black, whatever its theme.
    let picture = QrCode::with_error_correction_level(payload, EcLevel::M)?
        .render()
        .dark_color(Dense1x2::Light)
        .light_color(Dense1x2::Dark)
        .build();
    let (on, off) = if stdout().is_terminal() {
        ("\x1b[97;40m", "\x1b[0m")
    } else {
        ("", "")
    };
    for row in picture.lines() {
        print(format_args!("{on}{row}{off}"))?;
    }
    Ok(())
}
