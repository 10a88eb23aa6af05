//! `gothalo service`: has the user's own service manager keep the bridge running.

mod job;
mod launchd;
mod systemd;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use gothalo_core::{Environment, Holder};
use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::Settings;
use crate::config::ConfigArg;
use crate::config::file::write_private;
use crate::output::{print, print_fields};
use crate::serve::Flags;
use job::Job;

/// In every file that gothalo writes, so that it replaces and removes no other.
const SIGNATURE: &str = "Written by `gothalo service install`, which replaces it.";
/// For the bridge to drain before it is killed. Starting an agent, its longest work, takes less.
const STOP_TIME: Duration = Duration::from_secs(150);
/// Between a bridge's failure and the next attempt.
const RESTART_PAUSE: Duration = Duration::from_secs(5);
/// For the installed bridge to listen.
const START_TIME: Duration = Duration::from_secs(60);
const START_CHECK: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The service manager [default: launchd on macOS, otherwise systemd]
    #[arg(long, value_enum, ignore_case = true, global = true)]
    manager: Option<Kind>,
    #[command(flatten)]
    config: ConfigArg,
    #[command(subcommand)]
    command: Command,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Systemd,
    Launchd,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run `gothalo serve` with these flags from now on, and at every login
    Install {
        #[command(flatten)]
        flags: Flags,
        /// Only print the file that would be installed
        #[arg(long)]
        print: bool,
    },
    /// Stop the service and remove it; agents and data stay
    Uninstall,
    /// Show whether the service is installed and running
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

/// What a manager says of the service.
struct State {
    /// In the manager's own words.
    words: String,
    pid: Option<u32>,
    /// Whether the bridge has exited with an error, and is not running again yet.
    failed: bool,
}

#[async_trait]
trait Manager: Sync {
    /// The file that defines the service.
    fn file(&self) -> &Path;
    fn render(&self, job: &Job) -> String;
    /// The command that shows the bridge's log.
    fn logs(&self) -> String;
    async fn state(&self) -> Result<State>;
    /// Starts what the file now says, in place of what ran before.
    async fn start(&self) -> Result<()>;
    /// Stops the service and removes its file.
    async fn remove(&self) -> Result<()>;
    /// What else a person must do for the service to keep running.
    async fn advice(&self) -> Option<String>;
}

impl Args {
    pub(crate) async fn run(self, env: Environment) -> Result<ExitCode> {
        let kind = self.manager.unwrap_or(if cfg!(target_os = "macos") {
            Kind::Launchd
        } else {
            Kind::Systemd
        });
        let home = PathBuf::from(env.home().context("HOME is not set")?);
        let manager: Box<dyn Manager> = match kind {
            Kind::Systemd => Box::new(systemd::Systemd::new(&home, &env)),
            Kind::Launchd => Box::new(launchd::Launchd::new(&home, &env)),
        };
        match self.command {
            Command::Install {
                flags,
                print: only_print,
            } => {
                let mut settings = self.config.load(env)?;
                flags.apply(&mut settings)?;
                let job = Job::new(&settings, &flags, &home)?;
                if only_print {
                    print(manager.render(&job.without_secrets()).trim_end())?;
                } else {
                    install(&*manager, &job, &settings).await?;
                }
            }
            Command::Uninstall if is_installed(manager.file())? => {
                manager.remove().await?;
                print(format_args!(
                    "Removed {}. Running agents and the data directory were left alone.",
                    manager.file().display()
                ))?;
            }
            Command::Uninstall => print("The service is not installed.")?,
            Command::Status { json } => return status(&*manager, kind, json).await,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Fails if the file is somebody else's, such as one for the Go bridge.
fn is_installed(file: &Path) -> Result<bool> {
    let text = match std::fs::read(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(false),
        text => text.with_context(|| format!("cannot read {}", file.display()))?,
    };
    ensure!(
        String::from_utf8_lossy(&text).contains(SIGNATURE),
        "{} was not written by gothalo, so it was left alone; stop that service and move the file away",
        file.display()
    );
    Ok(true)
}

async fn install(manager: &dyn Manager, job: &Job, settings: &Settings) -> Result<()> {
    is_installed(manager.file())?;
    // This also shows that the manager can be reached, before anything is written.
    let before = manager.state().await?.pid;
    if let Some(holder) = Holder::of(&settings.data_dir).filter(|it| Some(it.pid) != before) {
        bail!("{}; stop it first", holder.refusal(&settings.data_dir));
    }
    write_private(manager.file(), &manager.render(job))?;
    manager.start().await?;

    let deadline = Instant::now() + START_TIME;
    let running = loop {
        if let Some(running) = settings.running().filter(|it| Some(it.pid) != before) {
            break running;
        }
        let state = manager.state().await?;
        ensure!(
            !state.failed && Instant::now() < deadline,
            "the service is installed, but the bridge did not start ({}); `{}` says why",
            state.words,
            manager.logs()
        );
        sleep(START_CHECK).await;
    };
    let mut fields = vec![
        ("installed", manager.file().display().to_string()),
        ("listens on", running.url()),
    ];
    fields.extend(
        (!running.public_url.is_empty()).then(|| ("public URL", running.public_url.clone())),
    );
    fields.push(("logs", manager.logs()));
    fields.extend(manager.advice().await.map(|advice| ("note", advice)));
    print_fields(&fields)?;
    running.warn_if_exposed();
    Ok(())
}

async fn status(manager: &dyn Manager, kind: Kind, as_json: bool) -> Result<ExitCode> {
    let installed = manager.file().exists();
    let (words, pid) = if installed {
        let state = manager.state().await?;
        (state.words, state.pid)
    } else {
        ("not installed".to_owned(), None)
    };
    let file = manager.file().display().to_string();
    if as_json {
        print(json!({
            "manager": kind,
            "installed": installed,
            "running": pid.is_some(),
            "pid": pid,
            "state": words,
            "file": file,
        }))?;
    } else if installed {
        let pid = pid.map(|pid| format!(", pid {pid}")).unwrap_or_default();
        let mut fields = vec![
            ("service", words + &pid),
            ("file", file),
            ("logs", manager.logs()),
        ];
        fields.extend(manager.advice().await.map(|advice| ("note", advice)));
        print_fields(&fields)?;
    } else {
        print("The service is not installed; `gothalo service install` installs it.")?;
    }
    Ok(ExitCode::from(u8::from(pid.is_none())))
}
