//! `/agent-state` and `/agent-mode/cycle`.

use gothalo_testkit::TestBridge;
use gothalo_testkit::screens::{composer, shell_dialog};
use serde_json::{Value, json};

use super::{question, waiting};
use crate::linked;

#[tokio::test]
async fn a_card_names_its_prompt_and_what_each_option_means() {
    let bridge = TestBridge::start().await;
    let (_agent, card) = waiting(&bridge, "claude", &shell_dialog("touch marker.txt", 2)).await;
    let blocked = &card["blocked"];
    assert_eq!(
        json!([card["parsed"], card["headline"], blocked["kind"]]),
        json!([true, "Do you want to proceed?", "shell"])
    );
    assert!(
        card["detail"]
            .as_str()
            .unwrap()
            .contains("touch marker.txt")
    );
    assert!(blocked["prompt_id"].is_string() && blocked["category"].is_string());
    let options = blocked["options"].as_array().unwrap().iter().take(3);
    let options = options.map(|o| json!([o["index"], o["meaning"], o["selected"]]));
    assert_eq!(
        options.collect::<Value>(),
        json!([
            [1, "allow_once", false],
            [2, "allow_always", true],
            [3, "decline", false]
        ])
    );

    let (_agent, card) = waiting(&bridge, "claude", &question()).await;
    assert_eq!(
        card["blocked"]["options"][0]["description"],
        "One file, no server"
    );
    assert_eq!(card["blocked"]["takes_text"], true);
}

#[tokio::test]
async fn an_unknown_layout_gives_its_text_and_no_options() {
    let bridge = TestBridge::start().await;
    for kind in ["claude", "gemini"] {
        let (_agent, card) = waiting(&bridge, kind, "Wipe the disk?\n1. Yes\n2. No").await;
        assert_eq!(card["parsed"], false);
        assert_eq!(card["detail"], "Wipe the disk?\n1. Yes\n2. No");
        assert_eq!(card["blocked"]["options"], json!([]));
        assert_eq!(card["blocked"].get("prompt_id"), None);
    }
}

#[tokio::test]
async fn only_a_card_that_asks_for_recent_reads_the_scrollback() {
    let (bridge, link) = linked().await;
    let agent = bridge.agent("gemini").await;
    agent
        .print(&format!("Long ago{}Just now", "\r\n".repeat(60)))
        .await;
    let reads_history = || {
        let mut asked = link.exchanges().into_iter();
        asked.any(|(request, _)| {
            request["params"]["source"]
                .as_str()
                .is_some_and(|s| s.starts_with("recent"))
        })
    };

    let card = bridge
        .phone
        .card_when(&agent.pane, |card| card["headline"] == "Just now")
        .await;
    assert_eq!(card["transcript"], json!(["Just now"]));
    assert!(!reads_history());

    let path = format!("/agent-state?pane={}&recent=1", agent.pane);
    assert_eq!(
        bridge.phone.get(&path).await.json()["transcript"],
        json!(["Long ago", "Just now"])
    );
    assert!(reads_history());
}

#[tokio::test]
async fn the_mode_is_cycled_only_at_claudes_composer() {
    let bridge = TestBridge::start().await;
    let cycle = async |pane| {
        bridge
            .phone
            .post("/agent-mode/cycle", json!({ "pane": pane }))
            .await
    };
    let agent = bridge.agent("claude").await;
    agent.show(&composer("")).await;
    agent.on_input(|_| Some(composer("").replace("manual mode", "plan mode")));
    assert_eq!(
        cycle(agent.pane.clone()).await.json(),
        json!({ "ok": true, "cycled": true, "permission_mode": "plan" })
    );
    assert_eq!(agent.input().await, "\x1b[Z");

    let (asking, _) = bridge.blocked_agent("touch marker.txt").await;
    for agent in [asking, bridge.agent("codex").await] {
        assert_eq!(cycle(agent.pane.clone()).await.error().0, 409);
        assert_eq!(agent.input().await, "");
    }
}
