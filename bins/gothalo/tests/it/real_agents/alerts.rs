//! Claude Code's prompts as alerts, answered with the notification's own buttons.

use gothalo_testkit::push::MockPush;
use gothalo_testkit::{Daemon, Phone, eventually, in_rig};
use serde_json::json;

use super::seat::Seat;
use crate::program_in;

#[test]
#[ignore = "needs the rig and the real agents"]
fn a_notification_allows_one_command_of_claude_and_declines_another() {
    in_rig(async |home| {
        let (mock, demo) = (MockPush::start().await, home.path().join("demo"));
        let config = json!({ "push": { "web_push_origins": [mock.origin()] } });
        home.write(".gothalo/config.json", config.to_string());
        let daemon = Daemon::start(program_in(home)).await;
        let (phone, worker) = (daemon.phone.clone(), Phone::new(&daemon.phone.addr, ""));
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

        let seat = Seat::run(daemon, "claude --permission-mode default").await;
        // Trusting a folder lasts, so a notification cannot do it.
        assert_eq!(latest("body", "trust").await["actions"], json!(["decline"]));
        seat.trust_the_folder().await;
        let Seat { daemon, pane } = seat;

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
