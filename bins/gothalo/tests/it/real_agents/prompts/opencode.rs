use gothalo_testkit::{Home, in_rig};
use serde_json::json;

use super::{Seat, decline, pick, text};

async fn answers_everything(home: Home, command: &str) -> Seat {
    let name = ".config/opencode/opencode.json";
    let config = std::fs::read_to_string(home.path().join(name)).unwrap();
    // Version 2 would let the agent read a home in the temporary directory.
    home.write(
        name,
        config.replace(r#""edit":"#, r#""external_directory": "ask", "edit":"#),
    );
    let opencode = Seat::start(home, command).await;
    opencode.answers_one_of_two_commands().await;
    opencode.allows_an_edit_and_a_new_file().await;
    opencode.allows_a_read_outside_the_project().await;

    opencode.say("[ask]").await;
    opencode.answer("single_choice", pick(2)).await;
    opencode.model_receives("use?\"=\"PostgreSQL\"").await;
    opencode.say("[ask-open]").await;
    opencode.answer("free_text", text("Grüße 2")).await;
    opencode.model_receives("called?\"=\"Grüße 2\"").await;
    opencode.say("[several]").await;
    opencode.answer("single_choice", pick(3)).await;
    opencode
        .answer("multiple_choice", json!({ "options": [1, 3] }))
        .await;
    opencode.answer("single_choice", text("ISC")).await;
    opencode.answer("review", pick(1)).await;
    opencode
        .model_receives("commit?\"=\"Lint, Type check\", \"Which licence do you want?\"=\"ISC\"")
        .await;
    opencode.say("[ask]").await;
    opencode.answer("single_choice", decline()).await;
    opencode.takes_messages_whole().await;
    opencode
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn version_1() {
    in_rig(async |mut home| {
        home.env.set("OPENCODE_EXPERIMENTAL_PLAN_MODE", "1");
        let opencode = answers_everything(home, "opencode").await;
        opencode.idle().await;
        opencode.post("/send", json!({ "key": "tab" })).await;
        opencode
            .daemon
            .backend
            .wait_for(&opencode.pane, "Plan · ")
            .await;
        opencode.say("[plan-exit]").await;
        opencode.answer("plan", pick(1)).await;
        opencode.model_receives("has been approved").await;
    });
}

#[test]
#[ignore = "needs the rig and the real agents"]
fn version_2() {
    in_rig(async |home| {
        let opencode = answers_everything(home, "opencode2").await;
        // Keys would lead to a review page first, so only the service answers this in one step.
        opencode.say("[multi]").await;
        opencode
            .answer("multiple_choice", json!({ "options": [2, 3] }))
            .await;
        opencode
            .model_receives("commit?\"=\"Unit tests, Type check\"")
            .await;
    });
}
