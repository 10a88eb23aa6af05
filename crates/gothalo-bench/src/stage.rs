//! A host and its herd, in a throw-away home.
//!
//! Each agent has a workspace, a repository and a recorded conversation of its own. Its pane only
//! sleeps: the benchmark opens the pane's terminal, draws Claude Code's recorded screens on it, and
//! reports its status through the API.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use herdr_client::{Client, HerdrCli};
use rustix::fs::OFlags;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::wire::{PATIENCE, eventually};

macro_rules! recording {
    ($path:literal) => {
        include_str!(concat!("../../gothalo-core/tests/", $path))
    };
}
const AT_WORK: &str = recording!("screens/claude/working.80.ansi");
const ASKING: &str = recording!("screens/claude/shell.80.ansi");
const CONVERSATION: &str = recording!("transcripts/claude/tour.jsonl");
/// The rows of a recording that fit any pane. Its dialog is among them.
const ROWS: usize = 20;

/// What stands behind every terminal whose echo is timed.
pub(crate) const ECHO: &str = "stty raw -echo; echo '<'ready'>'; exec cat";
/// Keeps Herdr from contacting anyone.
const HERDR_CONFIG: &str =
    "onboarding = false\n[update]\nversion_check = false\nmanifest_check = false\n";

/// Which server holds the panes, and its program.
#[derive(Clone, Copy)]
pub(crate) enum Host<'a> {
    BuiltIn(&'a Path),
    Herdr(&'a Path),
}

pub(crate) struct Stage {
    pub(crate) client: Client,
    pub(crate) agents: Vec<Agent>,
    /// Panes that run [`ECHO`].
    pub(crate) terminals: Vec<Pane>,
    _server: Child,
    home: TempDir,
}

#[derive(Clone)]
pub(crate) struct Pane {
    pub(crate) id: String,
    pub(crate) terminal_id: String,
}

pub(crate) struct Agent {
    pub(crate) pane: String,
    /// The program's side of the pane's terminal.
    pub(crate) tty: File,
}

impl Stage {
    pub(crate) async fn start(host: Host<'_>, agents: usize, terminals: usize) -> Result<Self> {
        let home = tempfile::Builder::new()
            .prefix("bench")
            .tempdir_in("/tmp")?;
        let (bin, config) = (home.path().join("bin"), home.path().join(".config/herdr"));
        fs::create_dir(&bin)?;
        fs::create_dir_all(&config)?;
        fs::write(config.join("config.toml"), HERDR_CONFIG)?;
        let socket = config.join("herdr.sock");
        let server = match host {
            Host::BuiltIn(gothalo) => command(home.path(), gothalo)
                .args(["host", "--socket"])
                .arg(&socket)
                .spawn(),
            Host::Herdr(herdr) => {
                std::os::unix::fs::symlink(herdr, bin.join("herdr"))?;
                command(home.path(), herdr).arg("server").spawn()
            }
        };
        let client = Client::new("default", socket).with_timeout(PATIENCE);
        let mut stage = Self {
            // As in the bridge, so that it gains nothing on a direct caller by this.
            client: match host {
                Host::BuiltIn(_) => client,
                Host::Herdr(_) => client.redialling(),
            },
            agents: Vec::new(),
            terminals: Vec::new(),
            _server: server.context("cannot start the host")?,
            home,
        };
        let answers = async || stage.call("session.snapshot", json!({})).await;
        eventually("the host", answers).await?;
        for batch in (0..agents).collect::<Vec<_>>().chunks(10) {
            let started = try_join_all(batch.iter().map(|number| stage.agent(*number))).await?;
            stage.agents.extend(started);
        }
        for _ in 0..terminals {
            let (pane, _) = stage.run(stage.home(), ECHO, "<ready>").await?;
            stage.terminals.push(pane);
        }
        Ok(stage)
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    /// A pane like those of `terminals`, whose program takes a while over each key.
    pub(crate) async fn slow_terminal(&self) -> Result<Pane> {
        std::os::unix::fs::symlink(std::env::current_exe()?, self.home().join("bin/bench"))?;
        let script = ECHO.replace("exec cat", "exec bench slow");
        Ok(self.run(self.home(), &script, "<ready>").await?.0)
    }

    /// A new directory in the home.
    pub(crate) fn scratch(&self) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(self.home())?.keep())
    }

    pub(crate) fn command(&self, program: &Path) -> Command {
        command(self.home(), program)
    }

    /// Herdr's command line, if that is the host.
    pub(crate) fn cli(&self) -> HerdrCli {
        HerdrCli::new(self.home().join("bin/herdr"), [("HOME", self.home())])
    }

    pub(crate) async fn call(&self, method: &str, params: Value) -> Result<Value> {
        Ok(self.client.call_raw(method, params).await?)
    }

    /// Tells the host that an agent is `working`, `blocked` or `idle`.
    pub(crate) async fn report(&self, agent: &Agent, state: &str) -> Result<()> {
        let params =
            json!({ "pane_id": agent.pane, "source": "bench", "agent": "claude", "state": state });
        self.call("pane.report_agent", params).await.map(drop)
    }

    /// Draws and reports one state for every agent.
    pub(crate) async fn set_all(&self, state: &str) -> Result<()> {
        self.agents.iter().try_for_each(|agent| agent.draw(state))?;
        for agent in &self.agents {
            let is_drawn = async || {
                let asks = self.screen(&agent.pane).await?.contains("Do you want");
                ensure!(asks == (state == "blocked"), "the old screen stays");
                Ok(())
            };
            eventually("a screen", is_drawn).await?;
            self.report(agent, state).await?;
        }
        Ok(())
    }

    async fn agent(&self, number: usize) -> Result<Agent> {
        let project = self.home().join(format!("project{number}"));
        let mut git = self.command(Path::new("git"));
        let made = git.args(["init", "--quiet"]).arg(&project).status().await?;
        ensure!(made.success(), "git init failed");
        let slug = project.to_string_lossy().replace('/', "-");
        let conversations = self.home().join(".claude/projects").join(slug);
        fs::create_dir_all(&conversations)?;
        let conversation = CONVERSATION.replace("/home/dev/demo", &project.to_string_lossy());
        fs::write(conversations.join("session.jsonl"), conversation)?;

        let script = r#"stty raw -echo; echo "<$(tty)>"; exec sleep 86400"#;
        let (pane, screen) = self.run(&project, script, "</dev/").await?;
        let device = screen.split(['<', '>']).find(|it| it.starts_with("/dev/"));
        let tty = OpenOptions::new()
            .read(true)
            .write(true)
            .custom_flags((OFlags::NOCTTY | OFlags::NONBLOCK).bits().cast_signed())
            .open(device.context("the pane names no terminal")?)?;
        let agent = Agent { pane: pane.id, tty };
        agent.draw("working")?;
        self.report(&agent, "working").await?;
        Ok(agent)
    }

    async fn screen(&self, pane: &str) -> Result<String> {
        let params = json!({ "pane_id": pane, "source": "visible" });
        text(&self.call("pane.read", params).await?["read"]["text"])
    }

    /// Runs a script in a new workspace, and gives its screen once that shows `sign`.
    async fn run(&self, cwd: &Path, script: &str, sign: &str) -> Result<(Pane, String)> {
        let made = self.call("workspace.create", json!({ "cwd": cwd })).await?;
        let pane = Pane {
            id: text(&made["root_pane"]["pane_id"])?,
            terminal_id: text(&made["root_pane"]["terminal_id"])?,
        };
        let line = json!({ "pane_id": pane.id, "text": script, "keys": ["enter"] });
        self.call("pane.send_input", line).await?;
        let shown = async || {
            let screen = self.screen(&pane.id).await?;
            ensure!(screen.contains(sign), "the pane shows {screen:?}");
            Ok(screen)
        };
        let screen = eventually("a pane to start", shown).await?;
        Ok((pane, screen))
    }
}

impl Agent {
    /// Shows a permission dialog for `blocked`, and otherwise an agent at work.
    pub(crate) fn draw(&self, state: &str) -> Result<()> {
        let screen = if state == "blocked" { ASKING } else { AT_WORK };
        let rows: Vec<_> = screen.lines().collect();
        let rows = rows[rows.len() - ROWS..].join("\r\n");
        let frame = format!("\x1b[?2026h\x1b[0m\x1b[H\x1b[J{rows}\x1b[?2026l");
        Ok((&self.tty).write_all(frame.as_bytes())?)
    }
}

fn text(value: &Value) -> Result<String> {
    value.as_str().map(str::to_owned).context("not text")
}

/// A command with nothing of the benchmark's own environment, which ends with its handle.
fn command(home: &Path, program: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("HOME", home)
        .env("PATH", format!("{}/bin:/usr/bin:/bin", home.display()))
        .envs([("SHELL", "/bin/sh"), ("LANG", "C.UTF-8")])
        .current_dir(home)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    command
}
