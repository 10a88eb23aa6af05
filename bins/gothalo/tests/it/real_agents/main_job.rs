//! Pair, see Claude Code block, and approve it exactly once.

use futures_util::future::join_all;
use gothalo_testkit::in_rig;
use serde_json::json;

use super::seat::Seat;

#[test]
#[ignore = "needs the rig and the real agents"]
fn claude_runs_an_approved_command_once_and_a_declined_one_never() {
    in_rig(async |home| {
        let demo = home.path().join("demo");
        let Seat { daemon, pane } =
            Seat::start_trusting(home, "claude --permission-mode default").await;
        let (phone, mut events) = (&daemon.phone, daemon.phone.events().await);

        let mut ask = async |prompt: &str| {
            phone
                .card_when(&pane, |card| {
                    card["permission_mode"] == "default" && card["blocked"].is_null()
                })
                .await;
            let before = phone.agent_when(&pane, |_| true).await["state_change_seq"].as_u64();
            assert_eq!(
                phone
                    .post("/send", json!({ "pane": pane, "text": prompt }))
                    .await
                    .json()["receipt"],
                "submitted"
            );
            let is_blocked = |frame: &serde_json::Value| {
                frame["payload"]["agent_status"] == "blocked"
                    && frame["payload"]["state_change_seq"].as_u64() > before
            };
            events.until(is_blocked).await;
            phone
                .card_when(&pane, |card| card["blocked"]["kind"] == "shell")
                .await
        };

        let card = ask("[count]\r").await;
        assert_eq!(card["headline"], "Do you want to proceed?");
        assert!(
            card["detail"]
                .as_str()
                .unwrap()
                .contains("echo ran >> count.txt"),
            "{card}"
        );
        assert_eq!(
            [
                &card["blocked"]["options"][0]["label"],
                &card["blocked"]["options"][0]["meaning"]
            ],
            ["Yes", "allow_once"]
        );
        assert!(!demo.join("count.txt").exists());
        let seq = phone.seq_when(&pane, "blocked").await;
        let replies = join_all((0..20).map(|_| phone.approve(&pane, seq))).await;
        assert_eq!(
            replies
                .iter()
                .filter(|reply| reply["applied"] == true)
                .count(),
            1,
            "{replies:?}"
        );
        daemon.backend.wait_for(&pane, "The count is over.").await;
        assert_eq!(
            std::fs::read_to_string(demo.join("count.txt")).unwrap(),
            "ran\n"
        );

        let card = ask("[shell]\r").await;
        assert!(
            card["detail"]
                .as_str()
                .unwrap()
                .contains("touch marker.txt"),
            "{card}"
        );
        phone
            .post("/send", json!({ "pane": pane, "key": "esc" }))
            .await
            .json();
        daemon.backend.wait_for(&pane, "Interrupted").await;
        assert_eq!(
            phone
                .approve(&pane, card["state_change_seq"].as_u64().unwrap())
                .await["applied"],
            false
        );
        assert!(!demo.join("marker.txt").exists());
    });
}
