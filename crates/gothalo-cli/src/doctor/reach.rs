//! Whether the bridge answers, here and at the address that phones are given.

use std::net::IpAddr;

use gothalo_core::Holder;
use gothalo_core::outbound::Outbound;
use gothalo_http::HttpClient;
use http::{Request, StatusCode, Uri};
use serde_json::Value;

use super::{Report, chain};
use crate::Settings;
use crate::daemon::LIMITS;
use crate::presence::Running;
use crate::status::items;
use crate::version::VERSION;

const PUBLIC: &str = "public URL";
const RESTART: &str = "start `gothalo serve` again, or repeat `gothalo service install`";
const USE_TLS: &str =
    "serve with --tailscale, with --tls-cert and --tls-key, or behind an HTTPS proxy";

/// Says whether the bridge can be asked things.
pub(super) async fn bridge(
    report: &mut Report,
    settings: &Settings,
    running: Option<&Running>,
) -> bool {
    let Some(running) = running else {
        match Holder::of(&settings.data_dir) {
            Some(holder) => report.fail(
                "bridge",
                format!("not listening yet; {holder}"),
                "read its log",
            ),
            None => report.fail(
                "bridge",
                "not running",
                "run `gothalo serve`, which says why if it cannot start, or `gothalo service install`",
            ),
        }
        return false;
    };
    let devices = match settings.get::<Value>("/admin/devices").await {
        Ok(reply) => items(&reply["devices"]).len(),
        Err(error) => {
            report.fail("bridge", chain(error), RESTART);
            return false;
        }
    };
    report.ok(
        "bridge",
        format!("pid {} answers at {}", running.pid, running.url()),
    );
    if running.version != VERSION {
        let detail = format!(
            "the bridge is {}, and this program {VERSION}",
            running.version
        );
        report.warn("versions", detail, RESTART);
    }
    if running.is_exposed() {
        let detail = format!("{} is plain HTTP beyond loopback", running.address);
        report.warn("bridge", detail, USE_TLS);
    }
    match devices {
        0 => report.warn("devices", "none is paired", "gothalo pair --web"),
        count => report.ok("devices", format!("{count} paired")),
    }
    true
}

pub(super) async fn public_url(
    report: &mut Report,
    settings: &Settings,
    running: Option<&Running>,
) {
    let set_it = format!(
        "serve with --tailscale, or set transport.public_url in {}",
        settings.file.display()
    );
    if let Err(error) = settings.check_public_url() {
        return report.fail(PUBLIC, chain(error), set_it);
    }
    let url = running.map_or(&settings.public_url, |running| &running.public_url);
    let Ok(info) = format!("{url}/info").parse::<Uri>() else {
        return report.fail(PUBLIC, format!("{url} is not an address"), set_it);
    };
    match (running, url.is_empty()) {
        (None, _) if settings.tailscale => {
            return report.ok(PUBLIC, "Tailscale gives it when the bridge starts");
        }
        (Some(_), true) if !settings.public_url.is_empty() => {
            return report.warn(PUBLIC, "it was set after the bridge started", RESTART);
        }
        (_, true) => {
            return report.warn(
                PUBLIC,
                "not set, so a pairing code names no address",
                set_it,
            );
        }
        (None, false) => {
            return report.ok(PUBLIC, format!("{url}; it is tried once the bridge runs"));
        }
        (Some(_), false) => {}
    }
    if let Err((detail, fix)) = knock(&info).await {
        return report.fail(PUBLIC, format!("{url} {detail}"), fix);
    }
    let host = info.host().unwrap_or_default().trim_matches(['[', ']']);
    if host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    {
        report.warn(
            PUBLIC,
            format!("{url} leads to a bridge, but only on this machine"),
            set_it,
        );
    } else if info.scheme_str() == Some("http") {
        let detail =
            format!("{url} leads to a bridge, but in clear, and browsers allow it no alerts");
        report.warn(PUBLIC, detail, USE_TLS);
    } else {
        report.ok(PUBLIC, format!("{url} leads to a bridge"));
    }
}

/// Sends no token, since the address may lead to somebody else. A bridge is known by its refusal.
async fn knock(info: &Uri) -> Result<(), (String, &'static str)> {
    let mut request = Request::default();
    info.clone_into(request.uri_mut());
    let reply = HttpClient::default().send(request, LIMITS).await.map_err(|error| {
        let why = chain(error);
        let fix = if why.contains("certificate") {
            "serve a current certificate for that name, with its chain, from a public authority; \
             if yours is private, each phone must be made to trust it"
        } else {
            "check its name and port, and that Tailscale, the proxy or the tunnel is running"
        };
        (format!("cannot be reached from here: {why}"), fix)
    })?;
    let body = String::from_utf8_lossy(reply.body());
    let fix = match reply.status() {
        StatusCode::UNAUTHORIZED if body.trim() == "unauthorized" => return Ok(()),
        _ if body.contains("allowed_hosts") => {
            "have the proxy pass on the Host header, or add the name it sends to transport.allowed_hosts"
        }
        status if status.is_redirection() => {
            "use the address that it redirects to: apps follow no redirect"
        }
        _ => "point the proxy or tunnel at the address that `gothalo status` shows",
    };
    Err((
        format!("answers {}, which a bridge would not", reply.status()),
        fix,
    ))
}
