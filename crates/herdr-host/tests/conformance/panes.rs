//! A pane's life: its environment, processes, title and end.

use rustix::process::{Pid, test_kill_process};
use serde_json::{Value, json};

use crate::harness::{Session, column, eventually, has};

fn await_foreground(s: &Session, pane: &str, processes: Value) -> Value {
    let expected = json!({"type": "pane_process_info",
        "process_info": {"pane_id": pane, "foreground_processes": processes}});
    s.until("pane.process_info", json!({"pane_id": pane}), expected)["process_info"].take()
}

fn pid(number: &Value) -> Pid {
    Pid::from_raw(number.as_i64().unwrap().try_into().unwrap()).unwrap()
}

#[test]
fn a_lone_pane_is_120_by_40() {
    let s = Session::start();
    let scroll = json!({"offset_from_bottom": 0, "max_offset_from_bottom": 0, "viewport_rows": 40});
    let expected = json!({"type": "pane_info",
        "pane": {"scroll": scroll, "cwd": s.path("app"), "foreground_cwd": s.path("app")}});
    s.until("pane.get", json!({"pane_id": "w1:p1"}), expected);
    s.run("w1:p1", "stty size");
    s.await_line("w1:p1", "40 120");
}

#[test]
fn a_pane_knows_where_it_is_whatever_the_caller_says() {
    let s = Session::start();
    let env = json!({"ROLE": "a b", "HERDR_PANE_ID": "mine"});
    s.call("workspace.create", json!({"env": env}));
    s.call("tab.create", json!({"env": env}));
    s.call("pane.split", json!({"direction": "down", "env": env}));
    for (pane, expected) in [
        ("w2:p1", "a b,1,w2,w2:t1,w2:p1"),
        ("w1:p2", "a b,1,w1,w1:t2,w1:p2"),
        ("w1:p3", "a b,1,w1,w1:t1,w1:p3"),
        ("w1:p1", ",1,w1,w1:t1,w1:p1"),
    ] {
        s.run(
            pane,
            "echo $ROLE,$HERDR_ENV,$HERDR_WORKSPACE_ID,$HERDR_TAB_ID,$HERDR_PANE_ID",
        );
        s.await_line(pane, expected);
    }
    s.run("w1:p1", "echo $HERDR_SOCKET_PATH $TERM");
    s.await_line("w1:p1", &format!("{} xterm-256color", s.socket.display()));
}

#[test]
fn an_impossible_variable_opens_nothing() {
    let s = Session::start();
    for env in [
        json!({"": "x"}),
        json!({"A=B": "x"}),
        json!({"A": "x\u{0}"}),
    ] {
        s.refuses("workspace.create", json!({"env": env}), "invalid_env");
        s.refuses("tab.create", json!({"env": env}), "invalid_env");
        s.refuses(
            "pane.split",
            json!({"direction": "down", "env": env}),
            "invalid_env",
        );
    }
    s.check(
        "pane.list",
        json!({}),
        json!({"panes": [{"pane_id": "w1:p1"}]}),
    );
}

#[test]
fn the_current_pane_is_the_callers_or_else_the_focused_one() {
    let s = Session::start();
    s.call("workspace.create", json!({}));
    let current = |pane: &str| json!({"type": "pane_current", "pane": {"pane_id": pane}});
    s.check("pane.current", json!({}), current("w1:p1"));
    s.check(
        "pane.current",
        json!({"caller_pane_id": "w2:p1"}),
        current("w2:p1"),
    );
    s.refuses(
        "pane.current",
        json!({"caller_pane_id": "w1:p9"}),
        "pane_not_found",
    );

    let mut events = s.events();
    let focused = json!({"type": "pane_info", "pane": {"focused": true}});
    s.check("pane.focus", json!({"pane_id": "w2:p1"}), focused);
    events.expect("workspace_focused w2, tab_focused w2:t1, pane_focused w2:p1");
    s.check("pane.current", json!({}), current("w2:p1"));
    let all = s.call("pane.list", json!({}));
    assert_eq!(column(&all["panes"], "focused"), json!([false, true]));
    assert_ne!(
        all["panes"][0]["terminal_id"],
        all["panes"][1]["terminal_id"]
    );
    let own = json!({"type": "pane_list", "panes": [{"pane_id": "w2:p1"}]});
    s.check("pane.list", json!({"workspace_id": "w2"}), own);
}

#[test]
fn a_label_is_trimmed_and_can_be_cleared() {
    let s = Session::start();
    let params = json!({"pane_id": "w1:p1", "label": " build "});
    s.check("pane.rename", params, json!({"pane": {"label": "build"}}));
    assert_eq!(s.pane("w1:p1")["label"], "build");
    s.check(
        "pane.rename",
        json!({"pane_id": "w1:p1"}),
        json!({"pane": {"label": null}}),
    );
    s.ok(
        "pane.input.set",
        json!({"pane_id": "w1:p1", "right_click": "pane"}),
    );
}

#[test]
fn the_terminals_title_is_given_with_and_without_its_spinner() {
    let s = Session::start();
    let mut events = s.events();
    s.run("w1:p1", r"printf '\033]0;\342\234\263 Fix auth\007'");
    let pane = json!({"pane": {"terminal_title": "✳ Fix auth", "title": null,
        "terminal_title_stripped": "Fix auth"}});
    s.until("pane.get", json!({"pane_id": "w1:p1"}), pane.clone());
    has(
        events.expect("pane_updated w1:p1").data("pane_updated"),
        pane,
    );
}

#[test]
fn the_directory_follows_the_shell_and_passes_to_a_split() {
    let s = Session::start();
    s.run("w1:p1", "mkdir 'a b' && cd 'a b'");
    let moved = json!({"pane": {"cwd": s.path("app/a b"), "foreground_cwd": s.path("app/a b")}});
    s.until("pane.get", json!({"pane_id": "w1:p1"}), moved);
    let inherited = json!({"pane": {"cwd": s.path("app/a b")}});
    s.check("pane.split", json!({"direction": "right"}), inherited);
}

#[test]
fn process_info_lists_the_foreground_job() {
    let s = Session::start();
    s.run("w1:p1", "echo $$ > ~/pid");
    let idle = await_foreground(&s, "w1:p1", json!([{"cwd": s.path("app")}]));
    s.await_file("pid", &format!("{}\n", idle["shell_pid"]));
    assert_eq!(idle["foreground_process_group_id"], idle["shell_pid"]);

    s.run("w1:p1", "sleep 600 | cat");
    let job = json!([
        {"name": "sleep", "argv": ["sleep", "600"], "cmdline": "sleep 600", "cwd": s.path("app")},
        {"name": "cat", "argv": ["cat"]}]);
    let busy = await_foreground(&s, "w1:p1", job);
    assert_eq!(busy["shell_pid"], idle["shell_pid"]);
    assert_eq!(
        busy["foreground_process_group_id"],
        busy["foreground_processes"][0]["pid"]
    );

    s.ok(
        "pane.send_keys",
        json!({"pane_id": "w1:p1", "keys": ["ctrl+c"]}),
    );
    await_foreground(&s, "w1:p1", json!([{"pid": idle["shell_pid"]}]));
}

#[test]
fn closing_a_pane_ends_its_shell_and_spares_its_neighbour() {
    let s = Session::start();
    s.split("w1:p1", "right", 0.5);
    s.run("w1:p2", "sleep 600");
    let info = await_foreground(&s, "w1:p2", json!([{"name": "sleep"}]));
    let mut events = s.events();
    s.ok("pane.close", json!({"pane_id": "w1:p2"}));
    eventually("the shell to end", || {
        test_kill_process(pid(&info["shell_pid"]))
            .err()
            .ok_or("it runs")
    });
    let seen = events.expect("pane_closed w1:p2, layout_updated w1:t1");
    let alone = json!({"layout": {"panes": [{"rect": {"width": 120}}], "splits": []}});
    has(seen.data("layout_updated"), alone);
    s.run("w1:p1", "echo alive");
    s.await_line("w1:p1", "alive");
}

#[test]
fn closing_a_last_pane_takes_its_tab_without_saying_so() {
    let s = Session::start();
    s.new_tab();
    s.call("workspace.create", json!({}));
    let mut events = s.events();
    s.ok("pane.close", json!({"pane_id": "w1:p2"}));
    events.expect("pane_closed w1:p2");
    s.ok("pane.close", json!({"pane_id": "w2:p1"}));
    events.expect("pane_closed w2:p1, workspace_closed w2");
    s.check(
        "tab.list",
        json!({}),
        json!({"tabs": [{"tab_id": "w1:t1"}]}),
    );
}

#[test]
fn a_shell_that_exits_takes_its_pane_along() {
    let s = Session::start();
    s.split("w1:p1", "right", 0.5);
    s.call("workspace.create", json!({}));
    let mut events = s.events();
    s.run("w1:p2", "exit");
    s.await_gone("w1:p2");
    events.expect("pane_exited w1:p2, layout_updated w1:t1");
    s.run("w2:p1", "exit");
    s.await_gone("w2:p1");
    events.expect("pane_exited w2:p1");
    s.refuses(
        "workspace.get",
        json!({"workspace_id": "w2"}),
        "workspace_not_found",
    );
}

#[test]
fn an_unknown_pane_is_not_found() {
    let s = Session::start();
    let report = json!({"source": "custom:test", "agent": "bot"});
    for (method, mut params) in [
        ("pane.get", json!({})),
        ("pane.focus", json!({})),
        ("pane.close", json!({})),
        ("pane.rename", json!({})),
        ("pane.layout", json!({})),
        ("pane.edges", json!({})),
        ("pane.zoom", json!({})),
        ("pane.process_info", json!({})),
        ("pane.clear_agent_authority", json!({})),
        ("pane.neighbor", json!({"direction": "up"})),
        ("pane.resize", json!({"direction": "up"})),
        ("pane.focus_direction", json!({"direction": "up"})),
        ("pane.move", json!({"destination": {"type": "new_tab"}})),
        ("pane.input.set", json!({"right_click": "pane"})),
        ("pane.read", json!({"source": "visible"})),
        ("pane.send_text", json!({"text": "x"})),
        ("pane.send_keys", json!({"keys": ["x"]})),
        ("pane.send_input", json!({"text": "x"})),
        ("pane.report_metadata", json!({"source": "a", "title": "x"})),
        (
            "pane.report_agent",
            json!({"source": "a", "agent": "bot", "state": "idle"}),
        ),
        ("pane.report_agent_session", report.clone()),
        ("pane.release_agent", report),
    ] {
        params["pane_id"] = json!("w1:p9");
        s.refuses(method, params, "pane_not_found");
    }
    let split = json!({"target_pane_id": "w1:p9", "direction": "down"});
    s.refuses("pane.split", split, "pane_not_found");
}
