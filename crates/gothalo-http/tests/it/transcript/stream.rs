//! `WS /agent-transcript`.

use gothalo_testkit::{Message, Phone, ReplayAgent, TestBridge};
use serde_json::json;

use super::{
    address, append, claude, home, open, opening, report_session, said, session_file, start_session,
};

#[tokio::test]
async fn a_chat_gets_its_backlog_then_live_entries_and_pages() {
    let bridge = TestBridge::start().await;
    let history: String = (1..=152).map(|n| said("user", &n.to_string(), 0)).collect();
    let (agent, file) = claude(&bridge, "s", &history).await;
    let entry = |live: bool, seq: u64| {
        json!({"type": "entry", "live": live, "entry": {"id": "", "seq": seq, "ts": "1970-01-01T00:00:00Z",
            "role": "user", "kind": "message", "text": seq.to_string(), "parsed": true}})
    };

    let mut socket = bridge.phone.socket(&address(&agent, "")).await.unwrap();
    assert_eq!(
        socket.json().await,
        json!({"type": "hello", "protocol": 5, "pane": agent.pane, "agent_kind": "claude", "session_id": "s",
            "backlog_count": 150, "total": 152, "oldest_loaded_seq": 3, "has_older": true, "has_more": true})
    );
    for seq in 3..=152 {
        assert_eq!(socket.json().await, entry(false, seq));
    }
    assert_eq!(
        socket.json().await,
        json!({"type": "backlog_complete", "count": 150, "has_more": true})
    );

    append(&file, &said("user", "153", 0));
    assert_eq!(socket.json().await, entry(true, 153));

    socket
        .send(Message::text(r#"{"type":"load_older","before_seq":3}"#))
        .await;
    let end = json!({"type": "page_complete", "requested_before_seq": 3, "oldest_loaded_seq": 1, "has_older": false});
    assert_eq!(
        socket.until(|frame| frame["type"] != "entry").await,
        [entry(false, 1), entry(false, 2), end]
    );

    let (_, hello, missed) = open(&bridge, &agent, "&session_id=s&after_seq=151").await;
    assert_eq!(
        (&hello["after_seq"], json!(missed)),
        (&json!(151), json!(["152", "153"]))
    );
}

#[tokio::test]
async fn any_other_frame_closes_the_socket_cleanly() {
    let bridge = TestBridge::start().await;
    let (agent, _) = claude(&bridge, "s", "").await;
    for frame in [
        Message::text("garbage"),
        Message::text(r#"{"type":"send"}"#),
        Message::binary(vec![1]),
    ] {
        let (mut socket, ..) = open(&bridge, &agent, "").await;
        socket.send(frame).await;
        assert_eq!(socket.closed().await.0, 1000);
    }
}

#[tokio::test]
async fn a_plain_get_learns_why_the_handshake_failed() {
    let mut bridge = TestBridge::start().await;
    let (agent, file) = claude(&bridge, "s", "").await;
    let (other_kind, shell) = (
        bridge.agent("gemini").await,
        bridge.backend.shell(None).await,
    );
    let refusal = async |phone: &Phone, path: &str| {
        let (plain, handshake) = (phone.get(path).await, phone.socket(path).await.unwrap_err());
        assert_eq!(plain.status, handshake.0);
        format!("{} {}", plain.status, plain.text.trim())
    };
    let phone = bridge.phone.clone();

    assert_eq!(phone.get(&address(&agent, "")).await.status, 426);
    assert!(
        refusal(&Phone::new(&phone.addr, "wrong"), &address(&agent, ""))
            .await
            .starts_with("401")
    );
    for (path, expected) in [
        ("/agent-transcript".to_owned(), "400 want ?pane="),
        (address(&agent, "&after_seq=-1"), "400 want ?pane="),
        (
            format!("/agent-transcript?pane={shell}"),
            "404 no such agent",
        ),
        (
            "/agent-transcript?pane=lab/w1:p1".to_owned(),
            "404 herdr session \"lab\" not found",
        ),
        (
            address(&other_kind, ""),
            "404 no transcript reader for agent kind \"gemini\"",
        ),
        (address(&agent, "&subagent=../s"), "404 no such subagent"),
    ] {
        let refused = refusal(&phone, &path).await;
        assert!(refused.starts_with(expected), "{path}: {refused}");
    }
    std::fs::remove_file(&file).unwrap();
    std::fs::create_dir(&file).unwrap();
    assert_eq!(
        refusal(&phone, &address(&agent, "")).await,
        "500 could not read the transcript: it is not a regular file"
    );
    bridge.backend.stop().await;
    assert!(
        refusal(&phone, &address(&agent, ""))
            .await
            .starts_with("502")
    );
}

#[tokio::test]
async fn the_socket_follows_its_pane_across_clear_and_resume() {
    let bridge = TestBridge::start().await;
    let (agent, _) = claude(&bridge, "first", &said("user", "old", 0)).await;
    session_file(&bridge, "cleared", &said("user", "new", 0));
    let (mut socket, ..) = open(&bridge, &agent, "").await;
    for (from, to, cause, backlog) in [
        ("first", "cleared", "clear", "new"),
        ("cleared", "first", "resume", "old"),
    ] {
        start_session(&bridge, &agent, to, cause).await;
        assert_eq!(
            socket.json().await,
            json!({"type": "session_changed", "pane": agent.pane, "from": from, "to": to})
        );
        let (hello, texts) = opening(&mut socket).await;
        assert_eq!(
            (&hello["session_id"], json!(texts)),
            (&json!(to), json!([backlog]))
        );
    }
}

#[tokio::test]
async fn an_agent_with_no_id_is_never_shown_its_neighbours_chat() {
    let mut bridge = TestBridge::start().await;
    let own = |text: &str| {
        format!(
            "{}\n{}",
            json!({"type": "mode", "cwd": home(&bridge)}),
            said("assistant", text, 1)
        )
    };
    session_file(&bridge, "mine", &own("mine"));
    let nameless = bridge.agent("claude").await;
    assert_eq!(open(&bridge, &nameless, "").await.2, ["mine"]);
    bridge
        .phone
        .agent_when(&nameless.pane, |row| row["last_activity_ts"] == 1_000)
        .await;

    let (neighbour, file) = claude(&bridge, "theirs", "").await;
    append(&file, &own("theirs"));
    assert_eq!(open(&bridge, &neighbour, "").await.2, ["theirs"]);
    let is_refused = async |bridge: &TestBridge| {
        let reply = bridge.phone.get(&address(&nameless, "")).await;
        assert!(
            reply.status == 404 && reply.text.contains("unavailable"),
            "{reply:?}"
        );
        assert!(
            !bridge
                .phone
                .card_when(&nameless.pane, |_| true)
                .await
                .to_string()
                .contains("theirs")
        );
    };
    is_refused(&bridge).await;
    bridge
        .phone
        .agent_when(&nameless.pane, |row| row["last_activity_ts"].is_null())
        .await;

    // The neighbour's file is still the newest after it has gone.
    neighbour.call("pane.close", json!({})).await;
    is_refused(&bridge).await;
    bridge.restart().await;
    is_refused(&bridge).await;
    start_session(&bridge, &nameless, "mine", "startup").await;
    assert_eq!(open(&bridge, &nameless, "").await.2, ["mine"]);
}

#[tokio::test]
async fn the_store_is_the_one_that_the_panes_own_process_was_given() {
    let bridge = TestBridge::start().await;
    session_file(&bridge, "s", &said("user", "personal", 0));
    bridge
        .home
        .write("at work/projects/any/s.jsonl", said("user", "work", 0));
    let pane = bridge.backend.shell(None).await;
    bridge
        .backend
        .run(&pane, r#"export CLAUDE_CONFIG_DIR="$HOME/at work""#)
        .await;
    let agent = ReplayAgent::start_in(&bridge.backend, pane, "claude").await;
    start_session(&bridge, &agent, "s", "startup").await;
    assert_eq!(open(&bridge, &agent, "").await.2, ["work"]);
}

#[tokio::test]
async fn a_pane_of_a_named_session_has_its_chat() {
    let mut bridge = TestBridge::start().await;
    let lab = bridge.add_session("lab").await;
    session_file(&bridge, "s", &said("user", "in the lab", 0));
    let agent = ReplayAgent::start(&lab, "claude", None).await;
    report_session(&bridge, &lab, &agent.pane, "s", "startup").await;
    let (_, hello, texts) = open(&bridge, &agent, "").await;
    assert_eq!(
        (&hello["pane"], json!(texts)),
        (&json!(agent.pane), json!(["in the lab"]))
    );
}
