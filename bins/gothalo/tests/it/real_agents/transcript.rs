//! A message sent from the phone is delivered, and the answer comes back through the chat.

use gothalo_core::PaneRef;
use gothalo_testkit::{Daemon, Home, PhoneSocket, eventually, in_rig};
use serde_json::json;

use crate::program_in;

/// Starts an agent, trusts the folder if it asks, and waits until it shows `ready`.
async fn start(home: Home, command: &[&str], ready: &str) -> (Daemon, PaneRef) {
    let demo = home.path().join("demo");
    let daemon = Daemon::start(program_in(home)).await;
    let started = daemon
        .program
        .command(&[&["run", "--"], command].concat())
        .current_dir(demo)
        .output()
        .await
        .unwrap();
    assert!(started.status.success(), "{started:?}");
    let pane = PaneRef::from(String::from_utf8(started.stdout).unwrap().trim());
    eventually("the agent to be ready", async || {
        let card = daemon.phone.card_when(&pane, |_| true).await;
        if card["blocked"]["kind"] == "trust" {
            let yes = card["blocked"]["options"].as_array()?.iter().find(|option| option["meaning"] == "allow_always")?;
            daemon.phone.post("/answer", json!({"pane": pane, "prompt_id": card["blocked"]["prompt_id"], "option": yes["index"]})).await;
        }
        let settled = card["blocked"].is_null() && card["agent_status"] != "unknown";
        (settled && daemon.backend.screen(&pane).await.contains(ready)).then_some(())
    })
    .await;
    (daemon, pane)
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
    assert_eq!(
        events.frame("message_delivered").await["payload"]["message_id"],
        sent["message_id"]
    );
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
        let (daemon, pane) = start(
            home,
            &["claude", "--permission-mode", "default"],
            "for shortcuts",
        )
        .await;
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
        // Codex shows its composer for a moment before it asks about the folder.
        let config = std::fs::read_to_string(home.path().join(".codex/config.toml")).unwrap();
        let trust = format!(
            "projects.{:?}.trust_level = \"trusted\"\n",
            home.path().join("demo")
        );
        home.write(".codex/config.toml", trust + &config);
        let command = [
            "codex",
            "-m",
            "gpt-6-sol",
            "-a",
            "never",
            "-s",
            "danger-full-access",
        ];
        let (daemon, pane) = start(home, &command, "for shortcuts").await;
        converse(&daemon, &pane).await;
    });
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn pi_converses() {
    in_rig(async |home| {
        let (daemon, pane) = start(home, &["pi"], "fake-model").await;
        converse(&daemon, &pane).await;
    });
}

/// Converses with an agent whose store is a database, and which therefore needs a session id.
async fn converse_with_id(home: Home, kind: &str, ready: &str, database: &str, table: &str) {
    const FIRST_ID: &str = "import sqlite3, sys
print(sqlite3.connect(f'file:{sys.argv[1]}?mode=ro', uri=True).execute(f'SELECT id FROM {sys.argv[2]}').fetchone()[0])";
    let database = home.path().join(database);
    let (daemon, pane) = start(home, &[kind], ready).await;
    // This stands in for the agent's hook. The session exists only after the first message.
    let report = async {
        let id = eventually("a session", async || {
            let mut python = tokio::process::Command::new("python3");
            let found = python
                .args(["-c", FIRST_ID])
                .arg(&database)
                .arg(table)
                .output()
                .await
                .unwrap();
            found
                .status
                .success()
                .then(|| String::from_utf8(found.stdout).unwrap())
        })
        .await;
        let report = json!({"pane_id": pane, "source": format!("herdr:{kind}"), "agent": kind,
            "agent_session_id": id.trim(), "session_start_source": "startup"});
        daemon
            .backend
            .call("pane.report_agent_session", report)
            .await;
    };
    tokio::join!(converse(&daemon, &pane), report);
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
        converse_with_id(home, "hermes", "❯", ".hermes/state.db", "sessions").await
    });
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn opencode_converses_through_its_database() {
    in_rig(async |home| {
        permit_opencode(&home);
        converse_with_id(
            home,
            "opencode",
            "Ask anything",
            ".local/share/opencode/opencode.db",
            "session",
        )
        .await;
    });
}

/// With no session id, only the service can say which conversation is meant.
#[test]
#[ignore = "needs the rig and the real agents"]
fn opencode_2_converses_through_its_service() {
    in_rig(async |home| {
        permit_opencode(&home);
        let (daemon, pane) = start(home, &["opencode2"], "Ask anything").await;
        converse(&daemon, &pane).await;
    });
}
