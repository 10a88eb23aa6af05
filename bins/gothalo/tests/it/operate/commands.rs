//! `status`, `version`, `completions`, a second bridge, and stopping.

use std::process::Stdio;

use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{Program, ReplayAgent, TestBackend, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{ADMIN, Serving, assert_has, json, program};

#[tokio::test]
async fn status_shows_a_running_bridge_and_is_not_fooled_by_a_killed_one() {
    let program = program();
    assert_eq!(program.output(&["status"]).await.status.code(), Some(1));
    assert!(!program.home.path().join(".gothalo").exists());

    let mut bridge = Serving::start(&program, &[]).await;
    let backend = TestBackend::at(&program.home, program.host_socket());
    let agent = ReplayAgent::start(&backend, "claude", None).await;
    agent.block(&shell_dialog("make", 1)).await;
    let phone = bridge.admin().pair("Pixel").await;
    phone.seq_when(&agent.pane, "blocked").await;
    let status: Value = program.stdout(&["status", "--json"]).await.parse().unwrap();
    let url = format!("http://{}", bridge.addr);
    assert_eq!(
        json!(["pid", "url", "backend", "sessions", "agents", "devices"].map(|key| &status[key])),
        json!([bridge.pid(), url, "builtin", ["default"], { "blocked": 1 }, 1])
    );
    assert_has(
        &program.stdout(&["status"]).await,
        &[&url, "agents:     1 blocked"],
    );

    bridge.stop(Signal::KILL).await;
    let output = program.output(&["status", "--json"]).await;
    assert_eq!(
        (output.status.code(), &json(&output)["running"]),
        (Some(1), &false.into())
    );
    // Anything may have taken the port since, so the token is not sent there.
    assert_has(
        &program.failure(&["pair"]).await,
        &["no bridge answers at 127.0.0.1:0"],
    );
}

#[tokio::test]
async fn a_second_bridge_is_told_who_holds_the_directory_rather_than_the_port() {
    let program = program();
    let bridge = Serving::start(&program, &[]).await;
    let said = program.failure(&["serve", "--addr", &bridge.addr]).await;
    let holder = format!("pid {} (", bridge.pid());
    assert_has(&said, &[&holder, "gothalo), since 20", &bridge.addr]);

    let other = super::program();
    let said = other.failure(&["serve", "--addr", &bridge.addr]).await;
    assert_has(&said, &["cannot listen on", "choose another --addr"]);
}

#[tokio::test]
async fn a_bridge_whose_program_was_upgraded_under_it_still_starts_the_host() {
    let mut program = program();
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    program.path = dir.path().join("gothalo");
    let install = || std::fs::hard_link(env!("CARGO_BIN_EXE_gothalo"), &program.path).unwrap();
    install();
    let bridge = Serving::start(&program, &[]).await;
    let mut events = bridge.admin().events().await;
    std::fs::remove_file(&program.path).unwrap();
    install();

    program.stdout(&["api", "server.stop"]).await;
    events.frame("herdr_resync").await;
}

const DOCUMENT: &str = "%PDF-1.7\n";

/// A bridge that has been told to stop, and a connection on which it waits for [`DOCUMENT`].
async fn stopping_during_an_upload(program: &Program) -> (Serving, TcpStream) {
    let bridge = Serving::start(program, &[]).await;
    let backend = TestBackend::at(&program.home, program.host_socket());
    let pane = backend.shell(None).await;
    let mut events = bridge.admin().events().await;
    let mut upload = TcpStream::connect(&bridge.addr).await.unwrap();
    let head = format!(
        "POST /file?pane={pane}&token={ADMIN} HTTP/1.1\r\nHost: localhost\r\n\
         Content-Length: {}\r\nExpect: 100-continue\r\n\r\n",
        DOCUMENT.len()
    );
    upload.write_all(head.as_bytes()).await.unwrap();
    let mut go_on = [0; 25];
    upload.read_exact(&mut go_on).await.unwrap();
    assert_eq!(&go_on, b"HTTP/1.1 100 Continue\r\n\r\n");

    bridge.signal(Signal::TERM);
    assert_eq!(
        events.closed().await,
        (1001, "the bridge is stopping".into())
    );
    (bridge, upload)
}

#[tokio::test]
async fn sigterm_takes_no_more_connections_and_finishes_the_request_in_progress() {
    let program = program();
    let (mut bridge, mut upload) = stopping_during_an_upload(&program).await;
    eventually("the port to close", async || {
        TcpStream::connect(&bridge.addr).await.err()
    })
    .await;

    upload.write_all(DOCUMENT.as_bytes()).await.unwrap();
    let mut reply = String::new();
    upload.read_to_string(&mut reply).await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 200 "), "{reply}");
    let saved: Value = reply.lines().last().unwrap().parse().unwrap();
    assert_eq!(
        std::fs::read_to_string(saved["path"].as_str().unwrap()).unwrap(),
        DOCUMENT
    );
    assert!(bridge.child.wait().await.unwrap().success());
    assert!(!program.home.path().join(".gothalo/running.json").exists());
}

#[tokio::test]
async fn a_second_signal_does_not_wait() {
    let program = program();
    let (mut bridge, _upload) = stopping_during_an_upload(&program).await;
    assert_eq!(bridge.stop(Signal::INT).await.code(), Some(1));
    assert_has(&bridge.log(), &["error: stopped with work in progress"]);
}

#[tokio::test]
async fn every_listing_has_json() {
    let program = program();
    let _bridge = Serving::start(&program, &[]).await;
    for listing in [
        "ls",
        "alerts",
        "audit",
        "devices list",
        "status",
        "doctor",
        "version",
        "service status",
    ] {
        let line: Vec<_> = listing.split(' ').chain(["--json"]).collect();
        let printed = json(&program.output(&line).await);
        assert!(printed.is_object() || printed.is_array(), "{listing}");
    }
}

#[tokio::test]
async fn version_has_the_go_bridges_lines() {
    let program = program();
    let short = format!("gothalo {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(program.stdout(&["--version"]).await, short);
    assert_eq!(program.stdout(&["version", "-q"]).await, "11\n");
    let long = program.stdout(&["version"]).await;
    assert_has(
        &long,
        &[
            &short,
            "  bridge: 11\n  commit: ",
            "\n  built:  ",
            "Z\n  rustc:  1.",
        ],
    );
}

#[tokio::test]
#[ignore = "needs bash"]
async fn bash_completes_commands_and_flags() {
    let program = program();
    program
        .home
        .write("completion", program.stdout(&["completions", "bash"]).await);
    let script = r#". ./completion
        try() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gothalo gothalo "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"; }
        try gothalo doc; try gothalo service install --tai; try gothalo serve --backend bu"#;
    let mut bash = program.home.command("bash");
    let output = bash
        .args(["-c", script])
        .stderr(Stdio::null())
        .output()
        .await
        .unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        "doctor\n--tailscale\nbuiltin\n"
    );
}
