//! Layouts as portable trees.

use serde_json::{Value, json};

use crate::harness::{Session, column};

fn split(first: Value, second: Value) -> Value {
    json!({"type": "split", "direction": "right", "ratio": 0.75, "first": first, "second": second})
}

#[test]
fn export_gives_the_tree() {
    let s = Session::start();
    s.split("w1:p1", "right", 0.75);
    s.call("pane.rename", json!({"pane_id": "w1:p2", "label": "tests"}));
    let root = split(
        json!({"type": "pane", "pane_id": "w1:p1", "cwd": s.path("app")}),
        json!({"type": "pane", "pane_id": "w1:p2", "cwd": s.path("app"), "label": "tests"}),
    );
    let expected = json!({"type": "layout_export", "layout": {"workspace_id": "w1",
        "tab_id": "w1:t1", "zoomed": false, "focused_pane_id": "w1:p1", "root": root}});
    for params in [
        json!({}),
        json!({"tab_id": "w1:t1"}),
        json!({"pane_id": "w1:p2"}),
    ] {
        assert_eq!(s.call("layout.export", params), expected);
    }
    s.refuses(
        "layout.export",
        json!({"tab_id": "w1:t9"}),
        "layout_not_found",
    );
    s.refuses(
        "layout.export",
        json!({"pane_id": "w1:p9"}),
        "layout_not_found",
    );
}

#[test]
fn apply_builds_a_tab_and_runs_its_commands() {
    let s = Session::start();
    let mut events = s.events();
    let command = json!(["sh", "-c", "echo \"$ROLE|$0\"; cat", "a; b"]);
    let root = split(
        json!({"type": "pane", "label": "editor", "cwd": s.home}),
        json!({"type": "pane", "cwd": s.path("app"), "command": command, "env": {"ROLE": "tests"}}),
    );
    let built = split(
        json!({"pane_id": "w1:p2", "label": "editor", "cwd": s.home, "command": null}),
        json!({"pane_id": "w1:p3", "cwd": s.path("app"), "command": command, "env": null}),
    );
    let params = json!({"workspace_id": "w1", "tab_label": "dev", "root": root});
    let expected = json!({"type": "layout_apply",
        "layout": {"tab_id": "w1:t2", "focused_pane_id": "w1:p2", "root": built}});
    s.check("layout.apply", params, expected);
    events
        .expect("tab_created w1:t2, pane_created w1:p2, pane_created w1:p3, layout_updated w1:t2");
    s.await_line("w1:p3", "tests|a; b");
    let tab = json!({"tab": {"label": "dev", "pane_count": 2, "focused": false}});
    s.check("tab.get", json!({"tab_id": "w1:t2"}), tab);
}

#[test]
fn apply_to_a_tab_replaces_it_and_keeps_its_label() {
    let s = Session::start();
    s.call("tab.create", json!({"label": "dev"}));
    let mut events = s.events();
    let params = json!({"tab_id": "w1:t2", "root": {"type": "pane"}});
    s.check(
        "layout.apply",
        params,
        json!({"layout": {"tab_id": "w1:t3"}}),
    );
    events.expect("tab_created w1:t3, tab_closed w1:t2, pane_created w1:p3, layout_updated w1:t3");
    let tabs = json!({"tabs": [{"tab_id": "w1:t1"}, {"tab_id": "w1:t3", "label": "dev"}]});
    s.check("tab.list", json!({}), tabs);
}

#[test]
fn a_bad_layout_leaves_nothing_behind() {
    let s = Session::start();
    let pane = json!({"type": "pane"});
    let too_deep = (0..20).fold(pane.clone(), |tree, _| split(tree, pane.clone()));
    let too_many = (0..5).fold(pane.clone(), |tree, _| split(tree.clone(), tree));
    let absent = json!({"type": "pane", "command": [s.path("absent")]});
    for (root, code) in [
        (json!({"type": "pane", "command": []}), "invalid_layout"),
        (too_deep, "invalid_layout"),
        (too_many, "invalid_layout"),
        (split(pane.clone(), absent), "layout_apply_failed"),
    ] {
        s.refuses("layout.apply", json!({"root": root}), code);
    }
    let both = json!({"root": pane, "tab_id": "w1:t1", "workspace_id": "w1"});
    s.refuses("layout.apply", both, "invalid_target");
    s.check(
        "pane.list",
        json!({}),
        json!({"panes": [{"pane_id": "w1:p1"}]}),
    );
}

#[test]
fn a_ratio_is_set_by_its_path() {
    let s = Session::start();
    s.split("w1:p1", "right", 0.5);
    s.split("w1:p2", "down", 0.5);
    let mut events = s.events();
    let root = json!({"type": "layout_split_ratio_set", "layout": {"root": {"ratio": 0.3}}});
    s.check(
        "layout.set_split_ratio",
        json!({"path": [], "ratio": 0.3}),
        root,
    );
    events.expect("layout_updated w1:t1");
    let params = json!({"tab_id": "w1:t1", "path": [true], "ratio": 2.0});
    let clamped = json!({"layout": {"root": {"second": {"ratio": 0.9}}}});
    s.check("layout.set_split_ratio", params, clamped);
    let rects = json!([
        {"x": 0, "y": 0, "width": 36, "height": 40},
        {"x": 36, "y": 0, "width": 84, "height": 36},
        {"x": 36, "y": 36, "width": 84, "height": 4}]);
    assert_eq!(
        column(&s.call("pane.layout", json!({}))["layout"]["panes"], "rect"),
        rects
    );
    let leaf = json!({"path": [false], "ratio": 0.5});
    s.refuses("layout.set_split_ratio", leaf, "split_not_found");
}
