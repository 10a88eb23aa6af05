//! Agents that a hook reports, whatever runs in the pane.

use serde_json::{Value, json};

use crate::harness::{Session, column, has};

fn sequence(s: &Session, pane: &str) -> u64 {
    s.agent(pane)["state_change_seq"].as_u64().unwrap()
}

#[test]
fn a_report_makes_a_pane_an_agent() {
    let s = Session::start();
    s.check(
        "agent.list",
        json!({}),
        json!({"type": "agent_list", "agents": []}),
    );
    let mut events = s.events();
    let params = json!({"pane_id": "w1:p1", "source": "custom:test", "agent": " Claude-Code ",
        "state": "working", "message": "building"});
    s.ok("pane.report_agent", params);
    let seen = events.expect("pane_agent_detected w1:p1");
    let detected = json!({"agent": "claude", "workspace_id": "w1", "released": null});
    has(seen.data("pane_agent_detected"), detected);

    let pane = s.pane("w1:p1");
    has(&pane, json!({"agent": "claude", "agent_status": "working"}));
    let agent = json!({"agent": "claude", "agent_status": "working", "name": null, "focused": true,
        "pane_id": "w1:p1", "tab_id": "w1:t1", "workspace_id": "w1", "cwd": s.path("app"),
        "terminal_id": pane["terminal_id"], "state_change_seq": 1});
    s.check("agent.list", json!({}), json!({"agents": [agent]}));
    s.check(
        "agent.get",
        json!({"target": "w1:p1"}),
        json!({"type": "agent_info", "agent": agent}),
    );
    let blank = json!({"pane_id": "w1:p1", "source": "custom:test", "agent": " ", "state": "idle"});
    s.refuses("pane.report_agent", blank, "invalid_agent");
}

#[test]
fn the_sequence_is_shared_and_moves_only_with_the_status() {
    let s = Session::start();
    s.new_tab();
    s.report("w1:p1", "working");
    s.report("w1:p2", "blocked");
    s.report("w1:p2", "blocked");
    assert_eq!([sequence(&s, "w1:p1"), sequence(&s, "w1:p2")], [1, 2]);
    s.report("w1:p1", "idle");
    assert_eq!([sequence(&s, "w1:p1"), sequence(&s, "w1:p2")], [3, 2]);
}

#[test]
fn done_is_idle_after_work_in_a_tab_that_nobody_is_looking_at() {
    let s = Session::start();
    s.split("w1:p1", "right", 0.5);
    s.new_tab();
    for (pane, states, status) in [
        ("w1:p1", ["working", "idle"], "idle"),
        ("w1:p2", ["working", "idle"], "idle"),
        ("w1:p3", ["idle", "idle"], "idle"),
        ("w1:p3", ["unknown", "idle"], "done"),
        ("w1:p3", ["working", "idle"], "done"),
        ("w1:p3", ["blocked", "idle"], "done"),
    ] {
        states.iter().for_each(|state| s.report(pane, state));
        assert_eq!(s.agent(pane)["agent_status"], status, "{pane} {states:?}");
    }
}

#[test]
fn focusing_clears_done_and_reading_does_not() {
    let s = Session::start();
    s.new_tab();
    for (method, params) in [
        ("agent.focus", json!({"target": "w1:p2"})),
        ("pane.focus", json!({"pane_id": "w1:p2"})),
        ("tab.focus", json!({"tab_id": "w1:t2"})),
    ] {
        s.call("pane.focus", json!({"pane_id": "w1:p1"}));
        s.report("w1:p2", "working");
        s.report("w1:p2", "idle");
        s.await_prompt("w1:p2");
        let read = json!({"type": "pane_read", "read": {"pane_id": "w1:p2", "text": "$\n"}});
        s.check(
            "agent.read",
            json!({"target": "w1:p2", "source": "visible"}),
            read,
        );
        assert_eq!(s.agent("w1:p2")["agent_status"], "done");
        let before = sequence(&s, "w1:p2");
        s.call(method, params);
        let seen = json!({"agent_status": "idle", "focused": true, "state_change_seq": before});
        has(&s.agent("w1:p2"), seen);
    }
}

#[test]
fn tabs_and_workspaces_show_their_most_urgent_agent() {
    let s = Session::start();
    s.new_tab();
    s.split("w1:p2", "right", 0.5);
    for (pane, state, urgent) in [
        ("w1:p2", "idle", "idle"),
        ("w1:p3", "working", "working"),
        ("w1:p2", "blocked", "blocked"),
        ("w1:p2", "idle", "done"),
        ("w1:p3", "blocked", "blocked"),
    ] {
        s.report(pane, state);
        let tabs = s.call("tab.list", json!({}));
        assert_eq!(
            column(&tabs["tabs"], "agent_status"),
            json!(["unknown", urgent])
        );
        s.check(
            "workspace.list",
            json!({}),
            json!({"workspaces": [{"agent_status": urgent}]}),
        );
    }
}

#[test]
fn a_report_out_of_order_is_ignored() {
    let s = Session::start();
    for (seq, state, status) in [
        (Some(5), "working", "working"),
        (Some(5), "blocked", "working"),
        (Some(4), "blocked", "working"),
        (None, "blocked", "working"),
        (Some(6), "blocked", "blocked"),
    ] {
        let params = json!({"pane_id": "w1:p1", "source": "custom:test", "agent": "bot",
            "state": state, "seq": seq});
        s.ok("pane.report_agent", params);
        assert_eq!(s.agent("w1:p1")["agent_status"], status, "{seq:?}");
    }
}

#[test]
fn only_its_reporter_releases_an_agent() {
    let s = Session::start();
    s.report("w1:p1", "blocked");
    let mut events = s.events();
    let release = |source: &str| json!({"pane_id": "w1:p1", "source": source, "agent": "bot"});
    s.ok("pane.release_agent", release("custom:other"));
    assert_eq!(s.agent("w1:p1")["agent_status"], "blocked");
    s.ok("pane.release_agent", release("custom:test"));
    has(
        &s.pane("w1:p1"),
        json!({"agent": null, "agent_status": "unknown"}),
    );
    let seen = events.expect("pane_agent_detected w1:p1");
    let released = json!({"agent": "bot", "released": true, "final_status": "unknown"});
    has(seen.data("pane_agent_detected"), released);
}

#[test]
fn clearing_the_authority_forgets_the_report() {
    let s = Session::start();
    s.report("w1:p1", "blocked");
    let other = json!({"pane_id": "w1:p1", "source": "custom:other"});
    s.ok("pane.clear_agent_authority", other);
    assert_eq!(s.agent("w1:p1")["agent_status"], "blocked");
    s.ok("pane.clear_agent_authority", json!({"pane_id": "w1:p1"}));
    s.check("agent.list", json!({}), json!({"agents": []}));
}

#[test]
fn a_name_is_unique_and_works_as_a_target() {
    let s = Session::start();
    s.new_tab();
    s.report("w1:p1", "idle");
    s.report("w1:p2", "idle");
    let mut events = s.events();
    let rename = |target: &str, name: Value| json!({"target": target, "name": name});
    let named = json!({"type": "agent_info", "agent": {"name": "review-1", "pane_id": "w1:p2"}});
    s.check("agent.rename", rename("w1:p2", json!("review-1")), named);
    events.expect("pane_updated w1:p2");
    assert_eq!(s.agent("review-1")["pane_id"], "w1:p2");

    s.refuses(
        "agent.rename",
        rename("w1:p1", json!("review-1")),
        "agent_name_taken",
    );
    for name in ["", "Review", "1st", "a b", &"a".repeat(33)] {
        s.refuses(
            "agent.rename",
            rename("w1:p1", json!(name)),
            "invalid_agent_name",
        );
    }
    s.check(
        "agent.rename",
        rename("review-1", Value::Null),
        json!({"agent": {"name": null}}),
    );
    s.refuses(
        "agent.get",
        json!({"target": "review-1"}),
        "agent_not_found",
    );
}

#[test]
fn a_shell_a_kind_or_an_unknown_pane_is_no_target() {
    let s = Session::start();
    s.new_tab();
    s.report("w1:p2", "idle");
    for target in ["w1:p1", "bot", "w1:p9"] {
        for (method, mut params) in [
            ("agent.get", json!({})),
            ("agent.focus", json!({})),
            ("agent.explain", json!({})),
            ("agent.wait", json!({})),
            ("agent.rename", json!({"name": "x"})),
            ("agent.read", json!({"source": "visible"})),
            ("agent.prompt", json!({"text": "x"})),
            ("agent.send_keys", json!({"keys": ["x"]})),
        ] {
            params["target"] = json!(target);
            s.refuses(method, params, "agent_not_found");
        }
    }
}

#[test]
fn nothing_is_typed_for_an_agent_that_is_only_reported() {
    let s = Session::start();
    s.report("w1:p1", "idle");
    s.refuses(
        "agent.prompt",
        json!({"target": "w1:p1", "text": "ls"}),
        "agent_not_ready",
    );
    s.refuses(
        "agent.send_keys",
        json!({"target": "w1:p1", "keys": ["y"]}),
        "agent_not_ready",
    );
    s.refuses(
        "agent.explain",
        json!({"target": "w1:p1"}),
        "agent_explain_unavailable",
    );
    s.run("w1:p1", "echo clean");
    s.await_line("w1:p1", "$ echo clean");
}

#[test]
fn a_view_belongs_to_its_source_and_never_filters_the_list() {
    let s = Session::start();
    s.report("w1:p1", "idle");
    let view = json!({"source": "user:focus", "label": "urgent",
        "filter": {"op": "any", "filters": [
            {"op": "in", "field": "status", "values": ["blocked", "done"]},
            {"op": "exists", "field": {"token": "urgent"}},
            {"op": "not", "filter":
                {"op": "eq", "field": "tab_id", "value": {"context": "current_tab_id"}}}]},
        "sort": [{"field": "attention", "order": "desc"}]});
    let active =
        json!({"type": "agent_view", "active": true, "source": "user:focus", "label": "urgent"});
    s.check("agent.view.set", view, active.clone());
    s.check(
        "agent.list",
        json!({}),
        json!({"agents": [{"pane_id": "w1:p1"}]}),
    );
    s.check("agent.view.clear", json!({"source": "user:other"}), active);
    s.check(
        "agent.view.clear",
        json!({}),
        json!({"active": false, "source": null}),
    );
    s.refuses(
        "agent.view.set",
        json!({"source": ""}),
        "invalid_agent_view",
    );
    s.refuses(
        "agent.view.set",
        json!({"source": "plugin:absent"}),
        "plugin_not_found",
    );
}
