//! Each real agent is started, prompted, restarted and stopped from the phone.

use gothalo_core::PaneRef;
use gothalo_testkit::{Daemon, Home, eventually, herdr_bin};
use serde_json::{Value, json};

use crate::program_in;

/// Whether one request to the model has held all of these texts.
fn model_saw(home: &Home, texts: &[&str]) -> bool {
    let log = std::fs::read_to_string(home.path().join("../../requests.jsonl")).unwrap_or_default();
    log.lines()
        .any(|request| texts.iter().all(|text| request.contains(text)))
}

/// Herdr learns of sessions only through its integrations.
async fn integrate_with_herdr(daemon: &Daemon, kind: &str) {
    let install = json!({ "target": kind });
    daemon.backend.call("integration.install", install).await;
    // Given a plugin, OpenCode draws nothing until it has this package or has failed to fetch it.
    let lock = json!({ "packages": { "": { "dependencies": { "@opencode-ai/plugin": "*" } } } });
    let home = &daemon.program.home;
    home.write(".config/opencode/package-lock.json", lock.to_string());
    home.write(".config/opencode/node_modules/.keep", "");
}

/// Herdr's extension is silent in a pi as old as the rig's, so this reports in its place.
async fn report_pi_session(daemon: &Daemon, pane: &PaneRef) {
    let only = |directory| std::fs::read_dir(directory).ok()?.next()?.ok();
    let sessions = daemon.program.home.path().join(".pi/agent/sessions");
    let file = eventually("pi's file", async || only(only(sessions.clone())?.path())).await;
    let report = json!({ "pane_id": pane, "source": "herdr:pi", "agent": "pi", "seq": 1,
        "agent_session_path": file.path(), "session_start_source": "startup" });
    let backend = &daemon.backend;
    backend.call("pane.report_agent_session", report).await;
}

async fn live_and_die(home: Home, kind: &str) {
    let demo = home.path().join("demo");
    let daemon = Daemon::start(program_in(home)).await;
    let (phone, home) = (&daemon.phone, &daemon.program.home);
    let answered = async |pane: &PaneRef, text: &str| {
        eventually(text, async || model_saw(home, &[text]).then_some(())).await;
        daemon.backend.wait_for(pane, "Understood.").await;
        phone
            .agent_when(pane, |row| {
                row["agent_status"] == "idle" || row["agent_status"] == "done"
            })
            .await
    };
    daemon.backend.shell(Some(&demo)).await;
    if herdr_bin().is_some() {
        integrate_with_herdr(&daemon, kind).await;
    }

    let start =
        json!({ "kind": kind, "workspace_id": "w1", "cwd": demo, "prompt": "the first words" });
    let started = phone.post("/agent/start", start).await.json();
    let pane = PaneRef::from(started["pane_id"].as_str().unwrap());
    if started["prompt_sent"] == false {
        // A new home has not trusted the folder, and the prompt must not have done so.
        let trust = phone
            .card_when(&pane, |card| card["blocked"]["kind"] == "trust")
            .await["blocked"]
            .take();
        assert!(
            started["prompt_error"]
                .as_str()
                .unwrap()
                .contains("needs an answer first"),
            "{started}"
        );
        let yes = trust["options"]
            .as_array()
            .unwrap()
            .iter()
            .find(|option| option["meaning"] == "allow_always")
            .unwrap();
        phone
            .post(
                "/answer",
                json!({ "pane": pane, "prompt_id": trust["prompt_id"], "option": yes["index"] }),
            )
            .await
            .json();
        if herdr_bin().is_some() && kind == "codex" {
            // Codex asks about Herdr's hook as well.
            let hooks = phone
                .card_when(&pane, |card| card["blocked"]["kind"] == "menu")
                .await["blocked"]
                .take();
            assert_eq!(hooks["options"][1]["label"], "Trust all and continue");
            let answer = json!({ "pane": pane, "prompt_id": hooks["prompt_id"], "option": 2 });
            assert_eq!(phone.post("/answer", answer).await.json()["applied"], true);
        }
        phone
            .card_when(&pane, |card| {
                card["parsed"] == true && card["blocked"].is_null()
            })
            .await;
        phone
            .post(
                "/send",
                json!({ "pane": pane, "text": "the first words\n" }),
            )
            .await
            .json();
    }
    answered(&pane, "the first words").await;
    if herdr_bin().is_some() && kind == "pi" {
        report_pi_session(&daemon, &pane).await;
    }
    phone
        .agent_when(&pane, |row| row["agent_session"].is_object())
        .await;

    let restart = async |more: Value| {
        let body = json!({ "pane_id": pane, "prompt": more["prompt"], "resume": more["resume"] });
        let restarted = phone.post("/agent/restart", body).await.json();
        assert_eq!(
            (&restarted["pane_id"], &restarted["name"]),
            (&started["pane_id"], &started["name"])
        );
        assert_eq!(
            (&restarted["prompt_sent"], &restarted["history_kept"]),
            (&json!(true), &more["resume"]),
            "{restarted}"
        );
    };
    restart(json!({ "prompt": "the second words", "resume": true })).await;
    answered(&pane, "the second words").await;
    assert!(model_saw(home, &["the first words", "the second words"]));

    // This turn takes 20 s, so the agent is stopped while it works.
    restart(json!({ "prompt": "the third words [slow]", "resume": false })).await;
    eventually("the last prompt", async || {
        model_saw(home, &["the third words"]).then_some(())
    })
    .await;
    assert!(!model_saw(home, &["the second words", "the third words"]));
    let stopped = phone
        .post("/agent/stop", json!({ "pane_id": pane }))
        .await
        .json();
    assert_eq!(
        stopped,
        json!({ "stopped": true, "pane_id": pane, "kind": kind })
    );
    assert_eq!(phone.snapshot().await["agents"], json!([]));
    daemon.backend.run(&pane, "echo $((6 * 7))nd shell").await;
    daemon.backend.wait_for(&pane, "42nd shell").await;
}

for_each_agent!(live_and_die);
