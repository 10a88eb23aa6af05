//! The relay to a server that listens only on loopback.

use std::net::SocketAddr;
use std::time::Duration;

use axum::extract::{Request, WebSocketUpgrade};
use axum::routing::get;
use axum::{Json, Router};
use gothalo_testkit::{Message, OUTSIDE_ADDRESS as OUTSIDE, Phone, PhoneSocket, Reply, eventually};
use serde_json::{Value, json};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::servers::{Desk, LONG};

/// A server under the desk's pane that repeats what it is sent, and keeps no connection.
async fn mirror(desk: &Desk, ip: &str) -> (SocketAddr, AbortOnDropHandle<()>) {
    let socket = async |upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |mut socket| {
            while let Some(Ok(message)) = socket.recv().await {
                let _ = socket.send(message).await;
            }
        })
    };
    let request = async |request: Request| {
        let (head, body) = request.into_parts();
        let headers = head
            .headers
            .iter()
            .map(|(name, value)| (name.as_str(), value.to_str().unwrap()));
        let mut seen: Value = headers.collect();
        seen["line"] = json!(format!("{} {}", head.method, head.uri));
        seen["bytes"] = json!(axum::body::to_bytes(body, usize::MAX).await.unwrap().len());
        ([("connection", "close")], Json(seen))
    };
    let redirect = async |headers: http::HeaderMap| {
        let own = headers["host"].to_str().unwrap();
        axum::response::Redirect::to(&format!("http://{own}/login?next=1"))
    };
    let server = super::serve(
        ip,
        Router::new()
            .route("/hot", get(socket))
            .route("/private", get(redirect))
            .fallback(request),
    )
    .await;
    desk.plant(ip, server.0.port(), desk.shell);
    server
}

/// A browser that has opened a preview's link.
struct Browser {
    client: Phone,
    query: String,
    cookie: String,
}

impl Browser {
    async fn open(desk: &Desk, phone: &Phone) -> Self {
        let offered = desk.suggestions(phone, 1).await;
        let url = offered[0]["params"]["url"].as_str().unwrap();
        let (port, query) = url
            .strip_prefix(&format!("http://{OUTSIDE}:"))
            .unwrap()
            .split_once("/?")
            .unwrap();
        let client = Phone::new(format!("127.0.0.1:{port}"), "");
        let reply = client.get(&format!("/?{query}")).await;
        assert_eq!((reply.status, reply.header("location")), (302, "/"));
        let cookie = reply
            .header("set-cookie")
            .strip_suffix("; Path=/; HttpOnly; SameSite=Lax")
            .unwrap();
        Self {
            cookie: cookie.to_owned(),
            query: query.to_owned(),
            client,
        }
    }

    async fn get(&self, path: &str) -> Reply {
        self.client
            .request("GET", path, &[("cookie", &self.cookie)], "")
            .await
    }

    async fn socket(&self) -> PhoneSocket {
        self.client
            .socket_with("/hot", &[("cookie", &self.cookie)])
            .await
            .unwrap()
    }
}

async fn echo(socket: &mut PhoneSocket) {
    socket.send(Message::text("reload")).await;
    assert_eq!(socket.next().await, Message::text("reload"));
}

#[tokio::test]
async fn only_its_own_token_opens_a_preview_and_the_server_never_sees_it() {
    let desk = Desk::open(OUTSIDE, LONG).await;
    let (address, _server) = mirror(&desk, "127.0.0.1").await;
    let phone = &desk.bridge.phone;
    let browser = Browser::open(&desk, phone).await;
    let Browser {
        client,
        query,
        cookie,
    } = &browser;

    let cookies = format!("theme=dark; {cookie}; gothalo_preview_1=another; id=7");
    let headers = [
        ("cookie", &*cookies),
        ("x-forwarded-for", "forged"),
        ("origin", "http://page.example"),
    ];
    let seen = client
        .request("PUT", "/a%20b?x=1&y", &headers, vec![0_u8; 3 << 20])
        .await
        .json();
    assert_eq!(
        seen,
        json!({
            "line": "PUT /a%20b?x=1&y", "bytes": 3 << 20, "content-length": "3145728", "host": address.to_string(),
            "cookie": "theme=dark; id=7", "origin": "http://page.example",
            "x-forwarded-host": client.addr, "x-forwarded-proto": "http", "x-forwarded-for": "127.0.0.1",
        })
    );
    let again = browser
        .get(&format!("//other.example/x?a=1&{query}&b=2"))
        .await;
    assert_eq!(
        (again.status, again.header("location")),
        (302, "/other.example/x?a=1&b=2")
    );

    assert_eq!(
        browser.get("/private").await.header("location"),
        "/login?next=1"
    );

    let with_bearer = Phone::new(&client.addr, &phone.token);
    for path in [
        "/",
        "/hot",
        "/?gothalo_preview=",
        &format!("/?gothalo_preview={}", phone.token),
    ] {
        assert_eq!(with_bearer.get(path).await.error().0, 401, "{path}");
    }
    let token = query.split_once('=').unwrap().1;
    assert_eq!(
        Phone::new(&phone.addr, token).get("/info").await.error().0,
        401
    );
}

#[tokio::test]
async fn a_browser_may_go_on_sending_a_body_that_was_refused() {
    let desk = Desk::open(OUTSIDE, LONG).await;
    let _server = mirror(&desk, "127.0.0.1").await;
    let browser = Browser::open(&desk, &desk.bridge.phone).await;
    let said = crate::refused_while_sending(&browser.client.addr).await;
    assert!(said.starts_with("HTTP/1.1 401"), "{said}");
}

#[tokio::test]
async fn a_preview_follows_the_pane_and_not_the_port() {
    let desk = Desk::open(OUTSIDE, LONG).await;
    // Vite listens on the IPv6 loopback where there is one.
    let ip = std::net::TcpListener::bind("[::1]:0").map_or("127.0.0.1", |_| "::1");
    let (address, _server) = mirror(&desk, ip).await;
    let browser = Browser::open(&desk, &desk.bridge.phone).await;
    assert_eq!(browser.get("/").await.json()["host"], address.to_string());

    desk.network.listeners.lock()[0].lineage = vec![77, 1];
    let line = format!(
        "the pane's server on port {} does not answer",
        address.port()
    );
    assert_eq!(browser.get("/").await.error(), (502, &*line));
    desk.network.listeners.lock()[0].lineage = vec![78, desk.shell, 1];
    assert_eq!(browser.get("/").await.status, 200);
}

#[tokio::test]
async fn a_preview_ends_with_its_device_and_with_the_bridge() {
    let mut desk = Desk::open(OUTSIDE, LONG).await;
    let _server = mirror(&desk, "127.0.0.1").await;
    let lost = desk.bridge.admin.pair("Lost").await;
    let (mine, theirs) = (
        Browser::open(&desk, &desk.bridge.phone).await,
        Browser::open(&desk, &lost).await,
    );
    assert_eq!(
        mine.client.get(&format!("/?{}", theirs.query)).await.status,
        401
    );
    let (mut my_socket, mut their_socket) = (mine.socket().await, theirs.socket().await);
    echo(&mut their_socket).await;

    desk.bridge
        .admin
        .post("/admin/devices/revoke", json!({ "id": lost.id }))
        .await
        .json();
    assert!(their_socket.ends().await);
    echo(&mut my_socket).await;
    desk.bridge.stop().await;
    assert!(my_socket.ends().await);
}

#[tokio::test]
async fn traffic_on_a_socket_keeps_a_preview_open_and_silence_closes_it() {
    let idle = Duration::from_secs(4);
    let desk = Desk::open(OUTSIDE, idle).await;
    let _server = mirror(&desk, "127.0.0.1").await;
    let first = Browser::open(&desk, &desk.bridge.phone).await;
    let (mut socket, began) = (first.socket().await, Instant::now());
    eventually("the idle time to pass", async || {
        echo(&mut socket).await;
        (began.elapsed() > idle + Duration::from_secs(1)).then_some(())
    })
    .await;
    assert!(socket.ends().await);
    assert_ne!(
        Browser::open(&desk, &desk.bridge.phone).await.query,
        first.query
    );
}

#[tokio::test]
async fn a_read_only_device_gets_no_preview() {
    let desk = Desk::open(OUTSIDE, LONG).await;
    let _server = mirror(&desk, "127.0.0.1").await;
    let terms = json!({ "read_only": true });
    let wall = desk.bridge.admin.pair_on("Wall", terms).await;
    assert_eq!(
        desk.suggestions(&desk.bridge.phone, 1).await[0]["action"],
        "open_url"
    );
    assert_eq!(desk.suggestions(&wall, 1).await[0]["action"], "show_note");
}

#[tokio::test]
async fn the_sixty_fifth_preview_is_a_note_and_the_open_ones_still_work() {
    let desk = Desk::open(OUTSIDE, LONG).await;
    let _server = mirror(&desk, "127.0.0.1").await;
    let first = Browser::open(&desk, &desk.bridge.phone).await;
    // Each device gets a preview of its own.
    for n in 2..=65 {
        let phone = desk.bridge.admin.pair("Phone").await;
        let offered = desk.suggestions(&phone, 1).await;
        let wanted = if n <= 64 { "open_url" } else { "show_note" };
        assert_eq!(offered[0]["action"], wanted, "{n}");
    }
    assert_eq!(first.get("/").await.status, 200);
}
