//! Puts the bridge behind `tailscale serve`, and touches no mapping but its own.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::Settings;
use crate::config::file::write_private;
use crate::tool::Tool;

/// The tailnet's HTTPS port for a bridge.
const PORT: &str = "5338";
/// For a person to follow the link with which Tailscale asks to have HTTPS turned on.
const CONSENT_TIME: Duration = Duration::from_secs(300);
/// Where the Mac app keeps its command line, which it does not put on `PATH`.
const MAC_APP: &str = "/Applications/Tailscale.app/Contents/MacOS";

/// This machine on its tailnet, and the address that the tailnet is to reach.
pub(crate) struct Tailscale {
    tool: Tool,
    /// `name.tailnet.ts.net:5338`.
    host_port: String,
    target: String,
    /// Holds the target of a mapping that gothalo made, so that it knows its own after a crash.
    claim: PathBuf,
}

/// What the port's root leads to.
#[derive(Debug, PartialEq)]
enum Use {
    Nothing,
    Proxy(String),
    Other(&'static str),
}

impl Tailscale {
    /// Learns this machine's name. It changes nothing.
    pub(crate) async fn find(settings: &Settings, bound: SocketAddr) -> Result<Self> {
        let host = match bound.ip() {
            ip if !ip.is_loopback() && !ip.is_unspecified() => bail!(
                "Tailscale forwards to loopback, but the bridge is to listen on {bound}; \
                 use --addr 127.0.0.1:5338"
            ),
            // Tailscale loses the brackets of an IPv6 address.
            ip if ip.is_ipv6() => "localhost".to_owned(),
            ip if ip.is_unspecified() => "127.0.0.1".to_owned(),
            ip => ip.to_string(),
        };
        let mut env = settings.env.clone();
        if cfg!(target_os = "macos") {
            let path = env.text("PATH").unwrap_or("/usr/bin");
            env.set("PATH", format!("{path}:{MAC_APP}"));
            // Outside a terminal, that program would open its window instead.
            env.set("TAILSCALE_BE_CLI", "1");
        }
        let tool = Tool::find("tailscale", &env)
            .context("install Tailscale from https://tailscale.com/download")?;
        let status = json(&tool, &["status", "--json"]).await?;
        let state = status["BackendState"].as_str().unwrap_or("unknown");
        ensure!(
            state == "Running",
            "Tailscale is not connected (its state is {state}); run `tailscale up`"
        );
        let name = status["Self"]["DNSName"].as_str().unwrap_or_default();
        let name = name.trim_end_matches('.');
        ensure!(
            !name.is_empty(),
            "this machine has no name on its tailnet; turn on MagicDNS in Tailscale's admin console"
        );
        Ok(Self {
            tool,
            host_port: format!("{name}:{PORT}"),
            target: format!("http://{host}:{}", bound.port()),
            claim: settings.data_dir.join("tailscale-mapping"),
        })
    }

    pub(crate) fn url(&self) -> String {
        format!("https://{}", self.host_port)
    }

    /// Makes the port lead to the bridge. One that does already is left alone, so that a mapping made
    /// with `sudo` needs no rights here.
    pub(crate) async fn map(&self) -> Result<()> {
        let config = self.config().await?;
        let mounts = config["Web"][&self.host_port]["Handlers"].as_object();
        if let Some(other) = mounts.and_then(|all| all.keys().find(|mount| *mount != "/")) {
            tracing::warn!(
                "Tailscale also serves {other} on port {PORT}; its pages can read the web app's tokens"
            );
        }
        let taken = match root_use(&config, &self.host_port) {
            Use::Proxy(to) if same(&to, &self.target) => return Ok(()),
            Use::Proxy(to) if !self.has_claimed(&to) => Some(format!("a proxy to {to}")),
            Use::Other(what) => Some(what.to_owned()),
            Use::Proxy(_) | Use::Nothing => None,
        };
        if let Some(what) = taken {
            bail!(
                "Tailscale already uses port {PORT} for {what}, which was left alone; \
                 `tailscale serve status` shows it. End it, or serve without --tailscale"
            );
        }
        write_private(&self.claim, &self.target)?;
        let command = ["serve", "--bg", &format!("--https={PORT}"), &self.target];
        self.tool.patient(CONSENT_TIME).show(&command).await?;
        // It also exits with 0, having done nothing, when HTTPS is off and its user may not turn it on.
        let now = root_use(&self.config().await?, &self.host_port);
        ensure!(
            matches!(now, Use::Proxy(to) if same(&to, &self.target)),
            "Tailscale did not set up {}; turn on HTTPS certificates in its admin console, under DNS",
            self.url()
        );
        Ok(())
    }

    /// Ends the mapping if gothalo made it. Left behind, it would give the tailnet whichever program
    /// takes the bridge's port next.
    pub(crate) async fn unmap(&self) -> Result<()> {
        if !self.claim.exists() {
            return Ok(());
        }
        let now = root_use(&self.config().await?, &self.host_port);
        if matches!(now, Use::Proxy(to) if self.has_claimed(&to)) {
            // Without a path, `off` ends everything on the port.
            let command = ["serve", &format!("--https={PORT}"), "--set-path=/", "off"];
            self.tool.ask(&command).await?;
        }
        Ok(std::fs::remove_file(&self.claim)?)
    }

    fn has_claimed(&self, target: &str) -> bool {
        std::fs::read_to_string(&self.claim).is_ok_and(|claimed| same(&claimed, target))
    }

    async fn config(&self) -> Result<Value> {
        json(&self.tool, &["serve", "status", "--json"]).await
    }
}

async fn json(tool: &Tool, args: &[&str]) -> Result<Value> {
    serde_json::from_str(&tool.ask(args).await?)
        .with_context(|| format!("`tailscale {}` printed no JSON", args.join(" ")))
}

fn root_use(config: &Value, host_port: &str) -> Use {
    let mut sessions = config["Foreground"].as_object().into_iter().flatten();
    let port = &config["TCP"][PORT];
    let root = &config["Web"][host_port]["Handlers"]["/"];
    if sessions.any(|(_, session)| !session["TCP"][PORT].is_null()) {
        Use::Other("a `tailscale serve` that runs in some terminal")
    } else if port["HTTP"] == true {
        Use::Other("plain HTTP")
    } else if !port.is_null() && port["HTTPS"] != true {
        Use::Other("a TCP forwarder")
    } else if let Some(target) = root["Proxy"].as_str() {
        Use::Proxy(target.to_owned())
    } else if root.is_null() {
        Use::Nothing
    } else {
        Use::Other("files or text")
    }
}

/// Whether two spellings of a proxy's target are one.
fn same(a: &str, b: &str) -> bool {
    let plain = |target: &str| {
        let target = target.trim_start_matches("http://").trim_end_matches('/');
        target.replace("localhost:", "127.0.0.1:")
    };
    plain(a) == plain(b)
}
