//! A unit of the user's own systemd.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use async_trait::async_trait;
use gothalo_core::Environment;

use super::{Job, Manager, RESTART_PAUSE, SIGNATURE, START_TIME, STOP_TIME, State};
use crate::serve::OPEN_FILES;
use crate::tool::Tool;

const UNIT: &str = "gothalo.service";

pub(super) struct Systemd {
    file: PathBuf,
    env: Environment,
}

impl Systemd {
    pub(super) fn new(home: &Path, env: &Environment) -> Self {
        let config = env.path("XDG_CONFIG_HOME").filter(|dir| dir.is_absolute());
        let config = config.map_or(home.join(".config"), Path::to_owned);
        Self {
            file: config.join("systemd/user").join(UNIT),
            env: env.clone(),
        }
    }

    async fn systemctl(&self, args: &[&str]) -> Result<String> {
        // Stopping waits for the bridge to drain.
        let tool = Tool::find("systemctl", &self.env)?.patient(STOP_TIME + START_TIME);
        tool.ask(&[&["--user"], args].concat()).await
    }
}

#[async_trait]
impl Manager for Systemd {
    fn file(&self) -> &Path {
        &self.file
    }

    fn render(&self, job: &Job) -> String {
        // Variables are expanded in the arguments, but not in the program's own path.
        let (program, args) = job.command.split_at(1);
        let args = args.iter().map(|word| quoted(&word.replace('$', "$$")));
        let command: Vec<_> = program
            .iter()
            .map(|word| quoted(word))
            .chain(args)
            .collect();
        let variable = |(name, value): &(String, String)| {
            format!("Environment={}\n", quoted(&format!("{name}={value}")))
        };
        format!(
            "# {SIGNATURE}\n\
             [Unit]\n\
             Description=gothalo, the bridge between your phone and your coding agents\n\
             \n\
             [Service]\n\
             ExecStart={command}\n\
             WorkingDirectory={directory}\n\
             {env}\
             Restart=on-failure\n\
             RestartSec={pause}\n\
             TimeoutStopSec={stop}\n\
             LimitNOFILE={OPEN_FILES}:524288\n\
             # The built-in host and its agents share this unit's control group, and must outlive the bridge.\n\
             KillMode=process\n\
             OOMPolicy=continue\n\
             \n\
             [Install]\n\
             WantedBy=default.target\n",
            command = command.join(" "),
            directory = job.directory.replace('%', "%%"),
            env = job.env.iter().map(variable).collect::<String>(),
            pause = RESTART_PAUSE.as_secs(),
            stop = STOP_TIME.as_secs(),
        )
    }

    fn logs(&self) -> String {
        format!("journalctl --user --unit {UNIT}")
    }

    async fn state(&self) -> Result<State> {
        let shown = self
            .systemctl(&["show", UNIT, "--property=ActiveState,SubState,MainPID"])
            .await
            .context("cannot reach your systemd user session")?;
        let property = |name: &str| {
            let mut lines = shown.lines();
            let value = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
            value.unwrap_or("unknown")
        };
        let (active, sub) = (property("ActiveState"), property("SubState"));
        Ok(State {
            words: format!("{active} ({sub})"),
            pid: property("MainPID").parse().ok().filter(|pid| *pid != 0),
            failed: active == "failed" || sub.starts_with("auto-restart"),
        })
    }

    async fn start(&self) -> Result<()> {
        self.systemctl(&["daemon-reload"]).await?;
        self.systemctl(&["enable", UNIT]).await?;
        self.systemctl(&["restart", UNIT]).await.map(drop)
    }

    async fn remove(&self) -> Result<()> {
        self.systemctl(&["disable", "--now", UNIT]).await?;
        std::fs::remove_file(&self.file)
            .with_context(|| format!("cannot remove {}", self.file.display()))?;
        self.systemctl(&["daemon-reload"]).await.map(drop)
    }

    async fn advice(&self) -> Option<String> {
        let user = rustix::process::getuid().as_raw().to_string();
        let lingers = async {
            let loginctl = Tool::find("loginctl", &self.env)?;
            loginctl
                .ask(&["show-user", &user, "--property=Linger"])
                .await
        };
        let lingers = lingers.await.is_ok_and(|said| said.trim() == "Linger=yes");
        (!lingers).then(|| {
            "the bridge and its agents end when you log out, until you run `loginctl enable-linger`".into()
        })
    }
}

/// One word of a unit file, in which `%` starts a specifier.
fn quoted(word: &str) -> String {
    let escaped = word.replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('%', "%%"))
}
