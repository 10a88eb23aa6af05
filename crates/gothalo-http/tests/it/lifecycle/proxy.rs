//! `POST /herdr`.

use gothalo_testkit::{Phone, ReplayAgent, TestBridge};
use herdr_proto::Method;
use serde_json::{Value, json};

#[tokio::test]
async fn exactly_the_allowed_methods_pass() {
    let bridge = TestBridge::start().await;
    let mut passed = Vec::new();
    for method in Method::NAMES {
        // The unknown session stops an allowed call before it can do anything.
        match bridge
            .phone
            .post("/herdr", json!({ "method": method, "session": "none" }))
            .await
            .json_error()
            .0
        {
            404 => passed.push(*method),
            status => assert_eq!(status, 403, "{method}"),
        }
    }
    passed.sort_unstable();
    let allowed = "agent.focus agent.get agent.list pane.close pane.focus pane.get pane.list pane.split session.snapshot \
        tab.close tab.create tab.focus tab.get tab.list tab.rename workspace.create workspace.get workspace.list \
        worktree.create worktree.list worktree.open worktree.remove";
    assert_eq!(passed.join(" "), allowed);
}

#[tokio::test]
async fn errors_are_json_except_for_the_token() {
    let bridge = TestBridge::start().await;
    assert_eq!(
        Phone::new(&bridge.phone.addr, "")
            .post("/herdr", json!({}))
            .await
            .error(),
        (401, "unauthorized")
    );
    assert_eq!(
        bridge.phone.get("/herdr").await.json_error(),
        (405, "use POST".into())
    );
    for (body, status, start) in [
        (json!({}), 400, "want {method"),
        (
            json!({ "method": "pane.list", "params": [] }),
            400,
            "params must be an object",
        ),
        (
            json!({ "method": "pane.get", "params": { "pane_id": "w9:p9" } }),
            404,
            "herdr: pane_not_found: ",
        ),
        (
            json!({ "method": "pane.get" }),
            502,
            "herdr: invalid_request: ",
        ),
        (
            json!({ "method": "pane.split", "params": { "target_pane_id": "a/w1:p1", "workspace_id": "b/w1" } }),
            400,
            "one call cannot",
        ),
        (
            json!({ "method": "pane.get", "params": { "pane_id": "a/w1:p1" }, "session": "b" }),
            400,
            "one call cannot",
        ),
        (
            json!({ "method": "workspace.create", "params": { "cwd": "/no/such/directory" } }),
            400,
            "cwd ",
        ),
        (
            json!({ "method": "workspace.create", "params": { "env": { "ENV": "x" } } }),
            400,
            "env cannot",
        ),
    ] {
        let (got, message) = bridge.phone.post("/herdr", body).await.json_error();
        assert!(
            got == status && message.starts_with(start),
            "{start}: {got} {message}"
        );
    }
    assert_eq!(super::pane_count(&bridge).await, 0);
}

#[tokio::test]
async fn ids_are_routed_and_qualified_in_every_key_and_writes_show_at_once() {
    let mut bridge = TestBridge::start().await;
    let lab = bridge.add_session("lab").await;
    bridge.backend.shell(None).await;
    let call = async |body: Value| bridge.phone.post("/herdr", body).await.json()["result"].take();

    let cwd = format!("{}/", bridge.home.path().display());
    let made = call(json!({ "method": "workspace.create", "params": { "cwd": cwd, "label": "a/b" }, "session": "lab" })).await;
    assert_eq!(
        [
            &made["workspace"]["active_tab_id"],
            &made["root_pane"]["pane_id"],
            &made["workspace"]["label"]
        ],
        ["lab/w1:t1", "lab/w1:p1", "a/b"]
    );
    let split = json!({ "target_pane_id": "lab/w1:p1", "direction": "down" });
    assert_eq!(
        call(json!({ "method": "pane.split", "params": split, "session": "default" })).await["pane"]
            ["pane_id"],
        "lab/w1:p2"
    );
    assert_eq!(
        bridge.phone.snapshot().await["panes"]
            .as_array()
            .unwrap()
            .len(),
        3
    );

    let agent = ReplayAgent::start(&lab, "gemini", None).await;
    agent.report("working").await;
    agent.report("idle").await;
    bridge.phone.seq_when(&agent.pane, "done").await;
    call(json!({ "method": "agent.focus", "params": { "target": agent.pane } })).await;
    assert_eq!(
        bridge.phone.snapshot().await["agents"][0]["agent_status"],
        "idle"
    );

    assert_eq!(
        call(json!({ "method": "pane.get", "params": { "pane_id": "default/w1:p1" } })).await["pane"]
            ["pane_id"],
        "w1:p1"
    );
    assert_eq!(
        call(json!({ "method": "pane.list", "params": null })).await,
        bridge.backend.call("pane.list", json!({})).await
    );
}
