//! Each agent gets its own conversation, and never a neighbour's.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use gothalo_core::transcript::{Locator, SessionRef, TranscriptError};
use serde_json::json;

use super::home::{CWD, Home, agent, append, lines, texts, user};

fn codex(cwd: &str, source: serde_json::Value, text: &str) -> String {
    lines(&[
        json!({"type": "session_meta", "payload": {"cwd": cwd, "source": source}}),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": text}}),
    ])
}

fn pi(text: &str) -> String {
    lines(&[
        json!({"type": "session", "cwd": CWD}),
        json!({"type": "message", "message": {"role": "user", "content": text}}),
    ])
}

fn age(path: &std::path::Path, hours: u64) {
    std::fs::File::open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_hours(hours))
        .unwrap();
}

async fn shown(home: &Home, locator: Locator) -> String {
    texts(&home.view(locator).await.backlog).join("|")
}

#[tokio::test]
async fn a_session_is_found_whatever_its_directory_is_called() {
    let home = Home::new();
    let cwd = "/home/dev/my.app v2/🚀_x";
    home.write(
        ".claude/projects/-home-dev-my-app-v2----x/own.jsonl",
        user("own").replace(CWD, cwd),
    );
    home.write(".claude/projects/elsewhere/moved.jsonl", user("moved"));
    let here = Locator::new("claude", format!("{cwd}/"));
    assert_eq!(shown(&home, here.clone().with_session("own")).await, "own");
    assert_eq!(
        shown(&home, here.clone().with_session("moved")).await,
        "moved"
    );
    assert_eq!(shown(&home, here).await, "own");
}

#[tokio::test]
async fn the_panes_own_variables_say_where_its_store_is() {
    let home = Home::new();
    let rollout = "sessions/2026/01/02/rollout-2026-01-02T03-04-05-s.jsonl";
    home.claude("s", user("usual"));
    home.write("work/projects/-home-dev-demo/s.jsonl", user("own"));
    home.write(
        &format!(".codex/{rollout}"),
        codex(CWD, json!("cli"), "usual"),
    );
    home.write(&format!("work/{rollout}"), codex(CWD, json!("cli"), "own"));
    for (kind, variable) in [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")] {
        let mut locator = agent(kind, "s");
        assert_eq!(shown(&home, locator.clone()).await, "usual");
        for value in [home.path("work/"), "~/work".into()] {
            locator.environment = Some(Arc::new(
                [("HOME", home.path("")), (variable, value)]
                    .into_iter()
                    .collect(),
            ));
            assert_eq!(shown(&home, locator.clone()).await, "own");
        }
    }
}

#[tokio::test]
async fn a_session_with_no_file_yet_opens_empty_and_fills_in() {
    let home = Home::new();
    home.claude("neighbour", user("not mine"));
    for (kind, file, content) in [
        (
            "claude",
            ".claude/projects/-home-dev-demo/claude.jsonl",
            user("first"),
        ),
        (
            "codex",
            ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-codex.jsonl",
            codex(CWD, json!("cli"), "first"),
        ),
        (
            "pi",
            ".pi/agent/sessions/--home-dev-demo--/2026_pi.jsonl",
            pi("first"),
        ),
    ] {
        let mut client = home.view(agent(kind, kind)).await;
        assert_eq!((client.hello.total, client.hello.oldest_loaded_seq), (0, 0));
        home.write(file, content);
        assert_eq!(client.said().await, (1, "first".into()));
    }
}

#[tokio::test]
async fn without_an_id_the_newest_session_of_that_directory_is_taken() {
    let home = Home::new();
    age(&home.claude("old", user("old")), 2);
    age(&home.claude("new", user("new")), 1);
    home.claude("other", user("other").replace(CWD, "/home/dev.demo"));
    let rollout =
        |id: &str| format!(".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{id}.jsonl");
    age(
        &home.write(&rollout("b"), codex(CWD, json!("cli"), "old")),
        2,
    );
    age(
        &home.write(&rollout("a"), codex(CWD, json!("cli"), "new")),
        1,
    );
    home.write(&rollout("c"), codex("/other", json!("cli"), "other"));
    home.write(
        &rollout("d"),
        codex(CWD, json!({"subagent": "review"}), "delegated"),
    );
    home.write(
        ".pi/agent/sessions/--home-dev-demo--/2026_a.jsonl",
        pi("new"),
    );
    for kind in ["claude", "codex", "pi"] {
        let mut locator = Locator::new(kind, CWD);
        assert_eq!(shown(&home, locator.clone()).await, "new");
        locator.shares_directory = true;
        assert!(matches!(
            home.transcripts.open(&locator).await,
            Err(TranscriptError::Ambiguous)
        ));
        assert!(matches!(
            home.transcripts.open(&Locator::new(kind, "/unused")).await,
            Err(TranscriptError::NotFound)
        ));
    }
}

#[tokio::test]
async fn a_reference_that_cannot_be_this_agents_shows_nothing() {
    let home = Home::new();
    let file = home.claude("s", user("private"));
    let mut left_behind = Locator::new("claude", CWD);
    left_behind.session = Some(SessionRef {
        agent: "codex".into(),
        value: "s".into(),
    });
    let paths = [file.to_str().unwrap(), "../-home-dev-demo/s", "..", "s?x=1"]
        .map(|value| agent("claude", value));
    for locator in paths
        .into_iter()
        .chain([left_behind, agent("pi", "/home/dev/notes.txt")])
    {
        assert!(
            matches!(
                home.transcripts.open(&locator).await,
                Err(TranscriptError::ForeignSession)
            ),
            "{locator:?}"
        );
    }
    assert!(matches!(
        home.transcripts.open(&agent("gemini", "s")).await,
        Err(TranscriptError::UnsupportedKind(_))
    ));
}

#[tokio::test]
async fn pi_reports_the_path_of_its_file() {
    let home = Home::new();
    let file = home.write("any where/2026_a.jsonl", pi("by path"));
    let client = home.view(agent("pi", file.to_str().unwrap())).await;
    assert_eq!(
        (&*client.hello.session_id, texts(&client.backlog)),
        (file.to_str().unwrap(), vec!["by path"])
    );
}

#[tokio::test]
async fn a_compressed_rollout_goes_on_when_codex_unpacks_it() {
    let (home, content) = (Home::new(), codex(CWD, json!("cli"), "before"));
    let name = ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-s.jsonl";
    let packed = home.write(
        &format!("{name}.zst"),
        zstd::encode_all(content.as_bytes(), 0).unwrap(),
    );
    let mut client = home.view(agent("codex", "s")).await;
    assert_eq!(texts(&client.backlog), ["before"]);
    let plain = home.write(name, content);
    std::fs::remove_file(packed).unwrap();
    append(&plain, codex(CWD, json!("cli"), "after"));
    assert_eq!(client.said().await, (2, "after".into()));
}
