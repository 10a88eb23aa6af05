//! The geometry of a tab: splitting, finding neighbours, resizing, swapping and zooming.

use serde_json::{Value, json};

use crate::harness::{Session, column, has};

/// `w1:p1` on the left and focused; `w1:p2` above `w1:p3` on the right.
fn three_panes() -> Session {
    let s = Session::start();
    s.split("w1:p1", "right", 0.5);
    s.split("w1:p2", "down", 0.25);
    s
}

fn rect(x: u16, y: u16, width: u16, height: u16) -> Value {
    json!({"x": x, "y": y, "width": width, "height": height})
}

#[test]
fn a_split_halves_the_pane_and_leaves_the_focus_unless_asked() {
    let s = Session::start();
    let mut events = s.events();
    let pane = json!({"pane": {"pane_id": "w1:p2", "tab_id": "w1:t1", "focused": false}});
    s.check("pane.split", json!({"direction": "right"}), pane.clone());
    let seen = events.expect("pane_created w1:p2, layout_updated w1:t1");
    has(seen.data("pane_created"), pane);
    let rects = column(&seen.data("layout_updated")["layout"]["panes"], "rect");
    assert_eq!(rects, json!([rect(0, 0, 60, 40), rect(60, 0, 60, 40)]));

    let params = json!({"workspace_id": "w1", "direction": "down", "focus": true, "cwd": s.home});
    s.check(
        "pane.split",
        params,
        json!({"pane": {"focused": true, "cwd": s.home}}),
    );
    events.expect(
        "pane_created w1:p3, layout_updated w1:t1,
         workspace_focused w1, tab_focused w1:t1, pane_focused w1:p3",
    );
    let panes = s.call("pane.list", json!({}));
    assert_eq!(
        column(&panes["panes"], "pane_id"),
        json!(["w1:p1", "w1:p3", "w1:p2"])
    );
}

#[test]
fn the_layout_gives_every_rectangle_and_ratio() {
    let s = three_panes();
    let expected = json!({"type": "pane_layout", "layout": {
    "workspace_id": "w1", "tab_id": "w1:t1", "zoomed": false, "focused_pane_id": "w1:p1",
    "area": rect(0, 0, 120, 40),
    "panes": [
        {"pane_id": "w1:p1", "focused": true, "rect": rect(0, 0, 60, 40)},
        {"pane_id": "w1:p2", "focused": false, "rect": rect(60, 0, 60, 10)},
        {"pane_id": "w1:p3", "focused": false, "rect": rect(60, 10, 60, 30)}],
    "splits": [
        {"id": "split_0_root", "direction": "right", "ratio": 0.5, "rect": rect(0, 0, 120, 40)},
        {"id": "split_1_1", "direction": "down", "ratio": 0.25, "rect": rect(60, 0, 60, 40)},
    ]}});
    assert_eq!(s.call("pane.layout", json!({"pane_id": "w1:p3"})), expected);
}

#[test]
fn sizes_round_to_the_nearest_cell_and_ratios_are_clamped() {
    let s = Session::start();
    s.split("w1:p1", "right", 0.333);
    s.split("w1:p1", "down", 0.01);
    s.split("w1:p2", "down", 7.0);
    let layout = s.call("pane.layout", json!({}))["layout"].take();
    assert_eq!(column(&layout["splits"], "ratio"), json!([0.333, 0.1, 0.9]));
    let ids = json!(["split_0_root", "split_1_0", "split_2_1"]);
    assert_eq!(column(&layout["splits"], "id"), ids);
    let rects = [
        rect(0, 0, 40, 4),
        rect(0, 4, 40, 36),
        rect(40, 0, 80, 36),
        rect(40, 36, 80, 4),
    ];
    assert_eq!(column(&layout["panes"], "rect"), json!(rects));
}

#[test]
fn the_neighbour_is_the_pane_that_shares_most_of_the_edge() {
    let s = three_panes();
    for (pane, direction, neighbor) in [
        ("w1:p1", "right", Some("w1:p3")),
        ("w1:p1", "left", None),
        ("w1:p1", "up", None),
        ("w1:p2", "left", Some("w1:p1")),
        ("w1:p2", "down", Some("w1:p3")),
        ("w1:p3", "up", Some("w1:p2")),
        ("w1:p3", "right", None),
    ] {
        let expected = json!({"type": "pane_neighbor",
            "neighbor": {"pane_id": pane, "direction": direction, "neighbor_pane_id": neighbor}});
        s.check(
            "pane.neighbor",
            json!({"pane_id": pane, "direction": direction}),
            expected,
        );
    }
}

#[test]
fn edges_tell_which_sides_touch_the_border() {
    let s = three_panes();
    for edges in [
        json!({"pane_id": "w1:p1", "left": true, "right": false, "up": true, "down": true}),
        json!({"pane_id": "w1:p2", "left": false, "right": true, "up": true, "down": false}),
        json!({"pane_id": "w1:p3", "left": false, "right": true, "up": false, "down": true}),
    ] {
        let params = json!({"pane_id": edges["pane_id"]});
        s.check(
            "pane.edges",
            params,
            json!({"type": "pane_edges", "edges": edges}),
        );
    }
}

#[test]
fn the_focus_moves_by_direction() {
    let s = three_panes();
    let mut events = s.events();
    let moved = json!({"type": "pane_focus_direction", "focus": {"changed": true, "reason": null,
        "source_pane_id": "w1:p1", "focused_pane_id": "w1:p3",
        "layout": {"focused_pane_id": "w1:p3"}}});
    s.check("pane.focus_direction", json!({"direction": "right"}), moved);
    events.expect("workspace_focused w1, tab_focused w1:t1, pane_focused w1:p3");
    let stuck = json!({"focus": {"changed": false, "reason": "no_neighbor"}});
    s.check("pane.focus_direction", json!({"direction": "down"}), stuck);
    events.expect("");
}

#[test]
fn resizing_moves_the_nearest_divider() {
    let s = three_panes();
    let mut events = s.events();
    for (pane, direction, amount, ratios, second) in [
        (
            "w1:p1",
            "right",
            Some(0.1),
            [0.6, 0.25],
            rect(72, 0, 48, 10),
        ),
        ("w1:p3", "left", None, [0.55, 0.25], rect(66, 0, 54, 10)),
        (
            "w1:p3",
            "down",
            Some(0.25),
            [0.55, 0.5],
            rect(66, 0, 54, 20),
        ),
        ("w1:p1", "left", Some(5.0), [0.1, 0.5], rect(12, 0, 108, 20)),
    ] {
        let params = json!({"pane_id": pane, "direction": direction, "amount": amount});
        let expected = json!({"type": "pane_resize", "resize": {"changed": true, "pane_id": pane,
            "focused_pane_id": "w1:p1", "layout": {"panes": [{}, {"rect": second}, {}]}}});
        let result = s.check("pane.resize", params, expected);
        assert_eq!(
            column(&result["resize"]["layout"]["splits"], "ratio"),
            json!(ratios)
        );
        events.expect("layout_updated w1:t1");
    }
    let unchanged = json!({"resize": {"changed": false, "reason": "unchanged"}});
    s.check("pane.resize", json!({"direction": "up"}), unchanged);
    events.expect("");
}

#[test]
fn a_swap_keeps_the_shape_and_focuses_the_source() {
    let s = three_panes();
    let mut events = s.events();
    let params = json!({"source_pane_id": "w1:p3", "target_pane_id": "w1:p1"});
    let expected = json!({"type": "pane_swap", "swap": {"changed": true, "focused_pane_id": "w1:p3",
        "layout": {"panes": [
            {"pane_id": "w1:p3", "rect": rect(0, 0, 60, 40)},
            {"pane_id": "w1:p2", "rect": rect(60, 0, 60, 10)},
            {"pane_id": "w1:p1", "rect": rect(60, 10, 60, 30)}]}}});
    s.check("pane.swap", params, expected);
    events.expect(
        "layout_updated w1:t1, workspace_focused w1, tab_focused w1:t1, pane_focused w1:p3",
    );

    let by_direction = json!({"swap": {"source_pane_id": "w1:p2", "target_pane_id": "w1:p1",
        "layout": {"panes": [{"pane_id": "w1:p3"}, {"pane_id": "w1:p1"}, {"pane_id": "w1:p2"}]}}});
    s.check(
        "pane.swap",
        json!({"pane_id": "w1:p2", "direction": "down"}),
        by_direction,
    );
}

#[test]
fn a_swap_that_cannot_happen_says_why() {
    let s = three_panes();
    let elsewhere = s.new_tab();
    let with = |target: &str| json!({"source_pane_id": "w1:p1", "target_pane_id": target});
    for (params, reason) in [
        (json!({"direction": "left"}), "no_neighbor"),
        (with("w1:p1"), "same_pane"),
        (with("w1:p9"), "not_found"),
        (with(&elsewhere), "cross_tab"),
    ] {
        s.check(
            "pane.swap",
            params,
            json!({"swap": {"changed": false, "reason": reason}}),
        );
    }
    s.refuses("pane.swap", json!({}), "invalid_pane_swap");
}

#[test]
fn zooming_focuses_the_pane_and_keeps_the_hidden_layout() {
    let s = three_panes();
    let mut events = s.events();
    let zoomed = json!({"type": "pane_zoom", "zoom": {"changed": true, "zoom_changed": true,
        "focus_changed": true, "zoomed": true, "pane_id": "w1:p2", "focused_pane_id": "w1:p2",
        "layout": {"zoomed": true, "panes": [{}, {"rect": rect(60, 0, 60, 10)}, {}]}}});
    s.check("pane.zoom", json!({"pane_id": "w1:p2"}), zoomed);
    events.expect(
        "layout_updated w1:t1, workspace_focused w1, tab_focused w1:t1, pane_focused w1:p2",
    );

    let stays = |reason: &str| json!({"zoom": {"changed": false, "reason": reason}});
    s.check("pane.zoom", json!({"mode": "on"}), stays("already_zoomed"));
    let back = json!({"zoom": {"zoomed": false, "zoom_changed": true, "focus_changed": false}});
    s.check("pane.zoom", json!({"mode": "toggle"}), back);
    s.check(
        "pane.zoom",
        json!({"mode": "off"}),
        stays("already_unzoomed"),
    );
    events.expect("layout_updated w1:t1");
    s.call("tab.create", json!({"focus": true}));
    s.check("pane.zoom", json!({}), stays("single_pane"));
}
