use std::collections::BTreeSet;

use herdr_proto::terminal::{ClientMessage, ServerMessage};
use herdr_proto::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Reads a line, and checks that it is written back exactly.
#[track_caller]
fn read<T: DeserializeOwned + Serialize>(line: Value) -> T {
    let typed: T = serde_json::from_value(line.clone()).unwrap();
    assert_eq!(json!(typed), line);
    typed
}

#[test]
fn the_tables_cover_protocol_22_and_the_graphics_stream() {
    assert_eq!(Method::NAMES.iter().collect::<BTreeSet<_>>().len(), 92 + 11);
    assert!(Method::NAMES.contains(&"pane.graphics.stream"));
    assert_eq!(EventKind::NAMES.len(), 26);
}

#[test]
fn unknown_methods_results_codes_and_kinds_survive() {
    let request: Request =
        read(json!({"id": "1", "method": "pane.dance", "params": [1], "trace": 2}));
    assert!(matches!(request.method, Method::Other { name, .. } if name == "pane.dance"));

    let response: Response = read(json!({"id": "1", "result": {"type": "danced", "steps": 3}}));
    assert_eq!(response.into_result().unwrap().tag(), "danced");

    let response: Response =
        read(json!({"id": "1", "error": {"code": "tired", "message": "", "retry": 1}}));
    assert_eq!(
        response.into_result().unwrap_err().code,
        ErrorCode::Other("tired".into())
    );

    for data in [
        json!({"type": "moon_rose", "phase": 3}),
        json!({"phase": 3}),
        json!(3),
    ] {
        assert_eq!(
            read::<Event>(json!({"event": "moon_rose", "data": data})).name(),
            "moon_rose"
        );
    }
    assert_eq!(
        read::<Subscription>(json!({"type": "moon.rose", "phase": 3})).tag(),
        "moon.rose"
    );
    assert_eq!(
        read::<AgentStatus>(json!("asleep")),
        AgentStatus::Other("asleep".into())
    );
    assert_eq!(read::<AgentStatus>(json!("unknown")), AgentStatus::Unknown);
}

#[test]
fn a_known_shape_with_a_bad_field_names_it_and_not_its_value() {
    for (method, params, says) in [
        ("pane.get", json!({}), "missing field `pane_id` at `params`"),
        (
            "pane.get",
            json!(["w1:p1"]),
            "expected an object at `params`",
        ),
        (
            "pane.send_keys",
            json!({"pane_id": "p", "keys": "hunter2"}),
            "expected an array at `params.keys`",
        ),
        (
            "tab.create",
            json!({"env": {"KEY": 7}}),
            "expected a string at `params.env.KEY`",
        ),
        (
            "tab.create",
            json!({"focus": null}),
            "expected true or false at `params.focus`",
        ),
        (
            "tab.move",
            json!({"tab_id": "t", "insert_index": -1}),
            "expected a whole number, 0 or more at `params.insert_index`",
        ),
        (
            "events.subscribe",
            json!({"subscriptions": [{"type": "pane.closed"}, {"type": "pane.output_matched", "pane_id": "p", "source": "recent"}]}),
            "missing field `match` at `params.subscriptions.1`",
        ),
    ] {
        let line = json!({"id": "1", "method": method, "params": params});
        assert_eq!(
            serde_json::from_value::<Request>(line)
                .unwrap_err()
                .to_string(),
            says
        );
    }
    let event =
        json!({"event": "pane.scroll_changed", "data": {"pane_id": "p", "workspace_id": "w"}});
    assert_eq!(
        serde_json::from_value::<Event>(event)
            .unwrap_err()
            .to_string(),
        "missing field `scroll` at `data`"
    );
}

#[test]
fn the_wires_defaults_are_the_types_defaults() {
    let method = Method::from_parts(
        "pane.read",
        json!({"pane_id": "", "source": "visible", "lines": null}),
    )
    .unwrap();
    assert_eq!(method, call::PaneRead::default().into());
    assert_eq!(
        method.params(),
        json!({"pane_id": "", "source": "visible", "format": "text", "strip_ansi": true})
    );
    assert_eq!(
        json!(PaneSendInputParams::default()),
        json!({"pane_id": ""})
    );
}

#[test]
fn a_null_token_is_kept_because_it_removes_one() {
    let params = json!({"workspace_id": "w1", "source": "me", "tokens": {"gone": null}});
    assert_eq!(
        read::<WorkspaceReportMetadataParams>(params).tokens["gone"],
        None
    );
}

#[test]
fn an_unknown_field_cannot_replace_a_known_one() {
    let mut target = PaneTarget::from(PaneId::from("w1:p1"));
    target.extra.insert("pane_id".into(), "w9:p9".into());
    assert_eq!(json!(target), json!({"pane_id": "w1:p1"}));
}

#[test]
fn session_wide_subscriptions_are_all_that_need_no_pane() {
    let schema = schemars::schema_for!(Subscription).to_value();
    let plain = schema["oneOf"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|variant| variant["required"] == json!(["type"]));
    let expected: Vec<_> = plain
        .map(|variant| json!({"type": variant["properties"]["type"]["const"]}))
        .collect();
    assert_eq!(json!(Subscription::session_wide()), json!(expected));
}

#[test]
fn terminal_lines_have_herdrs_shape() {
    let frame = json!({"type": "terminal.frame", "seq": 1, "encoding": "ansi", "width": 80, "height": 24, "full": true, "bytes": "G1sySg=="});
    assert_eq!(
        read::<ServerMessage>(frame),
        ServerMessage::frame(1, 80, 24, true, "\x1b[2J")
    );
    assert_eq!(
        read::<ClientMessage>(json!({"type": "terminal.input", "bytes": "/w=="})),
        ClientMessage::input([0xff])
    );
    let error =
        serde_json::from_value::<ClientMessage>(json!({"type": "terminal.input", "bytes": "!"}));
    assert_eq!(error.unwrap_err().to_string(), "expected base64 at `bytes`");

    let capabilities = ServerCapabilities::default().with_terminal_socket("/run/t.sock");
    let capabilities: ServerCapabilities = read(json!(capabilities));
    assert_eq!(capabilities.terminal_socket(), Some("/run/t.sock".as_ref()));
}
