//! What can be tested only with a hold on the writer, or by knowing that a wait has begun. The
//! requests still go through the socket.

use std::{
    sync::{atomic::Ordering, mpsc},
    time::Instant,
};

use futures_util::future::try_join_all;
use herdr_proto::Method;
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::*;
use crate::{
    HostConfig,
    limits::{HISTORY, WRITER_TIME},
    state::State,
    writer::Writer,
};

const PATIENCE: Duration = Duration::from_secs(60);

struct Rig {
    server: Arc<Server>,
    _writer: Writer,
    _dir: tempfile::TempDir,
}

struct Pending(BufReader<UnixStream>);

impl Pending {
    async fn answer(&mut self) -> Value {
        let mut line = String::new();
        self.0.read_line(&mut line).await.expect("an answer");
        serde_json::from_str(&line).expect("JSON")
    }

    async fn error_code(&mut self) -> Value {
        timeout(PATIENCE, self.answer())
            .await
            .expect("an answer in time")["error"]["code"]
            .take()
    }
}

impl Rig {
    fn start() -> Self {
        let dir = tempfile::tempdir().expect("a directory");
        let mut config = HostConfig::new(dir.path().join("api"));
        config.env.insert("HOME".into(), dir.path().into());
        config.env.insert("SHELL".into(), "/bin/cat".into());
        let [api, frames] = ["api", "frames"]
            .map(|name| UnixListener::bind(dir.path().join(name)).expect("a socket"));
        let (writer, handle) = Writer::start(Arc::new(config)).expect("a writer");
        let server = Server::new(handle, dir.path().join("frames"), CancellationToken::new());
        tokio::spawn(server.clone().run(api, frames));
        Self {
            server,
            _writer: writer,
            _dir: dir,
        }
    }

    async fn begin(&self, method: &str, params: Value) -> Pending {
        let mut stream = UnixStream::connect(&self.server.handle.config.socket_path)
            .await
            .expect("a connection");
        let request = json!({"id": "t", "method": method, "params": params});
        stream
            .write_all(&connection::line(&request))
            .await
            .expect("a request");
        Pending(BufReader::new(stream))
    }

    async fn call(&self, method: &str, params: Value) -> Value {
        let mut response = self.begin(method, params).await.answer().await;
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    /// A working agent with this name, in a workspace of its own.
    async fn agent(&self, name: &str) -> String {
        let created = self.call("workspace.create", json!({})).await;
        let pane = created["root_pane"]["pane_id"].as_str().expect("a pane");
        self.call("pane.report_agent", report(pane, "working"))
            .await;
        self.call("agent.rename", json!({"target": pane, "name": name}))
            .await;
        pane.to_owned()
    }

    /// Makes these calls in one job, so that no wait runs between them.
    async fn at_once(&self, calls: Vec<(&'static str, Value)>) {
        let job = |state: &mut State| {
            let mut methods = calls
                .into_iter()
                .map(|(name, params)| Method::from_parts(name, params).expect("a method"));
            methods.try_for_each(|method| state.call(method).map(drop))
        };
        self.server.handle.run(job).await.expect("the calls work");
    }

    /// Returns when exactly this many waits follow the pane.
    async fn followed_by(&self, pane: &str, waits: usize) {
        let began = Instant::now();
        loop {
            let id = pane.into();
            let count =
                move |state: &mut State| {
                    let place = state.find_pane(&id)?;
                    Ok(state.topic(place.pane).followers()
                        + state.source(place).terminal.subscribers())
                };
            if self.server.handle.run(count).await == Ok(waits) {
                return;
            }
            assert!(began.elapsed() < PATIENCE, "{pane} never had {waits} waits");
            sleep(Duration::from_millis(1)).await;
        }
    }

    /// Begins the three kinds of wait on a pane, for things that have not happened.
    async fn waits(&self, pane: &str) -> [Pending; 3] {
        let output = json!({"pane_id": pane, "source": "recent", "match": {"type": "substring", "value": "never"}});
        let waits = [
            self.begin("agent.wait", json!({"target": pane, "until": ["blocked"]}))
                .await,
            self.begin("events.wait", json!({"match_event": blocked(pane)}))
                .await,
            self.begin("pane.wait_for_output", output).await,
        ];
        self.followed_by(pane, 3).await;
        waits
    }
}

fn report(pane: &str, state: &str) -> Value {
    json!({"pane_id": pane, "source": "custom:test", "agent": "helper", "state": state})
}

fn release(pane: &str) -> Value {
    json!({"pane_id": pane, "source": "custom:test", "agent": "helper"})
}

fn blocked(pane: &str) -> Value {
    json!({"event": "pane_agent_status_changed", "pane_id": pane, "agent_status": "blocked"})
}

/// Enough changes to push everything before them out of the hub's history.
fn filler() -> Vec<(&'static str, Value)> {
    vec![
        (
            "workspace.rename",
            json!({"workspace_id": "w1", "label": "x"})
        );
        HISTORY
    ]
}

/// Races 10,000 waits against the changes that they wait for, and gives the first that missed.
async fn race(rig: &Rig, limit: Duration) -> Result<(), String> {
    const LANES: u8 = 8;
    let lane = async |lane: u8| {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[lane; 32]);
        let name = format!("lane{lane}");
        let mut pane = rig.agent(&name).await;
        for round in 0..10_000 / usize::from(LANES) {
            let dice = random.next_u32();
            let (method, mut params) = match dice % 4 {
                0 => ("events.wait", json!({"match_event": blocked(&pane)})),
                _ => ("agent.wait", json!({"target": name, "until": ["blocked"]})),
            };
            params["timeout_ms"] = json!(limit.as_millis() as u64);
            let began = Instant::now();
            let (mut wait, mut change);
            if dice & 4 == 0 {
                wait = rig.begin(method, params).await;
                change = rig
                    .begin("pane.report_agent", report(&pane, "blocked"))
                    .await;
            } else {
                change = rig
                    .begin("pane.report_agent", report(&pane, "blocked"))
                    .await;
                wait = rig.begin(method, params).await;
            }
            assert_eq!(change.answer().await["result"]["type"], "ok");
            let changed_in_time = began.elapsed() < limit;
            let answer = wait.answer().await;
            if answer["error"]["code"] != "timeout" {
                let found = [
                    &answer["result"]["agent"],
                    &answer["result"]["event"]["data"],
                ];
                assert!(found.iter().any(|found| found["pane_id"] == pane && found["agent_status"] == "blocked"), "{answer}");
            } else if changed_in_time {
                return Err(format!("{name} missed round {round}: {answer}"));
            }
            rig.call("pane.report_agent", report(&pane, "working"))
                .await;
            if (dice >> 8).is_multiple_of(40) {
                pane = replace_under_a_wait(rig, &name, pane, dice & 8 == 0).await;
            }
        }
        Ok(())
    };
    try_join_all((0..LANES).map(lane)).await.map(drop)
}

/// Gives an awaited agent's name to a blocked successor, in the same pane or in a new one.
async fn replace_under_a_wait(rig: &Rig, name: &str, old: String, same_pane: bool) -> String {
    rig.followed_by(&old, 0).await;
    let mut wait = rig
        .begin("agent.wait", json!({"target": name, "until": ["blocked"]}))
        .await;
    rig.followed_by(&old, 1).await;
    let (new, leave) = match same_pane {
        true => (old.clone(), ("pane.release_agent", release(&old))),
        false => (
            rig.agent(&format!("{name}-next")).await,
            ("pane.close", json!({"pane_id": old})),
        ),
    };
    let rename = ("agent.rename", json!({"target": new, "name": name}));
    rig.at_once(vec![
        leave,
        ("pane.report_agent", report(&new, "unknown")),
        rename,
        ("pane.report_agent", report(&new, "blocked")),
    ])
    .await;
    assert_eq!(wait.error_code().await, "agent_not_running");
    rig.call("pane.report_agent", report(&new, "working")).await;
    new
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn ten_thousand_racing_waits_miss_nothing_and_match_no_successor() {
    assert_eq!(race(&Rig::start(), PATIENCE).await, Ok(()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_race_is_lost_without_the_sequence_boundary() {
    let rig = Rig::start();
    rig.server.without_boundary.store(true, Ordering::Relaxed);
    let missed = race(&rig, Duration::from_secs(2))
        .await
        .expect_err("a missed change");
    assert!(missed.contains("last saw working"), "{missed}");
}

#[tokio::test]
async fn a_status_that_has_already_passed_is_matched() {
    let rig = Rig::start();
    let pane = rig.agent("one").await;
    let [mut agent, mut event, _] = rig.waits(&pane).await;
    let reports = ["blocked", "working"].map(|state| ("pane.report_agent", report(&pane, state)));
    rig.at_once([&reports[..], &[("pane.close", json!({"pane_id": pane}))]].concat())
        .await;
    assert_eq!(
        agent.answer().await["result"]["agent"]["agent_status"],
        "blocked"
    );
    assert_eq!(
        event.answer().await["result"]["event"]["data"]["agent_status"],
        "blocked"
    );
}

#[tokio::test]
async fn a_wait_ends_when_its_pane_disappears_in_any_way() {
    let rig = Rig::start();
    for (method, params) in [
        ("pane.close", json!({"pane_id": "w1:p1"})),
        ("tab.close", json!({"tab_id": "w2:t1"})),
        ("workspace.close", json!({"workspace_id": "w3"})),
        (
            "pane.send_keys",
            json!({"pane_id": "w4:p1", "keys": ["ctrl+d"]}),
        ),
    ] {
        let waits = rig.waits(&rig.agent("one").await).await;
        rig.call(method, params).await;
        for (mut wait, code) in
            waits
                .into_iter()
                .zip(["agent_not_running", "pane_not_found", "pane_not_found"])
        {
            assert_eq!(wait.error_code().await, code, "{method}");
        }
    }
}

#[tokio::test]
async fn a_wait_is_released_when_its_client_leaves() {
    let rig = Rig::start();
    let pane = rig.agent("one").await;
    let waits = rig.waits(&pane).await;
    let subscription = rig
        .begin(
            "events.subscribe",
            json!({"subscriptions": [{"type": "pane.scroll_changed", "pane_id": pane}]}),
        )
        .await;
    rig.followed_by(&pane, 4).await;
    drop((waits, subscription));
    rig.followed_by(&pane, 0).await;
}

#[tokio::test]
async fn a_prompts_enter_is_taken_back_when_a_dialog_appears() {
    let rig = Rig::start();
    let pane = rig.agent("one").await;
    let source = rig
        .server
        .source(pane.as_str().into())
        .await
        .expect("the pane");
    source
        .terminal
        .submit("before ".into(), Instant::now() + 2 * PATIENCE)
        .expect("room");
    rig.call("pane.send_text", json!({"pane_id": pane, "text": "after"}))
        .await;
    rig.call("pane.report_agent", report(&pane, "blocked"))
        .await;
    let joined = json!({"type": "substring", "value": "before after"});
    let params =
        json!({"pane_id": pane, "source": "visible", "match": joined, "timeout_ms": 60_000});
    rig.call("pane.wait_for_output", params).await;
}

#[tokio::test]
async fn a_stopping_host_tells_its_waits() {
    let rig = Rig::start();
    let waits = rig.waits(&rig.agent("one").await).await;
    rig.call("server.stop", json!({})).await;
    for mut wait in waits {
        assert_eq!(wait.error_code().await, "server_unavailable");
    }
}

/// The test's runtime has one thread, so while this blocks it no wait can read the hub.
fn while_nobody_reads(rig: &Rig, calls: Vec<(&'static str, Value)>) {
    let (done, finished) = mpsc::channel();
    rig.server.handle.tell(move |state| {
        for (name, params) in calls {
            state
                .call(Method::from_parts(name, params).expect("a method"))
                .expect("it works");
        }
        done.send(()).expect("the test waits");
    });
    finished.recv().expect("the calls work");
}

#[tokio::test]
async fn after_a_gap_a_wait_looks_again_and_a_subscription_is_told() {
    let rig = Rig::start();
    let (kept, replaced) = (rig.agent("one").await, rig.agent("two").await);
    let [mut agent, mut event, _] = rig.waits(&kept).await;
    let [mut on_replaced, ..] = rig.waits(&replaced).await;
    let mut subscription = rig
        .begin(
            "events.subscribe",
            json!({"subscriptions": [{"type": "pane.closed"}]}),
        )
        .await;
    subscription.answer().await;

    let changes = vec![
        ("pane.report_agent", report(&kept, "blocked")),
        ("pane.release_agent", release(&replaced)),
        ("pane.report_agent", report(&replaced, "blocked")),
    ];
    while_nobody_reads(&rig, [changes, filler()].concat());
    assert_eq!(
        agent.answer().await["result"]["agent"]["agent_status"],
        "blocked"
    );
    assert_eq!(
        event.answer().await["result"]["event"]["data"]["agent_status"],
        "blocked"
    );
    assert_eq!(on_replaced.error_code().await, "agent_not_running");
    assert_eq!(subscription.error_code().await, "events_lost");
}

#[tokio::test]
async fn a_pane_that_closes_just_after_a_probe_still_ends_its_waits() {
    let rig = Rig::start();
    let pane = rig.agent("one").await;
    let mut waits = Vec::new();
    for event in [
        blocked(&pane),
        json!({"event": "pane_exited", "pane_id": pane}),
    ] {
        waits.push(
            rig.begin("events.wait", json!({"match_event": event}))
                .await,
        );
    }
    rig.followed_by(&pane, 2).await;

    // The waits wake, and queue their probes behind a writer that stands still.
    let (resume, stuck) = mpsc::channel::<()>();
    while_nobody_reads(&rig, vec![("pane.report_agent", report(&pane, "idle"))]);
    rig.server.handle.tell(move |_| _ = stuck.recv());
    for _ in 0..10 {
        tokio::task::yield_now().await;
    }
    drop(resume);
    while_nobody_reads(&rig, vec![("pane.close", json!({"pane_id": pane}))]);
    for mut wait in waits {
        assert_eq!(wait.error_code().await, "pane_not_found");
    }
}

#[tokio::test]
async fn a_stuck_writer_gives_a_timeout_and_the_call_is_not_made_later() {
    let rig = Rig::start();
    let (resume, stuck) = mpsc::channel::<()>();
    rig.server.handle.tell(move |_| _ = stuck.recv());
    assert_eq!(rig.call("ping", json!({})).await["type"], "pong");

    let began = Instant::now();
    assert_eq!(
        rig.begin("workspace.create", json!({}))
            .await
            .error_code()
            .await,
        "server_unavailable"
    );
    assert!(began.elapsed() >= WRITER_TIME);
    drop(resume);
    assert_eq!(
        rig.call("workspace.list", json!({})).await["workspaces"],
        json!([])
    );
}

#[tokio::test]
async fn every_method_is_answered_or_listed_as_unsupported() {
    let rig = Rig::start();
    let listed: Vec<_> = dispatch::UNSUPPORTED
        .iter()
        .flat_map(|(_, names)| *names)
        .collect();
    assert!(listed.iter().all(|name| Method::NAMES.contains(name)));
    // Fields that a method does not know are ignored, so one object serves them all.
    let params: Value = serde_json::from_str(
        r#"{"workspace_id": "x", "tab_id": "x", "pane_id": "x", "target": "x", "label": "x",
        "name": "x", "kind": "x", "text": "x", "title": "x", "agent": "x", "id": "x", "query": "x",
        "version": "x", "command_id": "x", "source": "visible", "direction": "right",
        "state": "idle", "right_click": "pane", "motion": "line_end", "format": "text",
        "active": true, "ratio": 0.5, "insert_index": 0, "offset_from_bottom": 0, "col": 0,
        "content_revision": 0, "viewport_row": 0, "image_width": 1, "image_height": 1,
        "workspace_ids": [], "keys": [], "path": [], "subscriptions": [], "tokens": {},
        "anchor": {"row": 0, "col": 0}, "cursor": {"row": 0, "col": 0}, "root": {"type": "pane"},
        "destination": {"type": "new_tab"}, "match": {"type": "substring", "value": "x"},
        "match_event": {"event": "pane_closed", "pane_id": "x"}}"#,
    )
    .expect("JSON");
    for name in Method::NAMES {
        let elsewhere = ["plugin.", "worktree.", "integration.", "server.stop"];
        if !elsewhere.iter().any(|prefix| name.starts_with(prefix)) {
            let error = rig.begin(name, params.clone()).await.answer().await["error"].take();
            assert_eq!(
                error["code"] == "unsupported",
                listed.contains(&name),
                "{name}: {error}"
            );
            assert_ne!(error["code"], "invalid_request", "{name}: {error}");
        }
    }
}

#[test]
fn the_manual_lists_the_unsupported_methods() {
    let mut table = String::from("| Method | It needs |\n|---|---|\n");
    for (need, names) in dispatch::UNSUPPORTED {
        table += &format!("| `{}` | {need} |\n", names.join("`, `"));
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/host.md");
    let manual = std::fs::read_to_string(path).expect("the manual");
    let start = manual.find("| Method | It needs |").expect("the table");
    let end = start + manual[start..].find("\n\n").expect("its end") + 1;
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, [&manual[..start], &table, &manual[end..]].concat())
            .expect("a write");
    }
    assert_eq!(
        &manual[start..end],
        table,
        "run this test with UPDATE_DOCS=1 to write the table"
    );
}
