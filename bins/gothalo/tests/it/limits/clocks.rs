//! Clients that stall. Each test takes as long as its limit, and does no work meanwhile.

use std::fs::File;

use futures_util::future::join_all;
use gothalo_testkit::{PATIENCE, eventually};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::Bridge;
use super::wire::never_finish;

/// `GOTHALO_LONG_WAITS` adds the limit of a minute.
#[tokio::test]
async fn a_request_that_stalls_is_refused_in_the_end() {
    let bridge = Bridge::start().await;
    let stalls = [
        ("POST /send", "the body did not arrive within 30 s"),
        ("POST /image?pane=w1:p1", "the upload stalled for 30 s"),
    ];
    let bodies = stalls.map(async |(request, sentence)| {
        let head = bridge.head(request, "Content-Length: 10");
        bridge.refuses(&head, b"", 408, sentence).await;
    });
    let head = async {
        if std::env::var_os("GOTHALO_LONG_WAITS").is_some() {
            assert_eq!(never_finish(bridge.connect().await, b"GET", b"").await, "");
        }
    };
    let all = async { tokio::join!(join_all(bodies), head) };
    bridge.case("stalled requests", all).await;
}

#[tokio::test]
async fn a_tls_handshake_that_stalls_is_closed() {
    let program = super::cap::program();
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let pem = made.cert.pem() + &made.signing_key.serialize_pem();
    let home = &program.home;
    let (pem, log) = (home.write("tls.pem", pem), home.write("tls.log", ""));
    let mut serve = program.command(&["serve", "--addr", "127.0.0.1:0"]);
    serve.env("GOTHALO_TLS_CERT", &pem);
    serve.env("GOTHALO_TLS_KEY", &pem);
    let _child = serve.stderr(File::create(&log).unwrap()).spawn().unwrap();
    let listening = async || {
        let log = std::fs::read_to_string(&log).unwrap();
        Some(
            log.split_once("listening on https://")?
                .1
                .split_once('\n')?
                .0
                .to_owned(),
        )
    };
    let addr = eventually("the bridge", listening).await;
    let stream = TcpStream::connect(addr).await.unwrap();
    // Sooner than the minute after which any silent connection is closed.
    let said = timeout(PATIENCE * 3 / 4, never_finish(stream, b"\x16", b""));
    assert_eq!(said.await.unwrap(), "");
    program.stdout(&["devices", "list"]).await;
}
