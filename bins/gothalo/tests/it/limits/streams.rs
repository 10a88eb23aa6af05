//! Requests and frames that never end, and too many of them.

use gothalo_testkit::eventually;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use super::host::tree;
use super::wire::{CHUNKED, UPGRADE, chunk, never_finish};
use super::{Bridge, KIB, MIB, assert_says, text};

/// The head of a client's frame, whose mask changes nothing. `first` has its opcode and final bit.
fn frame_head(first: u8, bytes: usize) -> Vec<u8> {
    [&[first, 0xff], &(bytes as u64).to_be_bytes()[..], &[0; 4]].concat()
}

fn frame(first: u8, bytes: usize) -> Vec<u8> {
    [frame_head(first, bytes), text(bytes).into()].concat()
}

#[tokio::test]
async fn a_request_that_never_ends_is_refused_at_its_limit() {
    let bridge = Bridge::start().await;
    let filler = text(64 * KIB).into_bytes();
    let chunked = bridge.head("POST /send", CHUNKED);
    let keyed = bridge.head("POST /send", &format!("{CHUNKED}\r\nIdempotency-Key: k"));
    let declared = bridge.head("POST /send", "Content-Length: 1099511627776");
    let (head, body) = ((431, "Too Large"), (413, "the body is over 1 MiB"));
    #[rustfmt::skip]
    let cases: [(&str, &[u8], &[u8], _); 7] = [
        ("a path", b"GET /", &filler, head),
        ("a header", b"GET / HTTP/1.1\r\nX: ", &filler, head),
        ("headers", b"GET / HTTP/1.1\r\n", b"X: y\r\n", head),
        ("a declared body", &declared, b"", body),
        ("a body", &chunked, &chunk(&filler), body),
        ("a body with a key", &keyed, &chunk(&filler), body),
        ("a body in small pieces", &chunked, &chunk(b"12345678").repeat(4096), body),
    ];
    for (name, start, piece, (status, sentence)) in cases {
        let refused = bridge.refuses(start, piece, status, sentence);
        bridge.case(name, refused).await;
    }
}

#[tokio::test]
async fn a_websocket_that_sends_too_much_is_closed_with_the_reason() {
    let bridge = Bridge::start().await;
    let backend = &bridge.daemon.backend;
    let pane = backend.shell(None).await;
    let deaf = "stty raw -echo; echo $((6 * 7)) ready; sleep 600";
    backend.run(&pane, deaf).await;
    backend.wait_for(&pane, "42 ready").await;
    let attach = format!("GET /attach?pane={pane}");
    let (size, filler) = (64 * KIB, text(64 * KIB).into_bytes());
    #[rustfmt::skip]
    let cases = [
        ("a frame just over", "GET /events", frame_head(0x82, MIB + 1), Vec::new(), "1048577 > 1048576"),
        ("a frame", &attach, frame_head(0x82, 1 << 40), filler, "> 1048576"),
        ("a message", &attach, frame(0x02, size), frame(0x00, size), "> 1048576"),
        ("unread input", &attach, Vec::new(), frame(0x82, size), "4 MiB"),
    ];
    for (name, request, start, piece, sentence) in cases {
        let mut stream = BufReader::new(bridge.connect().await);
        let head = bridge.head(request, UPGRADE);
        stream.write_all(&head).await.unwrap();
        assert!(
            stream
                .fill_buf()
                .await
                .unwrap()
                .starts_with(b"HTTP/1.1 101")
        );
        let talk = never_finish(stream, &start, &piece);
        let said = bridge.case(name, talk).await;
        assert!(said.contains(sentence), "{name}: {said:?}");
    }
}

#[tokio::test]
async fn a_bridge_holds_1024_websockets_and_2048_connections() {
    herdr_host::allow_open_files(8192);
    let bridge = Bridge::start().await;
    let phone = &bridge.daemon.phone;
    let served = async || {
        let mut stream = bridge.connect().await;
        stream
            .write_all(b"HEAD /healthz HTTP/1.1\r\n\r\n")
            .await
            .ok()?;
        stream.read_u8().await.ok().map(|_| stream)
    };
    let case = async {
        let (mut sockets, mut connections) = (Vec::new(), Vec::new());
        for _ in 0..1024 {
            sockets.push(phone.socket("/events").await.unwrap());
        }
        let refusal = (429, "1024 WebSockets are open already".to_owned());
        assert_eq!(phone.socket("/events").await.unwrap_err(), refusal);
        // The bridge may not have seen the end of an earlier connection yet.
        for _ in 0..2048 {
            connections.push(eventually("room", served).await);
        }
        assert!(served().await.is_none());
        drop(connections);
        eventually("room", async || served().await.zip(served().await)).await;
    };
    bridge.case("sockets and connections", case).await;
}

#[tokio::test]
async fn a_pane_may_have_256_viewers() {
    let bridge = Bridge::start().await;
    let (phone, backend) = (&bridge.daemon.phone, &bridge.daemon.backend);
    let path = format!("/attach?pane={}", backend.shell(None).await);
    let case = async {
        let mut viewers = Vec::new();
        for _ in 0..256 {
            viewers.push(phone.socket(&path).await.unwrap());
        }
        let (status, reason) = phone.socket(&path).await.unwrap_err();
        assert_eq!(status, 429, "{reason}");
        assert_says(&reason, "256 viewers");
        viewers.pop();
        eventually("room", async || phone.socket(&path).await.ok()).await;
    };
    bridge.case("viewers", case).await;
}

#[tokio::test]
async fn a_bridge_watches_256_panes() {
    let bridge = Bridge::start().await;
    let (phone, backend) = (&bridge.daemon.phone, &bridge.daemon.backend);
    backend.shell(None).await;
    for _ in 0..16 {
        let layout = json!({"root": tree(16)});
        backend.call("layout.apply", layout).await;
    }
    let listed = backend.call("pane.list", json!({})).await;
    let path = |pane: &Value| format!("/attach?pane={}", pane["pane_id"].as_str().unwrap());
    let paths: Vec<_> = listed["panes"]
        .as_array()
        .unwrap()
        .iter()
        .map(path)
        .collect();
    let mut viewers = Vec::new();
    for path in &paths[..256] {
        viewers.push(phone.socket(path).await.unwrap());
    }
    let refused = bridge.case("panes", phone.socket(&paths[256])).await;
    let refusal = (429, "256 panes are being watched already".to_owned());
    assert_eq!(refused.unwrap_err(), refusal);
}

#[tokio::test]
async fn writes_without_end_are_served_for_a_burst_and_then_refused() {
    let bridge = Bridge::start().await;
    for (request, burst) in [("POST /send", 2000), ("POST /alerts/receipt", 500)] {
        let (incoming, mut outgoing) = bridge.connect().await.into_split();
        let requests = bridge.head(request, "Content-Length: 0").repeat(50);
        let flood = async {
            loop {
                outgoing.write_all(&requests).await.unwrap();
            }
        };
        let count = async {
            let (mut lines, mut served) = (BufReader::new(incoming).lines(), 0);
            loop {
                match lines.next_line().await.unwrap().unwrap().as_str() {
                    "HTTP/1.1 400 Bad Request" => served += 1,
                    "too many requests; try again in a second" => return served,
                    _ => {}
                }
            }
        };
        let case = async {
            tokio::select! { served = count => served, () = flood => 0 }
        };
        let served = bridge.case(request, case).await;
        assert!(served >= burst, "{request}: {served}");
    }
}
