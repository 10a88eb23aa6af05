//! Agents found by their process and screen, started and prompted.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use herdr_host::{Detection, Detector};
use herdr_proto::AgentStatus;
use serde_json::{Value, json};

use crate::support::{TestHost, eventually};

/// An idle bot, run from the shell of a workspace without the focus.
async fn bot(host: &TestHost) -> String {
    host.shell().await;
    let pane = host.shell().await;
    host.run(&pane, "bot").await;
    host.reaches(&pane, "idle").await;
    pane
}

async fn agent(host: &TestHost, target: &str) -> Value {
    host.call("agent.get", json!({"target": target})).await["agent"].take()
}

#[tokio::test]
async fn the_screen_gives_the_status_until_the_process_ends() {
    let host = TestHost::start().await;
    let pane = bot(&host).await;
    assert_eq!(agent(&host, &pane).await["agent"], "bot");

    host.run(&pane, "blocked").await;
    host.reaches(&pane, "blocked").await;
    let explain = host.call("agent.explain", json!({"target": pane})).await["explain"].take();
    assert_eq!(explain["evaluated_rules"][0]["id"], "says_blocked");
    assert_eq!(explain["evaluated_rules"][0]["matched"], true);

    let mut changes = host
        .subscribe(json!([{"type": "pane.agent_status_changed", "pane_id": pane}]))
        .await;
    host.run(&pane, "vague").await;
    host.sees(&pane, "vague").await;
    host.run(&pane, "idle").await;
    assert_eq!(changes.next().await["data"]["agent_status"], "done");
    host.call("agent.focus", json!({"target": pane})).await;
    assert_eq!(changes.next().await["data"]["agent_status"], "idle");

    host.run(&pane, "quit").await;
    assert_eq!(changes.next().await["data"]["agent_status"], "unknown");
    assert_eq!(
        host.refused("agent.get", json!({"target": pane})).await,
        "agent_not_found"
    );
}

#[tokio::test]
async fn an_agent_behind_a_wrapper_is_found() {
    let host = TestHost::start().await;
    let pane = host.script("bot; cat").await;
    host.reaches(&pane, "idle").await;
    host.run(&pane, "quit").await;
    host.reaches(&pane, "unknown").await;
}

#[tokio::test]
async fn an_agent_whose_parent_has_ended_is_found() {
    let host = TestHost::start().await;
    let pane = host.script("(bot </dev/tty &); sleep 600").await;
    host.reaches(&pane, "idle").await;
}

#[tokio::test]
async fn a_report_outranks_the_screen_except_for_a_dialog() {
    let host = TestHost::start().await;
    let pane = bot(&host).await;
    let report =
        json!({"pane_id": pane, "source": "custom:hook", "agent": "Bot", "state": "working"});
    host.call("pane.report_agent", report.clone()).await;
    assert_eq!(agent(&host, &pane).await["agent_status"], "working");
    host.run(&pane, "blocked").await;
    host.reaches(&pane, "blocked").await;
    host.run(&pane, "idle").await;
    host.reaches(&pane, "working").await;

    host.run(&pane, "quit").await;
    host.reaches(&pane, "unknown").await;
    host.call("pane.report_agent", report).await;
    assert_eq!(
        host.refused("agent.get", json!({"target": pane})).await,
        "agent_not_found"
    );
}

#[tokio::test]
async fn a_detector_that_panics_costs_no_pane() {
    struct Faulty(AtomicUsize);
    impl Detector for Faulty {
        fn kinds(&self) -> Vec<String> {
            Vec::new()
        }
        fn identify(&self, _: &[String]) -> Option<String> {
            Some("any".into())
        }
        fn classify(&self, _: &str, _: &str) -> Detection {
            assert!(
                self.0.fetch_add(1, Ordering::Relaxed) > 0,
                "a fault on purpose"
            );
            Detection {
                status: Some(AgentStatus::Working),
                rule: None,
            }
        }
    }
    let host = TestHost::start_with(|config| config.detector = Arc::new(Faulty(0.into()))).await;
    let pane = host.shell().await;
    host.reaches(&pane, "working").await;
}

#[tokio::test]
async fn an_explanation_whose_detector_panics_is_an_error() {
    struct Broken;
    impl Detector for Broken {
        fn kinds(&self) -> Vec<String> {
            vec!["helper".into()]
        }
        fn identify(&self, _: &[String]) -> Option<String> {
            None
        }
        fn classify(&self, _: &str, _: &str) -> Detection {
            panic!("a fault on purpose")
        }
    }
    let host = TestHost::start_with(|config| config.detector = Arc::new(Broken)).await;
    let pane = host.shell().await;
    host.report(&pane, "idle").await;
    assert_eq!(
        host.refused("agent.explain", json!({"target": pane})).await,
        "internal_error"
    );
}

#[tokio::test]
async fn a_session_is_believed_from_the_integration_and_ends_with_the_process() {
    let host = TestHost::start().await;
    let pane = bot(&host).await;
    for (source, id, start, kept) in [
        ("custom:x", "stranger", None, None),
        ("herdr:bot", "first", None, Some("first")),
        ("herdr:bot", "nested", None, Some("first")),
        ("herdr:bot", "cleared", Some("clear"), Some("cleared")),
    ] {
        let params = json!({"pane_id": pane, "source": source, "agent": "bot", "agent_session_id": id, "session_start_source": start});
        host.call("pane.report_agent_session", params).await;
        assert_eq!(
            agent(&host, &pane).await["agent_session"]["value"].as_str(),
            kept
        );
    }
    host.run(&pane, "quit").await;
    host.reaches(&pane, "unknown").await;
    assert_eq!(
        host.call("pane.get", json!({"pane_id": pane})).await["pane"]["agent_session"],
        Value::Null
    );
}

#[tokio::test]
async fn a_started_agent_gets_its_arguments_as_text() {
    let host = TestHost::start().await;
    let pane = host.shell().await;
    let args = [
        "two words",
        "it's",
        "$(touch owned)",
        r"back\slash",
        "",
        "*",
        "!!",
        "a=b",
    ];
    let params = json!({"name": "one", "kind": "bot", "pane_id": pane, "args": args});
    assert_eq!(
        host.call("agent.start", params).await["agent"]["launch_pending"],
        true
    );
    assert_eq!(
        host.refused("agent.prompt", json!({"target": "one", "text": "x"}))
            .await,
        "agent_not_ready"
    );
    let again = json!({"name": "two", "kind": "bot", "pane_id": pane});
    assert_eq!(host.refused("agent.start", again).await, "agent_pane_busy");

    let settled = host.call("agent.wait", json!({"target": "one"})).await;
    assert_eq!(settled["agent"]["interactive_ready"], true);
    assert_eq!(
        String::from_utf8_lossy(&host.file("bot.args")),
        args.join("\n") + "\n"
    );
}

#[tokio::test]
async fn a_start_that_brings_no_agent_is_given_up() {
    let host = TestHost::start().await;
    std::fs::remove_file(host.home.join("bin/bot")).expect("the bot");
    let pane = host.shell().await;
    host.call(
        "agent.start",
        json!({"name": "one", "kind": "bot", "pane_id": pane, "timeout_ms": 3001}),
    )
    .await;
    let code = host.refused("agent.wait", json!({"target": "one"})).await;
    assert!(
        ["agent_not_running", "agent_not_found"].contains(&code.as_str()),
        "{code}"
    );
    assert_eq!(
        host.call("agent.list", json!({})).await["agents"],
        json!([])
    );
}

#[tokio::test]
async fn a_prompt_is_not_finished_because_the_agent_was_idle_before() {
    let host = TestHost::start().await;
    let pane = bot(&host).await;
    let before = agent(&host, &pane).await["state_change_seq"].as_u64();
    let mut prompt = host
        .begin(
            "agent.prompt",
            json!({"target": pane, "text": "working", "wait": {}}),
        )
        .await;
    host.reaches(&pane, "working").await;
    host.run(&pane, "idle").await;
    let after = prompt.result().await["agent"].take();
    assert_eq!(after["agent_status"], "done");
    assert_eq!(
        after["state_change_seq"].as_u64(),
        before.map(|seq| seq + 2)
    );
}

#[tokio::test]
async fn a_prompt_that_changes_nothing_is_reported_as_stalled() {
    let host = TestHost::start().await;
    let pane = bot(&host).await;
    let (code, message) = host
        .begin(
            "agent.prompt",
            json!({"target": pane, "text": "hello", "wait": {}}),
        )
        .await
        .error()
        .await;
    assert_eq!(code, "agent_prompt_stalled");
    assert!(message.contains("last saw idle"), "{message}");
    eventually("it was typed", async || host.file("bot.log") == b"hello\n").await;
}

#[tokio::test]
async fn a_prompt_with_a_bad_wait_types_nothing() {
    let host = TestHost::start().await;
    let pane = bot(&host).await;
    let params = json!({"target": pane, "text": "hello", "wait": {"until": ["finished"]}});
    assert_eq!(
        host.refused("agent.prompt", params).await,
        "invalid_request"
    );
    host.run(&pane, "blocked").await;
    host.reaches(&pane, "blocked").await;
    assert_eq!(
        host.refused("agent.prompt", json!({"target": pane, "text": "yes"}))
            .await,
        "agent_blocked"
    );
    assert_eq!(host.file("bot.log"), b"blocked\n");
}

#[tokio::test]
async fn metadata_expires_by_itself() {
    let host = TestHost::start().await;
    let pane = host.shell().await;
    let mut events = host.subscribe(json!([{"type": "pane.updated"}])).await;
    let params = json!({"pane_id": pane, "source": "t", "title": "Busy", "tokens": {"k": "v"}, "ttl_ms": 20});
    host.call("pane.report_metadata", params).await;
    assert_eq!(
        events.next().await["data"]["pane"]["tokens"],
        json!({"k": "v"})
    );
    assert_eq!(events.next().await["data"]["pane"]["tokens"], Value::Null);
    assert_eq!(
        host.call("pane.get", json!({"pane_id": pane})).await["pane"]["title"],
        Value::Null
    );
}
