//! Everything that the Go bridge's API has: each route with its statuses, and each kind of frame.
//!
//! One tour provokes them all on real bridges, and whatever it did not see fails the test. What the
//! replies hold is tested with each subject.

use std::collections::BTreeSet;
use std::sync::Arc;

use gothalo_core::DEFAULT_SESSION;
use gothalo_testkit::{
    Message, Phone, PhoneSocket, ReplayAgent, Reply, TestBackend, TestBridge, eventually,
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{alerts, git, lifecycle, machine, transcript};

/// `/timeline` had 503 too, for a bridge with no recorder. This one always has one.
const ROUTES: &[(&str, &[u16])] = &[
    ("POST /pair", &[200, 400, 403]),
    ("POST /admin/pairing", &[200, 401]),
    ("GET /info", &[200, 401]),
    ("GET /snapshot", &[200, 401, 502]),
    ("POST /send", &[200, 400, 401, 502]),
    ("POST /approve", &[200, 400, 401]),
    ("GET /agent-state", &[200, 400, 401, 404, 502]),
    ("GET /diff", &[200, 400, 401, 404]),
    ("GET /diff/expand", &[200, 400, 401, 404]),
    (
        "POST /image",
        &[200, 400, 401, 404, 405, 413, 415, 500, 502],
    ),
    ("POST /file", &[200, 400, 401, 404, 405, 413, 415, 500, 502]),
    ("GET /timeline", &[200, 400, 401]),
    ("GET /usage", &[200, 401]),
    ("GET /commands", &[200, 400, 401, 404]),
    ("GET /suggestions", &[200, 400, 401, 404, 502]),
    ("GET /ports", &[200, 401]),
    (
        "POST /agent-mode/cycle",
        &[200, 400, 401, 404, 405, 409, 502],
    ),
    ("GET /agents/available", &[200, 401, 405]),
    ("POST /agent/start", &[200, 400, 401, 404, 405, 409, 502]),
    ("POST /agent/restart", &[200, 400, 401, 404, 405, 409, 502]),
    ("POST /agent/stop", &[200, 400, 401, 404, 405, 409, 502]),
    ("GET /agent-transcript", &[101, 400, 401, 404, 500, 502]),
    ("GET /attach", &[101, 400, 401, 404]),
    ("GET /events", &[101, 401]),
    ("POST /pane/new", &[200, 400, 401, 404, 502]),
    ("POST /pane/close", &[200, 400, 401, 404, 502]),
    ("GET /browse", &[200, 400, 401, 403, 404, 405, 503]),
    ("POST /herdr", &[200, 400, 401, 403, 404, 502]),
    ("GET /branch-info", &[200, 400, 401, 404, 405, 502]),
    ("POST /branch-delete", &[200, 400, 401, 404, 405, 409]),
    ("POST /register-token", &[200, 400, 401]),
    ("POST /testpush", &[200, 401]),
];

const FRAMES: &[(&str, &[&str])] = &[
    ("/events", &["heartbeat", "close 4000"]),
    (
        "/events herdr",
        &[
            "pane_agent_status_changed",
            "pane_created",
            "pane_closed",
            "tab_created",
            "tab_renamed",
            "tab_closed",
            "workspace_created",
            "workspace_closed",
            "layout_updated",
        ],
    ),
    (
        "/events gothalo",
        &[
            "snapshot",
            "approve_applied",
            "pane_created",
            "pane_closed",
            "device_paired",
            "push_sent",
            "notification_cleared",
            "agent_started",
            "agent_stopped",
            "agent_restarted",
            "herdr_connected",
            "herdr_disconnected",
            "herdr_resync",
        ],
    ),
    (
        "/agent-transcript",
        &[
            "hello",
            "entry",
            "backlog_complete",
            "page_complete",
            "session_changed",
            "close 1000",
        ],
    ),
    ("/attach", &["binary", "mode"]),
];

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
const PDF: &[u8] = b"%PDF-1.7\n";

/// What has been seen so far, in the words of the tables.
#[derive(Clone, Default)]
struct Tour(Arc<Mutex<BTreeSet<String>>>);

impl Tour {
    fn saw(&self, what: &str, how: impl std::fmt::Display) {
        let route = what.split('?').next().unwrap();
        self.0.lock().insert(format!("{route} {how}"));
    }

    async fn has_seen(&self, what: &str) {
        eventually(what, async || self.0.lock().contains(what).then_some(())).await;
    }

    /// `line` is a method and a target.
    async fn send(&self, phone: &Phone, line: &str, body: impl AsRef<[u8]>) -> Reply {
        let (method, target) = line.split_once(' ').unwrap();
        let reply = phone
            .request(method, target, &[], body.as_ref().to_vec())
            .await;
        self.saw(line, reply.status);
        reply
    }

    async fn get(&self, phone: &Phone, target: &str) -> Reply {
        self.send(phone, &format!("GET {target}"), "").await
    }

    async fn post(&self, phone: &Phone, path: &str, body: Value) -> Reply {
        self.send(phone, &format!("POST {path}"), body.to_string())
            .await
    }

    async fn open(&self, phone: &Phone, target: &str) -> PhoneSocket {
        let socket = phone.socket(target).await.unwrap();
        self.saw(&format!("GET {target}"), 101);
        socket
    }

    /// Notes each frame up to the first of this kind.
    async fn read(&self, route: &str, socket: &mut PhoneSocket, last: &str) {
        loop {
            let kind = match socket.next().await {
                Message::Text(text) => {
                    let frame: Value = serde_json::from_str(&text).unwrap();
                    let words = [&frame["source"], &frame["type"]].map(Value::as_str);
                    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
                }
                Message::Close(Some(close)) => format!("close {}", close.code),
                _ => "binary".to_owned(),
            };
            self.saw(route, &kind);
            if kind == last {
                return;
            }
        }
    }

    /// Notes the events of a bridge in the background.
    async fn follow(&self, phone: &Phone) -> impl Drop + use<> {
        let (tour, mut events) = (self.clone(), self.open(phone, "/events").await);
        self.read("/events", &mut events, "gothalo snapshot").await;
        let task = tokio::spawn(async move { tour.read("/events", &mut events, "").await });
        tokio_util::task::AbortOnDropHandle::new(task)
    }

    /// Asks every route about one pane that it cannot get at.
    async fn ask_about(&self, phone: &Phone, pane: &str) {
        let workspace = pane.split(':').next().unwrap();
        let body = json!({
            "pane": pane, "pane_id": pane, "kind": "claude", "text": "x",
            "method": "pane.get", "params": { "pane_id": pane },
        });
        for (line, _) in ROUTES {
            let body = match *line {
                "POST /image" => PNG.to_vec(),
                "POST /file" => PDF.to_vec(),
                "POST /pane/new" => json!({ "split_from": pane }).to_string().into(),
                _ if line.starts_with("GET") => Vec::new(),
                _ => body.to_string().into(),
            };
            let line = format!("{line}?pane={pane}&workspace_id={workspace}&path=a");
            self.send(phone, &line, body).await;
        }
    }

    async fn refusals(&self) {
        let shop = git::Shop::open_with(machine::add_files).await;
        let mut bridge = shop.bridge;
        lifecycle::install(&bridge, "");
        let (phone, stranger) = (bridge.phone.clone(), Phone::new(&bridge.phone.addr, ""));
        for (line, _) in ROUTES {
            self.send(&stranger, line, "").await;
            self.send(&phone, line, "").await;
            let path = line.split_once(' ').unwrap().1;
            if phone.request("DELETE", path, &[], "").await.status == 405 {
                self.saw(line, 405);
            }
        }
        self.post(&stranger, "/pair", json!({ "code": "00000000" }))
            .await;
        self.post(&phone, "/herdr", json!({ "method": "server.stop" }))
            .await;
        self.get(&phone, "/timeline?limit=0").await;
        for path in ["/", &format!("{}/missing", bridge.home.path().display())] {
            self.get(&phone, &format!("/browse?path={path}")).await;
        }
        self.ask_about(&phone, "w9:p9").await;
        self.ask_about(&phone, "lab/w1:p1").await;

        let _events = self.follow(&phone).await;
        bridge.backend.stop().await;
        self.has_seen("/events gothalo herdr_disconnected").await;
        self.ask_about(&phone, "w1:p1").await;
        bridge.backend = TestBackend::start(&bridge.home, DEFAULT_SESSION).await;
        self.has_seen("/events gothalo herdr_resync").await;
        self.has_seen("/events heartbeat").await;
    }

    async fn prompts_and_alerts(&self) {
        let (bridge, _mock) = alerts::start().await;
        let (phone, _events) = (&bridge.phone, self.follow(&bridge.phone).await);
        let code = self.post(&bridge.admin, "/admin/pairing", json!({})).await;
        self.post(phone, "/pair", code.json()).await;
        self.post(phone, "/register-token", json!({ "token": alerts::TOKEN }))
            .await;
        let (agent, seq) = bridge.blocked_agent("make one").await;
        let about = json!({ "pane": agent.pane, "agent": agent.pane, "seq": seq, "key": "esc" });
        self.get(phone, &format!("/agent-state?pane={}", agent.pane))
            .await;
        self.post(phone, "/agent-mode/cycle", about.clone()).await;
        alerts::settled(phone, &agent.pane).await;
        self.post(phone, "/approve", about.clone()).await;
        agent.chat().await;
        agent.report("working").await;
        self.has_seen("/events gothalo notification_cleared").await;
        self.post(phone, "/agent-mode/cycle", about.clone()).await;
        self.post(phone, "/send", about).await;
    }

    async fn agents_and_panes(&self) {
        let bridge = TestBridge::start().await;
        lifecycle::install(&bridge, "");
        let (phone, _events) = (&bridge.phone, self.follow(&bridge.phone).await);
        let shell = bridge.backend.shell(None).await;
        let made = self
            .post(phone, "/pane/new", json!({ "split_from": shell }))
            .await;
        let pane = json!({ "kind": "claude", "pane_id": made.json()["pane_id"] });
        let mut terminal = self
            .open(
                phone,
                &format!("/attach?pane={}", pane["pane_id"].as_str().unwrap()),
            )
            .await;
        self.read("/attach", &mut terminal, "binary").await;
        self.post(phone, "/agent/start", pane.clone()).await;
        self.read("/attach", &mut terminal, "mode").await;
        for path in [
            "/agent/start",
            "/agent/restart",
            "/agent/stop",
            "/pane/close",
        ] {
            self.post(phone, path, pane.clone()).await;
        }
        let tab = json!({ "workspace_id": "w1", "tab_id": "w1:t2", "label": "logs" });
        for method in ["tab.create", "tab.rename", "tab.close"] {
            self.post(phone, "/herdr", json!({ "method": method, "params": tab }))
                .await;
        }
        bridge
            .backend
            .call("workspace.close", json!({ "workspace_id": "w1" }))
            .await;
        self.has_seen("/events herdr workspace_closed").await;
    }

    async fn stubborn_agent(&self) {
        let bridge = TestBridge::start().await;
        let agent = bridge.agent("claude").await;
        let pane = json!({ "pane_id": agent.pane });
        for path in ["/agent/restart", "/agent/stop"] {
            self.post(&bridge.phone, path, pane.clone()).await;
        }
    }

    async fn files_and_git(&self) {
        let shop = git::Shop::open_with(|config, home| {
            machine::add_files(config, home);
            // There is no credential in this home, so nothing is asked of the address.
            let outbound = config.outbound.clone().unwrap();
            let quota = gothalo_system::ClaudeQuota::new(&home.env, outbound, "");
            config.machine.quota = Some(Arc::new(quota));
            config.machine.ports = Some(Arc::new(machine::Network::default()));
        })
        .await;
        let (bridge, phone) = (&shop.bridge, &shop.bridge.phone);
        let agent = ReplayAgent::start(&bridge.backend, "claude", Some(&shop.root)).await;
        phone.agent_when(&agent.pane, |_| true).await;
        let query = format!("?pane={}&workspace_id=w1", agent.pane);
        for path in [
            "/diff",
            "/commands",
            "/suggestions",
            "/ports",
            "/usage",
            "/browse",
            "/branch-info",
        ] {
            self.get(phone, &format!("{path}{query}")).await;
        }
        self.get(phone, &format!("/diff/expand{query}&path=src/cart.rs"))
            .await;
        shop.git("branch spare");
        for branch in ["main", "spare", "spare"] {
            let body = json!({ "repo_root": shop.root, "branch": branch });
            self.post(phone, "/branch-delete", body).await;
        }
        for (path, good, folder) in [("/image", PNG, "images"), ("/file", PDF, "files")] {
            let line = format!("POST {path}{query}");
            self.send(phone, &line, good).await;
            self.send(phone, &line, [b'x'; 600]).await;
            let folder = shop.root.join(".gothalo").join(folder);
            std::fs::remove_dir_all(&folder).unwrap();
            std::fs::write(folder, "").unwrap();
            self.send(phone, &line, good).await;
            let head = b"Content-Length: 26214401\r\n\r\n";
            let reply = machine::send_raw(phone, &format!("{path}{query}"), head).await;
            self.saw(&line, reply.split(' ').nth(1).unwrap());
        }

        let homeless = TestBridge::start_with(|config, home| {
            machine::add_files(config, home);
            config.environment.set("HOME", "");
        })
        .await;
        self.get(&homeless.phone, "/browse").await;
    }

    async fn conversation(&self) {
        const ROUTE: &str = "/agent-transcript";
        let bridge = TestBridge::start().await;
        let said = transcript::said("user", "Hello", 1);
        let (agent, _) = transcript::claude(&bridge, "first", &said).await;
        let target = format!("{ROUTE}?pane={}", agent.pane);
        let mut socket = self.open(&bridge.phone, &target).await;
        self.read(ROUTE, &mut socket, "backlog_complete").await;
        socket
            .send(Message::text(r#"{"type":"load_older","before_seq":1}"#))
            .await;
        self.read(ROUTE, &mut socket, "page_complete").await;
        let file = transcript::session_file(&bridge, "second", &said);
        transcript::start_session(&bridge, &agent, "second", "clear").await;
        self.read(ROUTE, &mut socket, "backlog_complete").await;
        socket.send(Message::text("garbage")).await;
        self.read(ROUTE, &mut socket, "close 1000").await;
        std::fs::remove_file(&file).unwrap();
        std::fs::create_dir(&file).unwrap();
        eventually("the failure", async || {
            (self.get(&bridge.phone, &target).await.status == 500).then_some(())
        })
        .await;
    }

    async fn slow_client(&self) {
        let (bridge, link) = crate::linked().await;
        let (mut slow, mut quick) = (bridge.phone.events().await, bridge.phone.events().await);
        crate::events::flood(&link, &mut quick).await;
        self.read("/events", &mut slow, "close 4000").await;
    }
}

#[tokio::test]
async fn every_route_status_and_frame_of_the_go_bridge_is_served() {
    let tour = Tour::default();
    // The first two mostly wait: for a heartbeat, and for an agent that will not stop.
    tokio::join!(
        Box::pin(tour.refusals()),
        Box::pin(tour.stubborn_agent()),
        Box::pin(async {
            tour.prompts_and_alerts().await;
            tour.agents_and_panes().await;
            tour.files_and_git().await;
            tour.conversation().await;
            tour.slow_client().await;
        })
    );

    let statuses = ROUTES.iter().flat_map(|(route, statuses)| {
        statuses
            .iter()
            .map(move |status| format!("{route} {status}"))
    });
    let frames = FRAMES
        .iter()
        .flat_map(|(stream, kinds)| kinds.iter().map(move |kind| format!("{stream} {kind}")));
    let seen = tour.0.lock();
    let missing: Vec<_> = statuses
        .chain(frames)
        .filter(|it| !seen.contains(it))
        .collect();
    assert!(missing.is_empty(), "not served: {missing:#?}");
}
