//! A host in a temporary directory, and a client that speaks plain JSON lines.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use herdr_host::{Detection, Detector, Host, HostConfig};
use herdr_proto::AgentStatus;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
    time::{Instant, sleep, timeout},
};

/// How long anything may take on a busy machine before a test fails.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// An agent that shows whatever status it is told, and logs each line that it reads.
const BOT: &str = r#"#!/bin/sh
stty -echo
for word in "$@"; do printf '%s\n' "$word"; done > "$HOME/bot.args"
show() { printf '\033[2J\033[Hbot is \033[1m%s\033[0m\n' "$1"; }
show idle
while read -r line; do
    printf '%s\n' "$line" >> "$HOME/bot.log"
    case $line in
        quit) exit ;;
        idle | working | blocked | vague) show "$line" ;;
    esac
done
"#;

struct BotDetector;

impl Detector for BotDetector {
    fn kinds(&self) -> Vec<String> {
        vec!["bot".into()]
    }

    fn identify(&self, argv: &[String]) -> Option<String> {
        let is_bot = |word: &String| Path::new(word).ends_with("bot");
        argv.iter().take(2).any(is_bot).then(|| "bot".into())
    }

    fn classify(&self, _kind: &str, screen_ansi: &str) -> Detection {
        let mut names = AgentStatus::NAMES.iter();
        let shown = names.find(|name| screen_ansi.contains(&format!("\x1b[1m{name}")));
        Detection {
            status: shown.map(|name| AgentStatus::from(*name)),
            rule: shown.map(|name| format!("says_{name}")),
        }
    }
}

pub(crate) struct TestHost {
    pub(crate) host: Option<Host>,
    pub(crate) config: HostConfig,
    /// The panes' `HOME`, with the sockets, the state and `bin` inside it.
    pub(crate) home: PathBuf,
    _dir: TempDir,
}

impl TestHost {
    pub(crate) async fn start() -> Self {
        Self::start_with(|_| {}).await
    }

    pub(crate) async fn start_with(adjust: impl FnOnce(&mut HostConfig)) -> Self {
        let dir = tempfile::tempdir().expect("a directory");
        let home = dir.path().canonicalize().expect("a real path");
        fs::create_dir(home.join("bin")).expect("bin");
        fs::write(home.join("bin/bot"), BOT).expect("the bot");
        fs::set_permissions(home.join("bin/bot"), fs::Permissions::from_mode(0o755))
            .expect("its mode");

        let mut config = HostConfig::new(home.join("herdr.sock"));
        config.state_dir = Some(home.join("state"));
        config.detector = Arc::new(BotDetector);
        config.env.extend([
            ("HOME".into(), home.clone().into()),
            ("SHELL".into(), "/bin/sh".into()),
            (
                "PATH".into(),
                format!("{}/bin:/usr/bin:/bin", home.display()).into(),
            ),
        ]);
        adjust(&mut config);
        let host = Some(Host::start(config.clone()).await.expect("the host starts"));
        Self {
            host,
            config,
            home,
            _dir: dir,
        }
    }

    /// Shuts the host down, if it runs, and starts another with the same settings.
    pub(crate) async fn restart(&mut self) {
        if let Some(host) = self.host.take() {
            host.shutdown().await;
        }
        self.host = Some(
            Host::start(self.config.clone())
                .await
                .expect("the host starts again"),
        );
    }

    /// Sends a request, and leaves its answer to be read.
    pub(crate) async fn begin(&self, method: &str, params: Value) -> Lines {
        let mut lines = Lines::connect(&self.config.socket_path).await;
        lines
            .send(&json!({"id": "t", "method": method, "params": params}))
            .await;
        lines
    }

    /// The result of a call that must work.
    pub(crate) async fn call(&self, method: &str, params: Value) -> Value {
        self.begin(method, params).await.result().await
    }

    /// The error code of a call that must fail.
    pub(crate) async fn refused(&self, method: &str, params: Value) -> String {
        self.begin(method, params).await.error().await.0
    }

    pub(crate) async fn subscribe(&self, subscriptions: Value) -> Lines {
        let mut lines = self
            .begin("events.subscribe", json!({"subscriptions": subscriptions}))
            .await;
        assert_eq!(lines.result().await["type"], "subscription_started");
        lines
    }

    /// The shell of a new workspace. Only the first workspace has the focus.
    pub(crate) async fn shell(&self) -> String {
        text(&self.call("workspace.create", json!({})).await["root_pane"]["pane_id"])
    }

    /// A pane that runs `script`, in a new tab without the focus.
    pub(crate) async fn script(&self, script: &str) -> String {
        if self.call("workspace.list", json!({})).await["workspaces"] == json!([]) {
            self.shell().await;
        }
        let root = json!({"type": "pane", "command": ["sh", "-c", script], "cwd": self.home});
        text(&self.call("layout.apply", json!({"root": root})).await["layout"]["focused_pane_id"])
    }

    /// Types a line into a pane.
    pub(crate) async fn run(&self, pane: &str, line: &str) {
        self.call(
            "pane.send_input",
            json!({"pane_id": pane, "text": line, "keys": ["enter"]}),
        )
        .await;
    }

    /// The first line of a pane that matches `regex`, once there is one.
    pub(crate) async fn sees(&self, pane: &str, regex: &str) -> String {
        let params = json!({
            "pane_id": pane, "source": "recent", "match": {"type": "regex", "value": regex}, "timeout_ms": 50_000,
        });
        text(&self.call("pane.wait_for_output", params).await["matched_line"])
    }

    pub(crate) async fn reaches(&self, pane: &str, status: &str) {
        let wanted =
            json!({"event": "pane_agent_status_changed", "pane_id": pane, "agent_status": status});
        self.call(
            "events.wait",
            json!({"match_event": wanted, "timeout_ms": 50_000}),
        )
        .await;
    }

    pub(crate) async fn report(&self, pane: &str, state: &str) {
        let params =
            json!({"pane_id": pane, "source": "custom:test", "agent": "helper", "state": state});
        self.call("pane.report_agent", params).await;
    }

    /// Writes a file in the panes' home, with its directories.
    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().expect("a parent")).expect("a directory");
        fs::write(&path, bytes).expect("a write");
        path
    }

    /// A file in the panes' home, or nothing if it is not there yet.
    pub(crate) fn file(&self, name: &str) -> Vec<u8> {
        fs::read(self.home.join(name)).unwrap_or_default()
    }
}

/// One connection to either socket.
pub(crate) struct Lines(BufReader<UnixStream>);

impl Lines {
    pub(crate) async fn connect(socket: &Path) -> Self {
        Self(BufReader::new(
            UnixStream::connect(socket).await.expect("the host listens"),
        ))
    }

    pub(crate) async fn write(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).await.expect("the host reads");
    }

    pub(crate) async fn send(&mut self, message: &Value) {
        self.write(format!("{message}\n").as_bytes()).await;
    }

    /// The next whole line, or `None` when the host has closed the connection.
    pub(crate) async fn try_next(&mut self) -> Option<Value> {
        let mut line = String::new();
        timeout(PATIENCE, self.0.read_line(&mut line))
            .await
            .expect("a line in time")
            .ok()?;
        line.ends_with('\n')
            .then(|| serde_json::from_str(&line).expect("JSON"))
    }

    pub(crate) async fn next(&mut self) -> Value {
        self.try_next().await.expect("another line")
    }

    pub(crate) async fn result(&mut self) -> Value {
        let mut response = self.next().await;
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    /// The code and the message of an error.
    pub(crate) async fn error(&mut self) -> (String, String) {
        let response = self.next().await;
        assert!(response["result"].is_null(), "{response}");
        (
            text(&response["error"]["code"]),
            text(&response["error"]["message"]),
        )
    }
}

pub(crate) fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
        .to_owned()
}

/// Waits for something that no event announces.
pub(crate) async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds().await {
        assert!(Instant::now() < deadline, "never happened: {what}");
        sleep(Duration::from_millis(10)).await;
    }
}

/// Whether a process runs. One that has ended and is not yet reaped does not.
pub(crate) fn is_running(pid: u32) -> bool {
    use sysinfo::{Pid, ProcessStatus, ProcessesToUpdate, System};
    let (pid, mut system) = (Pid::from_u32(pid), System::new().expect("a process table"));
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    system
        .process(pid)
        .is_some_and(|process| process.status() != ProcessStatus::Zombie)
}
