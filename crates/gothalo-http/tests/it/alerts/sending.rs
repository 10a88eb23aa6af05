use gothalo_testkit::screens::{composer, shell_dialog};
use gothalo_testkit::{TestBridge, eventually};
use serde_json::{Value, json};

use super::{TOKEN, TOPIC, logged, register, settled, start, subscribe};

#[tokio::test]
async fn a_prompt_reaches_every_channel_and_its_approval_dismisses_it() {
    let (bridge, mock) = start().await;
    let browser = bridge.admin.pair("Browser").await;
    register(&bridge.phone, TOKEN).await;
    let endpoint = subscribe(&browser, &mock).await;
    // An open socket is not presence.
    let mut events = bridge.phone.events().await;
    let agent = bridge.agent("claude").await;
    agent.print("\x1b]2;Fix cache\x07").await;
    agent.block(&shell_dialog("make clean", 1)).await;

    let data = mock.nth(TOKEN, 1).await["data"].take();
    assert_eq!(data["title"], "build-box · Fix cache");
    let body = data["body"].as_str().unwrap();
    assert!(
        body.starts_with("Needs you — Do you want to proceed? · 1. Yes / 2. Yes, and"),
        "{body}"
    );
    let options: Vec<Value> = serde_json::from_str(data["options"].as_str().unwrap()).unwrap();
    assert_eq!(
        options.iter().find_map(|option| option["key"].as_str()),
        Some("esc")
    );
    assert!(
        mock.nth(&endpoint, 0).await["detail"]
            .as_str()
            .unwrap()
            .contains("make clean")
    );
    assert_eq!(mock.nth(TOPIC, 0).await["message"], body);
    let seq: u64 = data["state_change_seq"].as_str().unwrap().parse().unwrap();
    let sent = events.frame("push_sent").await["payload"].take();
    assert_eq!(
        (&sent["seq"], &sent["total"], &sent["title"]),
        (&json!(seq), &json!(3), &json!("Fix cache"))
    );

    assert_eq!(
        bridge.phone.approve(&agent.pane, seq).await["applied"],
        true
    );
    agent.report("working").await;
    agent.show(&composer("")).await;
    let cleared = events.frame("notification_cleared").await["payload"].take();
    assert_eq!(
        cleared,
        json!({ "pane": agent.pane, "server_id": "3fa94c0e7b12d865" })
    );
    for (address, field, dismiss) in [
        (TOKEN, "/data/type", "dismiss"),
        (&endpoint, "/type", "dismiss"),
        (TOPIC, "/event", "message_clear"),
    ] {
        eventually("a dismiss", async || {
            (mock.delivered(address).pop()?.body.pointer(field)? == dismiss).then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn a_second_dialog_alerts_under_the_same_status_and_closing_the_pane_dismisses() {
    let (bridge, mock) = start().await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    let (agent, seq) = bridge.blocked_agent("make one").await;
    assert_eq!(mock.nth(&endpoint, 0).await["state_change_seq"], seq);

    agent.show(&shell_dialog("make two", 1)).await;
    assert!(
        mock.nth(&endpoint, 1).await["detail"]
            .as_str()
            .unwrap()
            .contains("make two")
    );
    agent.call("pane.close", json!({})).await;
    assert_eq!(mock.nth(&endpoint, 2).await["type"], "dismiss");
}

#[tokio::test]
async fn a_finished_agent_is_told_with_its_last_words() {
    let (bridge, mock) = start().await;
    register(&bridge.phone, TOKEN).await;
    let agent = bridge.agent("claude").await;
    bridge
        .backend
        .call("workspace.create", json!({ "focus": true }))
        .await;
    agent.report("working").await;
    agent.show(&composer("")).await;
    agent.report("idle").await;

    let os = mock.nth(TOKEN, 0).await;
    assert_eq!(os["notification"]["body"], "Finished — All done.");
    assert_eq!(os["android"]["notification"]["channel_id"], "gothalo_done");
}

#[tokio::test]
async fn a_phone_hears_the_end_of_what_it_sent_or_approved_in_the_focused_tab() {
    let (bridge, mock) = start().await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    let agent = bridge.agent("claude").await;
    agent.call("pane.focus", json!({})).await;
    let turn = async || {
        agent.report("working").await;
        agent.show(&composer("")).await;
        let is_working = |row: &Value| row["agent_status"] == "working";
        bridge.phone.agent_when(&agent.pane, is_working).await;
        agent.report("idle").await;
    };
    turn().await;
    let at_the_desk = logged(&bridge.phone, &agent.pane, |entry| {
        entry["from"] == "working"
    });
    assert_eq!(at_the_desk.await["decision"], "skipped");

    agent.chat().await;
    let message = json!({ "pane": agent.pane, "text": "Go on.\r" });
    bridge.phone.post("/send", message).await.json();
    turn().await;
    assert_eq!(mock.nth(&endpoint, 0).await["body"], "Finished — All done.");

    agent.block(&shell_dialog("make one", 1)).await;
    let seq = mock.nth(&endpoint, 1).await["state_change_seq"].as_u64();
    let approval = bridge.phone.approve(&agent.pane, seq.unwrap()).await;
    assert_eq!(approval["applied"], true);
    turn().await;
    eventually("the second end", async || {
        let pushes = mock.delivered(&endpoint);
        let mut later = pushes.iter().skip(2);
        later.any(|push| push.body["kind"] == "done").then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_dialog_that_the_backend_calls_idle_alerts() {
    let (bridge, mock) = start().await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    let agent = bridge.agent("claude").await;
    // The backend's own detection would call this blocked, but a report outranks it.
    agent.show(&shell_dialog("make one", 1)).await;
    assert_eq!(mock.nth(&endpoint, 0).await["kind"], "needs_input");
}

#[tokio::test]
async fn a_restart_repeats_no_alert_and_loses_none() {
    let (mut bridge, mock) = start().await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    let (waiting, _) = bridge.blocked_agent("make one").await;
    let (closed, _) = bridge.blocked_agent("make two").await;
    let late = bridge.agent("claude").await;
    settled(&bridge.phone, &waiting.pane).await;
    settled(&bridge.phone, &closed.pane).await;

    bridge.stop().await;
    closed.call("pane.close", json!({})).await;
    late.block(&shell_dialog("make three", 1)).await;
    bridge.restart().await;
    // A repeat would have been decided in the same moment as this alert.
    settled(&bridge.phone, &late.pane).await;
    waiting.call("pane.close", json!({})).await;
    mock.nth(&endpoint, 4).await;

    let told = |pane: &str| {
        let all = mock.delivered(&endpoint).into_iter();
        Vec::from_iter(
            all.filter(|got| got.body["agent"] == pane)
                .map(|got| got.body["type"].clone()),
        )
    };
    assert_eq!(told(waiting.pane.as_str()), ["alert", "dismiss"]);
    assert_eq!(told(closed.pane.as_str()), ["alert", "dismiss"]);
    assert_eq!(told(late.pane.as_str()), ["alert"]);
}

#[tokio::test]
async fn a_service_that_hangs_delays_no_other_device() {
    let (bridge, mock) = start().await;
    register(&bridge.phone, "slow:test-only").await;
    register(&bridge.admin.pair("Second").await, TOKEN).await;
    let held = mock.hold("slow:test-only");
    let _agent = bridge.blocked_agent("make one").await;

    mock.nth(TOKEN, 1).await;
    assert!(mock.delivered("slow:test-only").is_empty());
    drop(held);
    assert_eq!(mock.nth("slow:test-only", 0).await["data"]["render"], "os");
}

#[tokio::test]
async fn the_log_says_why_each_device_was_or_was_not_alerted() {
    let (bridge, mock) = start().await;
    let (muted, private) = (
        bridge.admin.pair("Muted").await,
        bridge.admin.pair("Private").await,
    );
    register(&muted, TOKEN).await;
    let endpoint = subscribe(&private, &mock).await;
    let agent = bridge.agent("claude").await;
    let workspace = bridge.phone.agent_when(&agent.pane, |_| true).await["workspace_id"].take();
    muted
        .post("/alerts/rules", json!({ "muted_workspaces": [workspace] }))
        .await
        .json();
    private
        .post("/alerts/rules", json!({ "private": true }))
        .await
        .json();
    mock.script(TOPIC, 403, &[], r#"{"error":"forbidden"}"#);
    agent.block(&shell_dialog("make secrets", 1)).await;

    let mut shown = mock.nth(&endpoint, 0).await;
    let receipt = json!({ "receipt": shown["receipt"].take() });
    let expected = json!({
        "type": "alert", "id": shown["id"], "kind": "blocked", "agent": agent.pane, "state_change_seq": 0,
        "server_id": "3fa94c0e7b12d865", "tag": format!("3fa94c0e7b12d865/{}", agent.pane), "receipt": null,
        "agent_title": "An agent", "title": "An agent", "body": "Needs you", "options": [], "actions": [],
    });
    assert_eq!(shown, expected);
    let stranger = gothalo_testkit::Phone::new(&bridge.phone.addr, "");
    stranger.post("/alerts/receipt", receipt).await.json();
    assert_eq!(
        stranger
            .post("/alerts/receipt", json!({ "receipt": "" }))
            .await
            .error()
            .0,
        401
    );

    let entry = settled(&bridge.phone, &agent.pane).await;
    assert_eq!(
        (&entry["id"], &entry["to"]),
        (&shown["id"], &json!("blocked"))
    );
    let told = |d: &Value| {
        json!([
            d["name"],
            d["result"],
            d["detail"],
            d["acknowledged_ts"].is_i64()
        ])
    };
    assert_eq!(
        Vec::from_iter(entry["deliveries"].as_array().unwrap().iter().map(told)),
        [
            json!([
                "Test phone",
                "skipped",
                "it has no push token or subscription",
                false
            ]),
            json!(["Muted", "skipped", "the workspace is muted", false]),
            json!(["Private", "accepted", "HTTP 201", true]),
            json!(["ntfy", "refused", "HTTP 403: forbidden", false]),
        ]
    );
    assert_eq!(mock.requests(TOKEN), []);
}

#[tokio::test]
async fn ending_a_snooze_sends_what_still_waits_and_then_one_reminder() {
    let (bridge, mock) = start().await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    bridge
        .phone
        .post("/alerts/rules", json!({ "snooze_until": i64::MAX }))
        .await
        .json();
    let (agent, seq) = bridge.blocked_agent("make one").await;
    logged(&bridge.phone, &agent.pane, |entry| {
        entry["deliveries"][0]["detail"] == "snoozed"
    })
    .await;
    assert_eq!(mock.requests(&endpoint), []);

    bridge
        .phone
        .post("/alerts/rules", json!({ "remind_after_s": 1 }))
        .await
        .json();
    assert_eq!(mock.nth(&endpoint, 1).await["state_change_seq"], seq);
    logged(&bridge.phone, &agent.pane, |entry| {
        entry["deliveries"][2]["purpose"] == "reminder"
    })
    .await;
}

#[tokio::test]
async fn with_push_off_the_events_still_come_and_the_log_says_so() {
    let bridge = TestBridge::start().await;
    register(&bridge.phone, TOKEN).await;
    let mut events = bridge.phone.events().await;
    let (agent, _) = bridge.blocked_agent("make one").await;

    let sent = events.frame("push_sent").await["payload"].take();
    assert_eq!(
        (&sent["sent"], &sent["total"], &sent["status"]),
        (&json!(0), &json!(0), &json!("blocked"))
    );
    let entry = settled(&bridge.phone, &agent.pane).await;
    assert_eq!(
        entry["deliveries"][0]["detail"],
        "this service is not set up on the bridge"
    );
    agent.call("pane.close", json!({})).await;
    events.frame("notification_cleared").await;
}

#[tokio::test]
async fn done_is_held_until_the_transcript_says_that_the_subagent_has_ended() {
    let (bridge, mock) = start().await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    let home = bridge.home.path().canonicalize().unwrap();
    let project = home
        .to_str()
        .unwrap()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let write = |name: &str, texts: &[&str]| {
        let line = |text: &&str| {
            format!(
                "{}\n",
                json!({ "type": "user", "cwd": home, "message": { "content": text } })
            )
        };
        bridge.home.write(
            &format!(".claude/projects/{project}/{name}"),
            String::from_iter(texts.iter().map(line)),
        );
    };
    write("s.jsonl", &["Delegate it."]);
    write("s/subagents/agent-a.meta.json", &["Do it."]);
    write("s/subagents/agent-a.jsonl", &["Do it."]);
    // This one was killed long ago, and never reported its end.
    write("s/subagents/agent-dead.meta.json", &["Do it."]);
    write("s/subagents/agent-dead.jsonl", &["Do it."]);
    let dead = home.join(format!(
        ".claude/projects/{project}/s/subagents/agent-dead.jsonl"
    ));
    std::fs::File::open(dead)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    let agent = bridge.agent("claude").await;
    // It has no session id, since Herdr then takes a state only from that id's source.
    bridge
        .backend
        .call("workspace.create", json!({ "focus": true }))
        .await;
    bridge
        .phone
        .agent_when(&agent.pane, |row| row["subagents"]["running"] == 2)
        .await;
    agent.report("working").await;
    bridge.phone.seq_when(&agent.pane, "working").await;
    agent.report("idle").await;

    logged(&bridge.phone, &agent.pane, |entry| {
        entry["decision"] == "held"
    })
    .await;
    assert_eq!(mock.requests(&endpoint), []);
    let ended =
        "<task-notification><task-id>a</task-id><status>completed</status></task-notification>";
    write("s.jsonl", &["Delegate it.", ended]);
    assert_eq!(mock.nth(&endpoint, 0).await["kind"], "done");
}
