//! A change of status is taken in by itself, and leaves the model as a whole snapshot would.

use std::time::Instant;

use gothalo_core::PaneRef;
use gothalo_testkit::{ReplayAgent, TestBridge};
use serde_json::{Value, json};

use crate::linked;

/// Every status in a snapshot, by list.
fn statuses(snapshot: &Value) -> [Vec<&Value>; 4] {
    ["agents", "panes", "tabs", "workspaces"].map(|list| {
        let records = snapshot[list].as_array().unwrap().iter();
        records.map(|record| &record["agent_status"]).collect()
    })
}

async fn agent_in(bridge: &TestBridge, pane: &Value) -> ReplayAgent {
    let pane = PaneRef::from(pane["pane_id"].as_str().unwrap());
    let agent = ReplayAgent::start_in(&bridge.backend, pane, "gemini").await;
    bridge.phone.seq_when(&agent.pane, "idle").await;
    agent
}

#[tokio::test]
async fn tabs_and_workspaces_follow_their_agents_without_a_snapshot() {
    let (bridge, link) = linked().await;
    let (first, backend) = (bridge.agent("gemini").await, &bridge.backend);
    let split = json!({ "target_pane_id": first.pane, "direction": "right" });
    let split = backend.call("pane.split", split).await;
    let tab = json!({ "workspace_id": "w1" });
    let tab = backend.call("tab.create", tab).await;
    let agents = [
        first,
        agent_in(&bridge, &split["pane"]).await,
        agent_in(&bridge, &tab["root_pane"]).await,
        bridge.agent("gemini").await,
    ];
    let mut events = bridge.phone.events().await;
    let began = Instant::now();
    link.exchanges();

    // Each agent goes through every state, while its neighbours are in others.
    let mut changes = 0;
    for round in 0..8 {
        for (n, agent) in agents.iter().enumerate().filter(|(n, _)| *n <= round) {
            let state = ["working", "idle", "blocked", "unknown"][(round - n) % 4];
            agent.report(state).await;
            let is_told = |frame: &Value| {
                frame["type"] == "pane_agent_status_changed"
                    && frame["payload"]["pane_id"] == agent.pane.as_str()
            };
            events.until(is_told).await;
            let ours = bridge.phone.snapshot().await;
            let theirs = backend.call("session.snapshot", json!({})).await;
            assert_eq!(statuses(&ours), statuses(&theirs["snapshot"]));
            changes += 1;
        }
    }
    let asked = link.exchanges().into_iter();
    let snapshots = asked.filter(|(request, _)| request["method"] == "session.snapshot");
    // The timer takes one every 5 s. Herdr may also be telling of the panes' making still.
    let (snapshots, timed) = (snapshots.count() as u64, began.elapsed().as_secs() / 5);
    assert!(snapshots < changes / 2 + timed, "{snapshots} for {changes}");
}

#[tokio::test]
async fn a_status_event_is_checked_and_not_believed() {
    let (bridge, link) = linked().await;
    let agent = bridge.agent("gemini").await;
    let mut events = bridge.phone.events().await;
    for pane in [agent.pane.as_str(), "w9:p9"] {
        let data = json!({ "pane_id": pane, "workspace_id": "w1", "agent": "gemini", "agent_status": "blocked" });
        link.inject(json!({ "event": "pane.agent_status_changed", "data": data }));
    }
    link.inject(json!({ "event": "marker", "data": {} }));
    let mut frames = events.until(|frame| frame["type"] == "marker").await;
    agent.report("working").await;
    frames.extend(
        events
            .until(|it| it["payload"]["agent_status"] == "working")
            .await,
    );

    frames.retain(|frame| frame["type"] == "pane_agent_status_changed");
    let told = frames.iter().map(|frame| &frame["payload"]["agent_status"]);
    assert_eq!(told.collect::<Vec<_>>(), ["working"]);
}

#[tokio::test]
async fn a_snapshot_of_many_fragments_arrives_whole() {
    let (bridge, link) = linked().await;
    let label = "a界".repeat(50_000);
    let long = label.clone();
    link.rewrite(move |mut line| {
        if let Some(label) = line.pointer_mut("/result/snapshot/workspaces/0/label") {
            *label = long.clone().into();
        }
        Some(line)
    });
    bridge.agent("gemini").await;
    let opening = bridge.phone.socket("/events").await.unwrap().json().await;
    let snapshot = &opening["snapshot"]["result"]["snapshot"];
    assert!(snapshot["workspaces"][0]["label"] == label);
}
