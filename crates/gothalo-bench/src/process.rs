//! What Linux says that a process costs.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit, setrlimit};

/// The unit of times in `/proc`, which is the same on every Linux.
const TICK: Duration = Duration::from_millis(10);

/// CPU time so far, with that of its children. On Herdr the bridge has one for each open terminal.
pub(crate) fn cpu_time(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, fields) = stat.rsplit_once(") ").context("no name in /proc/stat")?;
    let ticks = fields.split(' ').skip(11).take(4).map(str::parse::<u32>);
    let running: Duration = children(pid)?.flat_map(cpu_time).sum();
    Ok(TICK * ticks.sum::<Result<u32, _>>()? + running)
}

/// The most that has ever been resident, in MiB, with the pages of the program itself. The children
/// that it has now add their [`own_memory`], since their program is the host's.
pub(crate) fn peak_memory(pid: u32) -> Result<f64> {
    Ok(mebibytes(pid, "VmHWM:")? + children(pid)?.flat_map(own_memory).sum::<f64>())
}

/// Any of them may have ended by the time that it is asked about.
fn children(pid: u32) -> Result<impl Iterator<Item = u32>> {
    let threads = fs::read_dir(format!("/proc/{pid}/task"))?.flatten();
    let lists = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children")));
    Ok(lists.flat_map(|list| Vec::from_iter(list.split_whitespace().flat_map(str::parse::<u32>))))
}

/// What is resident now without the program's pages, which the system shares and can drop at any time.
pub(crate) fn own_memory(pid: u32) -> Result<f64> {
    mebibytes(pid, "RssAnon:")
}

fn mebibytes(pid: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(field));
    let kib = line.and_then(|line| line.split_whitespace().next());
    Ok(kib.context("the process has ended")?.parse::<f64>()? / 1024.0)
}

/// Three hundred terminals need more descriptors than a shell usually allows.
pub(crate) fn allow_many_files() -> Result<()> {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    Ok(setrlimit(Resource::Nofile, limit)?)
}
