//! `/send` never types into the wrong thing.

use gothalo_testkit::TestBridge;
use gothalo_testkit::screens::{composer, shell_dialog};
use serde_json::json;

use super::{RULE, paste, question, send, trust_dialog, waiting};

#[tokio::test]
async fn chat_text_under_a_permission_is_refused_unless_it_is_raw() {
    let bridge = TestBridge::start().await;
    let (agent, _) = bridge.blocked_agent("rm -rf build").await;
    for text in ["1\r", "2\r", "1 more thing\r", "yes\n", "y", "\r", "7\n"] {
        assert_eq!(send(&bridge, &agent, text).await.error().0, 409, "{text:?}");
    }
    assert_eq!(
        send(&bridge, &agent, "go on\r").await.error().1,
        "a permission menu is open, and typing could approve it; answer it first"
    );
    assert_eq!(agent.input().await, "");

    let raw = json!({ "pane": agent.pane, "text": "go on\r", "raw": true });
    assert_eq!(
        bridge.phone.post("/send", raw).await.json()["receipt"],
        "unknown"
    );
    assert_eq!(agent.input().await, "go on\r");
}

#[tokio::test]
async fn a_dialog_that_the_backend_has_not_noticed_stops_a_message_too() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    agent.show(&shell_dialog("rm -rf build", 1)).await;
    assert_eq!(send(&bridge, &agent, "1 more thing\r").await.error().0, 409);
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn a_number_gets_an_enter_only_where_the_menu_needs_one() {
    let bridge = TestBridge::start().await;
    for screen in [shell_dialog("touch marker.txt", 1), question()] {
        let (agent, _) = waiting(&bridge, "claude", &screen).await;
        agent.on_input(|_| Some(shell_dialog("rm -rf build", 1)));
        assert_eq!(
            send(&bridge, &agent, "2\n").await.json()["receipt"],
            "submitted"
        );
        assert_eq!(agent.input().await, "2");
    }
    let (agent, _) = waiting(&bridge, "claude", &trust_dialog(false)).await;
    agent.on_input(|key| {
        Some(if key == "\r" {
            composer("")
        } else {
            trust_dialog(true)
        })
    });
    send(&bridge, &agent, "2\n").await.json();
    assert_eq!(agent.input().await, "\x1b[B\r");
}

#[tokio::test]
async fn a_tap_on_a_dialog_that_has_gone_reaches_neither_the_next_nor_the_composer() {
    let bridge = TestBridge::start().await;
    for next in [shell_dialog("rm -rf build", 1), composer("")] {
        let (agent, _) = waiting(&bridge, "claude", &shell_dialog("ls", 1)).await;
        agent.show(&next).await;
        assert_eq!(send(&bridge, &agent, "1\n").await.error().0, 409);
        assert_eq!(agent.input().await, "");
    }
}

#[tokio::test]
async fn a_spare_enter_does_not_answer_the_next_dialog() {
    let bridge = TestBridge::start().await;
    let (agent, _) = waiting(&bridge, "claude", &shell_dialog("ls", 1)).await;
    agent.on_input(|_| Some(shell_dialog("rm -rf build", 1)));
    let enter = || {
        bridge
            .phone
            .post("/send", json!({ "pane": agent.pane, "key": "enter" }))
    };
    let (one, other) = tokio::join!(enter(), enter());
    assert_eq!(one.status + other.status, 200 + 409);
    assert_eq!(agent.input().await, "\r");
}

#[tokio::test]
async fn a_message_goes_neither_to_an_editor_nor_to_the_shell_that_an_agent_left() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    agent.chat().await;
    send(&bridge, &agent, "Hello\r").await.json();
    agent.input().await;
    agent.show("~\n~\n-- INSERT --").await;
    assert_eq!(send(&bridge, &agent, "Carry on\r").await.error().0, 409);
    assert_eq!(agent.input().await, "");

    crate::lifecycle::install(&bridge, "");
    let pane = bridge.backend.shell(None).await;
    let start = json!({ "kind": "claude", "pane_id": pane });
    bridge.phone.post("/agent/start", start).await.json();
    bridge
        .phone
        .post("/agent/stop", json!({ "pane_id": pane }))
        .await
        .json();
    let say = |text| {
        bridge
            .phone
            .post("/send", json!({ "pane": pane, "text": text }))
    };
    assert_eq!(say("touch up the wording\r").await.error().0, 409);
    assert_eq!(say("\x03").await.error().0, 400);
    say("echo $((6 * 7))nd\n").await.json();
    assert!(
        !bridge
            .backend
            .wait_for(&pane, "42nd")
            .await
            .contains("wording")
    );
}

#[tokio::test]
async fn a_message_arrives_as_one_paste_that_it_cannot_end() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    agent.chat().await;
    for (text, pasted) in [
        (
            "Grüße\r\n日本語 🚀\n\n  indented\r\n\n",
            "Grüße\n日本語 🚀\n\n  indented",
        ),
        ("a\x1b[201~\r1\u{9b}201~\x03b\r", "a[201~\n1201~b"),
    ] {
        assert_eq!(
            send(&bridge, &agent, text).await.json()["receipt"],
            "submitted"
        );
        assert_eq!(agent.input().await, paste(pasted) + "\r");
    }
    assert_eq!(
        send(&bridge, &agent, "no line end").await.json()["receipt"],
        "typed"
    );
    assert_eq!(agent.input().await, paste("no line end"));

    let too_long = "x".repeat(256 * 1024 + 1);
    assert_eq!(
        send(&bridge, &agent, &too_long).await.error(),
        (413, "text is over 256 KiB")
    );
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn enter_is_held_back_until_the_text_is_seen_with_no_dialog_over_it() {
    let bridge = TestBridge::start().await;
    for (after_the_paste, reason) in [
        (
            shell_dialog("rm -rf build", 1),
            "a dialog opened or the agent left",
        ),
        (
            composer("something else"),
            "the text was not seen in the composer",
        ),
    ] {
        let agent = bridge.agent("claude").await;
        agent.show(&composer("")).await;
        agent.on_input(move |_| Some(after_the_paste.clone()));
        let sent = send(&bridge, &agent, "Carry on\r").await.json();
        assert_eq!(sent["receipt"], "unknown");
        assert_eq!(
            sent["reason"],
            format!("{reason}, so Enter was not pressed")
        );
        assert_eq!(agent.input().await, paste("Carry on"));
    }
}

#[tokio::test]
async fn an_enter_that_is_ignored_leaves_the_receipt_at_typed_and_a_resend_only_submits() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    agent.show(&composer("")).await;
    agent.on_input(|_| Some(composer("Carry on")));
    assert_eq!(
        send(&bridge, &agent, "Carry on\r").await.json()["receipt"],
        "typed"
    );
    assert_eq!(agent.input().await, paste("Carry on") + "\r");

    agent.on_input(|_| Some(composer("")));
    assert_eq!(
        send(&bridge, &agent, "Carry on\r").await.json()["receipt"],
        "submitted"
    );
    assert_eq!(agent.input().await, "\r");
}

#[tokio::test]
async fn a_draft_from_the_desk_is_neither_merged_nor_cleared() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    agent.show(&composer("half a thought")).await;
    let refused = send(&bridge, &agent, "Carry on\r").await;
    assert!(
        refused.status == 409 && refused.text.contains("unsent draft"),
        "{refused:?}"
    );
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn nothing_is_typed_into_the_composer_that_codex_shows_before_it_asks_for_trust() {
    let (bridge, link) = crate::linked().await;
    let agent = bridge.agent("codex").await;
    let starting = format!(
        "  >_ OpenAI Codex (v0.177.3)\n     ~/demo\n\n{RULE}\n› Ask Codex to do anything\n{RULE}\n  \
         ? for shortcuts"
    );
    agent.show(&starting).await;
    link.exchanges();
    let then_asks = async {
        let mut reads = 0;
        gothalo_testkit::eventually("the guard to look twice", async || {
            let asked = link.exchanges().into_iter();
            reads += asked
                .filter(|(request, _)| request["method"] == "pane.get")
                .count();
            (reads > 1).then_some(())
        })
        .await;
        let trust = "  Folder access\n  /home/dev/demo\n\n  Trust this folder? Codex can read files here.\n\n\
            › 1. Trust and continue\n  2. Quit\n\n  enter continue · esc back · ^c quit";
        agent.show(trust).await;
    };
    let (refused, ()) = tokio::join!(send(&bridge, &agent, "1\r"), then_asks);
    assert_eq!(
        refused.error(),
        (409, "a dialog has just opened; look at it first")
    );
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn a_kind_without_a_reader_takes_only_a_short_reply_while_it_is_blocked() {
    let bridge = TestBridge::start().await;
    let (agent, _) = waiting(&bridge, "gemini", "Run it? (y/n)").await;
    assert_eq!(
        send(&bridge, &agent, "yesterday's plan\r").await.error().0,
        409
    );
    agent.on_input(|_| Some("Run it? (y/n) y".to_owned()));
    send(&bridge, &agent, "y\r").await.json();
    assert_eq!(agent.input().await, "y\r");

    let (agent, _) = waiting(&bridge, "gemini", "Run `ls`?\n1. Yes").await;
    agent.on_input(|_| Some("Run `rm`?\n1. Yes".to_owned()));
    send(&bridge, &agent, "1\r").await.json();
    assert_eq!(agent.input().await, "1");
}

#[tokio::test]
async fn a_shell_gets_its_line_and_a_key_wins_over_text() {
    let bridge = TestBridge::start().await;
    let pane = bridge.backend.shell(None).await;
    let line = json!({ "pane": pane, "text": "echo $((6 * 7))nd\n" });
    bridge.phone.post("/send", line).await.json();
    bridge.backend.wait_for(&pane, "42nd").await;

    let agent = bridge.agent("claude").await;
    let both = json!({ "pane": agent.pane, "text": "ignored\n", "key": "esc" });
    bridge.phone.post("/send", both).await.json();
    assert_eq!(agent.input().await, "\x1b");
}
