//! The socket, the framing of requests, and the methods about the server as a whole.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::harness::{KINDS, Session, column, either, eventually, has};

#[test]
fn ping_names_the_protocol() {
    let s = Session::empty();
    // Our host also speaks protocol 22, and clients written for it refuse any other number.
    let expected = json!({"type": "pong", "protocol": either(20, 22),
        "version": either("0.8.2", env!("CARGO_PKG_VERSION")),
        "capabilities": {"live_handoff": either(true, false)}});
    s.check("ping", json!({}), expected);
}

#[test]
fn the_socket_is_private() {
    let s = Session::empty();
    s.call("ping", json!({}));
    let mode = fs::metadata(&s.socket).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_connection_serves_one_request_and_forgives_crlf_and_unknown_fields() {
    let s = Session::empty();
    let line = r#"{"id":"é 1","method":"tab.list","params":{"new":1},"newer":2}"#;
    let mut connection = s.send_raw(format!("{line}\r\n{line}\n").as_bytes());
    let expected = json!({"id": "é 1", "result": {"type": "tab_list", "tabs": []}});
    assert_eq!(connection.reply(), expected);
    assert!(connection.has_ended());
}

#[test]
fn a_line_that_is_no_request_is_refused() {
    let s = Session::empty();
    for line in ["nonsense", "[]", r#"{"id":1,"method":"ping","params":{}}"#] {
        let reply = s.send_raw(format!("{line}\n").as_bytes()).reply();
        has(
            &reply,
            json!({"id": "", "error": {"code": "invalid_request"}}),
        );
    }
    // Our host skips blank lines, where Herdr hangs up.
    let padded = b"\n{\"id\":\"x\",\"method\":\"ping\",\"params\":{}}\n";
    let reply = s.send_raw(either(&b"\n"[..], &padded[..])).reply();
    assert_eq!(reply["id"], either(Value::Null, json!("x")));
}

#[test]
fn an_unknown_method_or_a_bad_parameter_is_an_invalid_request() {
    let s = Session::start();
    for request in [
        json!({"id": "x", "method": "no.such", "params": {}}),
        json!({"id": "x", "method": "ping"}),
        json!({"id": "x", "method": "pane.get", "params": {}}),
        json!({"id": "x", "method": "pane.get", "params": {"pane_id": 7}}),
        json!({"id": "x", "method": "pane.split", "params": {"direction": "sideways"}}),
        json!({"id": "x", "method": "pane.read", "params": {"pane_id": "w1:p1", "source": "all"}}),
        json!({"id": "x", "method": "events.subscribe",
            "params": {"subscriptions": [{"type": "no.such"}]}}),
    ] {
        let reply = s.send_raw(format!("{request}\n").as_bytes()).reply();
        assert_eq!(reply["error"]["code"], "invalid_request", "{request}");
        // Herdr drops the id of a request that it cannot parse, although it is there to be read.
        assert_eq!(reply["id"], either("", "x"), "{request}");
    }
}

#[test]
fn a_request_over_one_mebibyte_is_not_served() {
    let s = Session::empty();
    let padded = |bytes: usize| {
        let request = json!({"id": "x", "method": "ping", "params": {"pad": "a".repeat(bytes)}});
        s.send_raw(format!("{request}\n").as_bytes()).reply()
    };
    assert_eq!(padded(100_000)["result"]["type"], "pong");
    assert_eq!(padded(1 << 20)["result"], Value::Null);
    s.check("ping", json!({}), json!({"type": "pong"}));
}

#[test]
fn an_empty_session_has_nothing_to_act_on() {
    let s = Session::empty();
    let empty = json!({"type": "session_snapshot", "snapshot": {
        "workspaces": [], "tabs": [], "panes": [], "layouts": [], "agents": [],
        "focused_workspace_id": null, "focused_tab_id": null, "focused_pane_id": null}});
    s.check("session.snapshot", json!({}), empty);
    s.refuses("pane.current", json!({}), "pane_not_found");
    s.refuses("pane.layout", json!({}), "pane_not_found");
    s.refuses(
        "pane.split",
        json!({"direction": "right"}),
        "pane_not_found",
    );
    s.refuses("tab.create", json!({}), "workspace_not_found");
    s.refuses("layout.export", json!({}), "layout_not_found");
}

#[test]
fn the_snapshot_agrees_with_the_lists() {
    let s = Session::start();
    s.split("w1:p1", "right", 0.5);
    s.new_tab();
    s.call("workspace.create", json!({"label": "other"}));
    s.report("w1:p2", "blocked");

    let snapshot = s.call("session.snapshot", json!({}))["snapshot"].take();
    let focus = json!({"focused_workspace_id": "w1", "focused_tab_id": "w1:t1",
        "focused_pane_id": "w1:p1", "protocol": either(20, 22)});
    has(&snapshot, focus);
    assert_eq!(
        snapshot["workspaces"],
        s.call("workspace.list", json!({}))["workspaces"]
    );
    assert_eq!(snapshot["tabs"], s.call("tab.list", json!({}))["tabs"]);
    assert_eq!(
        snapshot["layouts"][0],
        s.call("pane.layout", json!({}))["layout"]
    );
    let tabs = column(&snapshot["layouts"], "tab_id");
    assert_eq!(tabs, json!(["w1:t1", "w1:t2", "w2:t1"]));
    let panes = column(&snapshot["panes"], "pane_id");
    assert_eq!(panes, json!(["w1:p1", "w1:p2", "w1:p3", "w2:p1"]));
    has(
        &snapshot["agents"],
        json!([{"pane_id": "w1:p2", "agent_status": "blocked"}]),
    );
}

#[test]
fn reloading_reports_success_and_the_known_agents() {
    let s = Session::empty();
    let applied = json!({"type": "config_reload", "status": "applied", "diagnostics": []});
    s.check("server.reload_config", json!({}), applied);
    for (method, tag) in [
        ("server.agent_manifests", "agent_manifest_status"),
        ("server.reload_agent_manifests", "agent_manifest_reload"),
    ] {
        let result = s.check(method, json!({}), json!({"type": tag}));
        let agents = column(&result["manifests"], "agent");
        for kind in KINDS {
            assert!(
                agents.as_array().unwrap().contains(&json!(kind)),
                "{agents}"
            );
        }
    }
}

#[test]
fn a_notification_is_checked_but_has_nowhere_to_show() {
    let s = Session::empty();
    let params = json!({"title": "Built", "body": "api", "position": "top-left", "sound": "done"});
    let unseen = json!({"type": "notification_show", "shown": false, "reason": "disabled"});
    s.check("notification.show", params, unseen);
    s.refuses(
        "notification.show",
        json!({"title": " \n"}),
        "invalid_params",
    );
}

#[test]
fn desktop_methods_do_nothing_without_a_desktop() {
    let s = Session::start();
    // Herdr could do these with a window attached. Our host never has one, and says so.
    let pane = json!({"pane_id": "w1:p1"});
    let image = json!({"pane_id": "w1:p1", "format": "rgb", "image_width": 1, "image_height": 1,
        "data_base64": "AAAA"});
    for (method, params, code) in [
        ("pane.graphics.info", pane.clone(), "feature_disabled"),
        ("pane.graphics.clear", pane, "feature_disabled"),
        ("pane.graphics.set", image, "feature_disabled"),
        ("popup.close", json!({}), "popup_not_open"),
    ] {
        s.refuses(method, params, either(code, "unsupported"));
    }
    for (method, params) in [
        ("client.window_title.set", json!({"title": "api"})),
        ("client.window_title.clear", json!({})),
    ] {
        let expected = either(
            json!({"result": {"changed": false, "reason": "no_foreground_client"}}),
            json!({"error": {"code": "unsupported"}}),
        );
        has(&s.begin(method, params).reply(), expected);
    }
}

#[test]
fn live_handoff_is_refused_where_it_is_not_advertised() {
    let s = Session::empty();
    let pong = s.call("ping", json!({}));
    assert_eq!(pong["capabilities"]["live_handoff"], either(true, false));
    // Herdr would start a second server, which this test could not end.
    if either(false, true) {
        s.refuses("server.live_handoff", json!({}), "unsupported");
    }
}

#[test]
fn stop_answers_then_removes_the_socket() {
    let s = Session::start();
    s.ok("server.stop", json!({}));
    eventually("the socket to go", || {
        (!s.socket.exists()).then_some(()).ok_or("it is there")
    });
}
