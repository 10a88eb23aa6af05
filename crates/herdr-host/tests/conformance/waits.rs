//! `pane.wait_for_output`, `agent.wait` and `events.wait`.

use serde_json::{Value, json};

use crate::harness::{Session, either, has};

fn output(pane: &str, kind: &str, value: &str) -> Value {
    json!({"pane_id": pane, "source": "recent", "match": {"type": kind, "value": value}})
}

fn status(pane: &str, status: &str) -> Value {
    json!({"match_event":
        {"event": "pane_agent_status_changed", "pane_id": pane, "agent_status": status}})
}

fn briefly(mut params: Value) -> Value {
    params["timeout_ms"] = json!(50);
    params
}

#[test]
fn output_is_matched_when_it_comes_and_when_it_is_already_there() {
    let s = Session::start();
    let mut wait = s.begin(
        "pane.wait_for_output",
        output("w1:p1", "regex", r"^sum \d+$"),
    );
    wait.stays_open();
    s.run("w1:p1", "echo sum $((40 + 2))");
    let matched = json!({"type": "output_matched", "pane_id": "w1:p1", "matched_line": "sum 42",
        "read": {"source": "recent_unwrapped", "format": "text"}});
    has(&wait.result(), matched.clone());
    s.check(
        "pane.wait_for_output",
        briefly(output("w1:p1", "substring", "m 42")),
        matched,
    );
}

#[test]
fn recent_output_is_matched_across_a_wrap() {
    let s = Session::start();
    s.run("w1:p1", r"printf '%0118dneedle\n' 0");
    let line = json!({"matched_line": format!("{}needle", "0".repeat(118))});
    s.check(
        "pane.wait_for_output",
        output("w1:p1", "substring", "0needle"),
        line,
    );
    let mut on_screen = briefly(output("w1:p1", "substring", "0needle"));
    on_screen["source"] = json!("visible");
    s.refuses("pane.wait_for_output", on_screen, "timeout");
}

#[test]
fn a_wait_for_output_fails_for_a_reason() {
    let s = Session::start();
    let method = "pane.wait_for_output";
    s.refuses(
        method,
        briefly(output("w1:p1", "substring", ".*")),
        "timeout",
    );
    s.refuses(method, output("w1:p1", "regex", "("), "invalid_regex");
    s.refuses(method, output("w1:p9", "substring", "x"), "pane_not_found");
    let pane = s.new_tab();
    let mut wait = s.begin(method, output(&pane, "substring", "never"));
    wait.stays_open();
    s.ok("pane.close", json!({"pane_id": pane}));
    assert_eq!(wait.code(), "pane_not_found");
}

#[test]
fn an_agent_wait_ends_by_default_when_the_agent_settles() {
    let s = Session::start();
    s.new_tab();
    for (pane, state, status) in [
        ("w1:p1", "idle", "idle"),
        ("w1:p1", "blocked", "blocked"),
        ("w1:p2", "idle", "done"),
    ] {
        s.report(pane, "working");
        let mut wait = s.begin("agent.wait", json!({"target": pane}));
        wait.stays_open();
        s.report(pane, state);
        let settled =
            json!({"type": "agent_info", "agent": {"pane_id": pane, "agent_status": status}});
        has(&wait.result(), settled.clone());
        s.check("agent.wait", briefly(json!({"target": pane})), settled);
    }
}

#[test]
fn an_agent_wait_ignores_other_statuses_and_other_panes() {
    let s = Session::start();
    s.new_tab();
    s.report("w1:p1", "working");
    let params = json!({"target": "w1:p1", "until": ["blocked"]});
    s.refuses("agent.wait", briefly(params.clone()), "timeout");
    let mut wait = s.begin("agent.wait", params);
    s.report("w1:p1", "idle");
    s.report("w1:p2", "blocked");
    wait.stays_open();
    s.report("w1:p1", "blocked");
    has(
        &wait.result(),
        json!({"agent": {"pane_id": "w1:p1", "agent_status": "blocked"}}),
    );
}

#[test]
fn an_agent_wait_fails_when_its_agent_goes() {
    let s = Session::start();
    for (method, mut params) in [
        ("pane.close", json!({})),
        (
            "pane.release_agent",
            json!({"source": "custom:test", "agent": "bot"}),
        ),
    ] {
        let pane = s.new_tab();
        s.report(&pane, "working");
        let mut wait = s.begin("agent.wait", json!({"target": pane}));
        wait.stays_open();
        params["pane_id"] = json!(pane);
        s.ok(method, params);
        // Nothing acknowledges a wait, so on a busy machine it may begin after the agent has gone.
        let code = wait.code();
        assert!(
            matches!(&*code, "agent_not_running" | "agent_not_found"),
            "{code}"
        );
    }
}

#[test]
fn an_event_wait_matches_a_coming_or_a_present_status() {
    let s = Session::start();
    s.report("w1:p1", "working");
    s.refuses(
        "events.wait",
        briefly(status("w1:p1", "blocked")),
        "timeout",
    );
    let mut wait = s.begin("events.wait", status("w1:p1", "blocked"));
    wait.stays_open();
    s.report("w1:p1", "blocked");
    let matched = json!({"type": "wait_matched", "event": {"event": "pane_agent_status_changed",
        "data": {"type": "pane_agent_status_changed", "pane_id": "w1:p1", "workspace_id": "w1",
            "agent": "bot", "agent_status": "blocked"}}});
    assert_eq!(wait.result(), matched);
    assert_eq!(s.call("events.wait", status("w1:p1", "blocked")), matched);
}

#[test]
fn an_event_wait_fails_when_its_pane_closes() {
    let s = Session::start();
    let pane = s.new_tab();
    let mut wait = s.begin("events.wait", status(&pane, "blocked"));
    wait.stays_open();
    s.ok("pane.close", json!({"pane_id": pane}));
    assert_eq!(wait.reply()["error"]["code"], "pane_not_found");
}

#[test]
fn only_our_host_waits_for_other_events() {
    let s = Session::start();
    // The schema lists these matches, but Herdr 0.8.2 implements only the one on status.
    let read = s.call(
        "pane.read",
        json!({"pane_id": "w1:p1", "source": "visible"}),
    );
    let next = read["read"]["revision"].as_u64().unwrap() + 1;
    let event = json!({"event": "pane_output_changed", "pane_id": "w1:p1", "min_revision": next});
    let mut wait = s.begin("events.wait", json!({"match_event": event}));
    s.run("w1:p1", "echo changed");
    let expected = either(
        json!({"error": {"code": "unsupported_event_wait_match"}}),
        json!({"result": {"event":
            {"event": "pane_output_changed", "data": {"pane_id": "w1:p1"}}}}),
    );
    has(&wait.reply(), expected);
}
