//! Records that the recordings do not happen to hold.

use gothalo_core::transcript::{Entry, ToolCall, ToolResult};
use serde_json::{Value, json};

use super::home::{lines, read, texts, user};

fn claude_call(name: &str, input: Value) -> ToolCall {
    let block = json!({"type": "tool_use", "id": "t", "name": name, "input": input});
    *read(
        "claude",
        lines(&[json!({"type": "assistant", "message": {"content": [block]}})]),
    )
    .remove(0)
    .tool
    .unwrap()
}

fn claude_result(details: Value) -> ToolResult {
    let block = json!({"type": "tool_result", "tool_use_id": "t", "content": "fallback"});
    let line = json!({"type": "user", "message": {"content": [block]}, "toolUseResult": details});
    *read("claude", lines(&[line])).remove(0).result.unwrap()
}

#[test]
fn an_entry_has_the_fields_that_clients_know() {
    let content = json!([{"type": "text", "text": " "}, {"type": "tool_use", "id": "t9", "name": "Bash", "input": {"command": "make\n  test"}}]);
    let line = json!({"type": "assistant", "uuid": "a1", "parentUuid": "a0", "timestamp": "2026-01-01T00:00:00.5Z", "message": {"content": content}});
    assert_eq!(
        json!(read("claude", lines(&[line]))),
        json!([{"id": "a1#1", "parent_id": "a0", "seq": 1, "ts": "2026-01-01T00:00:00.5Z", "role": "assistant", "kind": "tool_call", "parsed": true,
            "tool": {"id": "t9", "name": "Bash", "title": "Bash", "command": "make\n  test", "input_summary": "make test"}}])
    );
}

#[test]
fn what_is_not_understood_becomes_a_placeholder() {
    for kind in ["claude", "codex", "pi"] {
        let entries = read(
            kind,
            "{\"type\":\"novelty\"}\nnot json\n[1]\n{\"type\":\"us\n",
        );
        assert_eq!(
            texts(&entries),
            [
                "[unknown record: novelty]",
                "[unreadable record]",
                "[unreadable record]",
                "[unreadable record]"
            ]
        );
        assert!(entries.iter().all(|entry| !entry.parsed));
    }
    let blocks = json!([{"type": "hologram"}, {"type": "text", "text": "after"}]);
    let entries = read(
        "claude",
        lines(&[json!({"type": "assistant", "message": {"content": blocks}})]),
    );
    assert_eq!(texts(&entries), ["[unknown record: hologram]", "after"]);
}

#[test]
fn a_local_command_shows_as_it_was_typed() {
    let content = "<command-name>/model</command-name>\n  <command-message>model</command-message>\n  <command-args>opus</command-args>";
    let line = json!({"type": "system", "subtype": "local_command", "content": content});
    let entry = json!(read("claude", lines(&[line]))[0]);
    assert_eq!([&entry["role"], &entry["text"]], ["user", "/model opus"]);
}

#[test]
fn a_long_paste_shows_as_it_was_typed() {
    let paste = "<pasted_content id=\"74f1\">\none\n\n<b>two</b>\n</pasted_content id=\"74f1\">";
    let quote = "What is <pasted_content id=\"1\"> for?";
    let said = [paste, &format!("[Image #1]\n\n{paste}"), quote]
        .map(|text| json!({"type": "user", "message": {"content": text}}));
    assert_eq!(
        texts(&read("claude", lines(&said))),
        [
            "one\n\n<b>two</b>",
            "[Image #1]\n\none\n\n<b>two</b>",
            quote
        ]
    );
}

#[test]
fn a_message_typed_mid_turn_shows_once_however_it_was_recorded() {
    let queue = |operation: &str| json!({"type": "queue-operation", "operation": operation, "content": "yes"});
    let (enqueue, remove) = (queue("enqueue"), queue("remove"));
    let bare_remove = json!({"type": "queue-operation", "operation": "remove"});
    let attached = |prompt: Value| json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}});
    let (attachment, blocks) = (
        attached(json!("yes")),
        attached(json!([{"type": "text", "text": "yes"}])),
    );
    let typed = json!({"type": "user", "message": {"content": "yes"}});
    let answer = json!({"type": "assistant", "message": {"content": []}});
    let cases: [(&[&Value], usize); 11] = [
        (&[&enqueue, &remove], 1),
        (&[&enqueue, &remove, &attachment], 1),
        (&[&enqueue, &attachment, &remove], 1),
        (&[&enqueue, &remove, &blocks], 1),
        (&[&enqueue, &bare_remove, &attachment], 1),
        (&[&enqueue, &queue("dequeue"), &typed], 1),
        (&[&enqueue, &remove, &typed], 1),
        (&[&enqueue, &queue("popAll")], 0),
        (
            &[
                &enqueue,
                &enqueue,
                &remove,
                &remove,
                &attachment,
                &attachment,
            ],
            2,
        ),
        (&[&enqueue, &remove, &answer, &typed], 2),
        (&[&typed, &enqueue, &remove, &attachment], 2),
    ];
    for (records, shown) in cases {
        let log = lines(&records.iter().copied().cloned().collect::<Vec<_>>());
        assert_eq!(texts(&read("claude", &log)), vec!["yes"; shown], "{log}");
    }
}

#[test]
fn an_edit_shows_three_lines_on_each_side_in_order() {
    let call = claude_call(
        "Edit",
        json!({"file_path": "/a/b.rs", "old_string": "1\n2\n3\n4\nold\n5\n6\n7\n8", "new_string": "1\n2\n3\n4\nnew\n5\n6\n7\n8"}),
    );
    assert_eq!([&call.file, &call.input_summary], ["b.rs", "/a/b.rs"]);
    assert_eq!(call.diff, "@@ -2 +2 @@\n 2\n 3\n 4\n-old\n+new\n 5\n 6\n 7");
}

#[test]
fn long_texts_are_cut_by_characters() {
    assert_eq!(
        read("claude", user(&"é".repeat(20_001)))[0].text,
        "é".repeat(20_000)
    );
    let call = claude_call("Bash", json!({"command": "🚀".repeat(201)}));
    assert_eq!(
        (call.command, call.input_summary),
        ("🚀".repeat(201), "🚀".repeat(199) + "…")
    );

    let written =
        |content: String| claude_call("Write", json!({"file_path": "a", "content": content}));
    let (fits, long, wide) = (
        written("x\n".repeat(399)),
        written("x\n".repeat(400)),
        written("é".repeat(12_000)),
    );
    assert_eq!(
        (fits.diff.lines().count(), fits.diff_truncated),
        (400, false)
    );
    assert_eq!(
        (long.diff.lines().count(), long.diff_truncated),
        (400, true)
    );
    assert_eq!(
        (wide.diff.chars().count(), wide.diff_truncated),
        (12_000, true)
    );

    let result = claude_result(json!({"stdout": "\u{1b}[31mé\u{1b}[0m".repeat(4_000)}));
    assert_eq!(
        (result.output_summary, result.truncated),
        ("é".repeat(4_000), false)
    );
    assert!(claude_result(json!({"stdout": "é".repeat(4_001)})).truncated);
}

#[test]
fn output_loses_terminal_escapes_and_keeps_both_streams() {
    let result = claude_result(
        json!({"stdout": "\u{1b}]0;title\u{7}a\tb\r\n\u{0}c", "stderr": "oops", "interrupted": true}),
    );
    assert_eq!(
        (&*result.output_summary, result.ok),
        ("a\tb\nc\n[stderr] oops", false)
    );
}

fn codex(records: &[(&str, Value)]) -> Vec<Entry> {
    let wrapped: Vec<_> = records
        .iter()
        .map(|(kind, payload)| json!({"type": kind, "payload": payload}))
        .collect();
    read("codex", lines(&wrapped))
}

#[test]
fn codex_shows_each_prompt_once_even_when_it_repeats_or_looks_injected() {
    let item = |text: &str| {
        (
            "response_item",
            json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}),
        )
    };
    let event = |text: &str| {
        (
            "event_msg",
            json!({"type": "user_message", "message": text}),
        )
    };
    let entries = codex(&[
        item("yes"),
        event("yes"),
        event("yes"),
        item("yes"),
        item("<skill>x</skill>"),
        item("<b>x</b>"),
        event("<b>x</b>"),
    ]);
    assert_eq!(texts(&entries), ["yes", "yes", "<b>x</b>"]);
}

#[test]
fn a_codex_script_is_shown_as_its_command_only_when_that_is_all_it_runs() {
    let shown = |script: &str| {
        let call =
            json!({"type": "custom_tool_call", "name": "exec", "call_id": "c", "input": script});
        let ran = json!({"type": "item_completed", "item": {"type": "CommandExecution", "id": "exec-1", "command": ["rm", "a b"], "status": "failed"}});
        let entries = codex(&[("response_item", call), ("event_msg", ran)]);
        entries
            .into_iter()
            .filter_map(|entry| Some(entry.tool?.command))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        shown(
            r#"const r = await tools.exec_command({cmd:"rm \"a b\"", workdir:"/"}); text(r.output);"#
        ),
        [r#"rm "a b""#]
    );
    for script in [
        r#"await tools.exec_command({cmd: "ls"}); await tools.exec_command({cmd: "rm 'a b'"});"#,
        r#"await tools.exec_command({cmd: "rm " + name});"#,
        r#"for (const n of names) { await tools.exec_command({cmd: "rm"}); }"#,
    ] {
        assert_eq!(shown(script), [script, "rm 'a b'"]);
    }
}
