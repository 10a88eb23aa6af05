//! What Linux says that a process costs.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit, setrlimit};

/// The unit of times in `/proc`, which is the same on every Linux.
const TICK: Duration = Duration::from_millis(10);

/// CPU time so far, with that of the children that have ended.
pub(crate) fn cpu_time(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, fields) = stat.rsplit_once(") ").context("no name in /proc/stat")?;
    let ticks = fields.split(' ').skip(11).take(4).map(str::parse::<u32>);
    Ok(TICK * ticks.sum::<Result<u32, _>>()?)
}

/// The most that has ever been resident, in MiB. The pages of the program itself count.
pub(crate) fn peak_memory(pid: u32) -> Result<f64> {
    mebibytes(pid, "VmHWM:")
}

/// What is resident now without those pages, which the system shares and can drop at any time.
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
