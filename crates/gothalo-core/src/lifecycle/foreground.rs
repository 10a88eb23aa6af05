//! Which processes have a pane's keyboard.

use std::path::PathBuf;
use std::time::Duration;

use herdr_proto::{PaneProcessInfoParams, call};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Bridge, PaneRef, Result};

/// Nothing announces a change of foreground process, so it is asked for this often.
pub(super) const POLL: Duration = Duration::from_millis(100);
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
}

/// The process that started this one.
pub(super) fn parent(pid: u32) -> Option<u32> {
    about(pid, |process| process.parent())?.map(Pid::as_u32)
}

pub(super) fn age(pid: u32) -> Option<Duration> {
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
