//! The conversation stream, and what else the bridge takes from transcripts.

mod elsewhere;
mod stream;

use std::io::Write;
use std::path::{Path, PathBuf};

use gothalo_core::PaneRef;
use gothalo_testkit::{PhoneSocket, ReplayAgent, TestBackend, TestBridge};
use serde_json::{Value, json};

/// Reports a session as the agent's own hook would, and waits until the bridge has it.
pub(crate) async fn report_session(
    bridge: &TestBridge,
    backend: &TestBackend,
    pane: &PaneRef,
    id: &str,
    cause: &str,
) {
    let report = json!({"pane_id": pane.pane_id(), "source": "herdr:claude", "agent": "claude",
        "agent_session_id": id, "session_start_source": cause});
    backend.call("pane.report_agent_session", report).await;
    bridge
        .phone
        .agent_when(pane, |row| row["agent_session"]["value"] == id)
        .await;
}

pub(crate) async fn start_session(bridge: &TestBridge, agent: &ReplayAgent, id: &str, cause: &str) {
    report_session(bridge, &bridge.backend, &agent.pane, id, cause).await;
}

/// Claude Code in the home directory, and the file of its session.
pub(crate) async fn claude(bridge: &TestBridge, id: &str, content: &str) -> (ReplayAgent, PathBuf) {
    let (file, agent) = (
        session_file(bridge, id, content),
        bridge.agent("claude").await,
    );
    start_session(bridge, &agent, id, "startup").await;
    (agent, file)
}

pub(crate) fn session_file(bridge: &TestBridge, id: &str, content: &str) -> PathBuf {
    let directory = home(bridge).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    bridge
        .home
        .write(&format!(".claude/projects/{directory}/{id}.jsonl"), content)
}

fn home(bridge: &TestBridge) -> String {
    bridge
        .home
        .path()
        .canonicalize()
        .unwrap()
        .to_str()
        .unwrap()
        .to_owned()
}

/// A line in which `role` says something, this many seconds into 1970.
pub(crate) fn said(role: &str, text: &str, second: u8) -> String {
    let time = format!("1970-01-01T00:00:{second:02}Z");
    format!(
        "{}\n",
        json!({"type": role, "timestamp": time, "message": {"content": text}})
    )
}

fn append(file: &Path, content: &str) {
    std::fs::File::options()
        .append(true)
        .open(file)
        .unwrap()
        .write_all(content.as_bytes())
        .unwrap();
}

fn address(agent: &ReplayAgent, more: &str) -> String {
    format!("/agent-transcript?pane={}{more}", agent.pane)
}

/// Opens a stream, and gives its hello and the texts of its backlog.
async fn open(
    bridge: &TestBridge,
    agent: &ReplayAgent,
    more: &str,
) -> (PhoneSocket, Value, Vec<Value>) {
    let mut socket = bridge.phone.socket(&address(agent, more)).await.unwrap();
    let (hello, texts) = opening(&mut socket).await;
    (socket, hello, texts)
}

async fn opening(socket: &mut PhoneSocket) -> (Value, Vec<Value>) {
    let hello = socket.json().await;
    assert_eq!(hello["type"], "hello");
    let mut frames = socket
        .until(|frame| frame["type"] == "backlog_complete")
        .await;
    frames.pop();
    (
        hello,
        frames
            .iter()
            .map(|frame| frame["entry"]["text"].clone())
            .collect(),
    )
}
