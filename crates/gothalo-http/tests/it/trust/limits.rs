//! Limits on rates, heads and frames. Those on bodies are in `requests`.

use gothalo_core::auth::Rate;
use gothalo_testkit::{Message, Phone, Reply, TestBridge, eventually};
use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// Posts many times at once, and gives the replies that were not cut off.
async fn flood(phone: &Phone, path: &str, body: &serde_json::Value) -> Vec<Reply> {
    let posts = (0..100).map(|_| phone.post(path, body.clone()));
    let replies = futures_util::future::join_all(posts).await;
    let (refused, served): (Vec<_>, _) = replies.into_iter().partition(|it| it.status == 429);
    let busy = (429, "too many requests; try again in a second");
    assert_eq!(
        (refused[0].error(), refused[0].header("retry-after")),
        (busy, "1")
    );
    served
}

#[tokio::test]
async fn a_flood_of_writes_is_cut_off_for_that_token_alone() {
    let bridge = TestBridge::start_with(|config, _| config.rates.writes = Rate::new(1, 5)).await;
    let (other, body) = (
        bridge.admin.pair("Other").await,
        json!({ "agent": "w9:p9" }),
    );
    assert!(flood(&bridge.phone, "/approve", &body).await.len() >= 5);
    bridge.phone.snapshot().await;
    other.post("/approve", body.clone()).await.json();
    eventually("another write", async || {
        (bridge.phone.post("/approve", body.clone()).await.status == 200).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_strangers_flood_holds_up_only_that_route() {
    let bridge = TestBridge::start_with(|config, _| config.rates.strangers = Rate::new(1, 5)).await;
    let stranger = Phone::new(&bridge.phone.addr, "");
    let served = flood(&stranger, "/alerts/receipt", &json!({ "receipt": "guess" })).await;
    assert!(served.len() >= 5 && served.iter().all(|it| it.status == 401));
    stranger.get("/healthz").await.json();
    bridge.admin.pair("Tablet").await;
}

#[tokio::test]
async fn an_oversized_head_is_refused() {
    let bridge = TestBridge::start().await;
    let mut stream = TcpStream::connect(&bridge.phone.addr).await.unwrap();
    // Exactly the limit, with no end, so that nothing is left unread to reset the connection.
    let mut head = b"GET /healthz HTTP/1.1\r\nX-Filler: ".to_vec();
    head.resize(64 * 1024, b'x');
    stream.write_all(&head).await.unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 431"), "{reply}");
}

#[tokio::test]
async fn a_frame_may_be_one_mebibyte_and_no_more() {
    let bridge = TestBridge::start().await;
    let mut events = bridge.phone.events().await;
    events.send(Message::binary(vec![0; 1 << 20])).await;
    bridge.admin.pair("Tablet").await;
    events.frame("device_paired").await;

    let mut stream = TcpStream::connect(&bridge.phone.addr).await.unwrap();
    let upgrade = format!(
        "GET /events?token={} HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
         Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
        bridge.phone.token
    );
    stream.write_all(upgrade.as_bytes()).await.unwrap();
    stream.read_u8().await.unwrap();
    // Only the head of a masked binary frame: the refusal does not wait for the rest.
    let length = ((1u64 << 20) + 1).to_be_bytes();
    stream
        .write_all(&[&[0x82, 0xff], &length[..], &[0; 4]].concat())
        .await
        .unwrap();
    let mut said = Vec::new();
    stream.read_to_end(&mut said).await.unwrap();
    let said = String::from_utf8_lossy(&said);
    assert!(said.contains("1048577 > 1048576"), "{said}");
}

#[tokio::test]
async fn a_reply_says_that_its_connection_ends_only_if_the_body_was_left_unread() {
    let bridge = TestBridge::start().await;
    let stranger = Phone::new(&bridge.phone.addr, "wrong");
    for (phone, body, status, connection) in [
        (&bridge.phone, "{}", 200, None),
        (&bridge.phone, "[]", 400, None),
        (&stranger, "", 401, None),
        (&stranger, "{}", 401, Some("close")),
    ] {
        let reply = phone.request("POST", "/alerts/rules", &[], body).await;
        let said = reply
            .headers
            .get("connection")
            .map(|it| it.to_str().unwrap());
        assert_eq!((reply.status, said), (status, connection), "{body}");
    }
}

#[tokio::test]
async fn a_client_may_go_on_sending_a_body_that_was_refused() {
    let bridge = TestBridge::start().await;
    let said = crate::refused_while_sending(&bridge.phone.addr).await;
    assert!(said.starts_with("HTTP/1.1 401"), "{said}");
}

#[tokio::test]
async fn past_the_most_sockets_or_connections_one_more_is_refused_until_one_leaves() {
    // Both ends of each connection are in this process.
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.current.map(|now| now.max(8192));
    setrlimit(Resource::Nofile, files).unwrap();
    let mut bridge = TestBridge::start().await;

    let mut sockets = Vec::new();
    for _ in 0..1024 {
        sockets.push(bridge.phone.socket("/events").await.unwrap());
    }
    let refused = bridge.phone.socket("/events").await.unwrap_err();
    assert_eq!(refused, (429, "1024 WebSockets are open already".into()));
    sockets.pop();
    eventually("room", async || bridge.phone.socket("/events").await.ok()).await;
    drop(sockets);

    bridge.restart().await;
    let served = async || {
        let mut stream = TcpStream::connect(&bridge.phone.addr).await.unwrap();
        let request = b"HEAD /healthz HTTP/1.1\r\n\r\n";
        stream.write_all(request).await.ok()?;
        stream.read_u8().await.ok().map(|_| stream)
    };
    let mut connections = Vec::new();
    for _ in 0..2048 {
        connections.push(served().await.unwrap());
    }
    assert!(served().await.is_none());
    connections.pop();
    eventually("room", served).await;
}
