use gothalo_testkit::{ReplayAgent, TestBridge, eventually};
use serde_json::{Value, json};

/// Waits until a pane's newest entry has this `to`, and gives its entries.
async fn entries(bridge: &TestBridge, agent: &ReplayAgent, to: &str) -> Vec<Value> {
    eventually("the timeline", async || {
        let mut reply = bridge
            .phone
            .get(&format!("/timeline?pane={}", agent.pane))
            .await
            .json();
        (reply["entries"][0]["to"] == to)
            .then(|| serde_json::from_value(reply["entries"].take()).unwrap())
    })
    .await
}

async fn enter(bridge: &TestBridge, agent: &ReplayAgent, status: &str) -> Vec<Value> {
    agent.report(status).await;
    entries(bridge, agent, status).await
}

fn ms_between(later: &Value, earlier: &Value) -> i64 {
    later["ts"].as_i64().unwrap() - earlier["ts"].as_i64().unwrap()
}

#[tokio::test]
async fn each_change_is_an_entry_that_is_served_while_the_backend_is_down() {
    let mut bridge = TestBridge::start().await;
    bridge.backend.shell(None).await;
    let agent = bridge.agent("claude").await;
    agent.print("\x1b]2;Fix cache\x07").await;
    let row = bridge
        .phone
        .agent_when(&agent.pane, |row| {
            row["terminal_title_stripped"] == "Fix cache"
        })
        .await;
    enter(&bridge, &agent, "working").await;
    enter(&bridge, &agent, "blocked").await;
    agent.call("pane.close", json!({})).await;

    let all = entries(&bridge, &agent, "gone").await;
    let expected = json!({
        "ts": all[1]["ts"], "pane": agent.pane, "agent": "claude", "session": "default",
        "workspace": row["workspace_id"], "title": "Fix cache",
        "from": "working", "to": "blocked", "prev_ms": ms_between(&all[1], &all[2]),
    });
    assert_eq!(all[1], expected);
    let first = all.last().unwrap();
    assert_eq!((first.get("from"), first.get("prev_ms")), (None, None));

    bridge.backend.stop().await;
    bridge.restart().await;
    assert_eq!(
        bridge.phone.get("/timeline").await.json(),
        json!({ "entries": all, "limit": 100 })
    );
}

#[tokio::test]
async fn a_duration_spans_a_restart_unless_the_status_changed_unseen() {
    let mut bridge = TestBridge::start().await;
    let (steady, moved) = (bridge.agent("claude").await, bridge.agent("claude").await);
    let before = enter(&bridge, &steady, "working").await;
    enter(&bridge, &moved, "working").await;
    bridge.stop().await;
    moved.report("blocked").await;
    bridge.restart().await;

    let after = enter(&bridge, &steady, "blocked").await;
    assert_eq!(after[1..], before);
    assert_eq!(after[0]["prev_ms"], ms_between(&after[0], &before[0]));
    let after = enter(&bridge, &moved, "unknown").await;
    assert_eq!(
        (&after[0]["from"], after[0].get("prev_ms")),
        (&json!("blocked"), None)
    );
    assert_eq!(after[1]["to"], "working");
}

#[tokio::test]
async fn the_limit_is_a_positive_integer_capped_at_500() {
    let bridge = TestBridge::start().await;
    for (given, applied) in [
        ("", 100),
        ("7", 7),
        ("501", 500),
        ("99999999999999999999", 500),
    ] {
        let reply = bridge.phone.get(&format!("/timeline?limit={given}")).await;
        assert_eq!(reply.json(), json!({ "entries": [], "limit": applied }));
    }
    for bad in ["0", "-1", "1.5", "ten"] {
        assert_eq!(
            bridge
                .phone
                .get(&format!("/timeline?limit={bad}"))
                .await
                .error()
                .0,
            400
        );
    }
}
