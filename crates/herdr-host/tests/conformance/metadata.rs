//! Titles, labels and tokens that hooks report for display.

use serde_json::{Map, Value, json};

use crate::harness::{Session, has};

/// The two methods that take tokens, each with its target.
fn reporters() -> [(&'static str, Value); 2] {
    [
        (
            "pane.report_metadata",
            json!({"pane_id": "w1:p1", "source": "user:test"}),
        ),
        (
            "workspace.report_metadata",
            json!({"workspace_id": "w1", "source": "user:test"}),
        ),
    ]
}

fn merged(base: &Value, more: Value) -> Value {
    let mut members = base.as_object().unwrap().clone();
    members.extend(more.as_object().unwrap().clone());
    Value::Object(members)
}

fn on_pane(fields: Value) -> Value {
    merged(&reporters()[0].1, fields)
}

fn report_on_both(s: &Session, fields: Value) {
    for (method, target) in reporters() {
        s.ok(method, merged(&target, fields.clone()));
    }
}

#[track_caller]
fn assert_tokens(s: &Session, tokens: Value) {
    assert_eq!(s.pane("w1:p1")["tokens"], tokens);
    let workspace = s.call("workspace.get", json!({"workspace_id": "w1"}));
    assert_eq!(workspace["workspace"]["tokens"], tokens);
}

fn many_tokens(range: std::ops::Range<u8>) -> Map<String, Value> {
    range
        .map(|number| (format!("k{number}"), json!("v")))
        .collect()
}

#[test]
fn tokens_are_patched_cleaned_and_announced() {
    let s = Session::start();
    let mut events = s.events();
    let tokens = json!({"a": " one\x07 ", "b": "two", "c": "é".repeat(90), "d": "x"});
    report_on_both(&s, json!({"tokens": tokens}));
    let seen = events.expect("pane_updated w1:p1, workspace_metadata_updated w1");
    assert_eq!(seen.data("pane_updated")["pane"]["tokens"]["a"], "one");
    assert_eq!(
        seen.data("workspace_metadata_updated")["workspace"]["tokens"]["a"],
        "one"
    );

    report_on_both(&s, json!({"tokens": {"b": null, "d": " "}}));
    assert_tokens(&s, json!({"a": "one", "c": "é".repeat(80)}));
}

#[test]
fn a_late_report_is_accepted_and_ignored() {
    let s = Session::start();
    report_on_both(&s, json!({"seq": 5, "tokens": {"a": "new"}}));
    report_on_both(&s, json!({"seq": 5, "tokens": {"a": "same"}}));
    report_on_both(&s, json!({"seq": 4, "tokens": {"a": "old"}}));
    assert_tokens(&s, json!({"a": "new"}));
    report_on_both(
        &s,
        json!({"seq": 1, "source": "user:other", "tokens": {"a": "other"}}),
    );
    assert_tokens(&s, json!({"a": "other"}));
}

#[test]
fn each_value_expires_by_itself() {
    let s = Session::start();
    report_on_both(&s, json!({"tokens": {"stays": "1"}}));
    let mut updates = s.subscribe(json!([{"type": "workspace.metadata_updated"}]));
    report_on_both(&s, json!({"tokens": {"goes": "2"}, "ttl_ms": 1000}));
    s.ok(
        "pane.report_metadata",
        on_pane(json!({"title": "Brief", "ttl_ms": 1000})),
    );

    let mut next = || updates.event()["data"]["workspace"]["tokens"].take();
    while next() != json!({"stays": "1", "goes": "2"}) {}
    assert_eq!(next(), json!({"stays": "1"}));
    let expired = json!({"pane": {"title": null, "tokens": {"stays": "1", "goes": null}}});
    s.until("pane.get", json!({"pane_id": "w1:p1"}), expired);
}

#[test]
fn bad_tokens_are_refused() {
    let s = Session::start();
    for (method, target) in reporters() {
        for (fields, code) in [
            (
                json!({"source": " ", "tokens": {"a": "b"}}),
                "invalid_metadata_source",
            ),
            (
                json!({"source": "a b", "tokens": {"a": "b"}}),
                "invalid_metadata_source",
            ),
            (json!({"tokens": {"a.b": "c"}}), "invalid_metadata_token"),
            (
                json!({"tokens": many_tokens(0..17)}),
                "invalid_metadata_token",
            ),
            (
                json!({"tokens": {"a": "b"}, "ttl_ms": 0}),
                "invalid_metadata_ttl",
            ),
            (
                json!({"tokens": {"a": "b"}, "ttl_ms": 86_400_001}),
                "invalid_metadata_ttl",
            ),
        ] {
            // Most of these break the schema, so they go out unchecked.
            let request = json!({"id": "x", "method": method, "params": merged(&target, fields)});
            let reply = s.send_raw(format!("{request}\n").as_bytes()).reply();
            assert_eq!(reply["error"]["code"], code, "{request}");
        }
    }
    assert_tokens(&s, Value::Null);
}

#[test]
fn a_pane_or_workspace_holds_thirty_two_tokens() {
    let s = Session::start();
    report_on_both(&s, json!({"tokens": many_tokens(0..16)}));
    report_on_both(&s, json!({"tokens": many_tokens(16..32)}));
    for (method, target) in reporters() {
        let more = merged(&target, json!({"tokens": {"more": "v"}}));
        s.refuses(method, more, "metadata_token_limit");
    }
    assert_tokens(&s, many_tokens(0..32).into());
}

#[test]
fn presentation_changes_what_is_shown_and_not_the_status() {
    let s = Session::start();
    s.report("w1:p1", "working");
    let mut changes =
        s.subscribe(json!([{"type": "pane.agent_status_changed", "pane_id": "w1:p1"}]));
    let shown = json!({"title": "Fix auth", "display_agent": "Bot 2",
        "state_labels": {"working": "fixing"}});
    s.ok(
        "pane.report_metadata",
        on_pane(merged(&shown, json!({"title": " Fix auth\n"}))),
    );
    let expected = merged(&shown, json!({"agent": "bot", "agent_status": "working"}));
    has(&s.pane("w1:p1"), expected.clone());
    has(&s.agent("w1:p1"), expected.clone());
    has(&changes.event()["data"], expected);

    s.ok(
        "pane.report_metadata",
        on_pane(json!({"clear_title": true})),
    );
    has(
        &s.pane("w1:p1"),
        json!({"title": null, "display_agent": "Bot 2"}),
    );
    let rest = json!({"clear_display_agent": true, "clear_state_labels": true});
    s.ok("pane.report_metadata", on_pane(rest));
    has(
        &s.pane("w1:p1"),
        json!({"display_agent": null, "state_labels": null}),
    );
}

#[test]
fn presentation_meant_for_another_agent_or_source_is_not_shown() {
    let s = Session::start();
    s.report("w1:p1", "idle");
    for (guard, title) in [
        (json!({"agent": "other"}), None),
        (json!({"applies_to_source": "custom:other"}), None),
        (
            json!({"agent": "bot", "applies_to_source": "custom:test"}),
            Some("Mine"),
        ),
    ] {
        s.ok(
            "pane.report_metadata",
            on_pane(merged(&guard, json!({"title": "Mine"}))),
        );
        assert_eq!(s.pane("w1:p1")["title"], json!(title), "{guard}");
    }
}

#[test]
fn an_empty_or_contradictory_report_is_refused() {
    let s = Session::start();
    for (fields, code) in [
        (json!({}), "invalid_metadata_request"),
        (
            json!({"title": "x", "clear_title": true}),
            "invalid_metadata_request",
        ),
        (
            json!({"state_labels": {"sleepy": "zzz"}}),
            "invalid_state_label",
        ),
    ] {
        s.refuses("pane.report_metadata", on_pane(fields), code);
    }
}
