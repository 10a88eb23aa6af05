//! What only the `herdr` program knows: its sessions, their sockets, and the kinds of agent.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

/// These commands answer in milliseconds, unless a session's server hangs.
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// The most that is read from each output of a command. A thousand sessions print a fifth of it.
const MAX_OUTPUT_BYTES: usize = 1024 * 1024;

/// How much of a command's complaint goes into an error: a line or two.
const MAX_COMPLAINT_CHARS: usize = 400;

/// The `herdr` program, and the whole environment that it runs in. It is cheap to clone.
#[derive(Clone)]
pub struct HerdrCli {
    program: Arc<Path>,
    env: Arc<BTreeMap<OsString, OsString>>,
    timeout: Duration,
}

/// A session that Herdr knows of.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct SessionInfo {
    /// Its name.
    pub name: String,
    /// Whether it is the default session.
    #[serde(default)]
    pub default: bool,
    /// Whether its server is up.
    #[serde(default)]
    pub running: bool,
    /// Where its server listens, or would.
    pub socket_path: PathBuf,
}

/// A `herdr` command that gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CliError {
    /// It could not be started or read.
    #[error("cannot run `{command}`: {cause}")]
    Run {
        /// The command line.
        command: String,
        /// What the system said.
        cause: io::Error,
    },
    /// It did not finish in time, and was killed.
    #[error("`{command}` did not finish within {limit:?}")]
    Timeout {
        /// The command line.
        command: String,
        /// The time it had.
        limit: Duration,
    },
    /// It failed, or printed something other than the answer.
    #[error("`{command}` gave no answer: {problem}")]
    Answer {
        /// The command line.
        command: String,
        /// Its complaint, or what was wrong with its output.
        problem: String,
    },
}

impl HerdrCli {
    /// Runs `program` with `env` and nothing from this process's own environment.
    pub fn new<K: AsRef<OsStr>, V: AsRef<OsStr>>(
        program: impl Into<PathBuf>,
        env: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let env = env
            .into_iter()
            .map(|(name, value)| (name.as_ref().into(), value.as_ref().into()));
        Self {
            program: program.into().into(),
            env: Arc::new(env.collect()),
            timeout: TIME_LIMIT,
        }
    }

    /// The same program with another time limit than 10 s.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self {
            timeout,
            ..self.clone()
        }
    }

    /// The running sessions, and the default session whether it runs or not.
    pub async fn sessions(&self) -> Result<Vec<SessionInfo>, CliError> {
        #[derive(Deserialize)]
        struct List {
            sessions: Vec<SessionInfo>,
        }

        let mut list: List = self.json(&["session", "list", "--json"]).await?;
        list.sessions
            .retain(|session| session.running || session.default);
        Ok(list.sessions)
    }

    /// Where a session's server listens, or would.
    ///
    /// The session is always named, even the default one. Otherwise, inside a pane, Herdr would
    /// answer for that pane's session.
    pub async fn socket_path(&self, session: &str) -> Result<PathBuf, CliError> {
        #[derive(Deserialize)]
        struct Status {
            socket: PathBuf,
        }

        let status: Status = self
            .json(&["--session", session, "status", "server", "--json"])
            .await?;
        Ok(status.socket)
    }

    /// The kinds that `agent.start` takes, in Herdr's order. They appear only in its help texts,
    /// which it prints on either output and with any exit status.
    pub async fn agent_kinds(&self) -> Result<Vec<String>, CliError> {
        if let Some(kinds) =
            kinds_in_help(&text_of(&self.run(&["agent", "start", "--help"]).await?))
        {
            return Ok(kinds);
        }
        kinds_in_usage(&text_of(&self.run(&["agent"]).await?))
            .ok_or_else(|| self.no_answer(&["agent"], "it lists no kinds of agent".to_owned()))
    }

    /// A command that dies with its handle.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&*self.program);
        command
            .args(args)
            .env_clear()
            .envs(self.env.iter())
            .kill_on_drop(true);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    async fn json<T: DeserializeOwned>(&self, args: &[&str]) -> Result<T, CliError> {
        let output = self.run(args).await?;
        if !output.status.success() {
            let problem = format!("{} ({})", complaint(&output.stderr), output.status);
            return Err(self.no_answer(args, problem));
        }
        serde_json::from_slice(&output.stdout)
            .map_err(|error| self.no_answer(args, error.to_string()))
    }

    async fn run(&self, args: &[&str]) -> Result<Output, CliError> {
        let run = async {
            let mut child = self.command(args).spawn()?;
            let (stdout, stderr) = tokio::try_join!(
                read_capped(child.stdout.take()),
                read_capped(child.stderr.take())
            )?;
            Ok(Output {
                status: child.wait().await?,
                stdout,
                stderr,
            })
        };
        let command = self.describe(args);
        match tokio::time::timeout(self.timeout, run).await {
            Ok(outcome) => outcome.map_err(|cause| CliError::Run { command, cause }),
            Err(_) => Err(CliError::Timeout {
                command,
                limit: self.timeout,
            }),
        }
    }

    fn no_answer(&self, args: &[&str], problem: String) -> CliError {
        CliError::Answer {
            command: self.describe(args),
            problem,
        }
    }

    fn describe(&self, args: &[&str]) -> String {
        format!("{} {}", self.program.display(), args.join(" "))
    }
}

/// The environment is left out, because it may hold secrets.
impl std::fmt::Debug for HerdrCli {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HerdrCli")
            .field("program", &self.program)
            .finish_non_exhaustive()
    }
}

pub(crate) async fn read_capped(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MAX_OUTPUT_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .await?;
    }
    if bytes.len() > MAX_OUTPUT_BYTES {
        return Err(io::Error::other(format!(
            "it printed over {MAX_OUTPUT_BYTES} bytes"
        )));
    }
    Ok(bytes)
}

/// The start of a command's standard error, as one line without control characters.
pub(crate) fn complaint(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let start = text.trim().chars().take(MAX_COMPLAINT_CHARS);
    start
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect()
}

fn text_of(output: &Output) -> String {
    [&output.stdout, &output.stderr]
        .map(|bytes| String::from_utf8_lossy(bytes))
        .join("\n")
}

/// Reads `--kind <KIND> ... [possible values: a, b]`, which may be wrapped at any space.
fn kinds_in_help(help: &str) -> Option<Vec<String>> {
    let help = help.split_whitespace().collect::<Vec<_>>().join(" ");
    let (_, after_flag) = help.split_once("--kind")?;
    let (_, list) = after_flag.split_once("[possible values:")?;
    names(list.split_once(']')?.0, ',')
}

/// Reads the line `kinds: a|b`.
fn kinds_in_usage(usage: &str) -> Option<Vec<String>> {
    names(
        usage
            .lines()
            .find_map(|line| line.trim().strip_prefix("kinds:"))?,
        '|',
    )
}

fn names(list: &str, separator: char) -> Option<Vec<String>> {
    let names = list
        .split(separator)
        .map(str::trim)
        .filter(|name| !name.is_empty());
    Some(names.map(str::to_owned).collect::<Vec<_>>()).filter(|names| !names.is_empty())
}
