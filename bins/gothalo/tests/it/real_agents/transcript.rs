//! A message sent from the phone is delivered, and the answer comes back through the chat.

use gothalo_core::PaneRef;
use gothalo_testkit::{Daemon, Home, PhoneSocket, herdr_bin, in_rig};
use serde_json::json;

use super::seat::Seat;
use crate::program_in;

/// Starts an agent, trusts the folder if it asks, and waits until it rests.
async fn start(home: Home, command: &str) -> (Daemon, PaneRef) {
    let daemon = Daemon::start(program_in(home)).await;
    if herdr_bin().is_some() && matches!(command, "hermes" | "opencode") {
        // A database is read by session id, which Herdr learns only through its integrations.
        daemon
            .backend
            .call("integration.install", json!({ "target": command }))
            .await;
    }
    let seat = Seat::run(daemon, command).await;
    if command.starts_with("claude") || command.starts_with("codex") {
        seat.trust_the_folder().await;
    }
    seat.idle().await;
    (seat.daemon, seat.pane)
}

async fn deliver(daemon: &Daemon, pane: &PaneRef, text: &str) {
    let mut events = daemon.phone.events().await;
    let sent = daemon
        .phone
        .post("/send", json!({"pane": pane, "text": format!("{text}\r")}))
        .await
        .json();
    assert!(
        sent["message_id"].is_string(),
        "{sent}\n{}",
        daemon.backend.screen(pane).await
    );
    let is_receipt = |frame: &serde_json::Value| {
        frame["type"] == "message_delivered" && frame["payload"]["message_id"] == sent["message_id"]
    };
    events.until(is_receipt).await;
}

/// Reads up to an answer, and gives each entry's command, or else its text or `ok`.
async fn until(chat: &mut PhoneSocket, answer: &str) -> Vec<String> {
    let frames = chat.until(|frame| frame["entry"]["text"] == answer).await;
    let entries = frames.iter().filter_map(|frame| frame.get("entry"));
    entries
        .map(|entry| {
            assert_eq!(entry["parsed"], true, "{entry}");
            let shown = entry["tool"]["command"].as_str().or(entry["text"].as_str());
            shown.map_or_else(|| entry["result"]["ok"].to_string(), str::to_owned)
        })
        .collect()
}

async fn converse(daemon: &Daemon, pane: &PaneRef) -> PhoneSocket {
    deliver(daemon, pane, "Hello").await;
    let mut chat = daemon
        .phone
        .socket(&format!("/agent-transcript?pane={pane}"))
        .await
        .unwrap();
    assert_eq!(
        until(&mut chat, "Understood.").await,
        ["Hello", "Understood."]
    );
    daemon
        .phone
        .card_when(pane, |card| {
            card["headline"] == "Understood." && card["agent_status"] != "working"
        })
        .await;
    deliver(daemon, pane, "List them [safe]").await;
    assert_eq!(
        until(&mut chat, "I listed the files.").await,
        ["List them [safe]", "ls", "true", "I listed the files."]
    );
    daemon
        .phone
        .agent_when(pane, |row| {
            row["last_activity_ts"].is_i64() && row["agent_status"] != "working"
        })
        .await;
    chat
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn claude_is_followed_across_clear() {
    in_rig(async |home| {
        let (daemon, pane) = start(home, "claude --permission-mode default").await;
        let mut chat = converse(&daemon, &pane).await;
        daemon
            .phone
            .post("/send", json!({"pane": pane, "text": "/clear\r"}))
            .await
            .json();
        chat.frame("session_changed").await;
        deliver(&daemon, &pane, "Afresh").await;
        let shown = until(&mut chat, "Understood.").await;
        assert!(
            shown.contains(&"Afresh".into()) && !shown.contains(&"Hello".into()),
            "{shown:?}"
        );
    });
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn codex_converses() {
    in_rig(async |home| {
        let (daemon, pane) = start(home, "codex -m gpt-6-sol -a never -s danger-full-access").await;
        converse(&daemon, &pane).await;
    });
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn pi_converses() {
    in_rig(async |home| {
        let (daemon, pane) = start(home, "pi").await;
        converse(&daemon, &pane).await;
    });
}

/// Lets OpenCode run commands without asking.
fn permit_opencode(home: &Home) {
    let name = ".config/opencode/opencode.json";
    let config = std::fs::read_to_string(home.path().join(name)).unwrap();
    home.write(name, config.replace("\"ask\"", "\"allow\""));
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn hermes_converses() {
    in_rig(async |home| {
        let (daemon, pane) = start(home, "hermes").await;
        converse(&daemon, &pane).await;
    });
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn opencode_converses_through_its_database() {
    in_rig(async |home| {
        permit_opencode(&home);
        let (daemon, pane) = start(home, "opencode").await;
        converse(&daemon, &pane).await;
    });
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn opencode_2_converses_through_its_service() {
    in_rig(async |home| {
        permit_opencode(&home);
        let (daemon, pane) = start(home, "opencode2").await;
        converse(&daemon, &pane).await;
    });
}
