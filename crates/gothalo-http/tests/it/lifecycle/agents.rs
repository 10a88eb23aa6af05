//! `/agents/available`, `/agent/start`, `/agent/stop` and `/agent/restart`, with a script for an agent.

use gothalo_core::PaneRef;
use gothalo_testkit::screens::{composer, shell_dialog};
use gothalo_testkit::{TestBridge, eventually};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::pane_count;
use crate::transcript::{report_session, said, session_file};

/// Installs a `claude` that runs `before`, and then logs each start and each line that it is given.
pub(crate) fn install(bridge: &TestBridge, before: &str) {
    let screen = composer("");
    let (above, below) = screen.split_once("❯ ").unwrap();
    // The terminal's own echo puts typed text after the prompt mark.
    let script = format!(
        "#!/bin/sh\n{before}\necho \"start $*\" >> ~/log\nwhile printf '\\033[H\\033[J%s\\0337%s\\0338' '{above}❯ ' '{below}'; read line\n\
         do echo \"$line\" >> ~/log; done\n"
    );
    bridge.home.write_program("bin/claude", script);
}

async fn ready(before: &str) -> (TestBridge, PaneRef) {
    let bridge = TestBridge::start().await;
    install(&bridge, before);
    let shell = bridge.backend.shell(None).await;
    (bridge, shell)
}

/// The script's log, without the arguments that a backend adds.
fn log(bridge: &TestBridge) -> Vec<String> {
    let text = std::fs::read_to_string(bridge.home.path().join("log")).unwrap_or_default();
    text.lines()
        .map(|line| {
            if line.starts_with("start") {
                "start"
            } else {
                line
            }
            .to_owned()
        })
        .collect()
}

#[tokio::test]
async fn only_installed_kinds_are_offered() {
    let (bridge, _) = ready("").await;
    let available = bridge.phone.get("/agents/available").await.json();
    let claude = json!({ "kind": "claude", "path": bridge.home.path().join("bin/claude"), "state_reporting": true });
    assert_eq!(available["agents"][0], claude);
    std::fs::remove_file(bridge.home.path().join("bin/claude")).unwrap();
    let available = bridge.phone.get("/agents/available").await.json();
    assert!(!available["agents"].as_array().unwrap().contains(&claude));
    assert!(
        available["known_kinds"]
            .as_array()
            .unwrap()
            .contains(&json!("claude"))
    );
}

#[tokio::test]
async fn an_agent_is_started_prompted_restarted_and_stopped() {
    let (bridge, shell) = ready("").await;
    let mut events = bridge.phone.events().await;
    let started = bridge
        .phone
        .post(
            "/agent/start",
            json!({ "kind": "Claude", "split_from": shell, "prompt": "first" }),
        )
        .await
        .json();
    let expected = json!({
        "pane_id": "w1:p2", "tab_id": "w1:t1", "workspace_id": "w1",
        "kind": "claude", "name": "claude-w1-p2", "created_pane": true, "prompt_sent": true,
    });
    assert_eq!(started, expected);
    assert_eq!(
        bridge.phone.snapshot().await["agents"][0]["name"],
        "claude-w1-p2"
    );
    let told = json!({ "pane_id": "w1:p2", "kind": "claude", "name": "claude-w1-p2", "created_pane": true });
    assert_eq!(events.frame("agent_started").await["payload"], told);
    let again = bridge
        .phone
        .post(
            "/agent/start",
            json!({ "kind": "claude", "pane_id": "w1:p2" }),
        )
        .await;
    assert_eq!(
        again.error(),
        (
            409,
            "pane w1:p2 already has an agent (claude); restart it instead"
        )
    );
    let twin = bridge
        .phone
        .post(
            "/agent/start",
            json!({ "kind": "claude", "workspace_id": "w1", "name": "claude-w1-p2" }),
        )
        .await;
    assert_eq!((twin.error().0, pane_count(&bridge).await), (409, 2));

    let restarted = bridge
        .phone
        .post(
            "/agent/restart",
            json!({ "pane_id": "w1:p2", "prompt": "second", "resume": true }),
        )
        .await
        .json();
    let expected = json!({
        "restarted": true, "pane_id": "w1:p2", "kind": "claude", "name": "claude-w1-p2",
        "cwd": bridge.home.path(), "history_kept": false, "prompt_sent": true,
    });
    assert_eq!(restarted, expected);
    let frames = events
        .until(|frame| frame["type"] == "agent_restarted")
        .await;
    assert!(
        !frames
            .iter()
            .any(|frame| frame["type"] == "agent_stopped" || frame["type"] == "agent_started")
    );

    let stop = json!({ "pane_id": "w1:p2" });
    assert_eq!(
        bridge.phone.post("/agent/stop", stop.clone()).await.json(),
        json!({ "stopped": true, "pane_id": "w1:p2", "kind": "claude" })
    );
    assert_eq!(
        (
            &bridge.phone.snapshot().await["agents"],
            pane_count(&bridge).await
        ),
        (&json!([]), 2)
    );
    assert_eq!(
        events.frame("agent_stopped").await["payload"],
        json!({ "pane_id": "w1:p2", "kind": "claude" })
    );
    assert_eq!(
        bridge.phone.post("/agent/stop", stop).await.error(),
        (404, "no such agent")
    );
    assert_eq!(log(&bridge), ["start", "first", "start", "second"]);
}

#[tokio::test]
async fn a_session_is_resumed_if_its_agent_has_stored_anything_by_the_time_it_quits() {
    for (unwritten, kept) in [(said("user", "first", 1), true), (String::new(), false)] {
        let (bridge, shell) = ready("").await;
        bridge.home.write("unwritten", unwritten);
        let file = session_file(&bridge, "s1", "");
        let flush = format!("trap 'cat ~/unwritten >> {}; exit' INT", file.display());
        install(&bridge, &flush);
        let start = json!({ "kind": "claude", "pane_id": shell });
        bridge.phone.post("/agent/start", start).await.json();
        report_session(&bridge, &bridge.backend, &shell, "s1", "startup").await;

        let restart = json!({ "pane_id": shell, "resume": true });
        let restarted = bridge.phone.post("/agent/restart", restart).await.json();
        assert_eq!(restarted["history_kept"], kept);
        assert_eq!(log(&bridge), ["start", "start"]);
        let starts = std::fs::read_to_string(bridge.home.path().join("log")).unwrap();
        assert_eq!(starts.contains("--resume s1"), kept, "{starts}");
    }
}

#[tokio::test]
async fn everything_is_checked_before_a_pane_is_made() {
    let (bridge, shell) = ready("").await;
    let start = |more: Value| {
        let mut body = json!({ "kind": "claude", "workspace_id": "w1" });
        body.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        bridge.phone.post("/agent/start", body)
    };
    for (more, status, cause) in [
        (json!({ "workspace_id": null }), 400, "exactly one of"),
        (json!({ "split_from": shell }), 400, "exactly one of"),
        (
            json!({ "workspace_id": "", "pane_id": shell, "cwd": "/" }),
            400,
            "cwd cannot go with pane_id",
        ),
        (json!({ "cwd": "/no/such/directory" }), 400, "cwd"),
        (json!({ "name": "Not a name" }), 400, "name must be"),
        (json!({ "kind": "claude; reboot" }), 400, "known kinds: "),
        (json!({ "kind": "hermes" }), 409, "hermes is not installed"),
        (
            json!({ "prompt": "x".repeat(300_000) }),
            413,
            "over 256 KiB",
        ),
        (json!({ "workspace_id": "w9" }), 404, "workspace_not_found"),
        (json!({ "workspace_id": "lab/w1" }), 404, "session"),
        (
            json!({ "workspace_id": "", "pane_id": "w1:p9" }),
            404,
            "pane_not_found",
        ),
    ] {
        let reply = start(more).await;
        assert!(
            reply.error().0 == status && reply.text.contains(cause),
            "{cause}: {reply:?}"
        );
    }
    assert_eq!(pane_count(&bridge).await, 1);
}

#[tokio::test]
async fn a_busy_pane_is_left_alone_and_a_half_typed_line_is_not_run() {
    let (bridge, shell) = ready("").await;
    let start = json!({ "kind": "claude", "pane_id": shell });
    bridge
        .backend
        .run(&shell, "echo sleep$((1))ng; sleep 600")
        .await;
    bridge.backend.wait_for(&shell, "sleep1ng").await;
    assert_eq!(
        bridge
            .phone
            .post("/agent/start", start.clone())
            .await
            .error(),
        (409, "pane w1:p1 is busy: it is running `sleep 600`")
    );

    bridge
        .backend
        .call(
            "pane.send_keys",
            json!({ "pane_id": shell, "keys": ["ctrl+c"] }),
        )
        .await;
    bridge.backend.run(&shell, "echo $((2))woke").await;
    bridge.backend.wait_for(&shell, "2woke").await;
    bridge
        .backend
        .call(
            "pane.send_text",
            json!({ "pane_id": shell, "text": "touch half; " }),
        )
        .await;
    assert_eq!(
        bridge.phone.post("/agent/start", start).await.json()["created_pane"],
        false
    );
    assert!(!bridge.home.path().join("half").exists());
}

#[tokio::test]
async fn two_starts_on_one_pane_start_one_agent_even_if_the_client_leaves() {
    let (bridge, shell) = ready("").await;
    let mut events = bridge.phone.events().await;
    let body = json!({ "kind": "claude", "pane_id": shell, "prompt": "first" });
    let (token, text) = (&bridge.phone.token, body.to_string());
    let mut leaving = tokio::net::TcpStream::connect(&bridge.phone.addr)
        .await
        .unwrap();
    let request = format!(
        "POST /agent/start?token={token} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{text}",
        text.len()
    );
    leaving.write_all(request.as_bytes()).await.unwrap();
    eventually("the start", async || {
        (!log(&bridge).is_empty()).then_some(())
    })
    .await;
    drop(leaving);

    assert_eq!(bridge.phone.post("/agent/start", body).await.error().0, 409);
    events.frame("agent_started").await;
    assert_eq!(log(&bridge), ["start", "first"]);
}

#[tokio::test]
async fn a_first_prompt_never_answers_a_dialog() {
    let (bridge, shell) = ready(&format!(
        "printf '\\033[H\\033[J%s' '{}'; read line; echo \"$line\" >> ~/log",
        shell_dialog("ls", 1)
    ))
    .await;
    let started = bridge
        .phone
        .post(
            "/agent/start",
            json!({ "kind": "claude", "pane_id": shell, "prompt": "1" }),
        )
        .await
        .json();
    assert_eq!(
        (&started["prompt_sent"], &started["prompt_error"]),
        (
            &json!(false),
            &json!("claude needs an answer first: Do you want to proceed?")
        )
    );
    assert!(log(&bridge).is_empty());
}

#[tokio::test]
async fn an_agent_that_exits_at_once_is_reported_with_its_last_words() {
    let (bridge, shell) = ready("echo 'no licence found'; exit 1").await;
    let reply = bridge
        .phone
        .post(
            "/agent/start",
            json!({ "kind": "claude", "split_from": shell }),
        )
        .await;
    let line = "the new pane w1:p2 stays open, without an agent: claude did not start in pane w1:p2: it exited at once, after: no licence found";
    assert_eq!(reply.error(), (502, line));
}

#[tokio::test]
async fn an_agent_that_cannot_be_started_again_or_will_not_stop_keeps_running() {
    let (bridge, shell) = ready("trap '' INT").await;
    bridge
        .phone
        .post(
            "/agent/start",
            json!({ "kind": "claude", "pane_id": shell }),
        )
        .await
        .json();
    let target = json!({ "pane_id": shell });
    let stubborn = bridge.phone.post("/agent/restart", target.clone()).await;
    assert!(
        matches!(stubborn.error(), (409, line) if line.ends_with("is still running in pane w1:p1")),
        "{stubborn:?}"
    );

    std::fs::remove_file(bridge.home.path().join("bin/claude")).unwrap();
    let missing = bridge.phone.post("/agent/restart", target).await;
    assert!(
        matches!(missing.error(), (409, line) if line.starts_with("claude was left running")),
        "{missing:?}"
    );
    assert_eq!(
        (
            &bridge.phone.snapshot().await["agents"][0]["agent"],
            log(&bridge).len()
        ),
        (&json!("claude"), 1)
    );
}

#[tokio::test]
async fn an_agent_in_a_nested_shell_or_another_directory_restarts_as_it_was() {
    for (lines, expected) in [
        (&["ACCOUNT=work sh", "claude"][..], "work in home"),
        (&["(cd sub; claude)"], " in sub"),
    ] {
        let (bridge, old) = ready("echo \"$ACCOUNT in $(cat here)\" >> ~/log").await;
        bridge.home.write("here", "home");
        bridge.home.write("sub/here", "sub");
        for line in lines {
            bridge.backend.run(&old, line).await;
        }
        bridge.phone.agent_when(&old, |_| true).await;
        bridge.backend.wait_for(&old, "❯").await;

        let restart = json!({ "pane_id": old });
        let restarted = bridge.phone.post("/agent/restart", restart).await.json();
        assert_ne!(restarted["pane_id"], old.as_str());
        assert_eq!(log(&bridge), [expected, "start", expected, "start"]);
    }
}

#[tokio::test]
async fn an_agent_with_no_shell_under_it_restarts_in_its_tab_with_its_variables() {
    let (bridge, _) = ready("echo \"$ACCOUNT in $HERDR_PANE_ID\" >> ~/log").await;
    let root = json!({ "type": "pane", "command": [bridge.home.path().join("bin/claude")], "cwd": bridge.home.path(), "env": { "ACCOUNT": "work" } });
    bridge
        .backend
        .call(
            "layout.apply",
            json!({ "workspace_id": "w1", "root": root }),
        )
        .await;
    let old = bridge.phone.agent_when(&"w1:p2".into(), |_| true).await;

    let restarted = bridge
        .phone
        .post("/agent/restart", json!({ "pane_id": "w1:p2" }))
        .await
        .json();
    let agents = &bridge.phone.snapshot().await["agents"];
    assert_eq!(
        (&agents[0]["pane_id"], &agents[0]["tab_id"], &agents[1]),
        (&restarted["pane_id"], &old["tab_id"], &Value::Null)
    );
    assert_eq!(
        log(&bridge),
        ["work in w1:p2", "start", "work in w1:p3", "start"]
    );
    assert_eq!(pane_count(&bridge).await, 2);
}
