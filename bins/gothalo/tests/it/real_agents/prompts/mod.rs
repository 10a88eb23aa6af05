//! Every kind of prompt that each agent has is answered over HTTP, and its effect is checked.

mod claude;
mod codex;
mod hermes;
mod opencode;

use serde_json::{Value, json};

use super::seat::Seat;

fn decline() -> Value {
    json!({ "decline": true })
}

fn pick(index: u32) -> Value {
    json!({ "option": index })
}

fn text(text: &str) -> Value {
    json!({ "text": text })
}

impl Seat {
    /// Two commands wait in a queue. The first is allowed as the Flutter app does it, with a digit
    /// and a line end, and the second is still open afterwards.
    async fn answers_one_of_two_commands(&self) {
        self.say("[parallel]").await;
        let first = self
            .card_when("command", |card| {
                card["agent_status"] == "blocked" && card["blocked"]["kind"] == "shell"
            })
            .await;
        let mut files = ["first.txt", "second.txt"];
        if !first["detail"].as_str().unwrap().contains(files[0]) {
            files.reverse();
        }
        let chat = json!({ "pane": self.pane, "text": "1 more thing\r" });
        assert_eq!(self.daemon.phone.post("/send", chat).await.status, 409);
        self.tap("1\n").await;

        let is_second =
            |card: &Value| card["blocked"]["kind"] == "shell" && card["detail"] != first["detail"];
        let second = self.card_when("second command", is_second).await;
        assert!(
            second["detail"].as_str().unwrap().contains(files[1]),
            "{second}"
        );
        self.file_holds(files[0], "").await;
        self.give(&second, decline()).await;
        self.idle().await;
        assert!(!self.path("demo").join(files[1]).exists());
    }

    async fn allows_an_edit_and_a_new_file(&self) {
        self.say("[edit]").await;
        let card = self.approve("edit").await;
        assert!(
            card["detail"].as_str().unwrap().contains("Hello, {name}!"),
            "{card}"
        );
        self.file_holds("greet.py", "Hello, {name}!").await;
        self.say("[write]").await;
        self.approve("write").await;
        self.file_holds("notes.md", "# Notes").await;
    }

    async fn allows_a_read_outside_the_project(&self) {
        std::fs::write(self.path("elsewhere.txt"), "read from elsewhere").unwrap();
        self.say("[outside]").await;
        self.approve("read").await;
        self.model_receives("read from elsewhere").await;
    }

    async fn takes_messages_whole(&self) {
        let lines = "Grüße\n日本語 🚀\n\n  indented\nfive\nsix lines end";
        let scrolls = format!("{}scrolled end", "more words ".repeat(70));
        let long = format!("{}long end", "wörd ".repeat(400));
        for text in [
            lines,
            &scrolls,
            &long,
            "a mention of @gre",
            "a backslash \\",
        ] {
            self.say(text).await;
            self.model_receives(text.replace('\n', "n").trim_end_matches([' ', '\\']))
                .await;
        }
    }
}
