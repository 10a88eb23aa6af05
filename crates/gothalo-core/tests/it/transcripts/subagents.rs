//! The roster of a Claude Code session, and the streams of those on it.

use std::fs;

use gothalo_core::transcript::{Frame, StreamRequest, TranscriptError};
use serde_json::{Value, json};

use super::home::{Home, agent, append, lines, recorded, recording, texts, user};

const CHILDREN: &str = ".claude/projects/-home-dev-demo/s/subagents";

/// Installs a recorded session, with only the lines that pass `keep`. The flag that only recent
/// versions write is removed, so the conversations themselves have to tell.
fn install(home: &Home, name: &str, keep: impl Fn(&str) -> bool) {
    let kept = |text: String| {
        text.lines()
            .filter(|line| keep(line))
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
    };
    home.claude("s", kept(recorded(&format!("claude/{name}.jsonl"))));
    for file in fs::read_dir(recording(&format!("claude/{name}/subagents")))
        .unwrap()
        .map(Result::unwrap)
    {
        let content = fs::read_to_string(file.path())
            .unwrap()
            .replace(r#","finished":true"#, "");
        home.write(
            &format!("{CHILDREN}/{}", file.file_name().display()),
            kept(content),
        );
    }
}

async fn depths_done(home: &Home) -> Vec<(u32, bool)> {
    let roster = home
        .transcripts
        .open(&agent("claude", "s"))
        .await
        .unwrap()
        .subagents();
    roster
        .iter()
        .map(|row| (row.spawn_depth, row.done))
        .collect()
}

fn child(home: &Home, id: &str, labels: &str) -> std::path::PathBuf {
    home.write(&format!("{CHILDREN}/agent-{id}.meta.json"), labels);
    home.write(&format!("{CHILDREN}/agent-{id}.jsonl"), user("task"))
}

fn notification(body: &str) -> String {
    lines(&[
        json!({"type": "queue-operation", "operation": "enqueue", "content": format!("<task-notification>\n{body}\n</task-notification>")}),
    ])
}

async fn roster(client: &mut super::home::Client) -> Value {
    match client.frame().await {
        Frame::Subagents { subagents, .. } => json!(subagents),
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn background_subagents_are_done_when_notified_and_not_when_their_call_returns() {
    let home = Home::new();
    install(&home, "tour", |line| !line.contains("<task-notification>"));
    assert_eq!(
        depths_done(&home).await,
        [(1, false), (1, false), (1, false), (2, false)]
    );
    install(&home, "tour", |_| true);
    assert_eq!(
        depths_done(&home).await,
        [(1, true), (1, true), (1, true), (2, true)]
    );
}

#[tokio::test]
async fn foreground_subagents_are_done_when_their_call_returns_at_any_depth() {
    let home = Home::new();
    install(&home, "foreground", |line| !line.contains("tool_result"));
    assert_eq!(depths_done(&home).await, [(1, false), (2, false)]);
    install(&home, "foreground", |_| true);
    assert_eq!(depths_done(&home).await, [(1, true), (2, true)]);
    home.claude(
        "s",
        recorded("claude/foreground.jsonl").replace(r#","run_in_background":false"#, ""),
    );
    assert_eq!(depths_done(&home).await, [(1, true), (2, true)]);
}

#[tokio::test]
async fn the_last_notification_with_a_status_decides() {
    let home = Home::new();
    let file = home.claude(
        "s",
        notification("<task-id>a</task-id><task-id>b</task-id><status>killed</status>"),
    );
    for (id, labels) in [
        ("a", "{}"),
        ("b", "not json"),
        ("c", "{}"),
        ("d", r#"{"finished":true}"#),
    ] {
        child(&home, id, labels);
    }
    home.write(&format!("{CHILDREN}/agent-unlabelled.jsonl"), "");
    home.write(&format!("{CHILDREN}/agent-unwritten.meta.json"), "{}");
    append(
        &file,
        notification("<task-id>b</task-id><status>Running</status>")
            + &notification("<task-id>c</task-id>"),
    );
    assert_eq!(
        depths_done(&home).await,
        [(0, true), (0, false), (0, false), (0, true)]
    );
}

#[tokio::test]
async fn a_viewer_is_told_when_a_subagent_starts_and_ends_but_not_as_it_works() {
    let home = Home::new();
    let file = home.claude("s", "");
    let mut client = home.view(agent("claude", "s")).await;
    let own = child(
        &home,
        "a",
        r#"{"agentType":"Explore","description":"Look","toolUseId":"t","spawnDepth":1}"#,
    );
    let mut row = json!({"agent_id": "a", "tool_use_id": "t", "agent_type": "Explore", "description": "Look", "spawn_depth": 1, "done": false});
    assert_eq!(roster(&mut client).await, json!([row]));

    append(
        &own,
        lines(&[json!({"type": "mode", "timestamp": "1970-01-01T00:00:07Z"})]),
    );
    assert_eq!(depths_done(&home).await, [(1, false)]);
    append(
        &file,
        notification("<task-id>a</task-id><status>completed</status>"),
    );
    (row["done"], row["last_activity_ts"]) = (json!(true), json!(7_000));
    assert_eq!(roster(&mut client).await, json!([row]));
}

#[tokio::test]
async fn a_subagents_stream_has_the_roster_and_stays_with_its_session() {
    let home = Home::new();
    home.claude("s", user("parent"));
    let own = child(&home, "a", "{}");
    let mut request = StreamRequest::new("w1:p1");
    request.subagent = Some("a".into());
    let mut client = home.view_with(agent("claude", "s"), request).await;
    assert_eq!(
        (
            client.hello.subagent.as_deref(),
            client.hello.subagents.len(),
            texts(&client.backlog)
        ),
        (Some("a"), 1, vec!["task"])
    );

    client
        .locator
        .send_replace(Some(agent("claude", "cleared")));
    assert!(client.page(1, None).await.0.is_empty());
    append(&own, user("more"));
    assert_eq!(client.said().await, (2, "more".into()));

    let session = home.transcripts.open(&agent("claude", "s")).await.unwrap();
    for id in ["b", "a/../agent-a", ""] {
        assert!(matches!(
            home.transcripts.open_subagent(&session, id).await,
            Err(TranscriptError::NoSuchSubagent)
        ));
    }
}
