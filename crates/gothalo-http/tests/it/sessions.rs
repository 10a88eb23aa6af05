//! Sessions as they come, go and hang.

use gothalo_core::DEFAULT_SESSION;
use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{FaultyLink, ReplayAgent, TestBackend, TestBridge, eventually};
use serde_json::json;

#[tokio::test]
async fn the_bridge_starts_without_its_backend_and_follows_it_down_and_up() {
    let mut bridge = TestBridge::start().await;
    bridge.backend.stop().await;
    bridge.restart().await;
    assert_eq!(bridge.phone.get("/info").await.status, 200);
    let down = bridge.phone.get("/snapshot").await;
    assert!(
        matches!(down.error(), (502, line) if line.contains("herdr.sock")),
        "{down:?}"
    );
    assert_eq!(
        bridge
            .phone
            .post("/approve", json!({ "agent": "w1:p1", "seq": 1 }))
            .await
            .status,
        502
    );
    assert_eq!(
        bridge.phone.socket("/events").await.unwrap().closed().await,
        (1011, "snapshot failed".into())
    );

    bridge.backend = TestBackend::start(&bridge.home, DEFAULT_SESSION).await;
    let mut events = bridge.phone.events().await;
    bridge.backend.stop().await;
    assert_eq!(
        events.frame("herdr_disconnected").await["payload"]["session"],
        "default"
    );
    bridge.backend = TestBackend::start(&bridge.home, DEFAULT_SESSION).await;
    assert_eq!(
        events.frame("herdr_connected").await["payload"]["socket"],
        json!(bridge.backend.client.socket())
    );
    assert_eq!(
        events.frame("herdr_resync").await["payload"],
        json!({ "reason": "herdr reconnected", "session": "default" })
    );
}

#[tokio::test]
async fn sessions_are_merged_routed_and_followed_as_they_come_and_go() {
    let bridge = TestBridge::start().await;
    let (here, _) = bridge.blocked_agent("touch here.txt").await;
    let mut events = bridge.phone.events().await;
    let lab = TestBackend::start(&bridge.home, "a-lab").await;
    bridge
        .sessions
        .0
        .lock()
        .insert("a-lab".into(), lab.client.socket().into());
    assert_eq!(
        events.frame("herdr_connected").await["payload"]["session"],
        "a-lab"
    );

    let there = ReplayAgent::start(&lab, "claude", None).await;
    there.block(&shell_dialog("touch there.txt", 1)).await;
    let told = events
        .until(|frame| frame["payload"]["agent_status"] == "blocked")
        .await
        .pop()
        .unwrap();
    assert_eq!(
        ["pane_id", "workspace_id", "session"].map(|key| &told["payload"][key]),
        ["a-lab/w1:p1", "a-lab/w1", "a-lab"]
    );
    let snapshot = bridge.phone.snapshot().await;
    assert_eq!(
        (&snapshot["sessions"], &snapshot["focused_pane_id"]),
        (&json!(["default", "a-lab"]), &json!("w1:p1"))
    );
    assert_eq!(
        [
            &snapshot["agents"][1]["tab_id"],
            &snapshot["workspaces"][1]["active_tab_id"]
        ],
        ["a-lab/w1:t1"; 2]
    );
    assert_eq!(
        bridge
            .phone
            .approve(
                &there.pane,
                told["payload"]["state_change_seq"].as_u64().unwrap()
            )
            .await["applied"],
        true
    );
    assert_eq!(
        (here.input().await.as_str(), there.input().await.as_str()),
        ("", "1")
    );

    bridge.sessions.0.lock().clear();
    drop(lab);
    eventually("the session to go", async || {
        (bridge
            .phone
            .get("/agent-state?pane=a-lab/w1:p1")
            .await
            .status
            == 404)
            .then_some(())
    })
    .await;
    let snapshot = bridge.phone.snapshot().await;
    assert_eq!(
        (&snapshot["sessions"], &snapshot["unavailable_sessions"]),
        (&json!(["default"]), &json!([]))
    );
}

#[tokio::test]
async fn a_hung_session_delays_no_other_and_is_reported() {
    let mut bridge = TestBridge::start().await;
    let lab = TestBackend::start(&bridge.home, "lab").await;
    let link = FaultyLink::start(bridge.home.path().join("lab.sock"), lab.client.socket());
    link.freeze(true);
    bridge
        .sessions
        .0
        .lock()
        .insert("lab".into(), link.socket.clone());
    bridge.restart().await;

    // The link stays frozen, so all this can finish only if nothing waits for it.
    let (agent, seq) = bridge.blocked_agent("touch marker.txt").await;
    assert_eq!(
        bridge.phone.approve(&agent.pane, seq).await["applied"],
        true
    );
    let reported = async || {
        Some(bridge.phone.snapshot().await)
            .filter(|s| s["unavailable_sessions"][0]["session"] == "lab")
    };
    assert_eq!(
        eventually("the report", reported).await["sessions"],
        json!(["default"])
    );

    let mut events = bridge.phone.events().await;
    link.freeze(false);
    assert_eq!(
        events.frame("herdr_resync").await["payload"]["session"],
        "lab"
    );
}

#[tokio::test]
async fn sessions_past_the_sixty_fourth_are_not_followed() {
    let mut bridge = TestBridge::start().await;
    bridge.agent("gemini").await;
    let socket = bridge.backend.client.socket().to_owned();
    let named = (1..=64).map(|n| (format!("s{n:02}"), socket.clone()));
    bridge.sessions.0.lock().extend(named);
    bridge.restart().await;
    eventually("64 sessions", async || {
        let snapshot = bridge.phone.snapshot().await;
        (snapshot["sessions"].as_array()?.len() == 64).then_some(())
    })
    .await;
    let card = async |pane| bridge.phone.get(&format!("/agent-state?pane={pane}")).await;
    assert_eq!(card("s63/w1:p1").await.status, 200);
    assert_eq!(card("s64/w1:p1").await.status, 404);
}
