//! The routes, through real sockets, on the built-in host or on the Herdr that `HERDR_BIN` names.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod alerts;
mod approve;
mod attach;
mod compatibility;
mod events;
mod git;
mod input;
mod lifecycle;
mod load;
mod machine;
mod operator;
mod pairing;
mod requests;
mod sessions;
mod statuses;
mod transcript;
mod trust;

use gothalo_core::{BridgeConfig, DEFAULT_SESSION};
use gothalo_testkit::{FaultyLink, Home, TestBackend, TestBridge};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// A bridge that reaches its backend through a link that the test controls.
async fn linked() -> (TestBridge, FaultyLink) {
    linked_with(|_, _| {}).await
}

async fn linked_with(adjust: fn(&mut BridgeConfig, &Home)) -> (TestBridge, FaultyLink) {
    let home = Home::default();
    let link = FaultyLink::start(
        home.path().join("link.sock"),
        &TestBackend::socket(&home, DEFAULT_SESSION),
    );
    // Herdr's program streams a terminal over a second socket, which it names after the first.
    let streams = TestBackend::socket(&home, DEFAULT_SESSION).with_file_name("herdr-client.sock");
    std::os::unix::fs::symlink(streams, home.path().join("link-client.sock")).unwrap();
    let socket = link.socket.clone();
    (
        TestBridge::start_in(home, move |config, home| {
            config.socket.clone_from(&socket);
            adjust(config, home);
        })
        .await,
        link,
    )
}

/// The reply to a request without a token, whose body can still be sent afterwards.
async fn refused_while_sending(addr: &str) -> String {
    let mut stream = TcpStream::connect(addr).await.unwrap();
    let head = b"POST /send HTTP/1.1\r\nContent-Length: 1000\r\n\r\n";
    stream.write_all(head).await.unwrap();
    let mut said = String::new();
    stream.read_to_string(&mut said).await.unwrap();
    // A closed socket answers the first of these with a reset. Nothing here yields to the bridge,
    // which shares this thread, so its time cannot run out.
    for _ in 0..100 {
        assert_eq!(stream.try_write(b"x").unwrap(), 1);
    }
    said
}
