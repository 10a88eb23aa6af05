//! Plugins in Herdr's manifest format: linking, actions, event hooks and panes.

use serde_json::{Value, json};

use crate::harness::{Session, has};

const ID: &str = "example.tools";

const HEAD: &str = r#"id = "example.tools"
name = "Tools"
version = "0.1.0"
min_herdr_version = "0.7.0"
description = "Small helpers"
platforms = ["linux", "macos"]
"#;

const BODY: &str = r#"
[[actions]]
id = "greet"
title = "Greet"
contexts = ["workspace"]
command = ["sh", "greet.sh"]

[[actions]]
id = "fail"
title = "Fail"
command = ["sh", "-c", "echo oops >&2; exit 3"]

[[actions]]
id = "foreign"
title = "Windows only"
platforms = ["windows"]
command = ["cmd"]

[[events]]
on = "tab.renamed"
command = ["sh", "-c", "echo $HERDR_PLUGIN_EVENT >&2; printenv HERDR_PLUGIN_EVENT_JSON"]

[[panes]]
id = "board"
title = "Board"
placement = "split"
command = ["sh", "-c", "echo $HERDR_PLUGIN_ENTRYPOINT_ID $ROLE; cat"]

[[link_handlers]]
id = "issue"
title = "Open issue"
pattern = "^https://example\\.com/[0-9]+$"
action = "greet"
"#;

const GREET: &str = r#"echo $HERDR_ENV $HERDR_PLUGIN_ID $HERDR_PLUGIN_ACTION_ID
echo $HERDR_WORKSPACE_ID $HERDR_TAB_ID $HERDR_PANE_ID
echo $HERDR_PLUGIN_ROOT $HERDR_SOCKET_PATH
test -d "$HERDR_PLUGIN_CONFIG_DIR" && test -d "$HERDR_PLUGIN_STATE_DIR" &&
    printenv HERDR_PLUGIN_CONTEXT_JSON >&2
"#;

fn write_plugin(s: &Session, manifest: &str) -> Value {
    s.write("tools/herdr-plugin.toml", manifest);
    s.write("tools/greet.sh", GREET);
    json!({"path": s.path("tools")})
}

fn with_plugin() -> Session {
    let s = Session::start();
    s.call("plugin.link", write_plugin(&s, &format!("{HEAD}{BODY}")));
    s
}

/// The newest log, once it has this status.
fn await_log(s: &Session, status: &str) -> Value {
    let expected = json!({"type": "plugin_log_list", "logs": [{"status": status}]});
    s.until(
        "plugin.log.list",
        json!({"plugin_id": ID, "limit": 1}),
        expected,
    )["logs"][0]
        .take()
}

fn parsed(text: &Value) -> Value {
    serde_json::from_str(text.as_str().unwrap()).unwrap()
}

#[test]
fn a_linked_plugin_is_described_until_it_is_unlinked() {
    let s = Session::empty();
    let plugin = json!({"plugin_id": ID, "name": "Tools", "version": "0.1.0", "enabled": true,
        "min_herdr_version": "0.7.0", "description": "Small helpers", "warnings": null,
        "plugin_root": s.path("tools"), "manifest_path": s.path("tools/herdr-plugin.toml"),
        "platforms": ["linux", "macos"], "source": {"kind": "local"},
        "actions": [{"id": "fail"}, {"id": "foreign", "platforms": ["windows"]},
            {"id": "greet", "contexts": ["workspace"], "command": ["sh", "greet.sh"]}],
        "events": [{"on": "tab.renamed"}], "panes": [{"id": "board", "placement": "split"}],
        "link_handlers": [{"id": "issue", "action": "greet"}]});
    let linked = json!({"type": "plugin_linked", "plugin": plugin});
    s.check(
        "plugin.link",
        write_plugin(&s, &format!("{HEAD}{BODY}")),
        linked.clone(),
    );
    s.check(
        "plugin.link",
        json!({"path": s.path("tools/herdr-plugin.toml")}),
        linked,
    );
    s.check(
        "plugin.list",
        json!({}),
        json!({"type": "plugin_list", "plugins": [plugin]}),
    );
    s.check(
        "plugin.list",
        json!({"plugin_id": "other"}),
        json!({"plugins": []}),
    );

    for removed in [true, false] {
        let expected = json!({"type": "plugin_unlinked", "plugin_id": ID, "removed": removed});
        s.check("plugin.unlink", json!({"plugin_id": ID}), expected);
    }
    s.check("plugin.list", json!({}), json!({"plugins": []}));
    s.refuses(
        "plugin.enable",
        json!({"plugin_id": ID}),
        "plugin_not_found",
    );
    assert_eq!(s.file("tools/greet.sh"), GREET);
}

#[test]
fn a_bad_manifest_is_refused_with_its_own_code() {
    let s = Session::empty();
    s.refuses(
        "plugin.link",
        json!({"path": s.path("app")}),
        "plugin_manifest_not_found",
    );
    for (good, bad, code) in [
        ("name = ", "name ", "plugin_manifest_parse_failed"),
        ("example.tools", "a b", "invalid_plugin_id"),
        ("\"Tools\"", "\" \"", "invalid_plugin_name"),
        ("0.7.0", "soon", "invalid_plugin_min_herdr_version"),
        ("0.7.0", "99.0.0", "plugin_requires_newer_herdr"),
        ("\"fail\"", "\"greet\"", "duplicate_plugin_action_id"),
        ("[\"cmd\"]", "[]", "invalid_plugin_command"),
        ("[0-9]+", "(", "invalid_plugin_link_handler_pattern"),
        (
            "action = \"greet\"",
            "action = \"absent\"",
            "invalid_plugin_link_handler_action",
        ),
    ] {
        let manifest = format!("{HEAD}{BODY}").replace(good, bad);
        s.refuses("plugin.link", write_plugin(&s, &manifest), code);
    }
    s.check("plugin.list", json!({}), json!({"plugins": []}));
}

#[test]
fn a_hook_on_a_frequent_event_is_a_warning() {
    let s = Session::empty();
    let manifest = format!("{HEAD}{BODY}").replace("tab.renamed", "pane.updated");
    let warned = json!({"plugin": {"warnings": ["unknown event 'pane.updated'"]}});
    s.check("plugin.link", write_plugin(&s, &manifest), warned);
}

#[test]
fn an_action_runs_in_the_plugins_directory_with_its_context() {
    let s = with_plugin();
    let greet = json!({"plugin_id": ID, "action_id": "greet", "title": "Greet",
        "platforms": ["linux", "macos"]});
    let list = json!({"type": "plugin_action_list",
        "actions": [{"action_id": "fail"}, {"action_id": "foreign"}, greet]});
    s.check("plugin.action.list", json!({"plugin_id": ID}), list);

    let context = json!({"workspace_id": "w1", "workspace_label": "main", "tab_id": "w1:t1",
        "workspace_cwd": s.path("app"), "focused_pane_id": "w1:p1", "invocation_source": "api",
        "correlation_id": "r1", "selected_text": "$(x)"});
    let params = json!({"action_id": "example.tools.greet", "context": {"selected_text": "$(x)"}});
    let invoked = json!({"type": "plugin_action_invoked", "action": greet, "context": context,
        "log": {"status": "running", "exit_code": null}});
    let started = s.check("plugin.action.invoke", params, invoked);

    let log = await_log(&s, "succeeded");
    let (root, socket) = (s.path("tools"), s.socket.display());
    let stdout = format!("1 {ID} greet\nw1 w1:t1 w1:p1\n{root} {socket}\n");
    has(
        &log,
        json!({"log_id": started["log"]["log_id"], "exit_code": 0, "stdout": stdout}),
    );
    has(&parsed(&log["stderr"]), context);
    assert!(log["finished_unix_ms"].as_u64() >= log["started_unix_ms"].as_u64());
}

#[test]
fn a_failing_action_is_logged_and_an_impossible_one_refused() {
    let s = with_plugin();
    s.call("plugin.action.invoke", json!({"action_id": "fail"}));
    let failure = json!({"action_id": "fail", "exit_code": 3, "stderr": "oops\n"});
    has(&await_log(&s, "failed"), failure);
    s.refuses(
        "plugin.action.invoke",
        json!({"action_id": "absent"}),
        "plugin_action_not_found",
    );
    s.refuses(
        "plugin.action.invoke",
        json!({"action_id": "foreign"}),
        "platform_unsupported",
    );
}

#[test]
fn a_hook_gets_its_event_only_while_the_plugin_is_enabled() {
    let s = with_plugin();
    let rename = |label: &str| s.call("tab.rename", json!({"tab_id": "w1:t1", "label": label}));
    let disabled = json!({"type": "plugin_disabled", "plugin": {"enabled": false}});
    s.check("plugin.disable", json!({"plugin_id": ID}), disabled);
    rename("unheard");
    s.refuses(
        "plugin.action.invoke",
        json!({"action_id": "greet"}),
        "plugin_disabled",
    );
    let board = json!({"plugin_id": ID, "entrypoint": "board"});
    s.refuses("plugin.pane.open", board, "plugin_disabled");

    let enabled = json!({"type": "plugin_enabled", "plugin": {"enabled": true}});
    s.check("plugin.enable", json!({"plugin_id": ID}), enabled);
    rename("heard");
    let log = await_log(&s, "succeeded");
    has(
        &log,
        json!({"event": "tab.renamed", "action_id": null, "stderr": "tab.renamed\n"}),
    );
    let event = json!({"event": "tab_renamed", "data": {"tab_id": "w1:t1", "label": "heard"}});
    has(&parsed(&log["stdout"]), event);
    s.check("plugin.log.list", json!({}), json!({"logs": [{}]}));
}

#[test]
fn a_plugin_pane_is_an_ordinary_pane_that_the_plugin_may_close() {
    let s = with_plugin();
    let mut events = s.events();
    let params = json!({"plugin_id": ID, "entrypoint": "board", "env": {"ROLE": "lead"}});
    let opened = json!({"type": "plugin_pane_opened", "plugin_pane": {"plugin_id": ID,
        "entrypoint": "board", "pane": {"pane_id": "w1:p2", "tab_id": "w1:t1", "label": "Board",
            "cwd": s.path("tools"), "focused": false}}});
    s.check("plugin.pane.open", params, opened);
    events.expect("pane_created w1:p2, layout_updated w1:t1");
    s.await_line("w1:p2", "board lead");

    let focused =
        json!({"type": "plugin_pane_focused", "plugin_pane": {"pane": {"focused": true}}});
    s.check("plugin.pane.focus", json!({"pane_id": "w1:p2"}), focused);
    for method in ["plugin.pane.focus", "plugin.pane.close"] {
        s.refuses(method, json!({"pane_id": "w1:p1"}), "plugin_pane_not_found");
    }
    let closed = json!({"type": "plugin_pane_closed", "pane_id": "w1:p2"});
    s.check("plugin.pane.close", json!({"pane_id": "w1:p2"}), closed);
    s.check(
        "pane.list",
        json!({}),
        json!({"panes": [{"pane_id": "w1:p1", "focused": true}]}),
    );
}

#[test]
fn the_request_chooses_where_a_plugin_pane_goes() {
    let s = with_plugin();
    let open = |placement: &str| {
        let params = json!({"plugin_id": ID, "entrypoint": "board", "placement": placement});
        s.call("plugin.pane.open", params)["plugin_pane"]["pane"].take()
    };
    has(&open("tab"), json!({"tab_id": "w1:t2", "focused": false}));
    has(&open("zoomed"), json!({"tab_id": "w1:t1", "focused": true}));
    let zoomed = json!({"layout": {"zoomed": true, "focused_pane_id": "w1:p3"}});
    s.check("pane.layout", json!({}), zoomed);
    let absent = json!({"plugin_id": ID, "entrypoint": "absent"});
    s.refuses("plugin.pane.open", absent, "plugin_pane_not_found");
}
