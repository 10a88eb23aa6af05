//! Moving a running pane to another tab or workspace.

use serde_json::{Value, json};

use crate::harness::{Session, has};

/// `w1:p1`, focused, beside `w1:p2`.
fn two_panes() -> Session {
    let s = Session::start();
    s.split("w1:p1", "right", 0.5);
    s
}

fn to(pane: &str, destination: Value) -> Value {
    json!({"pane_id": pane, "destination": destination})
}

#[test]
fn a_pane_moves_to_a_new_tab_under_the_same_id() {
    let s = two_panes();
    let mut events = s.events();
    let change = json!({"previous_pane_id": "w1:p2", "previous_tab_id": "w1:t1",
        "previous_workspace_id": "w1", "pane": {"pane_id": "w1:p2", "tab_id": "w1:t2"},
        "created_tab": {"tab_id": "w1:t2", "label": "logs"}, "closed_tab_id": null});
    let params = to("w1:p2", json!({"type": "new_tab", "label": "logs"}));
    let result = s.check(
        "pane.move",
        params,
        json!({"type": "pane_move", "move_result": change}),
    );
    let layouts = json!({"changed": true, "source_layout": {"panes": [{"pane_id": "w1:p1"}]},
        "target_layout": {"panes": [{"pane_id": "w1:p2", "rect": {"width": 120}}]}});
    has(&result["move_result"], layouts);
    let seen = events
        .expect("pane_moved w1:p2, tab_created w1:t2, layout_updated w1:t1, layout_updated w1:t2");
    has(seen.data("pane_moved"), change);
}

#[test]
fn moving_the_last_pane_out_closes_its_tab() {
    let s = two_panes();
    s.new_tab();
    let mut events = s.events();
    let destination = json!({"type": "tab", "tab_id": "w1:t1", "target_pane_id": "w1:p2",
        "split": "down", "ratio": 0.75});
    let expected = json!({"move_result": {"closed_tab_id": "w1:t2", "source_layout": null,
        "focused_pane_id": "w1:p3", "target_layout": {"panes": [{}, {},
            {"pane_id": "w1:p3", "rect": {"x": 60, "y": 30, "width": 60, "height": 10}}]}}});
    let params = json!({"pane_id": "w1:p3", "destination": destination, "focus": true});
    s.check("pane.move", params, expected);
    events.expect(
        "pane_moved w1:p3, tab_closed w1:t2, layout_updated w1:t1,
         workspace_focused w1, tab_focused w1:t1, pane_focused w1:p3",
    );
}

#[test]
fn across_workspaces_the_id_changes_and_the_terminal_lives_on() {
    let s = two_panes();
    s.run("w1:p2", "KEPT=yes");
    let terminal = s.pane("w1:p2")["terminal_id"].take();
    let mut events = s.events();
    let params = to(
        "w1:p2",
        json!({"type": "new_workspace", "label": "api", "tab_label": "run"}),
    );
    let expected = json!({"move_result": {"pane": {"pane_id": "w2:p1", "terminal_id": terminal},
        "created_workspace": {"workspace_id": "w2", "label": "api", "focused": false},
        "created_tab": {"tab_id": "w2:t1", "label": "run"}}});
    s.check("pane.move", params, expected);
    events.expect(
        "pane_moved w2:p1, workspace_created w2, tab_created w2:t1,
         layout_updated w1:t1, layout_updated w2:t1",
    );
    // The shell's `HERDR_PANE_ID` still holds the old id, so that must go on working.
    assert_eq!(s.pane("w1:p2")["pane_id"], "w2:p1");

    let params = to(
        "w2:p1",
        json!({"type": "tab", "tab_id": "w1:t1", "split": "right"}),
    );
    let expected = json!({"move_result": {"pane": {"pane_id": "w1:p3", "terminal_id": terminal},
        "closed_workspace_id": "w2", "closed_tab_id": "w2:t1"}});
    s.check("pane.move", params, expected);
    events.expect("pane_moved w1:p3, workspace_closed w2, tab_closed w2:t1, layout_updated w1:t1");
    s.run("w1:p3", "echo $KEPT");
    s.await_line("w1:p3", "yes");
}

#[test]
fn a_move_that_cannot_happen_says_why() {
    let s = two_panes();
    s.new_tab();
    let into = |tab: &str| {
        to(
            "w1:p2",
            json!({"type": "tab", "tab_id": tab, "split": "down"}),
        )
    };
    let stays = |reason: &str| json!({"move_result": {"changed": false, "reason": reason}});
    s.check("pane.move", into("w1:t1"), stays("same_tab"));
    s.refuses("pane.move", into("w1:t9"), "tab_not_found");
    let mut beside_nothing = into("w1:t2");
    beside_nothing["destination"]["target_pane_id"] = json!("w1:p9");
    s.refuses("pane.move", beside_nothing, "target_pane_not_found");
    let nowhere = to("w1:p2", json!({"type": "new_tab", "workspace_id": "w9"}));
    s.refuses("pane.move", nowhere, "workspace_not_found");
    s.call("pane.zoom", json!({}));
    s.check("pane.move", into("w1:t2"), stays("zoomed_tab"));
    assert_eq!(s.pane("w1:p2")["tab_id"], "w1:t1");
}
