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
