//! Running plugins' commands within limits, and the log of those runs.

use std::{
    collections::VecDeque,
    io,
    os::unix::process::ExitStatusExt,
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use herdr_proto::{
    EventEnvelope, InstalledPluginInfo, PluginCommandLogInfo, PluginCommandStatus,
    PluginInvocationContext,
};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncReadExt, copy, sink},
    process::{Child, Command},
    task::JoinSet,
    time::timeout,
};

use super::{command, hooks};
use crate::{
    HostConfig,
    answer::Outcome,
    limits::{ACTION_TIME, HOOK_TIME, PLUGIN_LOGS, PLUGIN_OUTPUT_BYTES, PLUGIN_RUNS},
};

/// Why a command runs.
#[derive(Clone, Copy)]
pub(super) enum Cause<'a> {
    Action(&'a str),
    Event(&'a EventEnvelope),
    Startup,
}

#[derive(Default)]
pub(super) struct Runs {
    log: Arc<Mutex<Log>>,
    tasks: Mutex<JoinSet<()>>,
}

#[derive(Default)]
struct Log {
    entries: VecDeque<PluginCommandLogInfo>,
    made: u64,
}

impl Runs {
    /// Starts a command and gives its entry in the log, where a refusal is noted too.
    pub(super) fn start(
        &self,
        config: &HostConfig,
        plugin: &InstalledPluginInfo,
        words: &[String],
        cause: Cause<'_>,
        context: &PluginInvocationContext,
    ) -> Outcome<PluginCommandLogInfo> {
        let (action_id, event, details, limit) = match cause {
            Cause::Action(id) => (Some(id.to_owned()), None, None, ACTION_TIME),
            Cause::Startup => (None, Some("startup".to_owned()), None, ACTION_TIME),
            Cause::Event(event) => {
                let details = json!(event).to_string();
                (None, Some(hooks::name(event)), Some(details), HOOK_TIME)
            }
        };
        let prepared = prepare(config, plugin, words).map(|mut command| {
            command.envs(command::context_env(context));
            command.envs(command::variables([
                ("HERDR_PLUGIN_ACTION_ID", action_id.clone()),
                ("HERDR_PLUGIN_EVENT", event.clone()),
                ("HERDR_PLUGIN_EVENT_JSON", details),
            ]));
            command
        });

        let mut log = self.log.lock();
        log.made += 1;
        let mut entry = PluginCommandLogInfo {
            log_id: format!("plugin-log-{}", log.made),
            plugin_id: plugin.plugin_id.clone(),
            command: words.to_vec(),
            status: PluginCommandStatus::Running,
            started_unix_ms: now(),
            action_id,
            event,
            ..Default::default()
        };
        let admitted = match log.entries.iter().filter(|entry| is_running(entry)).count() {
            PLUGIN_RUNS.. => Err(refusal!(
                PluginCommandLimitReached,
                "{PLUGIN_RUNS} plugin commands are already running"
            )),
            _ => prepared,
        };
        if let Err(error) = &admitted {
            finish(
                &mut entry,
                Err(io::Error::other(error.message.clone())),
                Default::default(),
            );
        }
        log.add(entry.clone());
        drop(log);

        let (command, log, mut done) = (admitted?, self.log.clone(), entry.clone());
        let mut tasks = self.tasks.lock();
        while tasks.try_join_next().is_some() {}
        tasks.spawn(async move {
            let mut output = Default::default();
            let ending = execute(command, limit, &mut output).await;
            finish(&mut done, ending, output);
            let entries = &mut log.lock().entries;
            if let Some(entry) = entries.iter_mut().find(|entry| entry.log_id == done.log_id) {
                *entry = done;
            }
        });
        Ok(entry)
    }

    /// The newest `limit` entries, oldest first.
    pub(super) fn list(&self, plugin_id: Option<&str>, limit: usize) -> Vec<PluginCommandLogInfo> {
        let log = self.log.lock();
        let newest = log.entries.iter().rev();
        let newest = newest.filter(|entry| plugin_id.is_none_or(|id| entry.plugin_id == id));
        let mut entries: Vec<_> = newest.take(limit).cloned().collect();
        entries.reverse();
        entries
    }

    /// Ends every command that still runs.
    pub(super) async fn stop(&self) {
        let mut tasks = std::mem::take(&mut *self.tasks.lock());
        tasks.shutdown().await;
    }
}

impl Log {
    /// Makes room by forgetting the oldest run that has ended.
    fn add(&mut self, entry: PluginCommandLogInfo) {
        if self.entries.len() >= PLUGIN_LOGS
            && let Some(oldest) = self.entries.iter().position(|entry| !is_running(entry))
        {
            self.entries.remove(oldest);
        }
        self.entries.push_back(entry);
    }
}

fn is_running(entry: &PluginCommandLogInfo) -> bool {
    entry.status == PluginCommandStatus::Running
}

fn prepare(
    config: &HostConfig,
    plugin: &InstalledPluginInfo,
    words: &[String],
) -> Outcome<Command> {
    let argv = command::argv(plugin, words);
    let inherited = config.env.iter();
    let mut command = Command::new(&argv[0]);
    command
        .args(&argv[1..])
        .current_dir(&plugin.plugin_root)
        .env_clear()
        .envs(inherited.filter(|(name, _)| !command::is_stale(&name.to_string_lossy())))
        .env("PWD", &plugin.plugin_root)
        .envs(command::plugin_env(config, plugin)?);
    Ok(command)
}

/// A command with its process group, which dropping ends unless the command has finished.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // A child has an id until it is reaped, and for so long no other group can have it.
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// Runs until the command has exited and nothing holds its output open.
async fn execute(
    mut command: Command,
    limit: Duration,
    [stdout, stderr]: &mut [Vec<u8>; 2],
) -> io::Result<ExitStatus> {
    command.process_group(0).stdin(Stdio::null());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group(command.spawn()?);
    let run = async {
        let pipes = (group.0.stdout.take(), group.0.stderr.take());
        tokio::try_join!(collect(pipes.0, stdout), collect(pipes.1, stderr))?;
        group.0.wait().await
    };
    let late = |_| io::Error::other(format!("ended after {} s", limit.as_secs()));
    timeout(limit, run).await.map_err(late)?
}

/// Keeps one byte more than is shown, and reads the rest so that the command never blocks.
async fn collect(pipe: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let mut start = (&mut pipe).take(PLUGIN_OUTPUT_BYTES as u64 + 1);
    while start.read_buf(kept).await? > 0 {}
    copy(&mut pipe, &mut sink()).await.map(drop)
}

fn finish(entry: &mut PluginCommandLogInfo, ending: io::Result<ExitStatus>, output: [Vec<u8>; 2]) {
    [entry.stdout, entry.stderr] = output.map(|mut bytes| {
        if bytes.len() > PLUGIN_OUTPUT_BYTES {
            bytes.truncate(PLUGIN_OUTPUT_BYTES);
            bytes.extend(format!("\n[cut after {PLUGIN_OUTPUT_BYTES} bytes]").bytes());
        }
        Some(String::from_utf8_lossy(&bytes).into())
    });
    (entry.exit_code, entry.error) = match ending {
        Ok(status) => (
            status.code(),
            status
                .signal()
                .map(|signal| format!("ended by signal {signal}")),
        ),
        Err(error) => (None, Some(error.to_string())),
    };
    entry.status = match entry.exit_code {
        Some(0) => PluginCommandStatus::Succeeded,
        _ => PluginCommandStatus::Failed,
    };
    entry.finished_unix_ms = Some(now());
}

fn now() -> u64 {
    let time = SystemTime::now().duration_since(UNIX_EPOCH);
    time.unwrap_or_default().as_millis() as u64
}

#[cfg(test)]
mod tests {
    use tokio::net::unix::pipe;

    use super::*;

    #[tokio::test]
    async fn a_late_command_is_ended_with_its_children_and_keeps_its_output() {
        let dir = tempfile::tempdir().expect("a directory");
        let made = Command::new("mkfifo")
            .arg(dir.path().join("alive"))
            .status()
            .await;
        assert!(made.expect("mkfifo runs").success());
        let alive = pipe::OpenOptions::new().open_receiver(dir.path().join("alive"));
        let mut alive = alive.expect("the pipe opens");

        let mut command = Command::new("sh");
        command
            .args(["-c", "exec 3>alive; sleep 600 & echo begun"])
            .current_dir(&dir);
        let mut output = Default::default();
        let ending = execute(command, Duration::from_secs(5), &mut output).await;
        assert_eq!(
            ending.expect_err("it is late").to_string(),
            "ended after 5 s"
        );
        assert_eq!(output[0], b"begun\n");
        let closed = timeout(Duration::from_secs(60), alive.read_u8()).await;
        closed
            .expect("the child has gone")
            .expect_err("nothing was written");
    }
}
