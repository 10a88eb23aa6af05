//! Telling when a pane's shell takes commands.

use std::path::PathBuf;
use std::time::Duration;

use herdr_proto::{PaneProcessInfoParams, call};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::time::{Instant, sleep};

use crate::live::Look;
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// Nothing announces a change of foreground process, so it is asked for this often.
pub(super) const POLL: Duration = Duration::from_millis(100);
/// A shell this young may still be reading its start-up files.
const YOUNG: Duration = Duration::from_secs(15);
/// An older shell gets this long to finish what it runs for its prompt, before the pane counts as busy.
const PROMPT_HOOKS: Duration = Duration::from_millis(500);

/// A line that every shell runs the same, and whose output differs from its echo. It overwrites that
/// echo, and its leading space keeps it out of most histories.
const PROBE: &str = r" printf '\033[A\033[2K%s ready\n' shell";
const PROBE_OUTPUT: &str = "shell ready";
/// How long a probe may go unanswered before it counts as swallowed.
const PROBE_AGAIN: Duration = Duration::from_secs(2);

const SHELLS: [&str; 14] = [
    "sh", "bash", "dash", "ash", "zsh", "fish", "ksh", "mksh", "csh", "tcsh", "nu", "elvish",
    "xonsh", "pwsh",
];

/// What has a pane's keyboard.
pub(crate) struct Foreground {
    /// The pane's own process.
    pub(crate) root: Option<u32>,
    /// The same, if it is a shell. A pane may run a command instead, and ends with it.
    pub(super) shell: Option<u32>,
    /// The process group that has the keyboard.
    pub(super) group: Option<u32>,
    /// The command line that runs, unless the shell is alone.
    pub(crate) running: Option<String>,
    /// Where the leader of those processes works, or else the first that is known.
    pub(crate) directory: Option<PathBuf>,
}

impl Bridge {
    pub(crate) async fn foreground(&self, pane: &PaneRef) -> Result<Foreground> {
        let params = PaneProcessInfoParams {
            pane_id: Some(pane.pane_id()),
            ..Default::default()
        };
        let info = self
            .client(pane.session())?
            .call(call::PaneProcessInfo(params))
            .await?
            .process_info;
        let root = info.shell_pid.filter(|pid| *pid != 0);
        let processes = &info.foreground_processes;
        // A pane's own process that has given the terminal to another group does job control, as only shells do.
        let is_shell = processes
            .iter()
            .find(|process| Some(process.pid) == root)
            .is_none_or(|root| {
                let takes_commands = root
                    .argv
                    .iter()
                    .flatten()
                    .skip(1)
                    .all(|arg| arg.starts_with('-') && arg != "-c");
                SHELLS.contains(&root.name.trim_start_matches('-')) && takes_commands
            });
        let shell = root.filter(|_| is_shell);
        let other = processes.iter().find(|process| Some(process.pid) != shell);
        let running = other.map(|process| {
            process
                .cmdline
                .clone()
                .unwrap_or_else(|| process.name.clone())
        });
        let elsewhere = shell.is_none() || info.foreground_process_group_id != shell;
        let leader = processes
            .iter()
            .filter(|process| Some(process.pid) == info.foreground_process_group_id);
        let mut directories = leader
            .chain(processes)
            .flat_map(|process| &process.cwd)
            .map(PathBuf::from);
        Ok(Foreground {
            directory: directories.find(|dir| dir.is_absolute()),
            root,
            shell,
            group: info.foreground_process_group_id,
            running: running.or_else(|| elsewhere.then(|| "another program".to_owned())),
        })
    }

    /// Waits until a line typed into the pane will be run by its shell.
    ///
    /// Start-up files can read or flush the terminal, and nothing outside shows when they are done.
    /// So a young shell is sent a harmless command until it runs one.
    pub(super) async fn await_shell(&self, pane: &PaneRef, limit: Duration) -> Result<()> {
        let began = Instant::now();
        let young = match self.foreground(pane).await?.shell {
            Some(pid) => tokio::task::spawn_blocking(move || age(pid))
                .await?
                .is_none_or(|age| age < YOUNG),
            None => false,
        };
        let limit = if young { limit } else { PROMPT_HOOKS };
        let answers = |look: &Look| look.seen.screen.text().matches(PROBE_OUTPUT).count();
        let mut answered_before = None;
        loop {
            let running = self.foreground(pane).await?.running;
            if running.is_none() {
                if !young {
                    return Ok(());
                }
                let hand = self.hand(pane).await?;
                let look = hand.look().await?;
                // A shell that has printed nothing has no prompt yet, unless its prompt is empty.
                if !look.seen.screen.rows.is_empty() || began.elapsed() > PROBE_AGAIN {
                    let before = *answered_before.get_or_insert(answers(&look));
                    if answers(&look) > before {
                        return Ok(());
                    }
                    hand.run_line(PROBE).await?;
                    if answers(
                        &hand
                            .watch(PROBE_AGAIN, |look| answers(look) > before)
                            .await?,
                    ) > before
                    {
                        return Ok(());
                    }
                }
            }
            if began.elapsed() > limit {
                let what = running.map_or("its shell is still starting".to_owned(), |line| {
                    format!("it is running `{line}`")
                });
                return Err(
                    ErrorKind::Conflict.because(format_args!("pane {pane} is busy: {what}"))
                );
            }
            sleep(POLL).await;
        }
    }
}

impl crate::guard::Hand {
    /// Removes whatever was half typed at the prompt, which a command must not be appended to.
    /// These are Ctrl+E and Ctrl+U, and Ctrl+Y brings the text back.
    pub(super) async fn clear_line(&self) -> Result<()> {
        self.write("\x05\x15").await
    }

    pub(super) async fn run_line(&self, line: &str) -> Result<()> {
        self.clear_line().await?;
        self.paste(line).await?;
        self.press("enter").await
    }
}

/// The process that started this one.
pub(super) fn parent(pid: u32) -> Option<u32> {
    about(pid, |process| process.parent())?.map(Pid::as_u32)
}

fn age(pid: u32) -> Option<Duration> {
    about(pid, |process| Duration::from_secs(process.run_time()))
}

fn about<T>(pid: u32, fact: impl FnOnce(&Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    system.process(pid).map(fact)
}
