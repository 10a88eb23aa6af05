//! Workspaces: their ids, labels, order and focus.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Session, column, has};

fn with_workspaces(count: usize) -> Session {
    let s = Session::start();
    for _ in 1..count {
        s.call("workspace.create", json!({}));
    }
    s
}

fn order(list: &Value) -> Value {
    column(&list["workspaces"], "workspace_id")
}

#[test]
fn the_first_workspace_takes_the_focus_and_its_directorys_name() {
    let s = Session::empty();
    let created = s.call("workspace.create", json!({"cwd": s.path("app")}));
    assert_eq!(created["type"], "workspace_created");
    let workspace = json!({"workspace_id": "w1", "number": 1, "label": "app", "focused": true,
        "pane_count": 1, "tab_count": 1, "active_tab_id": "w1:t1", "agent_status": "unknown"});
    assert_eq!(created["workspace"], workspace);
    let tab = json!({"tab_id": "w1:t1", "workspace_id": "w1", "number": 1, "label": "1",
        "focused": true, "pane_count": 1, "agent_status": "unknown"});
    assert_eq!(created["tab"], tab);
    let pane = json!({"pane_id": "w1:p1", "workspace_id": "w1", "tab_id": "w1:t1", "focused": true,
        "cwd": s.path("app"), "agent": null, "label": null, "agent_status": "unknown"});
    has(&created["root_pane"], pane);
    let terminal = created["root_pane"]["terminal_id"].as_str().unwrap();
    assert!(terminal.starts_with("term_"), "{terminal}");
}

#[test]
fn a_later_workspace_takes_the_focus_only_when_asked() {
    let s = Session::start();
    let mut events = s.events();
    let expected = json!({"workspace": {"workspace_id": "w2", "label": "api", "focused": false},
        "tab": {"focused": false}, "root_pane": {"focused": false, "cwd": s.path("app")}});
    let created = s.check("workspace.create", json!({"label": "api"}), expected);
    let seen = events.expect(
        "workspace_created w2, tab_created w2:t1, pane_created w2:p1, layout_updated w2:t1",
    );
    assert_eq!(
        seen.data("workspace_created")["workspace"],
        created["workspace"]
    );
    assert_eq!(seen.data("tab_created")["tab"], created["tab"]);

    let focused = json!({"workspace": {"focused": true}});
    s.check("workspace.create", json!({"focus": true}), focused);
    events.expect(
        "workspace_created w3, tab_created w3:t1, pane_created w3:p1, layout_updated w3:t1,
         workspace_focused w3, tab_focused w3:t1, pane_focused w3:p1",
    );
}

#[test]
fn a_missing_directory_falls_back_to_the_home() {
    let s = Session::start();
    let expected = json!({"workspace": {"label": "~"}, "root_pane": {"cwd": s.home}});
    s.check(
        "workspace.create",
        json!({"cwd": s.path("absent")}),
        expected,
    );
}

#[test]
fn a_default_label_follows_the_shell() {
    let s = Session::empty();
    fs::create_dir(s.path("app/docs")).unwrap();
    s.call("workspace.create", json!({"cwd": s.path("app")}));
    s.run("w1:p1", "cd docs");
    let expected = json!({"workspace": {"label": "docs"}});
    s.until("workspace.get", json!({"workspace_id": "w1"}), expected);
}

#[test]
fn ids_are_never_reused_and_go_on_with_letters() {
    let s = with_workspaces(9);
    s.ok("workspace.close", json!({"workspace_id": "w9"}));
    let expected = json!({"workspace": {"workspace_id": "wA", "number": 9}});
    s.check("workspace.create", json!({}), expected);
}

#[test]
fn focusing_emits_only_when_the_focus_moves() {
    let s = with_workspaces(2);
    let mut events = s.events();
    let expected = json!({"type": "workspace_info", "workspace": {"focused": true}});
    s.check("workspace.focus", json!({"workspace_id": "w2"}), expected);
    events.expect("workspace_focused w2, tab_focused w2:t1, pane_focused w2:p1");
    s.call("workspace.focus", json!({"workspace_id": "w2"}));
    events.expect("");
    let list =
        json!({"type": "workspace_list", "workspaces": [{"focused": false}, {"focused": true}]});
    s.check("workspace.list", json!({}), list);
}

#[test]
fn renaming_keeps_any_text() {
    let s = with_workspaces(2);
    let mut events = s.events();
    let label = "修复 \"auth\" $(x)";
    let expected = json!({"type": "workspace_info", "workspace": {"label": label}});
    let params = json!({"workspace_id": "w2", "label": label});
    s.check("workspace.rename", params, expected.clone());
    s.check("workspace.get", json!({"workspace_id": "w2"}), expected);
    let seen = events.expect("workspace_renamed w2");
    assert_eq!(seen.data("workspace_renamed")["label"], label);
}

#[test]
fn moving_inserts_before_the_index_and_renumbers() {
    let s = with_workspaces(4);
    let mut events = s.events();
    let list = s.call(
        "workspace.move",
        json!({"workspace_id": "w2", "insert_index": 3}),
    );
    assert_eq!(order(&list), json!(["w1", "w3", "w2", "w4"]));
    assert_eq!(column(&list["workspaces"], "number"), json!([1, 2, 3, 4]));
    let moved = json!({"insert_index": 3, "workspaces": list["workspaces"]});
    has(
        events.expect("workspace_moved w2").data("workspace_moved"),
        moved,
    );

    s.call(
        "workspace.move",
        json!({"workspace_id": "w2", "insert_index": 2}),
    );
    events.expect("");
    let past = json!({"workspace_id": "w2", "insert_index": 5});
    s.refuses("workspace.move", past, "workspace_move_failed");
}

#[test]
fn a_block_moves_as_one() {
    let s = with_workspaces(4);
    let mut events = s.events();
    let params = json!({"workspace_ids": ["w4", "w3"], "before_workspace_id": "w2"});
    let list = s.call("workspace.move_block", params.clone());
    assert_eq!(order(&list), json!(["w1", "w4", "w3", "w2"]));
    let seen = events.expect("workspace_reordered w4");
    has(seen.data("workspace_reordered"), params);
    assert_eq!(order(seen.data("workspace_reordered")), order(&list));

    let list = s.call("workspace.move_block", json!({"workspace_ids": ["w1"]}));
    assert_eq!(order(&list), json!(["w4", "w3", "w2", "w1"]));
    for params in [
        json!({"workspace_ids": []}),
        json!({"workspace_ids": ["w2", "w2"]}),
        json!({"workspace_ids": ["w2"], "before_workspace_id": "w2"}),
    ] {
        s.refuses(
            "workspace.move_block",
            params,
            "workspace_move_block_failed",
        );
    }
}

#[test]
fn closing_emits_one_event_and_passes_the_focus_on() {
    let s = with_workspaces(3);
    s.call("workspace.focus", json!({"workspace_id": "w2"}));
    let mut events = s.events();
    s.ok("workspace.close", json!({"workspace_id": "w2"}));
    let seen = events
        .expect("workspace_closed w2, workspace_focused w3, tab_focused w3:t1, pane_focused w3:p1");
    let last = json!({"workspace": {"workspace_id": "w2", "pane_count": 1}});
    has(seen.data("workspace_closed"), last);
    assert_eq!(
        order(&s.call("workspace.list", json!({}))),
        json!(["w1", "w3"])
    );
    s.refuses("pane.get", json!({"pane_id": "w2:p1"}), "pane_not_found");
}

#[test]
fn an_unknown_workspace_is_not_found() {
    let s = Session::start();
    for (method, mut params) in [
        ("workspace.get", json!({})),
        ("workspace.focus", json!({})),
        ("workspace.close", json!({})),
        ("workspace.rename", json!({"label": "x"})),
        ("workspace.move", json!({"insert_index": 0})),
        (
            "workspace.report_metadata",
            json!({"source": "a", "tokens": {"a": "b"}}),
        ),
        ("tab.create", json!({})),
        ("tab.list", json!({})),
        ("pane.list", json!({})),
        ("worktree.list", json!({})),
        ("worktree.remove", json!({})),
    ] {
        params["workspace_id"] = json!("w9");
        s.refuses(method, params, "workspace_not_found");
    }
    let block = json!({"workspace_ids": ["w9"]});
    s.refuses("workspace.move_block", block, "workspace_not_found");
}
