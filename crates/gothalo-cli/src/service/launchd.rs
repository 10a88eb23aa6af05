//! A launch agent of the user's login session on macOS.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use gothalo_core::Environment;
use tokio::time::{Instant, sleep};

use super::{Job, Manager, RESTART_PAUSE, SIGNATURE, START_CHECK, STOP_TIME, State};
use crate::output::quoted;
use crate::serve::OPEN_FILES;
use crate::tool::Tool;

const LABEL: &str = "gothalo";

pub(super) struct Launchd {
    file: PathBuf,
    log: PathBuf,
    /// The login session, in which agents can use the keychain.
    domain: String,
    service: String,
    env: Environment,
}

impl Launchd {
    pub(super) fn new(home: &Path, env: &Environment) -> Self {
        let domain = format!("gui/{}", rustix::process::getuid().as_raw());
        Self {
            file: home.join(format!("Library/LaunchAgents/{LABEL}.plist")),
            log: home.join("Library/Logs/gothalo.log"),
            service: format!("{domain}/{LABEL}"),
            domain,
            env: env.clone(),
        }
    }

    fn launchctl(&self) -> Result<Tool> {
        Ok(Tool::find("launchctl", &self.env)?.patient(STOP_TIME))
    }

    /// What launchd knows of the service, if it is loaded.
    async fn printed(&self) -> Result<Option<String>> {
        let output = self.launchctl()?.attempt(&["print", &self.service]).await?;
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        Ok(output.status.success().then_some(text))
    }

    /// `bootout` may return, with an error, while the bridge still drains, and until it has ended
    /// the label cannot be loaded again. So only the outcome counts.
    async fn unload(&self) -> Result<()> {
        if self.printed().await?.is_none() {
            return Ok(());
        }
        let asked = self.launchctl()?.ask(&["bootout", &self.service]).await;
        let deadline = Instant::now() + STOP_TIME;
        while self.printed().await?.is_some() {
            let why = asked.as_ref().err().map(|error| format!(": {error}"));
            ensure!(
                Instant::now() < deadline,
                "launchd did not stop the bridge{}",
                why.unwrap_or_default()
            );
            sleep(START_CHECK).await;
        }
        Ok(())
    }
}

#[async_trait]
impl Manager for Launchd {
    fn file(&self) -> &Path {
        &self.file
    }

    fn render(&self, job: &Job) -> String {
        let word = |word: &String| format!("    <string>{}</string>\n", escaped(word));
        let variable = |(name, value): &(String, String)| {
            format!("    <key>{name}</key><string>{}</string>\n", escaped(value))
        };
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {SIGNATURE} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>
{command}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{env}  </dict>
  <key>WorkingDirectory</key><string>{directory}</string>
  <key>StandardErrorPath</key><string>{log}</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>{pause}</integer>
  <key>ExitTimeOut</key><integer>{stop}</integer>
  <key>SoftResourceLimits</key><dict><key>NumberOfFiles</key><integer>{OPEN_FILES}</integer></dict>
  <!-- Agents inherit this, and would otherwise be slowed down as background work. -->
  <key>ProcessType</key><string>Interactive</string>
  <!-- The built-in host and its agents must outlive the bridge. -->
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
"#,
            command = job.command.iter().map(word).collect::<String>(),
            env = job.env.iter().map(variable).collect::<String>(),
            directory = escaped(&job.directory),
            log = escaped(&self.log.to_string_lossy()),
            pause = RESTART_PAUSE.as_secs(),
            stop = STOP_TIME.as_secs(),
        )
    }

    fn logs(&self) -> String {
        format!("tail {}", quoted(&self.log))
    }

    async fn state(&self) -> Result<State> {
        let printed = self.printed().await?.unwrap_or_default();
        // The service's own lines have one tab. Those of its parts have more, and the same names.
        let field = |name: &str| {
            let mut lines = printed.lines().filter_map(|line| line.strip_prefix('\t'));
            lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(" = "))
        };
        let pid = field("pid").and_then(|pid| pid.parse().ok());
        let is_error = |code: &str| code.starts_with(|digit| matches!(digit, '1'..='9'));
        Ok(State {
            words: field("state").unwrap_or("not loaded").to_owned(),
            failed: pid.is_none() && field("last exit code").is_some_and(is_error),
            pid,
        })
    }

    async fn start(&self) -> Result<()> {
        if let Some(logs) = self.log.parent() {
            std::fs::create_dir_all(logs)
                .with_context(|| format!("cannot make {}", logs.display()))?;
        }
        self.unload().await?;
        let load = async {
            let launchctl = self.launchctl()?;
            // A label that was ever disabled stays so, whatever its file says.
            launchctl.ask(&["enable", &self.service]).await?;
            let file = self.file.to_string_lossy();
            launchctl.ask(&["bootstrap", &self.domain, &file]).await
        };
        let hint = "cannot start the service; it needs you to be logged in at the Mac's screen";
        load.await.context(hint).map(drop)
    }

    async fn remove(&self) -> Result<()> {
        self.unload().await?;
        std::fs::remove_file(&self.file)
            .with_context(|| format!("cannot remove {}", self.file.display()))
    }

    async fn advice(&self) -> Option<String> {
        Some("the bridge runs while you are logged in at the Mac's screen".into())
    }
}

fn escaped(text: &str) -> String {
    (text.replace('&', "&amp;").replace('<', "&lt;")).replace('>', "&gt;")
}
