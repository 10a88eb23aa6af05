//! Starts each server with its defaults, and speaks to it as its own app does.

use std::convert::Infallible;
use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use futures_util::StreamExt;
use http::Response;
use http::header::ACCEPT_ENCODING;
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use tokio::time::interval;
use tokio_tungstenite::tungstenite::Message;

use crate::stage::{ECHO, Stage};
use crate::wire::{Address, eventually};

/// How often Collie's app polls while an agent works, and while none does.
const COLLIE_BUSY: Duration = Duration::from_millis(1500);
const COLLIE_IDLE: Duration = Duration::from_secs(4);
/// No change of one agent is longer. Only a snapshot is.
const LONGEST_DELTA: usize = 1024;

/// A server, and what runs it.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    Gothalo(&'a Path),
    Collie {
        bun: &'a Path,
        checkout: &'a Path,
    },
    Webui(&'a Path),
    Ttyd(&'a Path),
    /// Bare hyper, with the reply that it sends.
    Bare(&'a Response<Bytes>),
}

pub(crate) struct Contender<'a> {
    pub(crate) kind: Kind<'a>,
    pub(crate) address: Address,
    pub(crate) pid: u32,
    _child: Child,
}

impl<'a> Contender<'a> {
    pub(crate) async fn start(kind: Kind<'a>, stage: &Stage) -> Result<Self> {
        Self::start_through(kind, stage, stage.client.socket()).await
    }

    /// Starts it with `socket` as its way to the host's API, and waits until it knows every agent.
    pub(crate) async fn start_through(
        kind: Kind<'a>,
        stage: &Stage,
        socket: &Path,
    ) -> Result<Self> {
        let (mut address, dir) = (Address::free()?, stage.scratch()?);
        let log = dir.join("log");
        let child = command(kind, stage, socket, &dir, address.port)?
            .stderr(File::create(&log)?)
            .spawn()?;
        let listens = async || address.http().await;
        let mut http = eventually("a server to listen", listens)
            .await
            .with_context(|| fs::read_to_string(&log).unwrap_or_default())?;
        if let Kind::Gothalo(gothalo) = kind {
            let mut pair = stage.command(gothalo);
            pair.arg("pair").env("GOTHALO_DIR", dir.join("data"));
            // Until the bridge has noted its address, `pair` would try the default one.
            pair.env("GOTHALO_ADDR", format!("127.0.0.1:{}", address.port));
            let printed = eventually("a pairing code", async || output(&mut pair).await).await?;
            let payload: Value = serde_json::from_str(printed.lines().last().unwrap_or_default())?;
            let request = json!({ "code": payload["code"], "device_name": "bench" });
            let device = http.post("/pair", &request).await?;
            address.token = device["bearer"].as_str().map(str::to_owned);
        }
        let contender = Self {
            kind,
            address,
            pid: child.id().context("the server has ended")?,
            _child: child,
        };
        if !matches!(kind, Kind::Ttyd(_) | Kind::Bare(_)) {
            eventually("the whole herd", async || contender.check(stage).await).await?;
        }
        Ok(contender)
    }

    pub(crate) fn snapshot_path(&self) -> &'static str {
        match self.kind {
            Kind::Collie { .. } => "/api/snapshot",
            Kind::Webui(_) => "/api/session-snapshot",
            _ => "/snapshot",
        }
    }

    /// Each agent's record in a fresh snapshot.
    pub(crate) async fn agents(&self) -> Result<Vec<Value>> {
        let mut http = self.address.http().await?;
        let snapshot = http.json(self.snapshot_path()).await?;
        let snapshot = snapshot.pointer("/result/snapshot").unwrap_or(&snapshot);
        snapshot["agents"].as_array().cloned().context("no agents")
    }

    /// gothalo must also have found every branch and conversation, or it would be spared that work.
    async fn check(&self, stage: &Stage) -> Result<()> {
        let mut agents = self.agents().await?;
        if let Kind::Gothalo(_) = self.kind {
            agents.retain(|agent| agent["branch"] != "" && agent["last_activity_ts"].is_number());
        }
        let (known, all) = (agents.len(), stage.agents.len());
        ensure!(known == all, "it knows {known} of {all} agents");
        Ok(())
    }

    /// Follows the herd as one open app does, and tells `seen` of each pane's status. `ready` is
    /// called once it is connected.
    pub(crate) async fn phone(
        &self,
        ready: impl FnOnce(),
        mut seen: impl FnMut(&str, &str),
    ) -> Result<Infallible> {
        let mut tell = |pane: &Value, status: &Value| {
            if let Some((pane, status)) = pane.as_str().zip(status.as_str()) {
                seen(pane, status);
            }
        };
        let listed = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let path = match self.kind {
            Kind::Collie { .. } => {
                let mut http = self.address.http().await?;
                http.headers.insert(ACCEPT_ENCODING, "gzip".parse()?);
                ready();
                let mut pace = interval(COLLIE_BUSY);
                loop {
                    pace.tick().await;
                    let agents = listed(&http.json(self.snapshot_path()).await?["agents"]);
                    let mut busy = false;
                    for agent in &agents {
                        tell(&agent["paneId"], &agent["status"]);
                        busy |= agent["status"] == "working" || agent["status"] == "blocked";
                    }
                    if !busy {
                        pace.reset_after(COLLIE_IDLE);
                    }
                }
            }
            Kind::Webui(_) => "/ws/events",
            _ => "/events",
        };
        let mut socket = self.address.socket(path, None).await?;
        socket.next().await.context("no first frame")??;
        ready();
        while let Some(message) = socket.next().await {
            let Message::Text(text) = message? else {
                continue;
            };
            if let Kind::Webui(_) = self.kind {
                let frame: Value = serde_json::from_str(&text)?;
                let event = frame["event"]["data"].clone();
                for agent in listed(&frame["agents"]["result"]["agents"])
                    .into_iter()
                    .chain([event])
                {
                    tell(&agent["pane_id"], &agent["agent_status"]);
                }
            } else if text.len() <= LONGEST_DELTA {
                let delta = &serde_json::from_str::<Value>(&text)?["payload"];
                tell(&delta["pane_id"], &delta["agent_status"]);
            }
        }
        bail!("the server closed its stream of events")
    }
}

impl Kind<'_> {
    /// What the program calls its version.
    pub(crate) async fn version(self) -> Result<String> {
        match self {
            Self::Gothalo(program) | Self::Webui(program) | Self::Ttyd(program) => {
                version(program).await
            }
            Self::Collie { bun, checkout } => {
                let package: Value =
                    serde_json::from_slice(&fs::read(checkout.join("package.json"))?)?;
                let own = package["version"].as_str().context("it has no version")?;
                Ok(format!("{own}, on Bun {}", version(bun).await?))
            }
            Self::Bare(_) => bail!("the bare server is part of the benchmark"),
        }
    }
}

pub(crate) async fn version(program: &Path) -> Result<String> {
    let printed = output(Command::new(program).env_clear().arg("--version")).await?;
    Ok(printed.lines().next().unwrap_or_default().to_owned())
}

async fn output(command: &mut Command) -> Result<String> {
    let output = command.stdout(Stdio::piped()).output().await?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}: {complaint}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

fn command(kind: Kind, stage: &Stage, socket: &Path, dir: &Path, port: u16) -> Result<Command> {
    let (address, port) = (format!("127.0.0.1:{port}"), port.to_string());
    let mut command;
    match kind {
        Kind::Gothalo(gothalo) => {
            command = stage.command(gothalo);
            command.args(["serve", "--addr", &address]);
            command.env("GOTHALO_DIR", dir.join("data"));
            command.env("HERDR_SOCK", socket);
        }
        Kind::Collie { bun, checkout } => {
            command = stage.command(bun);
            command.arg("run").arg(checkout.join("bridge/index.ts"));
            command.env("HERDR_SOCKET_PATH", socket);
            command
                .env("COLLIE_PORT", port)
                .env("COLLIE_STATE_DIR", dir);
        }
        Kind::Webui(webui) => {
            let terminals = stage.client.socket().with_file_name("herdr-client.sock");
            command = stage.command(webui);
            command.args(["--bind", &address, "--https", "off"]);
            command.args(["--backend-mode", "external-herdr"]);
            command.arg("--api-socket").arg(socket);
            command.arg("--client-socket").arg(terminals);
        }
        Kind::Ttyd(ttyd) => {
            command = stage.command(ttyd);
            command.args(["--interface", "127.0.0.1", "--port", &port]);
            command.args(["--writable", "sh", "-c", ECHO]);
        }
        Kind::Bare(reply) => {
            fs::write(dir.join("body"), reply.body())?;
            command = stage.command(&std::env::current_exe()?);
            command.args(["bare", &port]).arg(dir.join("body"));
            for (name, value) in reply.headers() {
                command.arg(format!("{name}:{}", value.to_str()?));
            }
        }
    }
    Ok(command)
}
