//! `gothalo serve`, its choice of backend, and the commands that talk to it.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use gothalo_core::DEFAULT_SESSION;
use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{Daemon, ReplayAgent, TestBackend, eventually};
use rustix::process::Signal;
use serde_json::json;

use crate::program;

#[tokio::test]
async fn devices_and_agents_survive_a_killed_bridge_and_seqs_do_not() {
    let mut daemon = Daemon::start(program()).await;
    let agent = ReplayAgent::start(&daemon.backend, "claude", None).await;
    agent.block(&shell_dialog("touch marker.txt", 1)).await;
    let before = daemon.phone.seq_when(&agent.pane, "blocked").await;

    daemon.stop(Signal::KILL).await;
    daemon.resume().await;

    let after = daemon.phone.seq_when(&agent.pane, "blocked").await;
    assert_eq!(
        daemon.phone.approve(&agent.pane, before).await["applied"],
        false
    );
    assert_eq!(
        daemon.phone.approve(&agent.pane, after).await["applied"],
        true
    );
    assert_eq!(agent.input().await, "1");
}

#[tokio::test]
async fn a_keyed_write_cut_short_by_a_kill_is_not_repeated() {
    let mut daemon = Daemon::start(program()).await;
    let agent = ReplayAgent::start(&daemon.backend, "claude", None).await;
    // This composer never shows the paste, so the bridge is still watching for it when it dies.
    agent.show(&gothalo_testkit::screens::composer("")).await;
    let body = json!({ "pane": agent.pane, "text": "deploy\n" }).to_string();
    let (phone, first) = (daemon.phone.clone(), body.clone());
    let sending = tokio::spawn(async move {
        phone
            .request("POST", "/send", &[("idempotency-key", "k")], first)
            .await
    });
    eventually("the paste", async || {
        agent.input().await.contains("deploy").then_some(())
    })
    .await;
    sending.abort();
    daemon.stop(Signal::KILL).await;
    daemon.resume().await;

    let retry = daemon
        .phone
        .request("POST", "/send", &[("idempotency-key", "k")], body)
        .await;
    // On a very slow machine the first attempt has finished, and its reply is the right answer.
    assert!(
        retry.text.contains("outcome is unknown") || retry.text.contains("was not seen"),
        "{retry:?}"
    );
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn without_herdr_the_host_is_started_kept_running_and_told_no_secret() {
    let mut program = program();
    program
        .home
        .env
        .set("GOTHALO_ADMIN_TOKEN", "operators-secret");
    let daemon = Daemon::start_alone(program).await;
    let shell = daemon.backend.shell(None).await;
    daemon
        .backend
        .run(&shell, r#"echo "token:${GOTHALO_ADMIN_TOKEN-unset}.""#)
        .await;
    daemon.backend.wait_for(&shell, "token:unset.").await;

    let mut events = daemon.phone.events().await;
    daemon.backend.call("server.stop", json!({})).await;
    events.frame("herdr_resync").await;
    assert_eq!(
        daemon.phone.snapshot().await["panes"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[tokio::test]
async fn a_herdr_that_is_down_is_waited_for_and_never_replaced() {
    let mut program = program();
    let socket = program.home.path().join("elsewhere.sock");
    program.home.env.set("HERDR_SOCK", &socket);
    let backend = TestBackend::at(&program.home, socket.clone());
    let daemon = Daemon::start_over(program, backend).await;
    let down = daemon.phone.get("/snapshot").await;
    assert!(
        matches!(down.error(), (502, line) if line.contains("elsewhere.sock")),
        "{down:?}"
    );
    assert!(!daemon.program.host_socket().exists());

    let _host = daemon
        .program
        .command(&["host", "--socket", socket.to_str().unwrap()])
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    eventually("the bridge to connect", async || {
        daemon.log().contains("connected").then_some(())
    })
    .await;
    assert_eq!(
        daemon.phone.snapshot().await["sessions"],
        json!(["default"])
    );
}

#[tokio::test]
async fn a_socket_in_herdrs_usual_place_is_taken() {
    let program = program();
    let backend = TestBackend::start(&program.home, DEFAULT_SESSION).await;
    let pane = backend.shell(None).await;
    let daemon = Daemon::start_over(program, backend).await;
    assert_eq!(
        daemon.phone.snapshot().await["panes"][0]["pane_id"],
        pane.as_str()
    );
    assert!(!daemon.program.host_socket().exists());
}

#[tokio::test]
async fn named_sessions_are_discovered() {
    let daemon = Daemon::start(program()).await;
    let mut events = daemon.phone.events().await;
    let _lab = match gothalo_testkit::herdr_bin() {
        Some(_) => Ok(TestBackend::start(&daemon.program.home, "lab").await),
        None => Err(daemon
            .program
            .command(&["host", "--session", "lab"])
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap()),
    };
    events
        .until(|frame| frame["type"] == "herdr_connected" && frame["payload"]["session"] == "lab")
        .await;
    assert_eq!(
        daemon.phone.snapshot().await["sessions"],
        json!(["default", "lab"])
    );
}

#[tokio::test]
async fn herdr_is_run_again_only_once_its_directory_shows_a_named_session() {
    let program = program();
    let home = &program.home;
    let [default, lab] = [DEFAULT_SESSION, "lab"].map(|name| TestBackend::socket(home, name));
    let alone = json!({ "name": "default", "default": true, "socket_path": default });
    let named = json!({ "name": "lab", "running": true, "socket_path": lab });
    let script = format!(
        r#"#!/bin/sh
        [ "$1 $2" = "session list" ] || exit 1
        if [ -S '{}' ]; then echo '{{"sessions":[{alone},{named}]}}'
        else echo alone >> "$HOME/runs"; echo '{{"sessions":[{alone}]}}'; fi"#,
        lab.display()
    );
    home.write_program("bin/herdr", script);
    home.write(".config/herdr/sessions/stopped/session.json", "{}");
    // While the default session is down, sessions are looked for every 2 s.
    let backend = TestBackend::at(home, default);
    let daemon = Daemon::start_over(program, backend).await;
    tokio::time::sleep(Duration::from_secs(3)).await;

    let home = &daemon.program.home;
    let _lab = TestBackend::start(home, "lab").await;
    eventually("the named session", async || {
        let is_it = |line: &str| line.contains("connected") && line.contains("sessions/lab");
        daemon.log().lines().any(is_it).then_some(())
    })
    .await;
    let runs = std::fs::read_to_string(home.path().join("runs"));
    assert_eq!(runs.unwrap(), "alone\n");
}

#[tokio::test]
async fn files_are_private_the_log_holds_no_token_and_sigterm_drains() {
    let mut daemon = Daemon::start(program()).await;
    let mut events = daemon.phone.events().await;
    let dir = daemon.program.home.path().join(".gothalo");
    for (name, mode) in [
        ("", 0o700),
        ("config.json", 0o600),
        ("gothalo.db", 0o600),
        ("gothalo.db-wal", 0o600),
    ] {
        assert_eq!(
            dir.join(name).metadata().unwrap().permissions().mode() & 0o777,
            mode,
            "{name}"
        );
    }
    assert!(daemon.stop(Signal::TERM).await.success());
    assert_eq!(
        events.closed().await,
        (1001, "the bridge is stopping".into())
    );
    let config: serde_json::Value =
        serde_json::from_slice(&std::fs::read(dir.join("config.json")).unwrap()).unwrap();
    for token in [config["admin_token"].as_str().unwrap(), &daemon.phone.token] {
        assert!(!daemon.log().contains(token));
    }
}

#[tokio::test]
async fn a_second_bridge_on_one_directory_is_refused() {
    let daemon = Daemon::start(program()).await;
    let said = daemon
        .program
        .failure(&["serve", "--addr", "127.0.0.1:0"])
        .await;
    assert!(
        said.starts_with("error: another gothalo bridge is using "),
        "{said}"
    );
    daemon.program.stdout(&["pair"]).await;
}

#[tokio::test]
async fn devices_are_listed_and_revoked() {
    let daemon = Daemon::start(program()).await;
    daemon.phone.get("/info").await.json();
    let table = daemon.program.stdout(&["devices", "list"]).await;
    let [header, row] = table.lines().collect::<Vec<_>>()[..] else {
        panic!("{table}")
    };
    assert_eq!(
        header.split_whitespace().collect::<Vec<_>>(),
        ["ID", "NAME", "PAIRED", "LAST", "SEEN", "LIMITS"]
    );
    assert!(
        row.starts_with(&format!("{}  Test phone  20", daemon.phone.id)) && !row.ends_with("never"),
        "{row}"
    );

    assert_eq!(
        daemon
            .program
            .stdout(&["devices", "revoke", &daemon.phone.id])
            .await,
        "revoked Test phone\n"
    );
    assert_eq!(daemon.phone.get("/info").await.status, 401);
    assert!(
        daemon
            .program
            .failure(&["devices", "revoke", &daemon.phone.id])
            .await
            .starts_with("error: no such device")
    );
}

#[tokio::test]
async fn pair_says_what_is_missing() {
    let mut program = program();
    assert_eq!(
        program.failure(&["pair"]).await,
        "error: there is no admin token yet; start `gothalo serve` first\n"
    );
    program
        .home
        .env
        .set("GOTHALO_ADMIN_TOKEN", "operators-secret");
    let mut daemon = Daemon::start(program).await;
    let warned = String::from_utf8(daemon.program.output(&["pair"]).await.stderr).unwrap();
    assert!(
        warned.starts_with("warning: public_url is not set"),
        "{warned}"
    );

    daemon.stop(Signal::TERM).await;
    // Port 0 can never be connected to, so this reaches nobody else's server.
    daemon.program.home.env.set("GOTHALO_ADDR", "127.0.0.1:0");
    assert!(
        daemon
            .program
            .failure(&["pair"])
            .await
            .starts_with("error: no bridge answers at 127.0.0.1:0; is `gothalo serve` running?")
    );
}
