//! Files as agents really write them.

use std::fs;

use serde_json::json;

use super::home::{Home, agent, append, lines, numbered, read, recorded, texts, user};

#[test]
fn half_an_emoji_and_bad_bytes_keep_their_entry() {
    let entries = read("claude", b"{\"type\":\"user\",\"message\":{\"content\":\"a\\ud83d b\\ude80 \\ud83d\\ude80 \xff\\ud83d\"}}\n");
    assert_eq!(texts(&entries), ["a\u{fffd} b\u{fffd} 🚀 \u{fffd}\u{fffd}"]);
    assert!(entries[0].parsed);
}

#[test]
fn only_a_line_feed_ends_a_line() {
    assert_eq!(
        texts(&read("claude", user("a\u{2028}b\u{2029}c\u{85}d"))),
        ["a\u{2028}b\u{2029}c\u{85}d"]
    );
}

#[test]
fn a_mark_crlf_and_blank_lines_change_nothing() {
    for (kind, name) in [
        ("claude", "claude/tour.jsonl"),
        ("codex", "codex/scripted.jsonl"),
        ("pi", "pi/tour.jsonl"),
    ] {
        let clean = recorded(name);
        let saved = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n \r\n\n"));
        assert_eq!(read(kind, saved), read(kind, clean));
    }
}

#[tokio::test]
async fn a_line_of_15_mb_is_trimmed_and_what_follows_arrives() {
    let home = Home::new();
    let file = home.claude("s", "");
    let mut client = home.view(agent("claude", "s")).await;
    let huge = format!(
        r#"{{"message":{{"content":"{}"}},"type":"user","uuid":"big"}}"#,
        "word ".repeat(3_000_000)
    );
    append(&file, huge + "\n" + &user("after"));
    let entry = client.live().await;
    assert_eq!(
        (&*entry.id, &entry.text, entry.parsed),
        ("big#0", &"word ".repeat(4_000), true)
    );
    assert_eq!(client.said().await, (2, "after".into()));
}

#[test]
fn a_huge_line_of_small_values_keeps_its_result() {
    let hunk = json!({"oldStart": 1, "oldLines": 0, "newStart": 1, "newLines": 300_000, "lines": vec!["+a \"quoted\" [line]"; 300_000]});
    let block = json!({"type": "tool_result", "tool_use_id": "t"});
    let line = json!({"toolUseResult": {"structuredPatch": [hunk]}, "message": {"content": [block]}, "type": "user"});
    let entries = read(
        "claude",
        lines(&[line]) + &"[".repeat(3_000_000) + "\n" + &user("after"),
    );
    let result = entries[0].result.as_ref().unwrap();
    assert_eq!(
        (
            &*result.for_id,
            result.truncated,
            result.diff.lines().count()
        ),
        ("t", true, 400)
    );
    assert_eq!(texts(&entries[1..]), ["[unreadable record]", "after"]);
}

#[test]
fn a_line_torn_at_any_byte_does_not_take_the_next_record_with_it() {
    let record = |text: &str| {
        let message = json!({"content": [{"type": "text", "text": text}], "n": [1, true]});
        json!({"type": "user", "timestamp": "2030-01-01T00:00:00Z", "message": message}).to_string()
    };
    let (torn, next) = (record("a \"{b}\" \\ é"), record("} \"next\" {\\"));
    for at in 1..torn.len() {
        let start = &torn.as_bytes()[..at];
        let entries = read("claude", [start, next.as_bytes(), b"\n"].concat());
        assert_eq!(texts(&entries), ["[unreadable record]", "} \"next\" {\\"]);
        // Nor is a part of the torn record taken for one.
        let entries = read("claude", [start, b"\n"].concat());
        assert_eq!(texts(&entries), ["[unreadable record]"], "{at}");
    }

    let long = record(&"word ".repeat(200_000));
    for (first, shown) in [
        (torn.as_str(), "a \"{b}\" \\ é"),
        ("\0\0\0\0", "[unreadable record]"),
        (&long[..600_000], "[unreadable record]"),
    ] {
        let entries = read("claude", first.to_owned() + &user("next") + &user("last"));
        assert_eq!(texts(&entries), [shown, "next", "last"]);
    }
}

#[tokio::test]
async fn the_first_record_after_a_crash_arrives_live() {
    let home = Home::new();
    let file = home.claude("s", user("before") + &user("torn")[..20]);
    let mut client = home.view(agent("claude", "s")).await;
    append(&file, user("after"));
    assert_eq!(client.said().await, (2, "[unreadable record]".into()));
    assert_eq!(client.said().await, (3, "after".into()));
}

#[tokio::test]
async fn a_line_written_in_two_halves_arrives_once() {
    let (home, line) = (Home::new(), user("🚀"));
    let (start, end) = line.as_bytes().split_at(line.find('🚀').unwrap() + 2);
    let file = home.claude("s", start);
    let mut client = home.view(agent("claude", "s")).await;
    assert_eq!(client.hello.total, 0);
    append(&file, end);
    assert_eq!(client.said().await, (1, "🚀".into()));
    append(&file, user("next"));
    assert_eq!(client.said().await, (2, "next".into()));
}

#[tokio::test]
async fn a_file_replaced_by_a_longer_copy_gives_only_what_is_new() {
    let home = Home::new();
    let file = home.claude("s", numbered(1..=700));
    let mut client = home.view(agent("claude", "s")).await;
    fs::rename(home.write("copy", numbered(1..=701)), &file).unwrap();
    assert_eq!(client.said().await, (701, "701".into()));
    append(&file, numbered(702..=702));
    assert_eq!(client.said().await, (702, "702".into()));
}

#[tokio::test]
async fn other_content_of_the_same_length_arrives_under_numbers_the_client_does_not_hold() {
    let home = Home::new();
    home.claude("s", user("a") + &user("b"));
    let mut client = home.view(agent("claude", "s")).await;
    home.claude("s", user("c") + &user("d"));
    assert_eq!(
        [client.said().await, client.said().await],
        [(3, "c".into()), (4, "d".into())]
    );
    assert_eq!(
        texts(&home.view(agent("claude", "s")).await.backlog),
        ["c", "d"]
    );
}

#[tokio::test]
async fn a_file_that_shrinks_is_followed_from_its_new_end() {
    for (before, after) in [(5, 3), (400, 10), (400, 0)] {
        let home = Home::new();
        let file = home.claude("s", numbered(1..=before));
        let mut client = home.view(agent("claude", "s")).await;
        fs::File::options()
            .write(true)
            .open(&file)
            .unwrap()
            .set_len(numbered(1..=after).len() as u64)
            .unwrap();
        append(&file, numbered(900..=900));
        assert_eq!(client.said().await, (before as u64 + 1, "900".into()));
        assert_eq!(
            home.view(agent("claude", "s")).await.hello.total,
            after as u64 + 1
        );
    }
}

#[tokio::test]
async fn a_file_that_is_removed_and_written_again_repeats_nothing() {
    let home = Home::new();
    let file = home.claude("s", numbered(1..=3));
    let mut client = home.view(agent("claude", "s")).await;
    fs::remove_file(file).unwrap();
    assert_eq!(home.view(agent("claude", "s")).await.hello.total, 0);
    home.claude("s", numbered(1..=4));
    assert_eq!(client.said().await, (4, "4".into()));
}

#[tokio::test]
async fn something_that_is_not_a_file_is_a_failure_to_read() {
    let home = Home::new();
    home.path(".claude/projects/-home-dev-demo/s.jsonl/inside");
    assert!(
        !home
            .transcripts
            .open(&agent("claude", "s"))
            .await
            .err()
            .unwrap()
            .is_unavailable()
    );
}
