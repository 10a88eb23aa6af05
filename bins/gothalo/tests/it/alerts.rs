//! Alerts through the program: its settings, its commands, and staying awake.

use gothalo_testkit::push::{MockPush, PROJECT};
use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{Daemon, Program, ReplayAgent, eventually};
use serde_json::{Value, json};

use crate::program;

/// A program whose every push address is the mock's.
fn pointed_at(mock: &MockPush) -> Program {
    let mut program = program();
    let push = json!({ "fcm_url": mock.origin(), "web_push_origins": [mock.origin()], "project_id": null });
    program
        .home
        .write(".gothalo/config.json", json!({ "push": push }).to_string());
    program
        .home
        .env
        .set("GOTHALO_NTFY_URL", format!("{}/herd", mock.origin()));
    program
}

/// Puts a shell script ahead of any real program of that name.
fn stand_in(program: &Program, name: &str, script: &str) {
    let script = format!("#!/bin/sh\n{script}\n");
    program.home.write_program(&format!("bin/{name}"), script);
}

#[tokio::test]
async fn bad_google_credentials_stop_no_other_channel_and_the_table_explains() {
    let mock = MockPush::start().await;
    let program = pointed_at(&mock);
    program.home.write(".gothalo/serviceAccount.json", "{}");
    let daemon = Daemon::start(program).await;
    let key = daemon.phone.get("/webpush/key").await.json();
    let subscription = mock.subscribe(key["key"].as_str().unwrap());
    daemon
        .phone
        .post("/webpush/subscribe", json!(subscription))
        .await
        .json();
    daemon
        .phone
        .post("/register-token", json!({ "token": "a:test-only" }))
        .await
        .json();

    let agent = ReplayAgent::start(&daemon.backend, "claude", None).await;
    agent.block(&shell_dialog("make one", 1)).await;
    assert_eq!(mock.nth("herd", 0).await["priority"], 4);
    let alert = mock.nth(&subscription.endpoint, 0).await;
    let table = eventually("the outcomes", async || {
        let table = daemon
            .program
            .stdout(&["alerts", "--pane", agent.pane.as_str()])
            .await;
        (!table.contains("pending")).then_some(table)
    })
    .await;
    for words in [
        "-> blocked",
        "alert to Test phone (web_push)",
        "HTTP 201",
        "serviceAccount.json: neither",
    ] {
        assert!(table.contains(words), "{table}");
    }
    assert!(!daemon.log().contains(alert["token"].as_str().unwrap()));

    let log: Value = daemon
        .program
        .stdout(&["alerts", "--test", "--json"])
        .await
        .parse()
        .unwrap();
    assert_eq!(log["alerts"][0]["pane"], "test-agent");
}

#[tokio::test]
async fn push_login_runs_gcloud_saves_the_project_and_status_checks_it() {
    let mock = MockPush::start().await;
    let program = pointed_at(&mock);
    program
        .home
        .write("login.json", mock.authorized_user().to_string());
    let script = r#"cd; echo "$@" > gcloud-args; mkdir -p .config/gcloud
        cp login.json .config/gcloud/application_default_credentials.json"#;
    stand_in(&program, "gcloud", script);
    assert!(
        program
            .failure(&["push", "status"])
            .await
            .contains("no Google credentials")
    );
    assert!(
        program
            .failure(&["push", "login"])
            .await
            .contains("--project")
    );

    let printed = program.stdout(&["push", "login", "-p", PROJECT]).await;
    assert!(
        printed.contains("authorized_user") && printed.ends_with("sending:  ok\n"),
        "{printed}"
    );
    let read = |name: &str| std::fs::read_to_string(program.home.path().join(name)).unwrap();
    let scopes = "--scopes=https://www.googleapis.com/auth/firebase.messaging,openid,email";
    assert_eq!(
        read("gcloud-args"),
        format!("auth application-default login {scopes}\n")
    );
    let saved: Value = read(".gothalo/config.json").parse().unwrap();
    assert_eq!(
        (&saved["push"]["project_id"], &saved["push"]["fcm_url"]),
        (&json!(PROJECT), &json!(mock.origin()))
    );

    let complaint = program
        .failure(&["push", "status", "--project", "another"])
        .await;
    assert!(complaint.contains("no such project"), "{complaint}");
}

#[tokio::test]
async fn the_machine_is_kept_awake_only_while_an_agent_works() {
    let mut program = program();
    program.home.env.set("GOTHALO_KEEP_AWAKE", "1");
    // Like the real programs, these hold on while their last argument runs.
    let script = r#"for last; do :; done; touch "$HOME/awake"; "$last"; rm "$HOME/awake""#;
    stand_in(&program, "caffeinate", script);
    stand_in(&program, "systemd-inhibit", script);
    let marker = program.home.path().join("awake");
    let awake = async |wanted| {
        eventually("the lock", async || {
            (marker.exists() == wanted).then_some(())
        })
        .await
    };
    let mut daemon = Daemon::start(program).await;
    let agent = ReplayAgent::start(&daemon.backend, "claude", None).await;
    daemon.phone.agent_when(&agent.pane, |_| true).await;
    assert!(!marker.exists());

    for (status, held) in [("working", true), ("blocked", false), ("working", true)] {
        agent.report(status).await;
        awake(held).await;
    }
    daemon.stop(rustix::process::Signal::KILL).await;
    awake(false).await;
}
