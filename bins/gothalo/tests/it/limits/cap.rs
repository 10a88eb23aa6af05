//! The cap. Time is the processor's and not the clock's, so a busy machine does not change it.

use std::fs;
use std::process::{Output, Stdio};

use gothalo_testkit::{PATIENCE, Program};
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use super::{KIB, MIB};

/// By how much a process's peak of resident memory may grow over all the cases that it is given.
pub(super) const GROWTH: usize = 128 * MIB;
/// Processor time for one case, in an unoptimised build.
const SECONDS: u64 = 10;
/// The kernel refuses a process this many times its allowed growth. Stacks count there, used or not.
const RESERVED: usize = 8;
/// The unit of times in `/proc`, on every architecture that Rust supports.
const TICKS_A_SECOND: u64 = 100;

/// The program, with as many threads on a large machine as on a small one.
pub(super) fn program() -> Program {
    let mut program = crate::program();
    program.home.env.set("TOKIO_WORKER_THREADS", "2");
    program
}

/// The cap on a running process that the test has started.
pub(super) struct Cap {
    pid: Pid,
    peak_at_start: usize,
    growth: usize,
}

impl Cap {
    pub(super) fn on(pid: Pid, growth: usize) -> Self {
        let most = Some((RESERVED * growth) as u64);
        let (current, maximum) = (most, most);
        prlimit(Some(pid), Resource::Data, Rlimit { current, maximum }).unwrap();
        Self {
            pid,
            peak_at_start: peak(pid),
            growth,
        }
    }

    pub(super) async fn holds<T>(&self, name: &str, case: impl Future<Output = T>) -> T {
        let before = ticks(self.pid);
        let outcome = tokio::time::timeout(2 * PATIENCE, case).await;
        let spent = ticks(self.pid) - before;
        let grown = peak(self.pid).saturating_sub(self.peak_at_start);
        let (ms, mebibytes) = (spent * 1000 / TICKS_A_SECOND, grown / MIB);
        println!("{name}: {ms} ms, {mebibytes} MiB");
        assert!(spent <= SECONDS * TICKS_A_SECOND, "{name} took {ms} ms");
        assert!(grown <= self.growth, "{name} took {mebibytes} MiB");
        outcome.unwrap_or_else(|_| panic!("{name} got no answer"))
    }
}

fn peak(pid: Pid) -> usize {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let (_, rest) = status.split_once("VmHWM:").expect("the process has died");
    let kibibytes = rest.split_whitespace().next().unwrap();
    kibibytes.parse::<usize>().unwrap() * KIB
}

fn ticks(pid: Pid) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let after_name = stat.rsplit_once(')').unwrap().1.split_whitespace();
    let user_and_system = after_name.skip(11).take(2);
    user_and_system.map(|n| n.parse::<u64>().unwrap()).sum()
}

/// Runs a command that the kernel ends if it passes the cap, or writes a file larger than that.
pub(super) async fn run(program: &Program, args: &[&str], input: impl Into<Stdio>) -> Output {
    let (kibibytes, blocks) = (GROWTH / KIB, GROWTH / 512);
    let script = format!(
        "ulimit -c 0 && ulimit -d {kibibytes} && ulimit -f {blocks} && ulimit -t {SECONDS} && exec \"$0\" \"$@\""
    );
    let mut command = program.home.command("/bin/sh");
    command.args(["-c", &script]).arg(&program.path).args(args);
    let output = tokio::time::timeout(2 * PATIENCE, command.stdin(input).output());
    output.await.expect("the command did not end").unwrap()
}

#[tokio::test]
#[should_panic(expected = "a large request took")]
async fn a_process_that_outgrows_its_cap_fails_the_case() {
    let host = super::host::Host::start().await;
    let cap = Cap {
        growth: MIB,
        ..Cap::on(host.cap.pid, GROWTH)
    };
    let params = serde_json::json!({ "padding": vec![0; 400_000] });
    cap.holds("a large request", host.ok("ping", params)).await;
}
