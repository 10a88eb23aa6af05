//! The bridge as a library, with no HTTP anywhere.

use std::time::Duration;

use gothalo_core::auth::PairRequest;
use gothalo_core::{Approval, Bridge, BridgeConfig, DEFAULT_SESSION, ErrorKind, History, Refusal};
use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{Home, ReplayAgent, TestBackend, eventually};

async fn start(home: &Home) -> gothalo_core::Result<Bridge> {
    Bridge::start(BridgeConfig::new(
        home.path().join("data"),
        TestBackend::socket(home, DEFAULT_SESSION),
    ))
    .await
}

#[tokio::test]
async fn an_embedder_sees_an_agent_block_and_approves_it_once() {
    let home = Home::default();
    let backend = TestBackend::start(&home, DEFAULT_SESSION).await;
    let bridge = start(&home).await.unwrap();
    let mut changes = bridge.agent_changes();
    let replay = ReplayAgent::start(&backend, "claude", None).await;
    replay.block(&shell_dialog("touch marker.txt", 1)).await;

    let agent = loop {
        if let Some(agent) = changes
            .recv()
            .await
            .unwrap()
            .after
            .filter(|agent| agent.is_blocked())
        {
            break agent;
        }
    };
    let card = bridge.card(agent.pane(), History::Screen).await.unwrap();
    assert_eq!(
        (card.headline.as_str(), card.state_change_seq),
        ("Do you want to proceed?", Some(agent.seq()))
    );
    assert_eq!(
        bridge.approve(agent.pane(), agent.seq()).await.unwrap(),
        Approval::Applied
    );
    let again = bridge.approve(agent.pane(), agent.seq()).await.unwrap();
    assert!(
        matches!(
            again,
            Approval::Refused(Refusal::AlreadyAnswered | Refusal::Stale { .. })
        ),
        "{again:?}"
    );
    assert_eq!(replay.input().await, "1");
}

#[tokio::test(start_paused = true)]
async fn a_code_lasts_five_minutes() {
    let home = Home::default();
    let bridge = start(&home).await.unwrap();
    let [early, late] = [(); 2].map(|()| PairRequest::new(bridge.pairing_code().code, "Watch"));
    tokio::time::advance(Duration::from_secs(299)).await;
    bridge.pair(early).await.unwrap();
    tokio::time::advance(Duration::from_secs(1)).await;
    assert_eq!(
        bridge.pair(late).await.unwrap_err().kind(),
        ErrorKind::Forbidden
    );
}

#[tokio::test]
async fn dropping_the_last_handle_stops_the_bridge_and_frees_its_directory() {
    let home = Home::default();
    let bridge = start(&home).await.unwrap();
    assert_eq!(
        start(&home).await.err().unwrap().kind(),
        ErrorKind::Conflict
    );
    drop(bridge);
    eventually("the directory", async || start(&home).await.ok()).await;
}

#[tokio::test]
async fn a_store_from_a_newer_release_is_refused_untouched() {
    let home = Home::default();
    let path = home.write("data/gothalo.db", "");
    rusqlite::Connection::open(&path)
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    let before = std::fs::read(&path).unwrap();
    assert!(
        start(&home)
            .await
            .err()
            .unwrap()
            .to_string()
            .ends_with("has format 99, from a newer gothalo")
    );
    assert_eq!(std::fs::read(&path).unwrap(), before);
}
