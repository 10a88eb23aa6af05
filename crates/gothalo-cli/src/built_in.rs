//! Finds the built-in host's sessions, and starts one as a process of its own.

use std::collections::BTreeMap;
use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use gothalo_core::{DEFAULT_SESSION, Environment};
use herdr_host::session_socket_path;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};
use tokio::net::UnixStream;
use tokio::process::Child;
use tokio::time::{Instant, sleep};

use crate::Settings;
use crate::host::without_secrets;

/// For a new host to listen. It first reopens its earlier panes.
const START_TIME: Duration = Duration::from_secs(20);
/// For it to save its layout and end its panes.
const STOP_TIME: Duration = Duration::from_secs(20);
const START_CHECK: Duration = Duration::from_millis(10);

/// The built-in host's sessions in one data directory.
#[derive(Clone)]
pub(crate) struct BuiltIn {
    dir: PathBuf,
    /// This program, as found at its start: once an upgrade replaces it, Linux names the deleted file.
    program: Option<PathBuf>,
    env: Environment,
}

impl BuiltIn {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            dir: settings.data_dir.join("host"),
            program: std::env::current_exe().ok(),
            env: settings.env.clone(),
        }
    }

    pub(crate) fn socket(&self, session: &str) -> Result<PathBuf> {
        Ok(session_socket_path(&self.dir, session)?)
    }

    /// It fails rather than leave out a session that it could not ask.
    pub(crate) async fn running_sessions(&self) -> Result<BTreeMap<String, PathBuf>> {
        let named = match std::fs::read_dir(self.dir.join("sessions")) {
            Err(error) if is_shortage(&error) => return Err(error.into()),
            listing => listing.into_iter().flatten().flatten(),
        };
        let names: Vec<_> = named
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        let mut running = BTreeMap::new();
        for name in names.into_iter().chain([DEFAULT_SESSION.to_owned()]) {
            if let Ok(socket) = self.socket(&name)
                && is_listening(&socket).await?
            {
                running.insert(name, socket);
            }
        }
        Ok(running)
    }

    /// Starts the session's host unless it runs, detached so that agents outlive whoever started it.
    pub(crate) async fn ensure_running(&self, session: &str) -> Result<PathBuf> {
        self.start(session).await?.keep();
        self.socket(session)
    }

    /// The same, for a caller that may yet find that it has no use for one.
    pub(crate) async fn start(&self, session: &str) -> Result<NewHost> {
        let socket = self.socket(session)?;
        if is_listening(&socket).await? {
            return Ok(NewHost::default());
        }
        let log = socket.with_extension("log");
        let program = self.program.as_ref().context("cannot find this program")?;
        let spawn = || {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(socket.parent().unwrap_or(&self.dir))?;
            let mut command = tokio::process::Command::new(program);
            command
                .args(["host", "--detached", "--socket"])
                .arg(&socket);
            command
                .env_clear()
                .envs(without_secrets(&self.env))
                .current_dir(
                    self.env
                        .home()
                        .filter(|home| home.is_dir())
                        .unwrap_or(Path::new("/")),
                );
            let log = OpenOptions::new()
                .create(true)
                .append(true)
                .mode(0o600)
                .open(&log)?;
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(log)
                .spawn()
        };
        let mut child = spawn().context("cannot start the built-in host")?;
        let deadline = Instant::now() + START_TIME;
        loop {
            // It also exits when another was started at the same moment, and that one will do.
            let gave_up = child.try_wait()?.is_some() || Instant::now() > deadline;
            sleep(START_CHECK).await;
            if is_listening(&socket).await? {
                return Ok(NewHost(Some(child)));
            }
            if gave_up {
                let said = std::fs::read_to_string(&log).unwrap_or_default();
                bail!(
                    "the built-in host did not start: {} (from {})",
                    said.lines().last().unwrap_or_default(),
                    log.display()
                );
            }
        }
    }
}

/// The host that was just started, if one had to be. It is stopped again unless it is kept.
#[derive(Default)]
#[must_use]
pub(crate) struct NewHost(Option<Child>);

impl NewHost {
    pub(crate) fn keep(mut self) {
        self.0 = None;
    }
}

impl Drop for NewHost {
    /// This blocks, so that the next start does not find a host that is on its way out.
    fn drop(&mut self) {
        let Some(child) = &mut self.0 else { return };
        // There is no id once it has been seen to end.
        if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process(pid, Signal::TERM);
        }
        let deadline = Instant::now() + STOP_TIME;
        while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(START_CHECK);
        }
    }
}

async fn is_listening(socket: &Path) -> Result<bool> {
    match UnixStream::connect(socket).await {
        Ok(_) => Ok(true),
        Err(error) if is_shortage(&error) => {
            Err(error).with_context(|| format!("cannot try {}", socket.display()))
        }
        // A host that is behind with its connections is there all the same.
        Err(error) => Ok(error.kind() == io::ErrorKind::WouldBlock),
    }
}

/// Whether this process has run out of something, which says nothing about any host.
fn is_shortage(error: &io::Error) -> bool {
    matches!(
        Errno::from_io_error(error),
        Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM | Errno::NOBUFS)
    )
}
