//! The conversation stream: its roster, its pages, and a client that asks faster than it reads.

use gothalo_testkit::Message;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::wire::{UPGRADE, never_finish};
use super::{Bridge, assert_says};

/// The path of the stream of a Claude Code whose session has this many messages.
async fn chat(bridge: &Bridge, messages: usize) -> String {
    let daemon = &bridge.daemon;
    let (home, backend) = (&daemon.program.home, &daemon.backend);
    let line = json!({"type": "user", "message": {"content": "Hello"}});
    let log = format!("{line}\n").repeat(messages);
    home.write(".claude/projects/any/s.jsonl", log);
    home.write_program("bin/claude", "#!/bin/sh\nread line\n");
    let pane = backend.shell(None).await;
    backend.run(&pane, "claude").await;
    daemon.phone.agent_when(&pane, |_| true).await;
    let report = json!({"pane_id": pane, "source": "herdr:claude", "agent": "claude", "agent_session_id": "s"});
    backend.call("pane.report_agent_session", report).await;
    let has_session = |row: &serde_json::Value| row["agent_session"]["value"] == "s";
    daemon.phone.agent_when(&pane, has_session).await;
    format!("/agent-transcript?pane={pane}")
}

#[tokio::test]
async fn a_roster_lists_2000_subagents() {
    let bridge = Bridge::start().await;
    for number in 0..2001 {
        let name = format!(".claude/projects/any/s/subagents/agent-a{number}");
        let home = &bridge.daemon.program.home;
        home.write(&format!("{name}.meta.json"), r#"{"agentType":"any"}"#);
        home.write(&format!("{name}.jsonl"), "");
    }
    let case = async {
        let path = chat(&bridge, 1).await;
        bridge
            .daemon
            .phone
            .socket(&path)
            .await
            .unwrap()
            .json()
            .await
    };
    let hello = bridge.case("a roster", case).await;
    assert_eq!(hello["subagents"].as_array().unwrap().len(), 2000);
}

#[tokio::test]
async fn a_page_has_500_entries_and_only_so_many_pages_may_be_owed() {
    let bridge = Bridge::start().await;
    let path = chat(&bridge, 1000).await;
    let older = json!({"type": "load_older", "before_seq": 1001, "limit": i64::MAX}).to_string();
    let case = async {
        let mut socket = bridge.daemon.phone.socket(&path).await.unwrap();
        socket.send(Message::text(&older)).await;
        socket.frame("page_complete").await
    };
    assert_eq!(bridge.case("a page", case).await["oldest_loaded_seq"], 501);

    let mut stream = BufReader::new(bridge.connect().await);
    let head = bridge.head(&format!("GET {path}"), UPGRADE);
    stream.write_all(&head).await.unwrap();
    stream.fill_buf().await.unwrap();
    let frame = [
        &[0x81, 0x80 | older.len() as u8, 0, 0, 0, 0],
        older.as_bytes(),
    ]
    .concat();
    let flood = frame.repeat(100);
    let said = bridge
        .case("pages", never_finish(stream, b"", &flood))
        .await;
    assert_says(&said, "resync: subscriber lagged");
}
