//! `run`, `ls` and `api` without a terminal.

use std::process::Stdio;

use gothalo_core::PaneRef;
use gothalo_testkit::PATIENCE;
use herdr_proto::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{machine, started};

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[tokio::test]
async fn a_program_gets_the_callers_directory_arguments_and_environment_but_no_secret() {
    let (program, backend) = machine().await;
    // The host is running already, so it cannot have inherited what the second caller has.
    started(&program, &["run", "cat"]).await;
    let script = r#"echo "[${PWD##*/}|$1|$API_KEY|$GOTHALO_ADMIN_TOKEN|$TMUX|$TERM]"; cat"#;
    let dir = program
        .home
        .write("my project/script", script)
        .with_file_name("");
    let mut run = program.command(&["run", "--", "sh", "script", "--a $b; 'c'"]);
    run.envs([
        ("API_KEY", "made-up"),
        ("GOTHALO_ADMIN_TOKEN", "secret"),
        ("TMUX", "outer"),
        ("TERM", "outer"),
    ]);
    let output = run.current_dir(dir).output().await.unwrap();
    let pane = PaneRef::from(String::from_utf8(output.stdout).unwrap().trim());
    backend
        .wait_for(&pane, "[my project|--a $b; 'c'|made-up|||xterm-256color]")
        .await;
}

#[tokio::test]
async fn a_missing_program_starts_nothing() {
    let program = crate::program();
    program.home.write("plain", "");
    for name in ["no-such-agent", "./plain"] {
        let complaint = program.failure(&["run", name]).await;
        assert!(
            complaint.contains(&format!("{name:?} is not a program")),
            "{complaint}"
        );
    }
    assert!(!program.host_socket().exists());
    assert_eq!(program.stdout(&["ls", "--json"]).await, "[]\n");
    assert!(
        program
            .failure(&["api", "ping"])
            .await
            .contains("the built-in host is not running")
    );
    assert!(
        program
            .failure(&["ls", "--backend", "herdr"])
            .await
            .contains("Herdr is not running")
    );
}

#[tokio::test]
async fn ls_lists_each_pane_with_its_agent() {
    let (program, backend) = machine().await;
    let (plain, agent) = (
        started(&program, &["run", "cat"]).await,
        started(&program, &["run", "cat"]).await,
    );
    let report = json!({"pane_id": agent.pane_id(), "source": "test", "agent": "helper", "state": "blocked"});
    backend.call("pane.report_agent", report).await;

    let table = program.stdout(&["ls"]).await;
    let rows: Vec<Vec<_>> = table
        .lines()
        .map(|row| row.split_whitespace().take(4).collect())
        .collect();
    let home = program.home.path().to_str().unwrap();
    let wanted = [
        ["PANE", "AGENT", "STATUS", "DIRECTORY"],
        [plain.as_str(), "-", "-", home],
        [agent.as_str(), "helper", "blocked", home],
    ];
    assert_eq!(rows, wanted);
    let records = parsed(&program.stdout(&["ls", "--json"]).await);
    assert_eq!(
        (&records[1]["pane_id"], &records[1]["session"]),
        (&json!(agent), &json!("default"))
    );
}

#[tokio::test]
async fn api_knows_exactly_the_methods_of_the_protocol() {
    let program = crate::program();
    assert_eq!(
        program
            .stdout(&["api", "--list"])
            .await
            .lines()
            .collect::<Vec<_>>(),
        Method::NAMES
    );
    for name in Method::NAMES {
        // Only a method that is typed can tell that a number is no parameters.
        let complaint = program.failure(&["api", name, "7"]).await;
        assert!(
            complaint.contains(&format!("do not fit {name}")),
            "{complaint}"
        );
    }
    let unknown = program.output(&["api", "pane.lst"]).await;
    assert_eq!(unknown.status.code(), Some(2));
    assert!(
        String::from_utf8(unknown.stderr)
            .unwrap()
            .contains("pane.list")
    );
}

#[tokio::test]
async fn api_prints_the_reply_or_the_servers_error_code() {
    let (program, _backend) = machine().await;
    let pane = started(&program, &["run", "cat"]).await;
    let file = program.home.write(
        "params",
        format!("\u{feff}{}\r\n", json!({"pane_id": pane})),
    );
    let mut get = program.command(&["api", "pane.get", "-"]);
    let output = get
        .stdin(std::fs::File::open(file).unwrap())
        .output()
        .await
        .unwrap();
    assert_eq!(
        parsed(str::from_utf8(&output.stdout).unwrap())["result"]["pane"]["pane_id"],
        json!(pane)
    );

    let refusal = program
        .failure(&["api", "pane.get", r#"{"pane_id":"w9:p9"}"#])
        .await;
    assert_eq!(parsed(&refusal)["error"]["code"], "pane_not_found");
    assert!(
        program
            .failure(&["api", "pane.get"])
            .await
            .contains("pane_id")
    );
    assert!(
        program
            .failure(&["api", "pane.get", "{"])
            .await
            .contains("not JSON")
    );
}

#[tokio::test]
async fn a_subscription_prints_its_events() {
    let (program, backend) = machine().await;
    started(&program, &["run", "cat"]).await;
    let params = json!({"subscriptions": [{"type": "workspace.renamed"}]}).to_string();
    let mut child = program
        .command(&["api", "events.subscribe", &params])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = async || {
        parsed(
            &tokio::time::timeout(PATIENCE, lines.next_line())
                .await
                .unwrap()
                .unwrap()
                .unwrap(),
        )
    };
    assert_eq!(next().await["result"]["type"], "subscription_started");
    backend
        .call(
            "workspace.rename",
            json!({"workspace_id": "w1", "label": "new"}),
        )
        .await;
    assert_eq!(next().await["data"]["label"], "new");
}
