//! With its integration installed, an agent that is started by hand reports its session.

use gothalo_testkit::{Daemon, Home};
use serde_json::json;

use super::seat::Seat;
use crate::program_in;

async fn reports_its_session(home: Home, kind: &str) {
    let demo = home.path().join("demo");
    let daemon = Daemon::start(program_in(home)).await;
    daemon
        .backend
        .call("integration.install", json!({ "target": kind }))
        .await;
    let pane = daemon.backend.shell(Some(&demo)).await;
    daemon.backend.run(&pane, kind).await;
    let seat = Seat { daemon, pane };
    if ["claude", "codex"].contains(&kind) {
        seat.trust_the_folder().await;
    }

    seat.say("Hello").await;
    let row = seat
        .daemon
        .phone
        .agent_when(&seat.pane, |row| row["agent_session"].is_object())
        .await;
    assert_eq!(row["agent_session"]["agent"], kind);
    let path = format!("/agent-transcript?pane={}", seat.pane);
    let mut chat = seat
        .until("chat", async || seat.daemon.phone.socket(&path).await.ok())
        .await;
    chat.until(|frame| frame["entry"]["text"] == "Understood.")
        .await;
}

for_each_agent!(reports_its_session);
