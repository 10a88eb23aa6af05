//! What the real agents wrote.

use std::collections::HashSet;

use gothalo_core::transcript::{Entry, EntryKind, Role, StreamRequest};
use serde_json::json;

use super::home::{Home, agent, read_path, recorded, recording, texts};

/// Checks what holds for every recording, and compares its entries with the list beside it.
fn check(name: &str, entries: &[Entry]) {
    let (mut calls, mut ids, mut prompts) = (HashSet::new(), HashSet::new(), HashSet::new());
    let mut listing = String::new();
    for (entry, seq) in entries.iter().zip(1..) {
        assert!(entry.parsed && entry.seq == seq, "{entry:?}");
        assert!(
            entry.id.is_empty() || ids.insert(&entry.id),
            "the id repeats: {entry:?}"
        );
        assert!(
            entry.ts.is_empty() || entry.ts.parse::<jiff::Timestamp>().is_ok(),
            "{entry:?}"
        );
        let body = match (entry.tool.clone(), entry.result.clone()) {
            (Some(mut tool), _) => {
                assert!(
                    calls.insert(std::mem::take(&mut tool.id)),
                    "the call repeats: {entry:?}"
                );
                assert_eq!(std::mem::take(&mut tool.title), tool.name);
                json!(tool)
            }
            (_, Some(mut result)) => {
                assert!(
                    calls.remove(&std::mem::take(&mut result.for_id)),
                    "it joins no call: {entry:?}"
                );
                json!(result)
            }
            _ => json!(entry.text),
        };
        if (entry.role, entry.kind) == (Role::User, EntryKind::Message) {
            assert!(prompts.insert(&entry.text), "the prompt repeats: {entry:?}");
        }
        listing += &format!("{:?} {:?} {body}\n", entry.role, entry.kind);
    }
    assert!(calls.is_empty(), "calls without a result: {calls:?}");
    let (directory, name) = name.split_once('/').unwrap();
    insta::with_settings!({snapshot_path => recording(directory), prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, listing);
    });
}

fn check_log(name: &str) {
    let kind = name.split('/').next().unwrap();
    check(
        name,
        &read_path(kind, &recording(&format!("{name}.jsonl")), None),
    );
}

fn check_database(name: &str, first_session: &str) {
    let (home, kind) = (Home::new(), name.split('/').next().unwrap());
    let db = home.database("store.db", &format!("{name}.sql"));
    let session: String = db
        .query_row(&format!("SELECT id FROM {first_session}"), [], |row| {
            row.get(0)
        })
        .unwrap();
    check(
        name,
        &read_path(kind, &home.path("store.db"), Some(&session)),
    );
}

#[test]
fn claude_code() {
    check_log("claude/tour");
    check_log("claude/foreground");
}

#[test]
fn codex_in_each_of_its_formats() {
    for name in ["bare", "events", "direct", "scripted", "subagent"] {
        check_log(&format!("codex/{name}"));
    }
}

#[test]
fn pi() {
    check_log("pi/tour");
}

#[test]
fn hermes() {
    check_database("hermes/tour", "sessions WHERE parent_session_id IS NULL");
}

#[test]
fn opencode_in_both_versions() {
    check_database("opencode/parts", "session WHERE parent_id IS NULL");
    check_database("opencode/messages", "session_v2 WHERE parent_id IS NULL");
}

#[test]
fn a_compressed_rollout_reads_like_the_plain_one() {
    let packed = zstd::encode_all(recorded("codex/scripted.jsonl").as_bytes(), 0).unwrap();
    let home = Home::new();
    let plain = read_path("codex", &recording("codex/scripted.jsonl"), None);
    assert_eq!(
        read_path("codex", &home.write("rollout.jsonl.zst", &packed), None),
        plain
    );
    let torn = home.write("torn.jsonl.zst", &packed[..packed.len() / 2]);
    assert!(gothalo_core::transcript::read_store("codex", &torn, None).is_err());
}

#[tokio::test]
async fn the_card_has_the_last_message_and_the_time_of_the_last_record() {
    let home = Home::new();
    let last = r#"{"type":"mode","timestamp":"2030-01-01T01:00:00.250+01:00"}"#;
    home.claude(
        "s",
        format!(
            "{}{last}\n{{\"type\":\"mode\",\"timestamp\":\"soon\"}}\n",
            recorded("claude/tour.jsonl")
        ),
    );
    let conversation = home.transcripts.open(&agent("claude", "s")).await.unwrap();
    let recent = conversation.recent().await.unwrap();
    assert_eq!(recent.detail, "I listed the files.");
    assert_eq!(recent.lines.len(), 12);
    assert_eq!(
        recent.lines[9..],
        ["After compaction. [safe]", "· Bash", "I listed the files."]
    );
    assert_eq!(conversation.last_activity_ts(), Some(1_893_456_000_250));
}

#[tokio::test]
async fn a_codex_session_keeps_its_start_when_it_is_taken_back_or_forked() {
    const SESSION: &str = "01a2af2e-b2c3-73e3-af48-d9867097ae11";
    let mut files: Vec<_> = std::fs::read_dir(recording("codex/sessions"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    files.sort();
    check("codex/forked", &read_path("codex", &files[2], None));

    let home = Home::new();
    let install = |index: usize| {
        let name = files[index].file_name().unwrap().display();
        home.write(
            &format!(".codex/sessions/2026/12/25/{name}"),
            std::fs::read(&files[index]).unwrap(),
        )
    };
    let first = install(0);
    let mut open = home.view(agent("codex", SESSION)).await;
    assert_eq!(
        (open.hello.total, &*open.backlog[3].text),
        (5, "Taken back. [text]")
    );
    install(1);
    assert_eq!(open.said().await, (6, "Instead. [safe]".into()));

    let packed = zstd::encode_all(&std::fs::read(&first).unwrap()[..], 0).unwrap();
    std::fs::write(first.with_extension("jsonl.zst"), packed).unwrap();
    std::fs::remove_file(first).unwrap();
    let mut request = StreamRequest::new("w1:p1");
    request.resume = Some((SESSION.into(), 5));
    let mut again = home.view_with(agent("codex", SESSION), request).await;
    assert_eq!((again.hello.after_seq, again.hello.total), (None, 7));
    let page = again.page(5, Some(2)).await.0;
    assert_eq!(
        texts(&page),
        [
            "`greet` fails when `name` is not a string.",
            "Instead. [safe]"
        ]
    );
}
