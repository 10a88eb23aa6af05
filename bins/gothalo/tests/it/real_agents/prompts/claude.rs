use gothalo_testkit::in_rig;
use serde_json::json;

use super::{Seat, decline, pick, text};

const CLAUDE: &str = "claude --permission-mode default";

#[test]
#[ignore = "needs the rig and the real agents"]
fn permissions() {
    in_rig(async |home| {
        let claude = Seat::start_trusting(home, CLAUDE).await;
        claude.answers_one_of_two_commands().await;
        claude.allows_an_edit_and_a_new_file().await;
        claude.allows_a_read_outside_the_project().await;

        claude.say("[shell]").await;
        claude.answer("shell", text("1 is the wrong name")).await;
        claude.model_receives("said:n1 is the wrong name").await;
        claude.say("[pause]").await;
        claude.model_receives("[pause]").await;
        claude.post("/send", json!({ "key": "esc" })).await;
        claude
            .until("returned message", async || {
                let screen = claude.screen().await;
                screen
                    .lines()
                    .rev()
                    .take(5)
                    .any(|row| row.contains("[pause]"))
                    .then_some(())
            })
            .await;
        claude.say("[fetch]").await;
        claude.answer("permission", decline()).await;
        claude.say("[agent-shell]").await;
        claude.prompt("shell").await;
        assert!(!claude.path("demo/marker.txt").exists());
        claude.approve("shell").await;
        claude.file_holds("marker.txt", "").await;
    });
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn questions_messages_modes_and_plans() {
    in_rig(async |home| {
        let claude = Seat::start_trusting(home, CLAUDE).await;
        claude.say("[ask]").await;
        claude
            .answer("single_choice", text("2 replicas\nof Redis"))
            .await;
        claude
            .model_receives("use?\"=\"2 replicasnof Redis\"")
            .await;
        // The Flutter app taps each box, and then sends its empty composer.
        claude.say("[multi]").await;
        claude.prompt("multiple_choice").await;
        assert_eq!(
            claude.post("/send", json!({ "text": "2\n" })).await["receipt"],
            "typed"
        );
        claude.tap("\r").await;
        claude.model_receives("commit?\"=\"Unit tests\"").await;
        for (checks, expected) in [
            (json!({ "options": [1, 3] }), "Lint, Type check"),
            (text("Links"), "Links"),
        ] {
            claude.say("[several]").await;
            claude.answer("single_choice", pick(2)).await;
            let page = claude.answer("multiple_choice", checks).await;
            assert_eq!(
                page["blocked"]["form"],
                json!({ "page": 2, "questions": 3 })
            );
            claude.answer("single_choice", text("ISC")).await;
            claude.answer("review", pick(1)).await;
            let answers =
                format!("commit?\"=\"{expected}\", \"Which licence do you want?\"=\"ISC\"");
            claude.model_receives(&answers).await;
        }
        claude.takes_messages_whole().await;

        claude.idle().await;
        for mode in ["acceptEdits", "plan"] {
            assert_eq!(
                claude.post("/agent-mode/cycle", json!({})).await["permission_mode"],
                mode
            );
        }
        claude.say("[plan]").await;
        claude.answer("plan", text("Cover long names")).await;
        claude.model_receives("said:nCover long names").await;
        claude.say("[plan]").await;
        claude.approve("plan").await;
        claude
            .card_when("manual mode", |card| card["permission_mode"] == "default")
            .await;
    });
}
