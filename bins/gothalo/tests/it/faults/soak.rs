//! One bridge and one host under the same traffic for a long time, neither of which may grow.

use std::fs;
use std::time::Duration;

use rustix::process::Pid;
use tokio::time::{Instant, sleep};

use super::rounds::in_world;
use super::setting;
use super::strikes::Fault::{self, *};
use super::strikes::descriptors::descriptors;

/// The faults that both processes live through.
const ROUNDS: [&[Fault]; 4] = [
    &[StallClients, Flood],
    &[HalfClose],
    &[DropClients, KillPane],
    &[FailPush],
];
const SAMPLE_EVERY: Duration = Duration::from_millis(500);

/// Resident memory is judged without the pages of files, which the kernel drops and reads back as it
/// likes. They would hide a leak as often as they mimic one.
const MEASURES: [&str; 4] = ["anonymous RSS, KiB", "descriptors", "threads", "children"];
type Sample = [u64; MEASURES.len()];

/// For each measure, the quarter that the last is compared with, and how far above it that may be.
/// Memory is slow to warm up: this traffic takes about 15 minutes to fill the host's event history.
const RULE: [(usize, u64); MEASURES.len()] = [(2, 512), (1, 2), (1, 2), (1, 0)];
/// A run shorter than this is still warming up at its end, and each quarter has other faults.
const WARM: Duration = Duration::from_secs(30 * 60);
const RULE_WHILE_COLD: [(usize, u64); MEASURES.len()] = [(1, 24 * 1024), (1, 10), (1, 8), (1, 1)];

#[tokio::test]
async fn memory_descriptors_threads_and_children_stay_flat() {
    let length = Duration::from_secs(setting("GOTHALO_SOAK_SECONDS").unwrap_or(0));
    let rule = if length < WARM { RULE_WHILE_COLD } else { RULE };
    in_world(false, async |world, dice| {
        let pids = async || {
            [
                world.bridge.lock().await.pid(),
                world.sessions[0].pid().await.unwrap(),
            ]
        };
        let (watched, end, mut samples) = (pids().await, Instant::now() + length, Vec::new());
        let play = async {
            loop {
                for faults in dice.shuffled(&ROUNDS) {
                    // Without this a long run would mostly be spent at rest, being checked.
                    if !length.is_zero() {
                        world.flow().await;
                        dice.pause(1000..3000).await;
                    }
                    world.round(faults, dice).await;
                }
                if Instant::now() >= end {
                    break;
                }
            }
        };
        let measure = async {
            loop {
                samples.push(watched.map(sample));
                sleep(SAMPLE_EVERY).await;
            }
        };
        tokio::select! {
            () = play => {}
            () = measure => {}
        }
        assert_eq!(pids().await, watched);

        println!(
            "{} samples; the median of each quarter, and the highest:",
            samples.len()
        );
        let mut growing = Vec::new();
        for (process, name) in ["bridge", "host"].into_iter().enumerate() {
            for (measure, unit) in MEASURES.into_iter().enumerate() {
                let series: Vec<_> = samples.iter().map(|it| it[process][measure]).collect();
                let highest = series.iter().max().unwrap();
                println!("{name} {unit}: {:?}, {highest}", quarters(&series));
                if !is_flat(&series, rule[measure]) {
                    growing.push((name, unit));
                }
            }
        }
        assert!(growing.is_empty(), "these grow: {growing:?}");
    })
    .await;
}

#[test]
fn a_slow_leak_is_not_flat_but_warming_up_and_bursts_are() {
    let flat = |at: fn(u64) -> u64| is_flat(&Vec::from_iter((0..1800).map(at)), RULE[1]);
    assert!(!flat(|second| 30 + second / 240));
    assert!(flat(|second| 30 + second.min(400)));
    assert!(flat(|second| if second > 1700 { 90 } else { 30 }));
}

fn is_flat(series: &[u64], (baseline, allowed): (usize, u64)) -> bool {
    let medians = quarters(series);
    medians[3] <= medians[baseline] + allowed
}

/// The median of each.
fn quarters(series: &[u64]) -> [u64; 4] {
    std::array::from_fn(|n| {
        let mut quarter = series[series.len() * n / 4..series.len() * (n + 1) / 4].to_vec();
        quarter.sort_unstable();
        quarter[quarter.len() / 2]
    })
}

fn sample(pid: Pid) -> Sample {
    let field = |status: &str, name: &str| -> Option<u64> {
        let line = status.lines().find_map(|line| line.strip_prefix(name))?;
        line.split_whitespace().next()?.parse().ok()
    };
    let own = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    // Each thread lists those that it started, zombies included.
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let lists = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok());
    let children = lists
        .map(|list| list.split_whitespace().count())
        .reduce(|a, b| a + b);
    [
        field(&own, "RssAnon:").unwrap() + field(&own, "VmSwap:").unwrap_or(0),
        descriptors(pid).len() as u64,
        field(&own, "Threads:").unwrap(),
        children.expect("this kernel does not list children") as u64,
    ]
}
