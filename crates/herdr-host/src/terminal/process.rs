//! What the system knows about a pane's processes, and how they are ended.

use std::{
    collections::BTreeSet,
    fs, thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::limits::SIGNAL_GRACE;

#[cfg(not(target_os = "linux"))]
pub(crate) use portable::{argv, cwd, name, pids};
#[cfg(target_os = "linux")]
pub(crate) use procfs::{argv, cwd, name, pids};

// rustix takes the answers for non-zero, but a kernel thread, and a process that came from
// outside the container, have group and session 0.
#[expect(unsafe_code, reason = "POSIX defines both for every argument")]
unsafe extern "C" {
    safe fn getpgid(pid: i32) -> i32;
    safe fn getsid(pid: i32) -> i32;
}

/// The process group of a process that exists and has one.
pub(crate) fn group_of(pid: Pid) -> Option<Pid> {
    Pid::from_raw(getpgid(pid.as_raw_pid()).max(0))
}

/// The number that the API shows for a process.
pub(crate) fn number(pid: Pid) -> u32 {
    pid.as_raw_pid().unsigned_abs()
}

/// The members of a process group, its leader first.
pub(crate) fn group(leader: Pid) -> Vec<Pid> {
    members(leader, pids())
}

/// Those of them that descend from `root`. Where the system lists a process's children, the cost of this
/// does not grow with the processes of other panes.
pub(super) fn group_under(leader: Pid, root: Pid) -> Vec<Pid> {
    members(leader, family(root).unwrap_or_else(pids))
}

fn members(leader: Pid, mut among: Vec<Pid>) -> Vec<Pid> {
    among.retain(|pid| group_of(*pid) == Some(leader));
    among.sort_by_key(|pid| (*pid != leader, pid.as_raw_pid()));
    among
}

/// A process and its descendants. Only Linux can tell, and only if it was built to.
fn family(root: Pid) -> Option<Vec<Pid>> {
    fs::metadata("/proc/thread-self/children").ok()?;
    let (mut found, mut pending) = (BTreeSet::new(), vec![root.as_raw_pid()]);
    while let Some(parent) = pending.pop() {
        // Processes come and go meanwhile, so a number may turn up twice.
        if !found.insert(parent) {
            continue;
        }
        for thread in fs::read_dir(format!("/proc/{parent}/task"))
            .into_iter()
            .flatten()
            .flatten()
        {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            pending.extend(children.split_whitespace().flat_map(str::parse::<i32>));
        }
    }
    Some(found.into_iter().filter_map(Pid::from_raw).collect())
}

/// Ends the session that `leader` began: its own group, and the groups of its shell's jobs. What
/// has left the session, as a daemon does, is not the pane's.
///
/// The caller must not have reaped `leader`, so that its number cannot name another session.
pub(super) fn end_session(leader: Pid) {
    /// Processes that are not our children cannot be waited for, only looked at.
    const LOOK_AGAIN: Duration = Duration::from_millis(10);
    let alive =
        |pid: &Pid| getsid(pid.as_raw_pid()) == leader.as_raw_pid() && !argv(*pid).is_empty();

    for signal in [Signal::HUP, Signal::TERM, Signal::KILL] {
        let _ = kill_process_group(leader, signal);
        let mut members = pids();
        members.retain(alive);
        if members.is_empty() {
            break;
        }
        for pid in &members {
            if group_of(*pid) != Some(leader) {
                let _ = kill_process(*pid, signal);
            }
        }
        let deadline = Instant::now() + SIGNAL_GRACE;
        while members.iter().any(alive) && Instant::now() < deadline {
            thread::sleep(LOOK_AGAIN);
        }
    }
    // A process in the middle of exec has no arguments, and would have passed for dead.
    let _ = kill_process_group(leader, Signal::KILL);
}

/// Every `pane.get` asks for two directories, and a link in /proc costs a hundredth of what a
/// general process table does.
#[cfg(target_os = "linux")]
mod procfs {
    use std::{fs, path::PathBuf};

    use rustix::process::Pid;

    fn file(pid: Pid, name: &str) -> String {
        format!("/proc/{}/{name}", pid.as_raw_pid())
    }

    pub(crate) fn pids() -> Vec<Pid> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
            .collect()
    }

    /// Empty for a process that has ended.
    pub(crate) fn argv(pid: Pid) -> Vec<String> {
        let bytes = fs::read(file(pid, "cmdline")).unwrap_or_default();
        // A program that sets its title pads the rest of its arguments with zeros.
        match String::from_utf8_lossy(&bytes).trim_end_matches('\0') {
            "" => Vec::new(),
            line => line.split('\0').map(str::to_owned).collect(),
        }
    }

    pub(crate) fn name(pid: Pid) -> Option<String> {
        let bytes = fs::read(file(pid, "comm")).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_end().to_owned())
    }

    pub(crate) fn cwd(pid: Pid) -> Option<PathBuf> {
        fs::read_link(file(pid, "cwd")).ok()
    }
}

#[cfg(any(test, not(target_os = "linux")))]
mod portable {
    use std::path::PathBuf;

    use rustix::process::Pid;
    use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    fn bare() -> ProcessRefreshKind {
        ProcessRefreshKind::nothing().without_tasks()
    }

    fn look<T>(pid: Pid, kind: ProcessRefreshKind, read: impl Fn(&Process) -> T) -> Option<T> {
        let pid = sysinfo::Pid::from_u32(super::number(pid));
        let mut system = System::new().ok()?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, kind);
        system.process(pid).map(read)
    }

    pub(crate) fn pids() -> Vec<Pid> {
        let Ok(mut system) = System::new() else {
            return Vec::new();
        };
        system.refresh_processes_specifics(ProcessesToUpdate::All, false, bare());
        let pids = system.processes().keys();
        pids.filter_map(|pid| Pid::from_raw(pid.as_u32().try_into().ok()?))
            .collect()
    }

    /// Empty for a process that has ended.
    pub(crate) fn argv(pid: Pid) -> Vec<String> {
        look(pid, bare().with_cmd(UpdateKind::Always), |process| {
            let words = process.cmd().iter();
            words.map(|word| word.to_string_lossy().into()).collect()
        })
        .unwrap_or_default()
    }

    pub(crate) fn name(pid: Pid) -> Option<String> {
        look(pid, bare(), |process| {
            process.name().to_string_lossy().into()
        })
    }

    pub(crate) fn cwd(pid: Pid) -> Option<PathBuf> {
        look(pid, bare().with_cwd(UpdateKind::Always), |process| {
            process.cwd().map(PathBuf::from)
        })?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_asking_describe_this_process_alike() {
        let me = rustix::process::getpid();
        assert_eq!(argv(me), std::env::args().collect::<Vec<_>>());
        assert_eq!(cwd(me), std::env::current_dir().ok());
        assert_eq!(portable::argv(me), argv(me));
        assert_eq!(portable::cwd(me), cwd(me));
        assert_eq!(portable::name(me), name(me));
        assert!(pids().contains(&me) && portable::pids().contains(&me));
    }
}
