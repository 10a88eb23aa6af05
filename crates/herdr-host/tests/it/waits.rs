//! Subscriptions, and waits on output and events.

use serde_json::{Value, json};

use crate::support::{TestHost, text};

#[tokio::test]
async fn events_come_in_order_filtered_and_without_history() {
    let host = TestHost::start().await;
    host.shell().await;
    let kinds = [
        "workspace.created",
        "pane.created",
        "pane.created",
        "pane.exited",
        "workspace.renamed",
    ];
    let mut events = host
        .subscribe(kinds.map(|kind| json!({"type": kind})).into())
        .await;
    let pane = host.shell().await;
    host.call(
        "workspace.rename",
        json!({"workspace_id": "w2", "label": "x"}),
    )
    .await;
    host.run(&pane, "exit").await;
    for kind in [
        "workspace_created",
        "pane_created",
        "workspace_renamed",
        "pane_exited",
    ] {
        let event = events.next().await;
        assert!(
            event["event"] == kind && event.to_string().contains("w2"),
            "{event}"
        );
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_change_at_set_up_is_delivered_exactly_once() {
    let host = TestHost::start().await;
    let pane = host.shell().await;
    let wanted = |status| json!({"type": "pane.agent_status_changed", "pane_id": pane, "agent_status": status});
    for round in 0..200 {
        host.report(&pane, "working").await;
        let subscribe = host.subscribe(json!([wanted("blocked"), wanted("idle")]));
        let mut events = match round % 2 {
            0 => tokio::join!(biased; subscribe, host.report(&pane, "blocked")).0,
            _ => tokio::join!(biased; host.report(&pane, "blocked"), subscribe).1,
        };
        host.report(&pane, "idle").await;
        for status in ["blocked", "idle"] {
            assert_eq!(events.next().await["data"]["agent_status"], status);
        }
    }
}

#[tokio::test]
async fn a_reader_that_stalls_holds_up_nobody_and_is_never_told_a_gapless_story() {
    const CHANGES: usize = 5000;
    let host = TestHost::start_with(|config| config.state_dir = None).await;
    host.shell().await;
    let renamed = json!([{"type": "workspace.renamed"}]);
    let (mut stalled, mut prompt) = (
        host.subscribe(renamed.clone()).await,
        host.subscribe(renamed).await,
    );
    let label = |n: usize| format!("{n:01000}");
    for n in 0..CHANGES {
        host.call(
            "workspace.rename",
            json!({"workspace_id": "w1", "label": label(n)}),
        )
        .await;
        assert_eq!(prompt.next().await["data"]["label"], label(n));
    }

    // It gets an unbroken start of the story, and then the end of its connection.
    let mut got = 0;
    while let Some(line) = stalled.try_next().await {
        match line["error"]["code"].as_str() {
            Some(code) => assert_eq!(code, "events_lost"),
            None => assert_eq!(line["data"]["label"], label(got)),
        }
        got += 1;
    }
    assert!((1..CHANGES).contains(&got), "{got}");
}

#[tokio::test]
async fn output_is_announced_each_time_that_it_comes_to_match() {
    let host = TestHost::start().await;
    let pane = host
        .script(r#"stty -echo; while read line; do printf '\033[2J\033[H%s' "$line"; done"#)
        .await;
    let on = |word| json!({"type": "pane.output_matched", "pane_id": pane, "source": "visible", "match": {"type": "regex", "value": word}});
    let mut events = host.subscribe(json!([on("^red"), on("^green")])).await;
    host.run(&pane, "red 1").await;
    assert_eq!(events.next().await["data"]["matched_line"], "red 1");
    host.run(&pane, "green").await;
    let event = events.next().await;
    assert_eq!(
        (&event["event"], &event["data"]["matched_line"]),
        (&json!("pane.output_matched"), &json!("green"))
    );
}

#[tokio::test]
async fn growing_scrollback_is_announced() {
    let host = TestHost::start().await;
    let pane = host.shell().await;
    let mut events = host
        .subscribe(json!([{"type": "pane.scroll_changed", "pane_id": pane}]))
        .await;
    host.run(&pane, "seq 100").await;
    assert!(events.next().await["data"]["scroll"]["max_offset_from_bottom"].as_u64() > Some(0));
}

#[tokio::test]
async fn the_last_words_of_a_program_are_matched() {
    let host = TestHost::start().await;
    let pane = host.script("read line; echo farewell").await;
    let mut events = host.subscribe(json!([{
        "type": "pane.output_matched", "pane_id": pane, "source": "recent", "match": {"type": "substring", "value": "farewell"},
    }])).await;
    host.run(&pane, "").await;
    assert_eq!(events.next().await["data"]["matched_line"], "farewell");
}

#[tokio::test]
async fn a_wait_for_the_next_revision_ends_on_output() {
    let host = TestHost::start().await;
    let pane = host.script("cat").await;
    let revision = host
        .call("pane.read", json!({"pane_id": pane, "source": "visible"}))
        .await["read"]["revision"]
        .as_u64();
    let wanted = json!({"event": "pane_output_changed", "pane_id": pane, "min_revision": revision.map(|n| n + 1)});
    assert_eq!(
        host.refused(
            "events.wait",
            json!({"match_event": wanted, "timeout_ms": 0})
        )
        .await,
        "timeout"
    );
    let mut wait = host
        .begin("events.wait", json!({"match_event": wanted}))
        .await;
    host.run(&pane, "x").await;
    assert!(wait.result().await["event"]["data"]["revision"].as_u64() > revision);
}

#[tokio::test]
async fn a_wait_for_an_event_matches_its_fields() {
    let host = TestHost::start().await;
    host.shell().await;
    host.shell().await;
    let wanted = json!({"event": "tab_renamed", "tab_id": "w2:t1", "label": "this"});
    let mut wait = host
        .begin("events.wait", json!({"match_event": wanted}))
        .await;
    // Only an event after the wait has begun counts, and nothing says when that is.
    let rename = async {
        loop {
            for (tab, label) in [("w1:t1", "this"), ("w2:t1", "that"), ("w2:t1", "this")] {
                host.call("tab.rename", json!({"tab_id": tab, "label": label}))
                    .await;
            }
        }
    };
    let result: Value =
        tokio::select! { result = wait.result() => result, never = rename => never };
    let data = &result["event"]["data"];
    assert_eq!(
        [text(&data["tab_id"]), text(&data["label"])],
        ["w2:t1", "this"]
    );
}

#[tokio::test]
async fn a_wait_for_an_event_takes_a_workspaces_number_for_its_id() {
    let host = TestHost::start().await;
    host.shell().await;
    host.shell().await;
    for (event, method) in [
        ("workspace_renamed", "workspace.rename"),
        ("tab_created", "tab.create"),
        ("pane_created", "tab.create"),
    ] {
        let wanted = json!({"event": event, "workspace_id": "2"});
        let mut wait = host
            .begin("events.wait", json!({"match_event": wanted}))
            .await;
        // Nothing says when the wait has begun, so the change is repeated until it answers.
        let repeat = async {
            loop {
                for id in ["w1", "w2"] {
                    let params = json!({"workspace_id": id, "label": "x"});
                    if let Some(tab) = host.call(method, params).await["tab"].get("tab_id") {
                        host.call("tab.close", json!({"tab_id": tab})).await;
                    }
                }
            }
        };
        let result: Value =
            tokio::select! { result = wait.result() => result, never = repeat => never };
        let data = &result["event"]["data"];
        let about = data.get("tab").or(data.get("pane")).unwrap_or(data);
        assert_eq!([&data["type"], &about["workspace_id"]], [event, "w2"]);
    }
}
