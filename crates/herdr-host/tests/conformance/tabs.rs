//! Tabs: their numbers, labels, order and focus.

use serde_json::json;

use crate::harness::{Session, column, has};

#[test]
fn a_new_tab_opens_behind_unless_asked() {
    let s = Session::start();
    let mut events = s.events();
    let tab = json!({"tab_id": "w1:t2", "workspace_id": "w1", "number": 2, "label": "2",
        "focused": false, "pane_count": 1, "agent_status": "unknown"});
    let expected = json!({"type": "tab_created", "tab": tab,
        "root_pane": {"pane_id": "w1:p2", "tab_id": "w1:t2", "cwd": s.path("app")}});
    s.check("tab.create", json!({}), expected);
    events.expect("tab_created w1:t2, pane_created w1:p2, layout_updated w1:t2");
    let info = json!({"type": "tab_info", "tab": tab});
    s.check("tab.get", json!({"tab_id": "w1:t2"}), info);

    let params = json!({"workspace_id": "w1", "label": "logs", "cwd": s.home, "focus": true});
    let expected = json!({"tab": {"label": "logs", "focused": true}, "root_pane": {"cwd": s.home}});
    s.check("tab.create", params, expected);
    events.expect(
        "tab_created w1:t3, pane_created w1:p3, layout_updated w1:t3,
         workspace_focused w1, tab_focused w1:t3, pane_focused w1:p3",
    );
    let counts = json!({"workspace": {"tab_count": 3, "pane_count": 3, "active_tab_id": "w1:t3"}});
    s.check("workspace.get", json!({"workspace_id": "w1"}), counts);
}

#[test]
fn focusing_a_tab_focuses_its_workspace() {
    let s = Session::start();
    s.call("workspace.create", json!({}));
    s.call("tab.create", json!({"workspace_id": "w2"}));
    let mut events = s.events();
    let focused = json!({"type": "tab_info", "tab": {"focused": true}});
    s.check("tab.focus", json!({"tab_id": "w2:t2"}), focused);
    events.expect("workspace_focused w2, tab_focused w2:t2, pane_focused w2:p2");
    let all = s.call("tab.list", json!({}));
    assert_eq!(column(&all["tabs"], "focused"), json!([false, false, true]));
    let own = json!({"type": "tab_list", "tabs": [{"tab_id": "w2:t1"}, {"tab_id": "w2:t2"}]});
    s.check("tab.list", json!({"workspace_id": "w2"}), own);
}

#[test]
fn renaming_is_announced() {
    let s = Session::start();
    let mut events = s.events();
    let params = json!({"tab_id": "w1:t1", "label": "tests"});
    s.check(
        "tab.rename",
        params.clone(),
        json!({"type": "tab_info", "tab": params}),
    );
    has(
        events.expect("tab_renamed w1:t1").data("tab_renamed"),
        params,
    );
}

#[test]
fn a_moved_tab_keeps_its_number_while_default_labels_follow_the_order() {
    let s = Session::start();
    s.new_tab();
    s.call("tab.create", json!({"label": "logs"}));
    let mut events = s.events();
    let tabs = json!([
        {"tab_id": "w1:t3", "number": 3, "label": "logs", "focused": false},
        {"tab_id": "w1:t1", "number": 1, "label": "2", "focused": true},
        {"tab_id": "w1:t2", "number": 2, "label": "3", "focused": false}]);
    let params = json!({"tab_id": "w1:t3", "insert_index": 0});
    s.check(
        "tab.move",
        params,
        json!({"type": "tab_list", "tabs": tabs}),
    );
    let seen = events.expect("tab_moved w1:t3");
    has(
        seen.data("tab_moved"),
        json!({"insert_index": 0, "tabs": tabs}),
    );
    let past = json!({"tab_id": "w1:t3", "insert_index": 4});
    s.refuses("tab.move", past, "tab_move_failed");
}

#[test]
fn closing_the_focused_tab_focuses_the_one_before() {
    let s = Session::start();
    s.call("tab.create", json!({"focus": true}));
    s.new_tab();
    let mut events = s.events();
    s.ok("tab.close", json!({"tab_id": "w1:t2"}));
    events.expect("tab_closed w1:t2, workspace_focused w1, tab_focused w1:t1, pane_focused w1:p1");
    s.refuses("pane.get", json!({"pane_id": "w1:p2"}), "pane_not_found");
    let fresh =
        json!({"tab": {"tab_id": "w1:t4", "label": "3"}, "root_pane": {"pane_id": "w1:p4"}});
    s.check("tab.create", json!({}), fresh);
}

#[test]
fn closing_the_last_tab_closes_its_workspace() {
    let s = Session::start();
    s.call("workspace.create", json!({}));
    let mut events = s.events();
    s.ok("tab.close", json!({"tab_id": "w2:t1"}));
    events.expect("tab_closed w2:t1, workspace_closed w2");
    s.refuses(
        "workspace.get",
        json!({"workspace_id": "w2"}),
        "workspace_not_found",
    );
}

#[test]
fn an_unknown_tab_is_not_found() {
    let s = Session::start();
    for (method, mut params) in [
        ("tab.get", json!({})),
        ("tab.focus", json!({})),
        ("tab.close", json!({})),
        ("tab.rename", json!({"label": "x"})),
        ("tab.move", json!({"insert_index": 0})),
        ("layout.apply", json!({"root": {"type": "pane"}})),
    ] {
        params["tab_id"] = json!("w1:t9");
        s.refuses(method, params, "tab_not_found");
    }
}
