//! `gothalo pair`, and the same code from `serve` while no device is paired.

use std::io::{IsTerminal, stdout};

use anyhow::{Result, ensure};
use gothalo_core::auth::{PairingCode, Terms};
use gothalo_core::{Bridge, Environment};
use jiff::{Span, SpanRelativeTo};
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
    /// Let the device watch and get alerts, but not type, answer, start or close anything
    #[arg(long)]
    read_only: bool,
    /// Revoke the device this long after it pairs, such as 90m, 12h or 7d
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    expires: Option<u32>,
    #[command(flatten)]
    config: ConfigArg,
}

impl Args {
    pub(crate) async fn run(self, env: Environment) -> Result<()> {
        let settings = self.config.load(env)?;
        let code = settings.pairing_code_on(Terms {
            read_only: self.read_only,
            expires_in_s: self.expires,
        });
        let code = code.await?;
        if self.web {
            return show_link(&code, &settings);
        }
        warn_if_unreachable(&code, &settings);
        let payload = json!({ "url": code.url, "code": code.code }).to_string();
        print_qr(&payload)?;
        print(payload)?;
        eprintln!("Scan this within 5 minutes. It pairs {}.", what(&code));
        Ok(())
    }
}

impl Settings {
    pub(crate) async fn pairing_code(&self) -> Result<PairingCode> {
        self.pairing_code_on(Terms::default()).await
    }

    async fn pairing_code_on(&self, terms: Terms) -> Result<PairingCode> {
        let code: PairingCode = self.post("/admin/pairing", json!(terms)).await?;
        // The Go bridge ignores the request's body, and its code would give everything.
        ensure!(
            code.terms.unwrap_or_default() == terms,
            "the bridge that is running cannot limit a device; restart it with this gothalo"
        );
        Ok(code)
    }
}

fn seconds(text: &str) -> Result<u32, &'static str> {
    let span = text.trim().to_ascii_lowercase().parse::<Span>().ok();
    let duration = span.and_then(|it| it.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let seconds = duration.and_then(|it| it.as_secs().try_into().ok());
    seconds
        .filter(|seconds| *seconds > 0)
        .ok_or("want seconds, minutes, hours, days or weeks, such as 90m, 12h or 7d")
}

/// What a code pairs, in words.
fn what(code: &PairingCode) -> String {
    let terms = code.terms.unwrap_or_default();
    let kind = if terms.read_only { "read-only " } else { "" };
    let time = terms.expires_in_s.map(|seconds| {
        let duration = jiff::SignedDuration::from_secs(seconds.into());
        format!(", for {duration:#}")
    });
    format!("one {kind}device{}", time.unwrap_or_default())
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
        "Scan or open this within 5 minutes, or type {} in the app. It pairs {}.",
        spelled(code),
        what(code)
    );
    Ok(())
}

/// The app's address. The code is in the fragment, which a browser sends to no server or proxy.
pub(crate) fn link(code: &PairingCode, settings: &Settings) -> String {
    let secret = code.code.expose();
    match code.url.as_str() {
        "" => format!("{}/#pair={secret}", settings.local_url()),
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
