//! How subscriptions filter and start. Each subject's own module says which events it emits.

use serde_json::{Value, json};

use crate::harness::{Session, either, has};

fn rename_tab(s: &Session, label: &str) {
    s.call("tab.rename", json!({"tab_id": "w1:t1", "label": label}));
}

fn statuses(pane: &str, only: Option<&str>) -> Value {
    json!([{"type": "pane.agent_status_changed", "pane_id": pane, "agent_status": only}])
}

#[test]
fn every_subscriber_gets_its_own_kinds_in_order() {
    let s = Session::start();
    let mut streams = [(); 2].map(|()| s.subscribe(json!([{"type": "tab.renamed"}])));
    for label in ["a", "b", "c"] {
        s.new_tab();
        rename_tab(&s, label);
    }
    for stream in &mut streams {
        for label in ["a", "b", "c"] {
            let expected = json!({"event": "tab_renamed", "data":
                {"type": "tab_renamed", "tab_id": "w1:t1", "workspace_id": "w1", "label": label}});
            assert_eq!(stream.event(), expected);
        }
    }
}

#[test]
fn only_herdr_replays_what_happened_before_the_subscription() {
    let s = Session::start();
    rename_tab(&s, "before");
    let mut stream = s.subscribe(json!([{"type": "tab.renamed"}]));
    rename_tab(&s, "after");
    // A client cannot tell a replayed event from a new one, so our host sends only new ones.
    assert_eq!(stream.event()["data"]["label"], either("before", "after"));
}

#[test]
fn status_changes_come_once_each_and_only_for_their_pane() {
    let s = Session::start();
    s.new_tab();
    s.report("w1:p2", "idle");
    let mut stream = s.subscribe(statuses("w1:p2", None));
    s.report("w1:p1", "blocked");
    for state in ["working", "working", "blocked", "idle"] {
        s.report("w1:p2", state);
    }
    let event = |status: &str| {
        json!({"event": "pane.agent_status_changed", "data":
            {"pane_id": "w1:p2", "workspace_id": "w1", "agent": "bot", "agent_status": status}})
    };
    for status in ["working", "blocked", "done"] {
        assert_eq!(stream.event(), event(status));
    }
    s.call("pane.focus", json!({"pane_id": "w1:p2"}));
    assert_eq!(stream.event(), event("idle"));
}

#[test]
fn a_status_filter_reports_the_present_once_and_then_only_matches() {
    let s = Session::start();
    s.report("w1:p1", "blocked");
    let mut stream = s.subscribe(statuses("w1:p1", Some("blocked")));
    has(
        &stream.event()["data"],
        json!({"agent_status": "blocked", "title": null}),
    );
    s.report("w1:p1", "working");
    let title = json!({"pane_id": "w1:p1", "source": "user:test", "title": "Second"});
    s.ok("pane.report_metadata", title);
    s.report("w1:p1", "blocked");
    has(
        &stream.event()["data"],
        json!({"agent_status": "blocked", "title": "Second"}),
    );
}

#[test]
fn matching_output_is_reported_when_it_begins_to_match() {
    let s = Session::start();
    let watch = |pattern: &str| {
        s.subscribe(json!([{"type": "pane.output_matched", "pane_id": "w1:p1",
            "source": "visible", "match": {"type": "regex", "value": pattern}}]))
    };
    let mut stream = watch("^built");
    s.run("w1:p1", "echo built one");
    let first = json!({"event": "pane.output_matched", "data":
        {"pane_id": "w1:p1", "matched_line": "built one", "read": {"source": "visible"}}});
    has(&stream.event(), first.clone());
    has(&watch("^built").event(), first);
    s.run("w1:p1", "echo built two");
    s.await_line("w1:p1", "built two");
    stream.stays_open();
}

#[test]
fn growing_scrollback_is_reported() {
    let s = Session::start();
    let mut stream = s.subscribe(json!([{"type": "pane.scroll_changed", "pane_id": "w1:p1"}]));
    s.run("w1:p1", "seq 100");
    // The command, its hundred lines and the next prompt make 102 rows, of which 40 show.
    let mut event = stream.event();
    while event["data"]["scroll"]["max_offset_from_bottom"] != 62 {
        event = stream.event();
    }
    let expected = json!({"event": "pane.scroll_changed", "data": {"pane_id": "w1:p1",
        "workspace_id": "w1", "scroll": {"offset_from_bottom": 0, "viewport_rows": 40}}});
    has(&event, expected);
}

#[test]
fn one_bad_entry_refuses_the_whole_subscription() {
    let s = Session::start();
    let bad_pattern = json!({"type": "pane.output_matched", "pane_id": "w1:p1", "source": "visible",
        "match": {"type": "regex", "value": "("}});
    // Herdr lets the id of its inner probe slip out, which a client cannot match to its request.
    let probe = either("r1:sub:1:probe", "r1");
    for (entry, id, code) in [
        (
            json!({"type": "pane.agent_status_changed", "pane_id": "w1:p9"}),
            probe,
            "pane_not_found",
        ),
        (
            json!({"type": "pane.scroll_changed", "pane_id": "w1:p9"}),
            probe,
            "pane_not_found",
        ),
        (bad_pattern, "r1", "invalid_regex"),
    ] {
        let params = json!({"subscriptions": [{"type": "tab.created"}, entry]});
        let mut stream = s.begin("events.subscribe", params);
        has(&stream.reply(), json!({"id": id, "error": {"code": code}}));
        assert!(stream.has_ended());
    }
}
