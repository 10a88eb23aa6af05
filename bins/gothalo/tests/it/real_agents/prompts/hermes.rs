use gothalo_testkit::in_rig;

use super::{Seat, decline, pick, text};

#[test]
#[ignore = "needs the rig and the real agents"]
fn commands_questions_and_messages() {
    in_rig(async |home| {
        for name in ["one", "two"] {
            home.write(&format!("demo/{name}/kept"), "");
        }
        let hermes = Seat::start(home, "hermes").await;
        hermes.say("[parallel-rm]").await;
        hermes.prompt("shell").await;
        hermes.tap("1\n").await;
        let second = hermes
            .card_when("second command", |card| card["detail"] == "rm -rf two")
            .await;
        assert!(!hermes.path("demo/one").exists());
        hermes.give(&second, decline()).await;
        hermes.idle().await;
        assert!(hermes.path("demo/two/kept").exists());

        hermes.say("[ask]").await;
        hermes.answer("single_choice", pick(2)).await;
        hermes
            .model_receives("\"user_response\": \"PostgreSQL\"")
            .await;
        hermes.say("[ask]").await;
        hermes.answer("single_choice", text("2 replicas")).await;
        hermes
            .model_receives("\"user_response\": \"2 replicas\"")
            .await;
        hermes.say("[ask-open]").await;
        hermes.answer("free_text", text("Grüße")).await;
        hermes.model_receives("\"user_response\": \"Grüße\"").await;
        hermes.takes_messages_whole().await;

        hermes.say("/new").await;
        hermes.approve("permission").await;
        hermes.say("Afresh").await;
        hermes.model_receives("Afresh").await;
        let log = std::fs::read_to_string(hermes.path("../../requests.jsonl")).unwrap();
        assert!(
            !log.lines()
                .any(|request| request.contains("Afresh") && request.contains("replicas"))
        );
    });
}
