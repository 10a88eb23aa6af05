//! One real agent in a pane, and the phone of someone who runs it.

use std::fs;
use std::path::PathBuf;

use gothalo_core::PaneRef;
use gothalo_testkit::{Daemon, Home, PATIENCE};
use serde_json::{Value, json};

use crate::program_in;

pub(super) struct Seat {
    pub(super) daemon: Daemon,
    pub(super) pane: PaneRef,
}

impl Seat {
    /// Runs this command line in the demo project.
    pub(super) async fn start(home: Home, command: &str) -> Self {
        Self::run(Daemon::start(program_in(home)).await, command).await
    }

    /// The same, beside a bridge that is running already.
    pub(super) async fn run(daemon: Daemon, command: &str) -> Self {
        let demo = daemon.program.home.path().join("demo");
        let arguments: Vec<_> = ["run", "--"]
            .into_iter()
            .chain(command.split(' '))
            .collect();
        let mut run = daemon.program.command(&arguments);
        let started = run.current_dir(demo).output().await.unwrap();
        assert!(started.status.success(), "{started:?}");
        let pane = PaneRef::from(String::from_utf8(started.stdout).unwrap().trim());
        Self { daemon, pane }
    }

    /// The same, for an agent that first asks whether the folder is trusted.
    pub(super) async fn start_trusting(home: Home, command: &str) -> Self {
        let seat = Self::start(home, command).await;
        seat.trust_the_folder().await;
        seat
    }

    pub(super) async fn trust_the_folder(&self) {
        let card = self.prompt("trust").await;
        self.give(&card, json!({ "option": option(&card, "allow_always") }))
            .await;
    }

    /// A path in the agent's home.
    pub(super) fn path(&self, relative: &str) -> PathBuf {
        self.daemon.program.home.path().join(relative)
    }

    /// Like `eventually`, but a failure shows the screen.
    pub(super) async fn until<T>(&self, what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
        let deadline = tokio::time::Instant::now() + PATIENCE;
        loop {
            if let Some(found) = ask().await {
                return found;
            }
            if tokio::time::Instant::now() > deadline {
                panic!("no {what} in:\n{}", self.screen().await);
            }
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    }

    pub(super) async fn screen(&self) -> String {
        self.daemon.backend.screen(&self.pane).await
    }

    pub(super) async fn card_when(&self, what: &str, test: impl Fn(&Value) -> bool) -> Value {
        self.until(what, async || {
            let reply = self
                .daemon
                .phone
                .get(&format!("/agent-state?pane={}", self.pane))
                .await;
            serde_json::from_str(&reply.text).ok().filter(&test)
        })
        .await
    }

    /// Waits until the agent rests at its composer.
    pub(super) async fn idle(&self) -> Value {
        let rests = |card: &Value| {
            matches!(card["agent_status"].as_str(), Some("idle" | "done"))
                && card["parsed"] == true
                && card["blocked"].is_null()
        };
        self.card_when("rest", rests).await
    }

    pub(super) async fn post(&self, path: &str, mut body: Value) -> Value {
        body["pane"] = json!(self.pane);
        let reply = self.daemon.phone.post(path, body).await;
        assert_eq!(reply.status, 200, "{}{}", reply.text, self.screen().await);
        reply.json()
    }

    /// Answers as the Flutter app does, which keeps fetching the card and names no prompt.
    pub(super) async fn tap(&self, text: &str) {
        self.until("dialog to tap", async || {
            self.card_when("dialog", |card| card["blocked"]["prompt_id"].is_string())
                .await;
            let body = json!({ "pane": self.pane, "text": text });
            let reply = self.daemon.phone.post("/send", body).await;
            assert!(
                reply.status == 200 || reply.text.contains("look at it first"),
                "{reply:?}"
            );
            (reply.status == 200).then_some(())
        })
        .await;
    }

    /// Sends a message once the agent rests.
    pub(super) async fn say(&self, text: &str) -> Value {
        self.idle().await;
        let sent = self
            .post("/send", json!({ "text": format!("{text}\r") }))
            .await;
        assert!(sent["reason"].is_null(), "{sent}\n{}", self.screen().await);
        sent
    }

    /// Waits for a prompt of this kind, and gives its card.
    pub(super) async fn prompt(&self, kind: &str) -> Value {
        let what = format!("{kind} prompt");
        self.card_when(&what, |card| card["blocked"]["kind"] == kind)
            .await
    }

    /// Waits for a prompt of this kind, answers it, and gives its card.
    pub(super) async fn answer(&self, kind: &str, with: Value) -> Value {
        let card = self.prompt(kind).await;
        self.give(&card, with).await;
        card
    }

    /// Answers the prompt on this card, and waits for it to go.
    pub(super) async fn give(&self, card: &Value, mut with: Value) {
        with["prompt_id"] = card["blocked"]["prompt_id"].clone();
        let mut reply = self.post("/answer", with.clone()).await;
        // A dialog that is seen before the status follows gets a new id when it does.
        if reply["applied"] == false && shows_the_same(&reply["state"], card) {
            with["prompt_id"] = reply["state"]["blocked"]["prompt_id"].clone();
            reply = self.post("/answer", with).await;
        }
        assert_eq!(reply["applied"], true, "{reply}\n{}", self.screen().await);
        self.card_when("end of the prompt", |now| !shows_the_same(now, card))
            .await;
    }

    /// Waits for a prompt of this kind, allows it once with `/approve`, and gives its card.
    pub(super) async fn approve(&self, kind: &str) -> Value {
        let waits =
            |card: &Value| card["blocked"]["kind"] == kind && card["agent_status"] == "blocked";
        let card = self.card_when(kind, waits).await;
        let seq = card["state_change_seq"].as_u64().unwrap();
        let reply = self.daemon.phone.approve(&self.pane, seq).await;
        assert_eq!(reply["applied"], true, "{reply}\n{}", self.screen().await);
        self.card_when("end of the prompt", |now| !shows_the_same(now, &card))
            .await;
        card
    }

    /// Waits for `text` in a request. Backslashes are dropped, so a line end reads as `n`.
    pub(super) async fn model_receives(&self, text: &str) {
        let holds = |line: &str| {
            let request = serde_json::from_str::<Value>(line).unwrap_or_default();
            request.to_string().replace('\\', "").contains(text)
        };
        self.until(text, async || {
            let log = fs::read_to_string(self.path("../../requests.jsonl")).ok()?;
            log.lines().rev().take(4).any(holds).then_some(())
        })
        .await;
    }

    /// Waits until a file of the project holds `text`.
    pub(super) async fn file_holds(&self, name: &str, text: &str) {
        let path = self.path("demo").join(name);
        self.until(name, async || {
            fs::read_to_string(&path).ok()?.contains(text).then_some(())
        })
        .await;
    }
}

/// The number of the first option that means this.
fn option(card: &Value, meaning: &str) -> Value {
    let mut options = card["blocked"]["options"].as_array().unwrap().iter();
    options.find(|option| option["meaning"] == meaning).unwrap()["index"].clone()
}

fn shows_the_same(a: &Value, b: &Value) -> bool {
    !a["blocked"].is_null()
        && a["blocked"]["question"] == b["blocked"]["question"]
        && a["detail"] == b["detail"]
}
