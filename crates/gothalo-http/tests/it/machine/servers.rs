//! `/ports`, and the suggestions for servers.
//!
//! The servers are the test's own, on loopback, and the bridge is told which pane each is under.
//! Finding real processes is tested in the rig, where there are no others.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use gothalo_core::PaneRef;
use gothalo_core::machine::{Listener, Ports, Preview, Protocol, Relay};
use gothalo_http::HttpRelay;
use gothalo_system::Sockets;
use gothalo_testkit::{OUTSIDE_ADDRESS as OUTSIDE, Phone, TestBackend, TestBridge, eventually};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use super::{column, serve};

#[derive(Default)]
pub(crate) struct Network {
    pub(super) listeners: Mutex<Vec<Listener>>,
    probed: Mutex<Vec<u16>>,
}

#[async_trait]
impl Ports for Network {
    async fn listeners(&self) -> io::Result<Vec<Listener>> {
        Ok(self.listeners.lock().clone())
    }

    async fn probe(&self, address: SocketAddr) -> Option<Protocol> {
        self.probed.lock().push(address.port());
        Sockets::default().probe(address).await
    }
}

#[async_trait]
impl Relay for Network {
    async fn listen(&self, address: IpAddr) -> io::Result<TcpListener> {
        assert_eq!(address.to_string(), OUTSIDE);
        TcpListener::bind("127.0.0.1:0").await
    }

    async fn forward(&self, listener: TcpListener, preview: Arc<Preview>) {
        HttpRelay::default().forward(listener, preview).await;
    }
}

pub(super) struct Desk {
    pub(super) bridge: TestBridge,
    pub(super) network: Arc<Network>,
    pub(super) pane: PaneRef,
    pub(super) shell: u32,
}

impl Desk {
    pub(super) async fn open(public_host: &'static str, idle: Duration) -> Self {
        let network = Arc::<Network>::default();
        let parts = network.clone();
        let bridge = TestBridge::start_with(move |config, _| {
            config.public_url = format!("https://{public_host}:5338");
            config.machine.ports = Some(parts.clone());
            config.machine.relay = Some(parts.clone());
            config.machine.preview_idle = idle;
        })
        .await;
        let pane = bridge.backend.shell(None).await;
        let shell = shell_of(&bridge.backend, &pane).await;
        Self {
            bridge,
            network,
            pane,
            shell,
        }
    }

    /// Says that a grandchild of `ancestor` listens at `ip` and `port`.
    pub(super) fn plant(&self, ip: &str, port: u16, ancestor: u32) {
        let pid = 9_000_000 + u32::from(port);
        self.network.listeners.lock().push(Listener {
            address: SocketAddr::new(ip.parse().unwrap(), port),
            pid,
            program: "node".to_owned(),
            lineage: vec![pid, 8_000_000, ancestor, 1],
        });
    }

    /// The pane's suggestions, once there are this many.
    pub(super) async fn suggestions(&self, phone: &Phone, count: usize) -> Value {
        eventually("the suggestions", async || {
            let mut reply = phone
                .get(&format!("/suggestions?pane={}", self.pane))
                .await
                .json();
            Some(reply["suggestions"].take()).filter(|it| it.as_array().unwrap().len() == count)
        })
        .await
    }

    async fn ports(&self, query: &str, ready: impl Fn(&Value) -> bool) -> Value {
        eventually("the ports", async || {
            Some(
                self.bridge
                    .phone
                    .get(&format!("/ports{query}"))
                    .await
                    .json()["ports"]
                    .take(),
            )
            .filter(&ready)
        })
        .await
    }
}

async fn shell_of(backend: &TestBackend, pane: &PaneRef) -> u32 {
    let info = backend
        .call("pane.process_info", json!({ "pane_id": pane.pane_id() }))
        .await;
    info["process_info"]["shell_pid"].as_u64().unwrap() as u32
}

/// A server that answers its first client with `words`, once `go` is used or dropped.
async fn says(words: &'static str) -> (u16, oneshot::Sender<()>) {
    let (listener, (go, wait)) = (
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
        oneshot::channel(),
    );
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        let (mut stream, _) = listener.accept().await.unwrap();
        assert_ne!(stream.read(&mut [0; 999]).await.unwrap(), 0);
        let _ = wait.await;
        stream.write_all(words.as_bytes()).await.unwrap();
        // The port stays this test's own.
        std::future::pending::<()>().await;
    });
    (port, go)
}

pub(super) const LONG: Duration = Duration::from_secs(600);

#[tokio::test]
async fn only_listeners_under_a_pane_are_probed_and_each_only_once() {
    let mut desk = Desk::open(OUTSIDE, LONG).await;
    let lab = desk.bridge.add_session("lab").await;
    let agent = gothalo_testkit::ReplayAgent::start(&lab, "claude", None).await;
    desk.bridge.phone.agent_when(&agent.pane, |_| true).await;
    let (wide, _) = says("HTTP/1.1 404 Not Found\r\n\r\n").await;
    let (slow, go) = says("HTTP/1.0 200 OK\r\n\r\n").await;
    let (redis, _) = says("-ERR unknown command\r\n").await;
    let (tls, _) =
        says("HTTP/1.0 400 Bad Request\r\n\r\nClient sent an HTTP request to an HTTPS server.\n")
            .await;
    let (stranger, _) = says("HTTP/1.1 200 OK\r\n\r\n").await;
    desk.plant("0.0.0.0", wide, shell_of(&lab, &agent.pane).await);
    desk.plant("127.0.0.1", stranger, 1);
    for port in [slow, redis, tls] {
        desk.plant("127.0.0.1", port, desk.shell);
    }

    let pid = |port| 9_000_000 + u32::from(port);
    assert_eq!(
        desk.ports("?pane=lab/w1:p1", |it| it[0].is_object()).await,
        json!([{
            "port": wide, "bind": "*", "pid": pid(wide), "proc": "node", "loopback": false,
            "pane": "lab/w1:p1", "agent": "claude", "url": format!("http://{OUTSIDE}:{wide}"),
        }])
    );
    assert_eq!(*desk.network.probed.lock(), [wide]);
    for nothing in ["?pane=w1:p1", "?pane=w9:p9", "?pane=nowhere/w1:p1"] {
        assert_eq!(desk.ports(nothing, |_| true).await, json!([]));
    }

    drop(go);
    let all = desk.ports("", |it| it[2].is_object()).await;
    let mut expected = [(wide, "lab/w1:p1"), (slow, "w1:p1"), (stranger, "")];
    expected.sort();
    assert_eq!(column(&all, "pane"), expected.map(|it| it.1));
    assert_eq!(
        all[expected.iter().position(|it| it.0 == stranger).unwrap()],
        json!({ "port": stranger, "bind": "127.0.0.1", "pid": pid(stranger), "proc": "node", "loopback": true, "unprobed": true })
    );
    let probed = desk.network.probed.lock();
    assert!(
        probed.len() == 4 && !probed.contains(&stranger),
        "{probed:?}"
    );
}

#[tokio::test]
async fn a_pane_offers_its_two_lowest_ports_and_a_direct_link_where_there_is_one() {
    let desk = Desk::open(OUTSIDE, LONG).await;
    let mut servers = Vec::new();
    for _ in 0..3 {
        servers.push(serve("127.0.0.1", Router::new()).await);
    }
    servers.sort_by_key(|(address, _)| address.port());
    let [low, middle, high] = [0, 1, 2].map(|n| servers[n].0.port());
    for (ip, port) in [
        ("0.0.0.0", high),
        ("127.0.0.1", middle),
        ("0.0.0.0", middle),
        ("127.0.0.1", low),
    ] {
        desk.plant(ip, port, desk.shell);
    }
    let phone = &desk.bridge.phone;
    let offered = desk.suggestions(phone, 2).await;
    assert_eq!(
        offered[0],
        json!({
            "kind": "dev_server", "performer": "app", "label": format!("Open :{middle}"), "detail": "node · serving",
            "action": "open_url", "rank": 25,
            "params": { "pane": "w1:p1", "url": format!("http://{OUTSIDE}:{middle}"), "port": middle.to_string() },
        })
    );
    let local = &offered[1];
    assert_eq!(
        json!([
            local["kind"],
            local["rank"],
            local["detail"],
            local["params"]["port"]
        ]),
        json!([
            "dev_server_local",
            15,
            "node · via the bridge",
            low.to_string()
        ])
    );
    assert!(local["params"]["note"].as_str().unwrap().contains("--host"));

    let headers = [("host", OUTSIDE), ("x-forwarded-host", "other.example")];
    let reply = phone
        .request("GET", "/suggestions?pane=default/w1:p1", &headers, "")
        .await
        .json();
    let params = |n: usize| &reply["suggestions"][n]["params"];
    assert_eq!(params(0)["url"], format!("http://{OUTSIDE}:{middle}"));
    assert_eq!(
        (&params(1)["url"], &params(1)["pane"]),
        (&local["params"]["url"], &json!("default/w1:p1"))
    );
}

#[tokio::test]
async fn a_bridge_known_only_as_loopback_explains_and_gives_no_link() {
    let desk = Desk::open("localhost", LONG).await;
    let (local, wide) = (
        serve("127.0.0.1", Router::new()).await,
        serve("127.0.0.1", Router::new()).await,
    );
    desk.plant("127.0.0.1", local.0.port(), desk.shell);
    desk.plant("0.0.0.0", wide.0.port(), desk.shell);
    let offered = desk.suggestions(&desk.bridge.phone, 2).await;
    assert_eq!(column(&offered, "action"), ["show_note"; 2]);
    assert!(column(&offered, "label").contains(&&*format!(":{} is local-only", local.0.port())));
    assert!(!offered.to_string().contains("http:"), "{offered}");
}
