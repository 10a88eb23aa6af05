//! Agents that really run in the pane: detection, starting, prompting and keys.

use serde_json::{Value, json};

use crate::harness::{KINDS, Session, has};

fn with_claude() -> Session {
    let s = Session::start();
    s.run_claude("w1:p1");
    s
}

fn prompt(text: &str, wait: Value) -> Value {
    json!({"target": "w1:p1", "text": text, "wait": wait})
}

#[test]
fn each_kind_is_detected_by_its_process() {
    let s = Session::start();
    for kind in KINDS {
        s.install_agent(kind);
        s.run(&s.new_tab(), kind);
    }
    let agents = KINDS.map(|kind| json!({"agent": kind, "agent_status": "idle"}));
    s.until("agent.list", json!({}), json!({"agents": agents}));
}

#[test]
fn the_status_follows_the_screen_until_the_agent_quits() {
    let s = Session::start();
    let pane = s.new_tab();
    let mut detections = s.subscribe(json!([{"type": "pane.agent_detected"}]));
    s.run_claude(&pane);
    has(
        &detections.event()["data"],
        json!({"pane_id": pane, "agent": "claude", "released": null}),
    );
    for (line, status, state) in [
        ("work", "working", "working"),
        ("ask", "blocked", "blocked"),
        ("rest", "done", "idle"),
    ] {
        s.enter(&pane, line);
        s.await_status(&pane, status);
        let explained =
            json!({"type": "agent_explain", "explain": {"agent": "claude", "state": state}});
        let result = s.check("agent.explain", json!({"target": pane}), explained);
        assert!(
            result["explain"]["matched_rule"]["id"].is_string(),
            "{result}"
        );
    }
    s.enter(&pane, "quit");
    let released = json!({"agent": "claude", "released": true, "final_status": "done"});
    has(&detections.event()["data"], released);
    s.until("agent.list", json!({}), json!({"agents": []}));
    let shell = json!({"pane": {"agent": null, "agent_status": "unknown"}});
    s.until("pane.get", json!({"pane_id": pane}), shell);
}

#[test]
fn start_runs_the_agent_with_its_arguments_as_given() {
    let s = Session::start();
    s.install_agent("claude");
    let args = ["--model", "a b", "it's $(touch ran); *"];
    let params = json!({"name": "coder", "kind": "claude", "pane_id": "w1:p1", "args": args});
    let pending = json!({"type": "agent_started", "argv": ["claude", args[0], args[1], args[2]],
        "agent": {"name": "coder", "pane_id": "w1:p1", "launch_pending": true}});
    s.check("agent.start", params, pending);

    let ready = json!({"agent": {"agent": "claude", "agent_status": "idle",
        "interactive_ready": true, "launch_pending": null}});
    // Scripts start, wait and prompt, so an agent must not look idle before it takes a prompt.
    s.check("agent.wait", json!({"target": "coder"}), ready);
    // Our host adds arguments of its own, so that the agent reports its session.
    assert!(
        s.file("args").contains(&args.join("\n")),
        "{}",
        s.file("args")
    );
    assert!(!s.home.join("app/ran").exists());
    s.call("agent.prompt", json!({"target": "coder", "text": "hello"}));
    s.await_file("typed", "hello\n");
}

#[test]
fn start_checks_everything_before_it_types() {
    let s = Session::start();
    let (taken, busy) = (s.new_tab(), s.new_tab());
    s.report(&taken, "idle");
    s.call("agent.rename", json!({"target": taken, "name": "taken"}));
    s.run(&busy, "sh -c 'echo busy; exec sleep 600'");
    s.await_line(&busy, "busy");
    for (key, value, code) in [
        ("name", json!("Coder"), "invalid_agent_name"),
        ("name", json!("taken"), "agent_name_taken"),
        ("kind", json!("nonsense"), "unsupported_agent_kind"),
        ("args", json!(["a\nb"]), "invalid_agent_argument"),
        ("timeout_ms", json!(3000), "invalid_agent_timeout"),
        ("timeout_ms", json!(300_001), "invalid_agent_timeout"),
        ("pane_id", json!("w1:p9"), "agent_pane_not_found"),
        ("pane_id", json!(taken), "agent_pane_busy"),
        ("pane_id", json!(busy), "agent_pane_busy"),
    ] {
        let mut params = json!({"name": "coder", "kind": "claude", "pane_id": "w1:p1"});
        params[key] = value;
        s.refuses("agent.start", params, code);
    }
    let untouched = json!({"read": {"text": "$\n"}});
    s.check(
        "pane.read",
        json!({"pane_id": "w1:p1", "source": "visible"}),
        untouched,
    );
}

#[test]
fn a_prompt_that_waits_is_not_satisfied_by_the_idleness_before_it() {
    let s = with_claude();
    let before = s.agent("w1:p1")["state_change_seq"].as_u64().unwrap();
    let mut turn = s.begin("agent.prompt", prompt("work", json!({})));
    s.await_status("w1:p1", "working");
    turn.stays_open();
    s.enter("w1:p1", "rest");
    let finished = json!({"type": "agent_prompted",
        "agent": {"agent_status": "idle", "state_change_seq": before + 2}});
    has(&turn.result(), finished);

    let wait = json!({"until": ["working"], "timeout_ms": 60_000});
    s.check(
        "agent.prompt",
        prompt("work", wait),
        json!({"agent": {"agent_status": "working"}}),
    );
}

#[test]
fn a_blocked_agent_takes_keys_but_no_prompt() {
    let s = with_claude();
    s.refuses(
        "agent.prompt",
        prompt("", Value::Null),
        "empty_agent_prompt",
    );
    s.check(
        "agent.prompt",
        prompt("ask", json!({})),
        json!({"agent": {"agent_status": "blocked"}}),
    );
    let question = json!({"read": {"text": "❯ 1. Yes\n  2. No\n", "truncated": true}});
    s.check(
        "agent.read",
        json!({"target": "w1:p1", "source": "detection", "lines": 2}),
        question,
    );
    s.refuses("agent.prompt", prompt("more", Value::Null), "agent_blocked");
    s.refuses(
        "agent.send_keys",
        json!({"target": "w1:p1", "keys": ["2", "nonsense"]}),
        "invalid_key",
    );
    s.ok(
        "agent.send_keys",
        json!({"target": "w1:p1", "keys": ["1", "enter"]}),
    );
    s.await_status("w1:p1", "idle");
    assert_eq!(s.file("typed"), "ask\n1\n");
}

#[test]
fn a_prompt_without_effect_times_out_or_stalls() {
    let s = with_claude();
    s.refuses(
        "agent.prompt",
        prompt("one", json!({"timeout_ms": 100})),
        "timeout",
    );
    s.await_file("typed", "one\n");
    s.refuses(
        "agent.prompt",
        prompt("two", json!({})),
        "agent_prompt_stalled",
    );
    s.await_file("typed", "one\ntwo\n");
}

#[test]
fn a_prompt_stops_waiting_when_the_pane_closes() {
    let s = with_claude();
    s.new_tab();
    let mut turn = s.begin("agent.prompt", prompt("work", json!({})));
    s.await_status("w1:p1", "working");
    s.ok("pane.close", json!({"pane_id": "w1:p1"}));
    assert_eq!(turn.code(), "agent_not_running");
}

#[test]
fn a_session_id_is_kept_from_the_official_hook_while_the_agent_runs() {
    let s = with_claude();
    let report = |source: &str, id: &str, start: &str| {
        let params = json!({"pane_id": "w1:p1", "source": source, "agent": "claude",
            "agent_session_id": id, "session_start_source": start});
        s.ok("pane.report_agent_session", params);
        s.pane("w1:p1")["agent_session"].take()
    };
    let session =
        |id: &str| json!({"source": "herdr:claude", "agent": "claude", "kind": "id", "value": id});
    assert_eq!(report("custom:test", "zero", "startup"), Value::Null);
    assert_eq!(report("herdr:claude", "one", "startup"), session("one"));
    assert_eq!(report("herdr:claude", "two", "clear"), session("two"));
    has(
        &s.agent("w1:p1"),
        json!({"agent_session": session("two"), "agent_status": "idle"}),
    );

    s.enter("w1:p1", "quit");
    let forgotten = json!({"pane": {"agent": null, "agent_session": null}});
    s.until("pane.get", json!({"pane_id": "w1:p1"}), forgotten);
}

#[test]
fn the_hook_of_pi_outranks_the_screen_and_names_a_file() {
    let s = Session::start();
    s.install_agent("pi");
    s.run("w1:p1", "pi");
    s.await_status("w1:p1", "idle");
    let file = s.path("session.jsonl");
    let start = json!({"pane_id": "w1:p1", "source": "herdr:pi", "agent": "pi", "seq": 1,
        "agent_session_path": file, "session_start_source": "startup"});
    s.ok("pane.report_agent_session", start);
    let state = json!({"pane_id": "w1:p1", "source": "herdr:pi", "agent": "pi", "seq": 2,
        "agent_session_path": file, "state": "blocked"});
    s.ok("pane.report_agent", state);
    let expected = json!({"agent_status": "blocked", "screen_detection_skipped": true,
        "agent_session": {"kind": "path", "value": file}});
    has(&s.agent("w1:p1"), expected);
}
