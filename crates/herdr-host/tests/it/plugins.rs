//! What the host adds to Herdr's plugins, or does where one conformance session cannot look.

use std::fs;

use serde_json::{Value, json};

use crate::support::{TestHost, eventually, is_running, text};

fn manifest(id: &str, body: &str) -> String {
    format!(
        "id = \"{id}\"\nname = \"Tools\"\nversion = \"1\"\nmin_herdr_version = \"0.8.2\"\n{body}\n"
    )
}

fn action(script: &str) -> String {
    format!("[[actions]]\nid = \"go\"\ntitle = \"Go\"\ncommand = [\"sh\", \"-c\", '{script}']\n")
}

fn hook(event: &str, script: &str) -> String {
    format!("[[events]]\non = \"{event}\"\ncommand = [\"sh\", \"-c\", '{script}']\n")
}

async fn link(t: &TestHost, dir: &str, manifest: &str) -> Value {
    let path = t.write(&format!("{dir}/herdr-plugin.toml"), manifest);
    t.call("plugin.link", json!({"path": path})).await["plugin"].take()
}

async fn logs(t: &TestHost) -> Vec<Value> {
    let mut list = t.call("plugin.log.list", json!({"limit": 1000})).await;
    serde_json::from_value(list["logs"].take()).expect("a list")
}

/// The log, once nothing runs.
async fn finished(t: &TestHost) -> Vec<Value> {
    let ended = async || logs(t).await.iter().all(|log| log["status"] != "running");
    eventually("the commands end", ended).await;
    logs(t).await
}

async fn invoke(t: &TestHost, action_id: &str) -> Value {
    t.call("plugin.action.invoke", json!({"action_id": action_id}))
        .await;
    finished(t).await.pop().expect("a run")
}

#[tokio::test]
async fn a_manifest_from_windows_is_the_same_plugin() {
    let t = TestHost::start().await;
    let clean = manifest("tools", &action("true"));
    let plugin = link(&t, "tools", &clean).await;
    assert_eq!(plugin["actions"][0]["id"], "go");
    let saved = format!("\u{feff}\r\n{}\r\n", clean.replace('\n', "  \r\n"));
    assert_eq!(link(&t, "tools", &saved).await, plugin);
    let path = format!("{}/tools/", t.home.display());
    assert_eq!(
        t.call("plugin.link", json!({"path": path})).await["plugin"],
        plugin
    );
}

#[tokio::test]
async fn a_manifest_that_cannot_be_read_is_named() {
    let t = TestHost::start().await;
    let utf16: Vec<u8> = "\u{feff}id = 1"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (bytes, cause) in [
        (utf16, "UTF-8"),
        (vec![b'#'; (256 << 10) + 1], "262144 bytes"),
    ] {
        let path = t.write("tools/herdr-plugin.toml", bytes);
        let (code, message) = t
            .begin("plugin.link", json!({"path": path}))
            .await
            .error()
            .await;
        assert_eq!(code, "plugin_manifest_read_failed");
        assert!(
            message.contains("herdr-plugin.toml") && message.contains(cause),
            "{message}"
        );
    }
}

#[tokio::test]
async fn links_outlast_a_restart_which_runs_the_start_up_commands() {
    let mut t = TestHost::start().await;
    t.shell().await;
    let body = "[[startup]]\ncommand = [\"printenv\", \"HERDR_PLUGIN_EVENT\"]\n".to_owned()
        + &hook("pane.focused", "true");
    link(&t, "on", &manifest("on", &body)).await;
    link(&t, "off", &manifest("off", &body)).await;
    t.call("plugin.disable", json!({"plugin_id": "off"})).await;
    let before = t.call("plugin.list", json!({})).await;
    assert!(logs(&t).await.is_empty());

    t.restart().await;
    assert_eq!(t.call("plugin.list", json!({})).await, before);
    let [run] = &finished(&t).await[..] else {
        panic!("one run")
    };
    assert_eq!([&run["plugin_id"], &run["stdout"]], ["on", "startup\n"]);
}

#[tokio::test]
async fn an_edited_manifest_counts_at_once_and_a_broken_one_is_a_warning() {
    let t = TestHost::start().await;
    link(&t, "tools", &manifest("tools", &action("echo one"))).await;
    t.write(
        "tools/herdr-plugin.toml",
        manifest("tools", &action("echo two")),
    );
    assert_eq!(invoke(&t, "go").await["stdout"], "two\n");

    t.write("tools/herdr-plugin.toml", "[");
    let list = t.call("plugin.list", json!({})).await;
    assert!(text(&list["plugins"][0]["warnings"][0]).starts_with("manifest unavailable: "));
    let go = json!({"plugin_id": "tools", "action_id": "go"});
    assert_eq!(
        t.refused("plugin.action.invoke", go).await,
        "plugin_manifest_unavailable"
    );
    assert_eq!(
        t.call("plugin.unlink", json!({"plugin_id": "tools"})).await["removed"],
        true
    );
}

#[tokio::test]
async fn an_unreadable_registry_is_not_overwritten() {
    let t = TestHost::start().await;
    t.write("state/plugins.json", "[{");
    let path = t.write("tools/herdr-plugin.toml", manifest("tools", ""));
    assert_eq!(
        t.refused("plugin.link", json!({"path": path})).await,
        "plugin_registry_load_failed"
    );
    assert_eq!(t.file("state/plugins.json"), b"[{");
}

#[tokio::test]
async fn every_plugin_has_directories_of_its_own() {
    let t = TestHost::start().await;
    for (dir, id) in [("a", ".."), ("b", "tools"), ("c", "Tools")] {
        link(
            &t,
            dir,
            &manifest(id, &action("mkdir \"$HERDR_PLUGIN_STATE_DIR/mine\"")),
        )
        .await;
        assert_eq!(invoke(&t, &format!("{id}.go")).await["status"], "succeeded");
    }
    assert_eq!(
        fs::read_dir(t.home.join("state/plugins"))
            .expect("a listing")
            .count(),
        3
    );
    assert_eq!(
        t.refused("plugin.action.invoke", json!({"action_id": "go"}))
            .await,
        "ambiguous_plugin_action"
    );
}

#[tokio::test]
async fn a_command_inherits_no_other_panes_names_and_its_output_is_cut() {
    let t = TestHost::start_with(|config| {
        drop(config.env.insert("HERDR_PANE_ID".into(), "w9:p9".into()))
    })
    .await;
    let script = "echo ${HERDR_PANE_ID-none} >&2; yes | head -c 1000000";
    link(&t, "tools", &manifest("tools", &action(script))).await;
    let run = invoke(&t, "go").await;
    assert_eq!([&run["status"], &run["stderr"]], ["succeeded", "none\n"]);
    assert_eq!(
        run["stdout"],
        "y\n".repeat(32 << 10) + "\n[cut after 65536 bytes]"
    );
}

#[tokio::test]
async fn a_program_is_found_in_the_plugin_or_logged_as_missing() {
    let t = TestHost::start().await;
    let body = "[[actions]]\nid = \"go\"\ntitle = \"Go\"\ncommand = [\"bin/say\", \"$HOME\"]";
    link(&t, "tools", &manifest("tools", body)).await;
    let run = invoke(&t, "go").await;
    assert_eq!(run["status"], "failed");
    assert!(text(&run["error"]).contains("No such file"), "{run}");

    fs::create_dir(t.home.join("tools/bin")).expect("bin");
    std::os::unix::fs::symlink("/bin/sh", t.home.join("tools/bin/say")).expect("a link");
    t.write("tools/$HOME", "echo said");
    assert_eq!(invoke(&t, "go").await["stdout"], "said\n");
}

#[tokio::test]
async fn runs_are_limited_the_log_is_bounded_and_stopping_ends_them() {
    let mut t = TestHost::start().await;
    t.shell().await;
    let script = "sleep 600 & echo $! >> \"$HOME/pids\"; wait";
    link(
        &t,
        "tools",
        &manifest("tools", &(action("true") + &hook("tab.renamed", script))),
    )
    .await;
    for _ in 0..250 {
        t.call("tab.rename", json!({"tab_id": "w1:t1", "label": "x"}))
            .await;
    }
    let go = json!({"action_id": "go"});
    assert_eq!(
        t.refused("plugin.action.invoke", go).await,
        "plugin_command_limit_reached"
    );
    let logs = logs(&t).await;
    let count = |status: &str| logs.iter().filter(|log| log["status"] == status).count();
    assert_eq!([count("running"), count("failed")], [32, 168]);

    let pids = |t: &TestHost| -> Vec<u32> {
        let listed = String::from_utf8(t.file("pids")).expect("text");
        listed
            .lines()
            .map(|pid| pid.parse().expect("a pid"))
            .collect()
    };
    eventually("all have begun", async || pids(&t).len() == 32).await;
    t.host.take().expect("a host").shutdown().await;
    eventually("all have ended", async || {
        !pids(&t).into_iter().any(is_running)
    })
    .await;
}

#[tokio::test]
async fn a_hook_is_told_of_its_events_own_pane_and_frequent_events_run_nothing() {
    let t = TestHost::start().await;
    t.shell().await;
    let script = "echo $HERDR_PLUGIN_EVENT $HERDR_WORKSPACE_ID $HERDR_PANE_ID";
    let events = [
        "pane.agent_status_changed",
        "pane.closed",
        "pane.updated",
        "layout.updated",
    ];
    link(
        &t,
        "tools",
        &manifest("tools", &events.map(|event| hook(event, script)).concat()),
    )
    .await;
    let pane = t.shell().await;
    t.report(&pane, "blocked").await;
    t.call("pane.close", json!({"pane_id": pane})).await;
    let said: Vec<_> = finished(&t)
        .await
        .iter()
        .map(|run| text(&run["stdout"]))
        .collect();
    assert_eq!(
        said,
        [
            "pane.agent_status_changed w2 w2:p1\n",
            "pane.closed w2 w2:p1\n"
        ]
    );
}

#[tokio::test]
async fn an_overlay_gives_back_the_focus_and_the_zoom() {
    let t = TestHost::start().await;
    let pane = t.shell().await;
    t.call("pane.split", json!({"direction": "down"})).await;
    t.call("pane.zoom", json!({"pane_id": pane})).await;
    let body = "[[panes]]\nid = \"menu\"\ntitle = \"Menu\"\ncommand = [\"head\", \"-1\"]";
    link(&t, "tools", &manifest("tools", body)).await;
    let mut open = json!({"plugin_id": "tools", "entrypoint": "menu"});
    let overlay =
        text(&t.call("plugin.pane.open", open.clone()).await["plugin_pane"]["pane"]["pane_id"]);
    let zoomed_on = async |pane: &str| {
        let layout = t.call("pane.layout", json!({})).await["layout"].take();
        layout["zoomed"] == true && layout["focused_pane_id"] == pane
    };
    assert!(zoomed_on(&overlay).await);
    t.run(&overlay, "chosen").await;
    eventually("the overlay goes", async || zoomed_on(&pane).await).await;

    open["direction"] = "down".into();
    assert_eq!(
        t.refused("plugin.pane.open", open.clone()).await,
        "invalid_params"
    );
    open["placement"] = "popup".into();
    assert_eq!(t.refused("plugin.pane.open", open).await, "unsupported");
}

#[tokio::test]
async fn a_view_goes_with_its_plugin() {
    let t = TestHost::start().await;
    let view = json!({"source": "plugin:tools"});
    for (method, code) in [
        ("plugin.disable", "plugin_disabled"),
        ("plugin.unlink", "plugin_not_found"),
    ] {
        link(&t, "tools", &manifest("tools", "")).await;
        assert_eq!(t.call("agent.view.set", view.clone()).await["active"], true);
        t.call(method, json!({"plugin_id": "tools"})).await;
        assert_eq!(
            t.call("agent.view.clear", json!({"source": "other"})).await["active"],
            false
        );
        assert_eq!(t.refused("agent.view.set", view.clone()).await, code);
    }
}
