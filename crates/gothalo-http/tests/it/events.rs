//! `/snapshot` and `/events`.

use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{FaultyLink, Message, ReplayAgent, TestBridge};
use serde_json::{Value, json};

use crate::linked;

/// Makes an event that follows everything that the bridge has sent so far, and reads up to it.
async fn frames_so_far(
    bridge: &TestBridge,
    events: &mut gothalo_testkit::PhoneSocket,
) -> Vec<Value> {
    bridge.admin.pair("Marker").await;
    events.until(|frame| frame["type"] == "device_paired").await
}

#[tokio::test]
async fn agents_carry_their_session_and_both_ranks() {
    let bridge = TestBridge::start().await;
    let mut agents = Vec::new();
    for state in ["blocked", "working", "idle", "unknown"] {
        let agent = bridge.agent("gemini").await;
        agent.report(state).await;
        bridge.phone.seq_when(&agent.pane, state).await;
        agents.push(agent);
    }
    let finished = bridge.agent("gemini").await;
    finished.report("working").await;
    finished.report("idle").await;
    bridge.phone.seq_when(&finished.pane, "done").await;

    let whole = bridge.phone.get("/snapshot").await.json();
    let snapshot = &whole["result"]["snapshot"];
    let column = |key: &str| {
        snapshot["agents"]
            .as_array()
            .unwrap()
            .iter()
            .map(|agent| agent[key].clone())
            .collect::<Value>()
    };
    assert_eq!(column("attention_rank"), json!([0, 2, 3, 4, 1]));
    assert_eq!(column("recency_rank"), json!([4, 3, 2, 1, 0]));
    assert_eq!(
        (column("branch"), column("subagents")),
        (json!(vec![""; 5]), json!(vec![Value::Null; 5]))
    );
    assert_eq!(
        (&whole["id"], &whole["result"]["type"]),
        (&json!("gothalo:snapshot"), &Value::Null)
    );
    assert_eq!(snapshot["sessions"], json!(["default"]));
    for list in ["agents", "panes", "tabs", "workspaces", "layouts"] {
        assert_eq!(snapshot[list][4]["session"], "default", "{list}");
    }
}

#[tokio::test]
async fn a_new_agent_is_followed_at_once_and_deltas_have_no_holes() {
    let bridge = TestBridge::start().await;
    let mut events = bridge.phone.socket("/events").await.unwrap();
    let opening = events.json().await;
    assert_eq!(
        opening["snapshot"],
        bridge.phone.get("/snapshot").await.json()
    );
    events.send(Message::text("ignored")).await;

    let agent = ReplayAgent::start(&bridge.backend, "claude", None).await;
    agent.block(&shell_dialog("ls", 1)).await;
    let mut frames = events
        .until(|frame| frame["payload"]["agent_status"] == "blocked")
        .await;
    let seq = bridge.phone.snapshot().await["agents"][0]["state_change_seq"].clone();

    let status = frames.last().unwrap();
    assert_eq!(
        [&status["source"], &status["type"]],
        ["herdr", "pane_agent_status_changed"]
    );
    let payload = json!({ "pane_id": "w1:p1", "workspace_id": "w1", "agent": "claude", "agent_status": "blocked", "state_change_seq": seq, "session": "default" });
    assert_eq!(status["payload"], payload);
    frames.retain(|frame| frame["type"] != "snapshot" && frame["type"] != "heartbeat");
    for (frame, seq) in frames.iter().zip(opening["seq"].as_u64().unwrap() + 1..) {
        assert_eq!((&frame["seq"], frame["ts"].is_u64()), (&json!(seq), true));
    }
}

#[tokio::test]
async fn every_change_at_the_desk_arrives_under_herdrs_name() {
    let bridge = TestBridge::start().await;
    let mut events = bridge.phone.events().await;
    let mut expect = async |method: &str, params: Value, kinds: &[&str]| {
        bridge.backend.call(method, params).await;
        let mut missing = kinds.to_vec();
        while !missing.is_empty() {
            let frame = events
                .until(|frame| missing.iter().any(|kind| frame["type"] == *kind))
                .await
                .pop()
                .unwrap();
            assert_eq!(
                [&frame["source"], &frame["payload"]["session"]],
                ["herdr", "default"]
            );
            missing.retain(|kind| frame["type"] != *kind);
        }
    };
    let cwd = json!({ "cwd": bridge.home.path() });
    expect(
        "workspace.create",
        cwd.clone(),
        &["workspace_created", "tab_created", "pane_created"],
    )
    .await;
    expect("workspace.create", cwd, &["workspace_created"]).await;
    expect(
        "workspace.rename",
        json!({ "workspace_id": "w1", "label": "one" }),
        &["workspace_renamed"],
    )
    .await;
    let tokens = json!({ "workspace_id": "w1", "source": "test", "tokens": { "ci": "green" } });
    expect(
        "workspace.report_metadata",
        tokens,
        &["workspace_metadata_updated"],
    )
    .await;
    expect(
        "workspace.move",
        json!({ "workspace_id": "w2", "insert_index": 0 }),
        &["workspace_moved"],
    )
    .await;
    expect(
        "workspace.focus",
        json!({ "workspace_id": "w2" }),
        &["workspace_focused", "tab_focused", "pane_focused"],
    )
    .await;
    expect(
        "tab.create",
        json!({ "workspace_id": "w1" }),
        &["tab_created"],
    )
    .await;
    expect(
        "tab.rename",
        json!({ "tab_id": "w1:t2", "label": "two" }),
        &["tab_renamed"],
    )
    .await;
    expect(
        "tab.move",
        json!({ "tab_id": "w1:t2", "insert_index": 0 }),
        &["tab_moved"],
    )
    .await;
    expect(
        "pane.split",
        json!({ "target_pane_id": "w1:p1", "direction": "down" }),
        &["pane_created", "layout_updated"],
    )
    .await;
    let to_other_tab = json!({ "pane_id": "w1:p3", "destination": { "type": "tab", "tab_id": "w1:t2", "split": "right" } });
    expect("pane.move", to_other_tab, &["pane_moved"]).await;
    let report =
        json!({ "pane_id": "w1:p1", "source": "test", "agent": "gemini", "state": "idle" });
    expect(
        "pane.report_agent",
        report,
        &["pane_agent_detected", "pane_agent_status_changed"],
    )
    .await;
    expect(
        "pane.send_text",
        json!({ "pane_id": "w1:p2", "text": "printf '\\033]2;Build\\007'\n" }),
        &["pane_updated"],
    )
    .await;
    expect(
        "pane.send_text",
        json!({ "pane_id": "w1:p2", "text": "exit\n" }),
        &["pane_exited"],
    )
    .await;
    expect(
        "pane.split",
        json!({ "target_pane_id": "w1:p1", "direction": "down" }),
        &["pane_created"],
    )
    .await;
    expect(
        "pane.close",
        json!({ "pane_id": "w1:p4" }),
        &["pane_closed"],
    )
    .await;
    expect("tab.close", json!({ "tab_id": "w1:t2" }), &["tab_closed"]).await;
    expect(
        "workspace.close",
        json!({ "workspace_id": "w1" }),
        &["workspace_closed"],
    )
    .await;
}

#[tokio::test]
async fn replayed_history_makes_no_ghosts() {
    let (mut bridge, link) = linked().await;
    let closed = bridge.agent("gemini").await;
    let ghost = closed.call("pane.get", json!({})).await["pane"].take();
    closed.call("pane.close", json!({})).await;
    let old = bridge.agent("gemini").await;
    let stale = json!({ "type": "pane_agent_detected", "pane_id": old.pane, "workspace_id": "w2", "agent": "gemini", "final_status": "blocked" });
    let history = [
        json!({ "type": "pane_created", "pane": ghost }),
        stale,
        json!({ "type": "pane_closed", "pane_id": closed.pane, "workspace_id": "w1" }),
        json!({ "type": "end_of_history" }),
    ];
    bridge.restart().await;
    let mut events = bridge.phone.events().await;
    for data in history {
        link.inject(json!({ "event": data["type"], "data": data }));
    }

    let frames = events
        .until(|frame| frame["type"] == "end_of_history")
        .await;
    assert_eq!(
        frames
            .iter()
            .filter(|frame| frame["source"] == "herdr")
            .count(),
        1,
        "{frames:#?}"
    );
    let agents = &bridge.phone.snapshot().await["agents"];
    assert_eq!(
        (agents.as_array().unwrap().len(), &agents[0]["agent_status"]),
        (1, &json!("idle"))
    );
}

#[tokio::test]
async fn lost_events_are_caught_by_reconciling() {
    let (bridge, link) = linked().await;
    let agent = bridge.agent("gemini").await;
    let mut events = bridge.phone.events().await;
    link.lose_events();

    agent.report("working").await;
    events
        .until(|frame| frame["payload"]["agent_status"] == "working")
        .await;
    bridge
        .backend
        .call(
            "workspace.rename",
            json!({ "workspace_id": "w1", "label": "unheard" }),
        )
        .await;
    events.frame("snapshot_changed").await;
    assert_eq!(
        bridge.phone.snapshot().await["workspaces"][0]["label"],
        "unheard"
    );
}

#[tokio::test]
async fn a_flood_of_titles_becomes_a_few_deltas_that_end_on_the_last() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("gemini").await;
    let mut events = bridge.phone.events().await;
    let started = std::time::Instant::now();
    for n in 0..100 {
        agent
            .print(&format!("\x1b]2;{} Step {n}\x07", ['⠋', '⠙'][n % 2]))
            .await;
    }
    bridge
        .phone
        .agent_when(&agent.pane, |row| {
            row["terminal_title_stripped"] == "Step 99"
        })
        .await;

    let frames = frames_so_far(&bridge, &mut events).await;
    let updates = frames
        .iter()
        .filter(|frame| frame["type"] == "pane_updated")
        .count() as u64;
    // The bound grows with the time taken, so a slow machine cannot fail it.
    assert!(
        (1..=started.elapsed().as_secs() + 3).contains(&updates),
        "{updates}"
    );
}

#[tokio::test]
async fn an_unbroken_run_of_deltas_brings_the_snapshot_along() {
    let bridge = TestBridge::start().await;
    let mut events = bridge.phone.events().await;
    let chatter = async {
        loop {
            bridge.phone.approve(&"w9:p9".into(), 1).await;
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    let frames = tokio::select! {
        frames = events.until(|frame| frame["type"] == "snapshot") => frames,
        () = chatter => unreachable!(),
    };
    let [.., delta, snapshot] = &frames[..] else {
        panic!("{frames:?}")
    };
    assert_eq!(snapshot["seq"], delta["seq"]);
    assert_eq!(
        snapshot["snapshot"]["result"]["snapshot"]["sessions"],
        json!(["default"])
    );
}

/// Sends more events than a client may fall behind by, all of which `quick` reads.
pub(crate) async fn flood(link: &FaultyLink, quick: &mut gothalo_testkit::PhoneSocket) {
    // The first events fill the slow client's socket, and the rest its backlog.
    for n in 0..1168 {
        link.inject(json!({ "event": "filler", "data": { "n": n, "text": "x".repeat(if n < 60 { 256 * 1024 } else { 0 }) } }));
        assert_eq!(quick.frame("filler").await["payload"]["n"], n);
    }
}

#[tokio::test]
async fn a_client_that_stops_reading_is_closed_and_holds_nobody_up() {
    let (bridge, link) = linked().await;
    let (mut slow, mut quick) = (bridge.phone.events().await, bridge.phone.events().await);
    flood(&link, &mut quick).await;
    assert_eq!(
        slow.closed().await,
        (4000, "resync: subscriber lagged".into())
    );
}

#[tokio::test]
async fn a_newer_herdr_passes_through() {
    let (bridge, link) = linked().await;
    link.rewrite(|mut line| {
        if let Some(snapshot) = line.pointer_mut("/result/snapshot") {
            snapshot["protocol"] = json!(99);
            snapshot["weather"] = json!({ "sky": "clear" });
            for agent in snapshot["agents"].as_array_mut().unwrap() {
                agent["mood"] = json!("calm");
                agent["agent_status"] = json!("napping");
            }
        }
        Some(line)
    });
    let agent = bridge.agent("gemini").await;
    let mut events = bridge.phone.events().await;
    link.inject(json!({ "event": "pane_sang", "data": { "type": "pane_sang", "pane_id": "w1:p1", "tune": 7 } }));

    assert_eq!(events.frame("pane_sang").await["payload"]["tune"], 7);
    let snapshot = bridge.phone.snapshot().await;
    assert_eq!(
        (&snapshot["protocol"], &snapshot["weather"]["sky"]),
        (&json!(99), &json!("clear"))
    );
    let row = &snapshot["agents"][0];
    assert_eq!(
        (&row["mood"], &row["agent_status"], &row["attention_rank"]),
        (&json!("calm"), &json!("napping"), &json!(4))
    );
    assert_eq!(
        bridge.phone.card_when(&agent.pane, |_| true).await["agent_status"],
        "unknown"
    );
}

#[tokio::test]
async fn a_change_of_branch_alone_sends_a_delta() {
    let bridge = TestBridge::start_with(|config, home| {
        config.git = Some(std::sync::Arc::new(gothalo_git::Gix::new(&home.env)))
    })
    .await;
    let git = async |args: [&str; 3]| {
        assert!(
            bridge
                .home
                .command("git")
                .args(args)
                .status()
                .await
                .unwrap()
                .success()
        )
    };
    git(["init", "-qb", "main"]).await;
    let agent = bridge.agent("gemini").await;
    bridge
        .phone
        .agent_when(&agent.pane, |row| row["branch"] == "main")
        .await;

    let mut events = bridge.phone.events().await;
    git(["switch", "-qc", "fix/cache"]).await;
    loop {
        events.frame("snapshot_changed").await;
        if bridge.phone.snapshot().await["agents"][0]["branch"] == "fix/cache" {
            break;
        }
    }
}

#[tokio::test]
async fn a_quiet_stream_has_a_heartbeat_that_takes_no_number() {
    let bridge = TestBridge::start().await;
    let heartbeat = bridge.phone.events().await.frame("heartbeat").await;
    let ts = heartbeat["ts"].as_i64().unwrap();
    assert_eq!(heartbeat, json!({ "type": "heartbeat", "ts": ts }));
}
