//! Claude Code's prompts as alerts, answered with the notification's own buttons.

use gothalo_core::PaneRef;
use gothalo_testkit::push::MockPush;
use gothalo_testkit::{Daemon, Phone, eventually, in_rig};
use serde_json::json;

use crate::program_in;

#[test]
#[ignore = "needs the rig and the real agents"]
fn a_notification_allows_one_command_of_claude_and_declines_another() {
    in_rig(async |home| {
        let (mock, demo) = (MockPush::start().await, home.path().join("demo"));
        let config = json!({ "push": { "web_push_origins": [mock.origin()] } });
        home.write(".gothalo/config.json", config.to_string());
        let daemon = Daemon::start(program_in(home)).await;
        let (phone, worker) = (&daemon.phone, Phone::new(&daemon.phone.addr, ""));
        let key = phone.get("/webpush/key").await.json();
        let browser = mock.subscribe(key["key"].as_str().unwrap());
        phone
            .post("/webpush/subscribe", json!(browser))
            .await
            .json();
        let latest = async |field: &str, words: &str| {
            eventually(words, async || {
                let push = mock.delivered(&browser.endpoint).pop()?.body;
                push[field].as_str()?.contains(words).then_some(push)
            })
            .await
        };

        let mut run =
            daemon
                .program
                .command(&["run", "--", "claude", "--permission-mode", "default"]);
        let started = run.current_dir(&demo).output().await.unwrap();
        let pane = PaneRef::from(String::from_utf8(started.stdout).unwrap().trim());
        // Trusting a folder lasts, so a notification cannot do it.
        assert_eq!(latest("body", "trust").await["actions"], json!(["decline"]));
        let trust = phone
            .card_when(&pane, |card| card["blocked"]["kind"] == "trust")
            .await;
        let mut options = trust["blocked"]["options"].as_array().unwrap().iter();
        let yes = &options
            .find(|option| option["meaning"] == "allow_always")
            .unwrap()["index"];
        let answer =
            json!({ "pane": pane, "prompt_id": trust["blocked"]["prompt_id"], "option": yes });
        phone.post("/answer", answer).await.json();

        for (prompt, command, action, aftermath) in [
            (
                "[count]\r",
                "echo ran >> count.txt",
                "allow",
                "The count is over.",
            ),
            ("[shell]\r", "touch marker.txt", "decline", "Interrupted"),
        ] {
            let is_ready = |card: &serde_json::Value| {
                card["permission_mode"] == "default" && card["blocked"].is_null()
            };
            phone.card_when(&pane, is_ready).await;
            phone
                .post("/send", json!({ "pane": pane, "text": prompt }))
                .await
                .json();
            let tap =
                json!({ "token": latest("detail", command).await["token"], "action": action });
            assert_eq!(
                worker.post("/alerts/answer", tap).await.json()["applied"],
                true
            );
            daemon.backend.wait_for(&pane, aftermath).await;
            latest("type", "dismiss").await;
        }
        assert_eq!(
            std::fs::read_to_string(demo.join("count.txt")).unwrap(),
            "ran\n"
        );
        assert!(!demo.join("marker.txt").exists());
        print!("{}", daemon.program.stdout(&["alerts"]).await);
    });
}
