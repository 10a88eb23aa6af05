//! What the scripted servers assume, checked against the program named by `HERDR_BIN`.

use std::process::Stdio;

use futures_util::StreamExt;
use herdr_client::{Client, DEFAULT_SESSION, HerdrCli, Notice, TerminalStream};
use herdr_proto::{
    AgentStatus, AgentWaitParams, ErrorCode, Method, PaneAgentState, PaneId, PaneReadParams,
    PaneReportAgentParams, ResponseResult, Subscription, call,
};
use serde_json::json;
use tokio::process::{Child, Command};

use crate::stage::{PATIENCE, Stage, closing_reason, frame, soon, until};

/// Without this, Herdr looks for updates on the internet.
const CONFIG: &str =
    "onboarding = false\n[update]\nversion_check = false\nmanifest_check = false\n";

struct Herdr {
    _server: Child,
    home: Stage,
    cli: HerdrCli,
    client: Client,
    pane: PaneId,
}

impl Herdr {
    async fn start() -> Self {
        let program = std::env::var_os("HERDR_BIN").expect("HERDR_BIN names the herdr program");
        let home = Stage::new();
        std::fs::create_dir_all(home.path(".config/herdr")).unwrap();
        std::fs::write(home.path(".config/herdr/config.toml"), CONFIG).unwrap();
        let env = [
            ("HOME", home.path("")),
            ("PATH", "/usr/bin:/bin".into()),
            ("SHELL", "/bin/sh".into()),
        ];
        let mut server = Command::new(&program);
        server
            .arg("server")
            .env_clear()
            .envs(env.clone())
            .current_dir(home.path(""))
            .kill_on_drop(true);
        let server = server
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();

        let cli = HerdrCli::new(program, env).with_timeout(PATIENCE);
        let socket = cli.socket_path(DEFAULT_SESSION).await.unwrap();
        let client = Client::new(DEFAULT_SESSION, socket).with_timeout(PATIENCE);
        until(async || client.call(call::PaneList::default()).await.is_ok()).await;
        let pane = client
            .call(call::WorkspaceCreate::default())
            .await
            .unwrap()
            .root_pane
            .pane_id;
        Self {
            _server: server,
            home,
            cli,
            client,
            pane,
        }
    }

    async fn stream(&self) -> TerminalStream {
        TerminalStream::open(&self.client, Some(&self.cli), &self.pane)
            .await
            .unwrap()
    }

    async fn shows(&self, text: &str) {
        let read = call::PaneRead(PaneReadParams {
            pane_id: self.pane.clone(),
            ..Default::default()
        });
        until(async || {
            self.client
                .call(read.clone())
                .await
                .unwrap()
                .read
                .text
                .contains(text)
        })
        .await;
    }

    async fn report_blocked(&self) {
        let report = PaneReportAgentParams {
            pane_id: self.pane.clone(),
            source: "test".into(),
            agent: "claude".into(),
            state: PaneAgentState::Blocked,
            ..Default::default()
        };
        self.client
            .call(call::PaneReportAgent(report))
            .await
            .unwrap();
    }
}

#[tokio::test]
#[ignore = "needs Herdr, named by HERDR_BIN"]
async fn discovery_subscriptions_and_waits_work() {
    let herdr = Herdr::start().await;
    let sessions = herdr.cli.sessions().await.unwrap();
    assert_eq!((sessions.len(), sessions[0].running), (1, true));
    assert_eq!(sessions[0].socket_path, herdr.client.socket());
    assert!(
        herdr
            .cli
            .agent_kinds()
            .await
            .unwrap()
            .contains(&"claude".to_owned())
    );

    let mut subscriptions = Subscription::session_wide();
    subscriptions.push(Subscription::agent_status(herdr.pane.clone()));
    let mut events = herdr.client.subscribe(subscriptions).await.unwrap();
    herdr.report_blocked().await;
    loop {
        match soon(events.next()).await.unwrap() {
            Notice::Event(event) if event.name() == "pane.agent_status_changed" => break,
            Notice::Event(_) => {}
            Notice::Unreadable(problem) => panic!("{problem}"),
        }
    }

    let wait = |status, timeout_ms| {
        let params = AgentWaitParams {
            target: herdr.pane.to_string(),
            until: vec![status],
            timeout_ms,
            ..Default::default()
        };
        herdr.client.call(call::AgentWait(params))
    };
    assert_eq!(
        wait(AgentStatus::Blocked, None)
            .await
            .unwrap()
            .agent
            .agent_status,
        AgentStatus::Blocked
    );
    assert_eq!(
        wait(AgentStatus::Idle, Some(50)).await.unwrap_err().code(),
        Some(&ErrorCode::Timeout)
    );
}

#[tokio::test]
#[ignore = "needs Herdr, named by HERDR_BIN"]
async fn results_have_the_types_in_the_table_and_no_unknown_fields() {
    let herdr = Herdr::start().await;
    herdr.report_blocked().await;
    // Herdr ignores the fields that a method does not have, so one object serves them all.
    let params = json!({
        "workspace_id": "w1", "tab_id": "w1:t1", "pane_id": "w1:p1", "target": "w1:p1",
        "label": "x", "name": "x", "title": "x", "text": "x", "keys": [], "insert_index": 0,
        "source": "visible", "direction": "right", "right_click": "pane", "workspace_ids": ["w1"],
        "agent": "claude", "state": "blocked", "tokens": {"a": "b"}, "cwd": herdr.home.path(""),
        "match": {"type": "regex", "value": ""}, "timeout_ms": 5000,
    });
    let harmless = [
        "ping",
        "session.",
        "workspace.",
        "tab.",
        "pane.",
        "agent.",
        "layout.",
        "plugin.list",
        "server.agent_manifests",
    ];
    let mut answered = 0;
    for (name, tag) in Method::RESULTS {
        if !harmless.iter().any(|prefix| name.starts_with(prefix)) || name.ends_with(".close") {
            continue;
        }
        if let Ok(raw) = herdr.client.call_raw(name, params.clone()).await {
            let result: ResponseResult = serde_json::from_value(raw.clone()).unwrap();
            assert!(
                tag.is_none_or(|tag| tag == result.tag()),
                "{name} gave {raw}"
            );
            let debug = format!("{result:?}");
            assert!(
                !debug.contains("extra: {\"") && !debug.contains("Other"),
                "{name} gave {debug}"
            );
            answered += 1;
        }
    }
    assert!(answered >= 40, "only {answered} methods answered");
}

#[tokio::test]
#[ignore = "needs Herdr, named by HERDR_BIN"]
async fn an_agents_pane_streams_takes_exact_input_and_gets_its_size_back() {
    let herdr = Herdr::start().await;
    herdr.report_blocked().await;
    let mut stream = herdr.stream().await;
    let handle = stream.handle();
    let own = frame(&mut stream, |_| true).await;
    let own_size = format!("{} {}", own.rows, own.cols);
    handle.send("echo own $(stty size)\r").await.unwrap();
    herdr.shows(&format!("own {own_size}")).await;

    handle
        .send("stty raw -echo; echo raw$?; head -c 12 | od -An -tx1; stty sane; echo sane$?\r")
        .await
        .unwrap();
    herdr.shows("raw0").await;
    handle.send(*b"\x1b[3~\0\x03\xc3").await.unwrap();
    handle.send(*b"\xa9\r").await.unwrap();
    handle.resize(70, 20).await.unwrap();
    handle.send(*b"\xff\x1bb").await.unwrap();
    herdr.shows("1b 5b 33 7e 00 03 c3 a9 0d ff 1b 62").await;
    herdr.shows("sane0").await;
    frame(&mut stream, |frame| {
        (frame.cols, frame.rows, frame.full) == (70, 20, true)
    })
    .await;

    let mut second = herdr.stream().await;
    let refusal = second.handle().resize(30, 10).await.unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("already has an attached client"),
        "{refusal}"
    );
    assert_eq!(frame(&mut second, |_| true).await.rows, 20);

    handle.release().await.unwrap();
    handle.send("echo back $(stty size)\r").await.unwrap();
    herdr.shows(&format!("back {own_size}")).await;
    frame(&mut second, |frame| frame.rows == own.rows).await;

    handle.resize(60, 15).await.unwrap();
    frame(&mut second, |frame| frame.rows == 15).await;
    drop(stream);
    frame(&mut second, |frame| {
        (frame.cols, frame.rows) == (own.cols, own.rows)
    })
    .await;

    herdr
        .client
        .call(call::PaneClose(herdr.pane.clone().into()))
        .await
        .unwrap();
    assert!(closing_reason(&mut second).await.contains("not found"));
}
