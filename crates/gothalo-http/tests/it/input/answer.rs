//! `/answer`, and what `/approve` makes of menus that are no plain permission.

use gothalo_testkit::TestBridge;
use gothalo_testkit::screens::{composer, shell_dialog};
use serde_json::json;

use super::{RULE, answer, question, trust_dialog, waiting};

#[tokio::test]
async fn the_reply_shows_the_next_dialog_and_the_old_id_presses_nothing() {
    let bridge = TestBridge::start().await;
    let (agent, first) = waiting(&bridge, "claude", &shell_dialog("touch first", 1)).await;
    agent.on_input(|_| Some(shell_dialog("rm second", 1)));
    let mut events = bridge.phone.events().await;

    let reply = answer(&bridge, &first, json!({ "option": 3 })).await;
    assert_eq!([&reply["applied"], &reply["confirmed"]], [true, true]);
    let second = &reply["state"];
    assert!(second["detail"].as_str().unwrap().contains("rm second"));
    let told = events.frame("answer_applied").await;
    assert_eq!(told["payload"]["prompt_id"], first["blocked"]["prompt_id"]);

    let again = answer(&bridge, &first, json!({ "option": 1 })).await;
    assert_eq!(again["reason"], "stale prompt: it is no longer on screen");
    assert_eq!(again["state"]["blocked"], second["blocked"]);
    assert_eq!(agent.input().await, "3");

    let declined = answer(&bridge, second, json!({ "decline": true })).await;
    assert_eq!(
        [&declined["applied"], &declined["confirmed"]],
        [true, false]
    );
    assert_eq!(agent.input().await, "\x1b");
}

#[tokio::test]
async fn enter_follows_only_a_highlight_that_was_seen_to_move() {
    let bridge = TestBridge::start().await;
    let (agent, card) = waiting(&bridge, "claude", &trust_dialog(false)).await;
    agent.on_input(|key| {
        Some(if key == "\r" {
            composer("")
        } else {
            trust_dialog(true)
        })
    });
    let reply = answer(&bridge, &card, json!({ "option": 2 })).await;
    assert_eq!(reply["confirmed"], true, "{reply}");
    assert_eq!(agent.input().await, "\x1b[B\r");

    for after_the_arrow in [trust_dialog(false), shell_dialog("rm -rf build", 1)] {
        let (agent, card) = waiting(&bridge, "claude", &trust_dialog(false)).await;
        agent.on_input(move |_| Some(after_the_arrow.clone()));
        let reply = answer(&bridge, &card, json!({ "option": 2 })).await;
        assert_eq!(reply["applied"], false, "{reply}");
        assert_eq!(agent.input().await, "\x1b[B");
    }
}

#[tokio::test]
async fn a_set_of_options_leaves_exactly_those_boxes_checked() {
    let draw = |checked: [bool; 3], on_button: bool| {
        let mark = |on| if on { '❯' } else { ' ' };
        let rows = ["Lint", "Unit tests", "Type check"]
            .iter()
            .zip(checked)
            .zip(1..);
        let rows = rows.map(|((label, checked), n)| {
            let tick = if checked { '✔' } else { ' ' };
            format!("  {} {n}. [{tick}] {label}\n", mark(n == 1 && !on_button))
        });
        format!(
            "{RULE}\n  Ask · Checks\n\n  Which checks?\n{}    4. [ ] Type something else\n  {}    \
             Submit\n\n  ↑/↓ to navigate · space to toggle · esc to cancel",
            rows.collect::<String>(),
            mark(on_button)
        )
    };
    let bridge = TestBridge::start().await;
    let mut checked = [true, false, true];
    let (agent, card) = waiting(&bridge, "claude", &draw(checked, false)).await;
    let boxes = card["blocked"]["options"].as_array().unwrap().iter();
    let boxes: Vec<_> = boxes.take(3).map(|option| &option["checked"]).collect();
    assert_eq!(boxes, [true, false, true]);
    agent.on_input(move |key| {
        if let Ok(n) = key.parse::<usize>() {
            checked[n - 1] ^= true;
        }
        Some(if key == "\r" {
            composer("")
        } else {
            draw(checked, key == "\t")
        })
    });

    let reply = answer(&bridge, &card, json!({ "options": [2, 3] })).await;
    assert_eq!(reply["confirmed"], true, "{reply}");
    assert_eq!(agent.input().await, "12\t\r");
}

#[tokio::test]
async fn an_answer_that_does_not_fit_presses_nothing_and_spends_nothing() {
    let bridge = TestBridge::start().await;
    let (agent, card) = waiting(&bridge, "claude", &question()).await;
    for unfit in [
        json!({ "option": 9 }),
        json!({ "options": [1, 2] }),
        json!({ "text": " \n" }),
    ] {
        let reply = answer(&bridge, &card, unfit).await;
        assert!(
            reply["applied"] == false && reply["reason"].is_string(),
            "{reply}"
        );
    }
    for mut malformed in [
        json!({}),
        json!({ "option": 1, "decline": true }),
        json!({ "option": -1 }),
    ] {
        malformed["pane"] = json!(agent.pane);
        malformed["prompt_id"] = card["blocked"]["prompt_id"].clone();
        assert_eq!(bridge.phone.post("/answer", malformed).await.error().0, 400);
    }
    assert_eq!(agent.input().await, "");
    assert_eq!(
        answer(&bridge, &card, json!({ "option": 2 })).await["applied"],
        true
    );
    assert_eq!(agent.input().await, "2");
}

#[tokio::test]
async fn a_question_stays_on_the_card_when_the_backend_calls_its_agent_idle() {
    let bridge = TestBridge::start().await;
    let (agent, _) = waiting(&bridge, "claude", &question()).await;
    agent.report("idle").await;
    let row = bridge
        .phone
        .agent_when(&agent.pane, |row| row["agent_status"] != "blocked")
        .await;
    assert_eq!(row["needs_input"], true);
}

#[tokio::test]
async fn approve_neither_trusts_a_folder_nor_answers_a_question() {
    let bridge = TestBridge::start().await;
    for screen in [trust_dialog(false), trust_dialog(true), question()] {
        let (agent, card) = waiting(&bridge, "claude", &screen).await;
        let seq = card["state_change_seq"].as_u64().unwrap();
        assert_eq!(
            bridge.phone.approve(&agent.pane, seq).await["reason"],
            "this prompt has no allow-once option; pick one of its options instead"
        );
        assert_eq!(agent.input().await, "");
    }
}

#[tokio::test]
async fn a_dialog_under_another_status_needs_input_and_can_be_answered() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    agent.report("working").await;
    bridge.phone.seq_when(&agent.pane, "working").await;
    let mut events = bridge.phone.events().await;
    agent.show(&shell_dialog("touch marker.txt", 1)).await;

    assert_eq!(
        events.frame("prompt_changed").await["payload"]["needs_input"],
        true
    );
    let row = &bridge.phone.snapshot().await["agents"][0];
    assert_eq!(
        json!([
            row["agent_status"],
            row["needs_input"],
            row["attention_rank"]
        ]),
        json!(["working", true, 0])
    );
    let card = bridge.phone.card_when(&agent.pane, |_| true).await;
    agent.on_input(|_| Some(composer("")));
    assert_eq!(
        answer(&bridge, &card, json!({ "option": 1 })).await["confirmed"],
        true
    );
    assert_eq!(agent.input().await, "1");
    assert_eq!(
        bridge.phone.snapshot().await["agents"][0].get("needs_input"),
        None
    );
}
