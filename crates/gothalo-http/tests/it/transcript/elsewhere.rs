//! The card, the snapshot and the send receipt.

use gothalo_testkit::{TestBridge, screens};
use serde_json::json;

use super::{append, claude, open, said, start_session};

#[tokio::test]
async fn the_card_tells_the_last_message_unless_there_is_a_question() {
    let bridge = TestBridge::start().await;
    let call = json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Bash"}]}});
    let log = said("user", "Fix it", 0)
        + &said("assistant", "\nFixed.\n\nIt was a typo.", 0)
        + &format!("{call}\n");
    let (agent, _) = claude(&bridge, "s", &log).await;
    let lines = json!(["Fix it", "Fixed.\n\nIt was a typo.", "· Bash"]);

    let card = bridge
        .phone
        .card_when(&agent.pane, |card| card["transcript"] == lines)
        .await;
    assert_eq!(
        [&card["headline"], &card["detail"]],
        ["Fixed.", "Fixed.\n\nIt was a typo."]
    );

    agent.block(&screens::shell_dialog("make", 1)).await;
    let card = bridge
        .phone
        .card_when(&agent.pane, |card| {
            card["blocked"]["kind"] == "shell" && card["transcript"] == lines
        })
        .await;
    assert_eq!(card["headline"], "Do you want to proceed?");
}

#[tokio::test]
async fn the_snapshot_orders_agents_by_their_transcripts_and_says_when_that_changes() {
    let bridge = TestBridge::start().await;
    let (early, file) = claude(&bridge, "early", &said("user", "a", 1)).await;
    let (late, _) = claude(&bridge, "late", &said("user", "b", 2)).await;
    bridge
        .phone
        .agent_when(&late.pane, |row| row["last_activity_ts"] == 2_000)
        .await;
    let row = bridge
        .phone
        .agent_when(&early.pane, |row| row["last_activity_ts"] == 1_000)
        .await;
    assert_eq!(
        (&row["recency_rank"], row.get("subagents")),
        (&json!(1), None)
    );

    let mut events = bridge.phone.events().await;
    append(&file, &said("assistant", "c", 3));
    events.frame("snapshot_changed").await;
    let row = bridge
        .phone
        .agent_when(&early.pane, |row| row["last_activity_ts"] == 3_000)
        .await;
    assert_eq!(row["recency_rank"], 0);

    start_session(&bridge, &early, "cleared", "clear").await;
    bridge
        .phone
        .agent_when(&early.pane, |row| row.get("last_activity_ts").is_none())
        .await;
}

#[tokio::test]
async fn subagents_are_counted_listed_and_streamed() {
    let bridge = TestBridge::start().await;
    let (agent, file) = claude(&bridge, "s", "").await;
    let children = file.with_extension("").join("subagents");
    std::fs::create_dir_all(&children).unwrap();
    for id in ["a", "b"] {
        std::fs::write(
            children.join(format!("agent-{id}.meta.json")),
            r#"{"spawnDepth":1}"#,
        )
        .unwrap();
        std::fs::write(
            children.join(format!("agent-{id}.jsonl")),
            said("user", id, 1),
        )
        .unwrap();
    }
    bridge
        .phone
        .agent_when(&agent.pane, |row| {
            row["subagents"] == json!({"total": 2, "running": 2})
        })
        .await;

    let (mut socket, hello, texts) = open(&bridge, &agent, "&subagent=b").await;
    assert_eq!(
        (
            &hello["subagent"],
            &hello["subagents"][0]["agent_id"],
            json!(texts)
        ),
        (&json!("b"), &json!("a"), json!(["b"]))
    );
    append(
        &file,
        &said(
            "user",
            "<task-notification><task-id>a</task-id><status>completed</status></task-notification>",
            2,
        ),
    );
    let frame = socket.json().await;
    assert_eq!(
        [
            &frame["type"],
            &frame["subagents"][0]["done"],
            &frame["subagents"][1]["done"]
        ],
        [&json!("subagents"), &json!(true), &json!(false)]
    );
    bridge
        .phone
        .agent_when(&agent.pane, |row| {
            row["subagents"] == json!({"total": 2, "running": 1})
        })
        .await;
}

#[tokio::test]
async fn a_message_is_delivered_only_when_the_transcript_has_it() {
    let bridge = TestBridge::start().await;
    let (agent, file) = claude(&bridge, "s", &said("user", "lost", 0)).await;
    agent.chat().await;
    let mut events = bridge.phone.events().await;
    let mut ids = Vec::new();
    for text in ["lost\r", "kept\r"] {
        let sent = bridge
            .phone
            .post("/send", json!({"pane": agent.pane, "text": text}))
            .await
            .json();
        assert!(sent["message_id"].is_string(), "{sent}");
        ids.push(sent["message_id"].clone());
    }
    assert_ne!(ids[0], ids[1]);

    let line = json!({"type": "user", "timestamp": "2100-01-01T00:00:00Z", "message": {"content": "kept"}});
    append(&file, &format!("{line}\n"));
    let event = events.frame("message_delivered").await;
    assert_eq!(
        event["payload"],
        json!({"pane": agent.pane, "message_id": ids[1], "receipt": "delivered"})
    );
}
