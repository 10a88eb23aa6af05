//! `gothalo inspect transcript`, and a chat that outlives its agent.

use gothalo_testkit::{Daemon, eventually};
use serde_json::{Value, json};

use crate::program;

const RECORDING: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../crates/gothalo-core/tests/transcripts/codex/bare.jsonl"
);

#[tokio::test]
async fn inspect_prints_one_entry_a_line() {
    let printed = program()
        .stdout(&["inspect", "transcript", "--kind", "Codex", RECORDING])
        .await;
    let entries: Vec<Value> = printed.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(entries.len(), 10);
    assert_eq!(
        [&entries[0]["text"], &entries[3]["tool"]["command"]],
        ["Tour. [tour]", "touch marker.txt"]
    );
    assert_eq!(entries[4]["result"]["for_id"], entries[3]["tool"]["id"]);
}

#[tokio::test]
async fn inspect_names_the_file_and_what_is_wrong_with_it() {
    let program = program();
    for (kind, path, cause) in [
        ("claude", "missing.jsonl", "no such file"),
        ("pi", ".", "not a regular file"),
        ("hermes", RECORDING, "not a database"),
    ] {
        let complaint = program
            .failure(&["inspect", "transcript", "--kind", kind, path])
            .await;
        assert!(
            complaint.contains(path) && complaint.contains(cause),
            "{complaint}"
        );
    }
}

#[tokio::test]
async fn an_open_chat_follows_an_agent_that_is_restarted_with_another_store() {
    let daemon = Daemon::start(program()).await;
    let (home, phone, backend) = (&daemon.program.home, &daemon.phone, &daemon.backend);
    home.write_program("bin/claude", "#!/bin/sh\nread line\n");
    let pane = backend.shell(None).await;
    let start = async |id: &str| {
        let line = json!({"type": "user", "message": {"content": id}});
        home.write(
            &format!("{id}/projects/any/{id}.jsonl"),
            format!("{line}\n"),
        );
        backend
            .run(&pane, &format!(r#"CLAUDE_CONFIG_DIR="$HOME/{id}" claude"#))
            .await;
        phone.agent_when(&pane, |_| true).await;
        let report = json!({"pane_id": pane, "source": "herdr:claude", "agent": "claude", "agent_session_id": id});
        backend.call("pane.report_agent_session", report).await;
    };

    start("first").await;
    let path = format!("/agent-transcript?pane={pane}");
    let mut chat = phone.socket(&path).await.unwrap();
    assert_eq!(chat.frame("entry").await["entry"]["text"], "first");

    backend.run(&pane, "quit").await;
    eventually("the agent to go", async || {
        (phone.get(&path).await.text.trim() == "no such agent").then_some(())
    })
    .await;
    start("second").await;
    assert_eq!(chat.frame("session_changed").await["to"], "second");
    assert_eq!(chat.frame("entry").await["entry"]["text"], "second");
}
