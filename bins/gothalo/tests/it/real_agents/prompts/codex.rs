use gothalo_testkit::in_rig;
use serde_json::json;

use super::{Seat, decline, pick, text};

#[test]
#[ignore = "needs the rig and the real agents"]
fn permissions_and_messages() {
    in_rig(async |home| {
        let codex = Seat::start_trusting(home, "codex -s read-only -a on-request").await;
        codex.answers_one_of_two_commands().await;
        codex.allows_an_edit_and_a_new_file().await;
        codex.takes_messages_whole().await;
    });
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn questions_and_plans() {
    in_rig(async |home| {
        // Newer models are not given the tool that waits for an answer.
        let codex = Seat::start_trusting(home, "codex -m gpt-5.2").await;
        let backend = &codex.daemon.backend;
        // A change of mode is lost if it comes before the session has started, or during a turn.
        // The status is sampled, and can still be idle all through so short a turn.
        codex.say("Hello").await;
        codex
            .card_when("reply", |card| card["headline"] == "Understood.")
            .await;
        backend.wait_for(&codex.pane, "Worked for").await;
        codex
            .post("/send", json!({ "text": "\x1b[Z", "raw": true }))
            .await;
        backend.wait_for(&codex.pane, "Plan mode").await;

        codex.say("[several]").await;
        codex.answer("single_choice", pick(2)).await;
        codex
            .answer("single_choice", text("2 spelling\nchecks"))
            .await;
        codex.answer("single_choice", pick(2)).await;
        codex.model_receives("[\"PostgreSQL\"]").await;
        codex
            .model_receives("[\"None of the above\",\"user_note: 2 spellingnchecks\"]")
            .await;
        codex.model_receives("[\"Apache-2.0\"]").await;

        codex.say("[plan]").await;
        codex.answer("plan", decline()).await;
        codex.say("[plan]").await;
        codex.answer("plan", pick(1)).await;
        codex.model_receives("Implement the plan").await;
    });
}
