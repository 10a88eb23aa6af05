//! Clients, disks and agents that stall. Each test takes as long as its limit, and does no work meanwhile.

use std::process::Stdio;
use std::time::Duration;

use futures_util::future::join_all;
use gothalo_testkit::{Daemon, PATIENCE};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout};

use super::wire::never_finish;
use super::{Bridge, assert_says};

/// `GOTHALO_LONG_WAITS` adds the limits of a minute and of a quarter of an hour.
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
    let all = async {
        tokio::join!(
            join_all(bodies),
            head,
            stalled_git(&bridge),
            stalled_start(&bridge)
        )
    };
    bridge.case("stalled requests", all).await;
    if std::env::var_os("GOTHALO_LONG_WAITS").is_some() {
        trickled_upload(&bridge).await;
    }
}

/// A pipe that nobody writes to stands for a disk that does not answer.
async fn stalled_git(bridge: &Bridge) {
    let home = &bridge.daemon.program.home;
    let root = home.write("shop/file", "one\n").with_file_name("");
    let pane = bridge.repository(&root).await;
    let index = root.join(".git/index");
    std::fs::remove_file(&index).unwrap();
    assert!(
        home.command("mkfifo")
            .arg(index)
            .status()
            .await
            .unwrap()
            .success()
    );
    let reply = bridge.daemon.phone.get(&format!("/diff?pane={pane}")).await;
    assert_eq!(reply.error(), (502, "reading the repository took over 30s"));
}

/// An agent that never comes up is given 5 s, however little the request allows it.
async fn stalled_start(bridge: &Bridge) {
    let Daemon {
        phone,
        backend,
        program,
        ..
    } = &bridge.daemon;
    let script = program
        .home
        .write_program("bin/claude", "#!/bin/sh\nexec sleep 600\n");
    let pane = backend.shell(None).await;
    let bin = script.parent().unwrap().display();
    backend
        .run(&pane, &format!("PATH={bin}:$PATH; echo $((6 * 7)) ready"))
        .await;
    backend.wait_for(&pane, "42 ready").await;
    let start = json!({"kind": "claude", "pane_id": pane, "timeout_ms": 1});
    assert_says(
        &phone.post("/agent/start", start).await.text,
        "within 5000 ms",
    );
}

/// A byte every 10 s never stalls.
async fn trickled_upload(bridge: &Bridge) {
    let (mut stream, began) = (bridge.connect().await, Instant::now());
    let head = bridge.head("POST /image?pane=w1:p1", "Content-Length: 1000");
    stream.write_all(&head).await.unwrap();
    let mut said = Vec::new();
    while timeout(Duration::from_secs(10), stream.read_to_end(&mut said))
        .await
        .is_err()
    {
        stream.write_all(b"x").await.unwrap();
    }
    assert_says(&String::from_utf8_lossy(&said), "took over 15 minutes");
    assert!(began.elapsed() >= Duration::from_secs(15 * 60));
}

#[tokio::test]
async fn a_tls_handshake_that_stalls_is_closed() {
    let program = super::cap::program();
    let pem = crate::write_tls_pem(&program.home);
    let mut serve = program.command(&["serve", "--addr", "127.0.0.1:0"]);
    serve.env("GOTHALO_TLS_CERT", &pem);
    serve.env("GOTHALO_TLS_KEY", &pem);
    let mut child = serve.stderr(Stdio::null()).spawn().unwrap();
    let addr = program.address_of(&mut child).await;
    let stream = TcpStream::connect(addr).await.unwrap();
    // Sooner than the minute after which any silent connection is closed.
    let said = timeout(PATIENCE * 3 / 4, never_finish(stream, b"\x16", b""));
    assert_eq!(said.await.unwrap(), "");
    program.stdout(&["devices", "list"]).await;
}
