//! Seeded faults under steady traffic. `docs/faults.md` says what is injected and what is checked.

mod bridge;
mod dice;
mod invariants;
mod ledger;
mod rounds;
mod session;
#[cfg(target_os = "linux")]
mod soak;
mod starting;
mod strikes;
mod traffic;
mod wire;
mod world;

use std::time::Duration;

use tokio::time::{Instant, sleep};

use rounds::run;
use strikes::Fault::*;

/// For things to come right. An alert that has failed three times is tried again 50 s after the first.
const RECOVERY: Duration = Duration::from_secs(150);
const POLL: Duration = Duration::from_millis(25);

#[tokio::test]
async fn the_bridge_the_host_and_a_pane_are_killed() {
    run(&[
        &[KillBridge],
        &[KillHost],
        &[KillPane],
        &[KillBridge, KillPane],
    ])
    .await;
}

#[tokio::test]
async fn a_session_freezes_and_its_events_go_wrong() {
    run(&[&[Freeze], &[DropEvents], &[RepeatEvents], &[ReplayEvents]]).await;
}

#[tokio::test]
async fn clients_and_the_push_service_fail_and_a_pane_floods() {
    run(&[
        &[StallClients, Flood],
        &[HalfClose],
        &[DropClients],
        &[FailPush],
    ])
    .await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn descriptors_run_out_and_the_clock_steps() {
    run(&[
        &[StarveBridge],
        &[StarveHost],
        &[ClockForward],
        &[ClockBack],
    ])
    .await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs unshare and user namespaces"]
async fn the_disk_fills() {
    strikes::disk::with_mounts(run(&[
        &[FillDisk],
        &[FillDiskWithAlertsOwed],
        &[KillOnFullDisk],
    ]))
    .await;
}

/// A number from the environment.
fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    Some(
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a whole number")),
    )
}

/// Waits for as long as it takes. That is for traffic, whose progress the checks demand.
async fn until(holds: impl Fn() -> bool) {
    while !holds() {
        sleep(POLL).await;
    }
}

/// Asks until there is no complaint, and fails with the last one after [`RECOVERY`].
async fn recovers(mut complaint: impl AsyncFnMut() -> Result<(), String>) {
    let deadline = Instant::now() + RECOVERY;
    while let Err(complaint) = complaint().await {
        assert!(Instant::now() < deadline, "{complaint}");
        sleep(POLL * 6).await;
    }
}

/// Waits for something that must happen.
async fn happens(what: &str, holds: impl Fn() -> bool) {
    let waited = tokio::time::timeout(RECOVERY, until(holds)).await;
    assert!(waited.is_ok(), "waited in vain for {what}");
}
