//! The card, answers and typing.

mod answer;
mod card;
mod forms;
mod interleaving;
mod retries;
mod send;

use gothalo_testkit::{ReplayAgent, Reply, TestBridge};
use serde_json::{Value, json};

const RULE: &str = "────────────────────────────────────────────────────────────────";

/// Claude Code's menu without numbers, with the highlight on `No, exit` or on the row below it.
fn trust_dialog(on_yes: bool) -> String {
    let [no, yes] = if on_yes { [' ', '❯'] } else { ['❯', ' '] };
    format!(
        "{RULE}\n Trust this folder?\n\n /home/dev/demo\n\n {no} No, exit\n \
         {yes} Yes, I trust this folder\n\n enter to confirm · esc to cancel"
    )
}

/// Claude Code's question with one answer.
fn question() -> String {
    format!(
        "{RULE}\n  Ask · Database\n\n  Which database should the demo use?\n  ❯ 1. SQLite\n       \
         One file, no server\n    2. PostgreSQL\n       A full server\n    3. Type something else\n\n  \
         ↑/↓ to navigate · enter to select · esc to cancel"
    )
}

/// An agent of this kind that waits at `screen`, and its card.
async fn waiting(bridge: &TestBridge, kind: &str, screen: &str) -> (ReplayAgent, Value) {
    let agent = bridge.agent(kind).await;
    agent.block(screen).await;
    let is_blocked = |card: &Value| card["agent_status"] == "blocked";
    let card = bridge.phone.card_when(&agent.pane, is_blocked).await;
    (agent, card)
}

/// Answers the prompt that `card` shows.
async fn answer(bridge: &TestBridge, card: &Value, mut with: Value) -> Value {
    with["pane"] = card["pane_id"].clone();
    with["prompt_id"] = card["blocked"]["prompt_id"].clone();
    bridge.phone.post("/answer", with).await.json()
}

async fn send(bridge: &TestBridge, agent: &ReplayAgent, text: &str) -> Reply {
    let body = json!({ "pane": agent.pane, "text": text });
    bridge.phone.post("/send", body).await
}

fn paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}
