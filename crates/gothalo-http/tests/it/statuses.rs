//! A change of status is taken in by itself, and leaves the model as a whole snapshot would.

use std::time::Instant;

use gothalo_core::PaneRef;
use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{FaultyLink, ReplayAgent, TestBridge, eventually};
use herdr_client::HerdrCli;
use serde_json::{Value, json};

use crate::{linked, linked_with};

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
                let (told, status) = (&frame["payload"], &frame["payload"]["agent_status"]);
                told["pane_id"] == agent.pane.as_str() && (status == state || status == "done")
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

#[tokio::test]
async fn a_pane_that_is_scrolled_when_its_agent_blocks_is_read_at_its_live_end_from_then_on() {
    let (bridge, link) = linked().await;
    let agent = bridge.agent("claude").await;
    link.rewrite(|mut line| {
        for pane in ["/result/pane", "/result/snapshot/panes/0"] {
            if let Some(offset) = line.pointer_mut(&format!("{pane}/scroll/offset_from_bottom")) {
                *offset = 7.into();
            }
        }
        Some(line)
    });
    agent.block(&shell_dialog("ls", 1)).await;
    bridge.phone.seq_when(&agent.pane, "blocked").await;

    link.exchanges();
    let source = eventually("the next sweep", async || {
        let mut asked = link.exchanges().into_iter().map(|(request, _)| request);
        let read = asked.find(|request| request["method"] == "pane.read")?;
        Some(read["params"]["source"].clone())
    });
    assert_eq!(source.await, "detection");
}

#[tokio::test]
async fn an_old_dialog_that_the_desk_scrolls_back_to_does_not_replace_the_prompt() {
    let (bridge, link) = linked().await;
    let agent = bridge.agent("claude").await;
    agent.block(&shell_dialog("ls", 1)).await;
    let seq = bridge.phone.seq_when(&agent.pane, "blocked").await;
    // No snapshot shows the scrolling, as between two of them.
    link.rewrite(|mut line| {
        if let Some(offset) = line.pointer_mut("/result/pane/scroll/offset_from_bottom") {
            *offset = 7.into();
        }
        if line["result"]["read"]["source"] == "visible" {
            line["result"]["read"]["text"] = shell_dialog("rm old", 1).into();
        }
        Some(line)
    });
    link.exchanges();
    // The second shows that the session is done with the first.
    for _ in 0..2 {
        let at_live_end =
            |(request, _): &(Value, Value)| request["params"]["source"] == "detection";
        let read = async || link.exchanges().into_iter().find(at_live_end);
        eventually("a read of the live end", read).await;
    }
    assert_eq!(bridge.phone.seq_when(&agent.pane, "blocked").await, seq);
}

async fn with_herdrs_cli() -> (TestBridge, FaultyLink) {
    linked_with(|config, home| {
        let stand_in = || HerdrCli::new("/bin/false", home.env.iter());
        config.herdr_cli.get_or_insert_with(stand_in);
    })
    .await
}

/// Without its terminal socket, the built-in host passes for Herdr.
fn as_herdr(mut line: Value) -> Option<Value> {
    if let Some(capabilities) = line.pointer_mut("/result/capabilities") {
        *capabilities = json!({ "live_handoff": false });
    }
    Some(line)
}

#[tokio::test]
async fn on_herdr_a_herd_at_work_is_polled_and_one_at_rest_is_subscribed_to() {
    let (mut bridge, link) = with_herdrs_cli().await;
    let agent = bridge.agent("gemini").await;
    // This one keeps the herd at work.
    let other = bridge.agent("gemini").await;
    agent.report("working").await;
    other.report("working").await;
    link.rewrite(as_herdr);
    bridge.restart().await;
    let is_asked = async |what: fn(&Value) -> bool| {
        let asked = async || link.exchanges().iter().find(|it| what(&it.0)).map(drop);
        eventually("a request", asked).await;
    };
    is_asked(|request| request["method"] == "agent.list").await;

    // No event comes and no snapshot shows it, so only a list can tell of this.
    link.rewrite(|mut line| {
        if let Some(status) = line.pointer_mut("/result/snapshot/agents/0/agent_status") {
            *status = "working".into();
        }
        line.get("event").is_none().then_some(line)
    });
    let mut events = bridge.phone.events().await;
    agent.report("blocked").await;
    let is_told = |frame: &Value| frame["payload"]["agent_status"] == "blocked";
    events.until(is_told).await;

    // A list that is older than what the bridge knows is checked, like an event.
    link.rewrite(|mut line| {
        if let Some(listed) = line.pointer_mut("/result/agents/0") {
            (listed["agent_status"], listed["state_change_seq"]) = ("idle".into(), 0.into());
        }
        line.get("event").is_none().then_some(line)
    });
    link.exchanges();
    is_asked(|request| request["method"] == "agent.get").await;
    link.inject(json!({ "event": "marker", "data": {} }));
    let frames = events.until(|frame| frame["type"] == "marker").await;
    assert!(
        frames
            .iter()
            .all(|it| it["payload"]["agent_status"] != "idle")
    );

    link.rewrite(Some);
    other.report("idle").await;
    is_asked(|request| request["params"]["subscriptions"][0]["pane_id"] == "w1:p1").await;
}

#[tokio::test]
async fn on_herdr_a_large_herd_is_followed_by_its_tabs_unless_many_are_shared() {
    let (mut bridge, link) = with_herdrs_cli().await;
    let beside = async |bridge: &TestBridge, agent: &ReplayAgent| {
        let split = json!({ "target_pane_id": agent.pane, "direction": "right" });
        let split = bridge.backend.call("pane.split", split).await;
        agent_in(bridge, &split["pane"]).await
    };
    let mut herd = Vec::new();
    for _ in 0..65 {
        herd.push(ReplayAgent::start(&bridge.backend, "gemini", None).await);
    }
    let neighbour = beside(&bridge, &herd[0]).await;
    // Its tab now says blocked, whatever the neighbour does.
    herd[0].report("blocked").await;
    link.rewrite(as_herdr);
    bridge.restart().await;
    let is_asked = async |method: &str| {
        let asked = async || {
            link.exchanges()
                .into_iter()
                .find(|it| it.0["method"] == method)
        };
        eventually(method, asked).await;
    };
    is_asked("tab.list").await;

    // No event comes and no snapshot shows it, so only a list can tell of these.
    link.rewrite(|mut line| {
        for list in ["agents", "panes", "tabs"] {
            let records = line.pointer_mut(&format!("/result/snapshot/{list}"));
            for record in records.and_then(Value::as_array_mut).into_iter().flatten() {
                record["agent_status"] = "idle".into();
            }
        }
        line.get("event").is_none().then_some(line)
    });
    let mut events = bridge.phone.events().await;
    for agent in [&herd[64], &neighbour] {
        agent.report("working").await;
        let is_told = |frame: &Value| {
            let told = &frame["payload"];
            told["pane_id"] == agent.pane.as_str() && told["agent_status"] == "working"
        };
        events.until(is_told).await;
    }
    assert!(
        link.exchanges()
            .iter()
            .all(|it| it.0["method"] != "agent.list")
    );

    link.rewrite(Some);
    for agent in &herd[1..5] {
        beside(&bridge, agent).await;
    }
    is_asked("agent.list").await;
}

#[tokio::test]
async fn on_herdr_snapshots_that_are_sooner_than_the_poll_cause_no_new_connection() {
    let (mut bridge, link) = with_herdrs_cli().await;
    let (agent, other) = (bridge.agent("gemini").await, bridge.agent("gemini").await);
    other.report("working").await;
    link.rewrite(as_herdr);
    bridge.restart().await;
    let was_asked = |method: &str| link.exchanges().iter().any(|it| it.0["method"] == method);
    eventually("a poll", async || was_asked("agent.list").then_some(())).await;

    link.rewrite(|line| match line["result"]["type"].as_str()? {
        "agent_list" => Some(json!({ "error": { "code": "busy", "message": "not now" } })),
        _ => Some(line),
    });
    for status in ["working", "blocked", "working"] {
        agent.report(status).await;
        bridge.phone.seq_when(&agent.pane, status).await;
    }
    assert!(!was_asked("events.subscribe"));
}
