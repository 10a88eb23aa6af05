//! Phones that follow the herd as the apps do, and race each other to answer.
//!
//! A phone fetches the snapshot when an event tells it to, and a card when a seq moves. It never
//! polls, so a change of which it is not told stays out of its view.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use gothalo_testkit::Message;
use gothalo_testkit::push::MockPush;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::faults::dice::Dice;
use crate::faults::invariants::{Row, Tray, View, rows};
use crate::faults::ledger::{Ask, prompt_in};
use crate::faults::until;
use crate::faults::wire::{ADMIN, Wire};
use crate::faults::world::World;

const RETRY: Duration = Duration::from_millis(150);
/// For a key that the backend has taken to reach its agent, with much to spare.
const IN_TRANSIT: Duration = Duration::from_secs(1);

pub(in crate::faults) struct Phone {
    pub(in crate::faults) id: String,
    pub(in crate::faults) token: String,
    /// Its Web Push address.
    pub(in crate::faults) endpoint: String,
    /// The bridge's time in the last frame, in Unix milliseconds.
    pub(in crate::faults) bridge_time: Cell<i64>,
    pub(in crate::faults) snapshot: RefCell<Value>,
    /// Each blocked agent's seq, and the prompt on its card.
    cards: RefCell<BTreeMap<String, (u64, Option<usize>)>>,
    tray: RefCell<Tray>,
    outdated: Notify,
}

/// What a person has read, and may answer.
struct Card {
    pane: String,
    seq: u64,
    prompt_id: Value,
    prompt: usize,
}

impl Phone {
    pub(in crate::faults) async fn pair(wire: &Wire, push: &MockPush) -> Self {
        let post =
            async |token, path, body| wire.post(token, path, body).await.unwrap().ok().unwrap();
        let code = post(ADMIN, "/admin/pairing", json!({})).await["code"].take();
        let paired = post("", "/pair", json!({ "code": code })).await;
        let token = paired["bearer"].as_str().unwrap();
        let key = wire.get(token, "/webpush/key").await.unwrap().body;
        let subscription = push.subscribe(key["key"].as_str().unwrap());
        post(token, "/webpush/subscribe", json!(subscription)).await;
        Self {
            id: paired["id"].as_str().unwrap().into(),
            token: token.into(),
            endpoint: subscription.endpoint,
            bridge_time: Cell::default(),
            snapshot: RefCell::default(),
            cards: RefCell::default(),
            tray: RefCell::default(),
            outdated: Notify::new(),
        }
    }

    /// What it shows.
    pub(in crate::faults) fn view(&self) -> View {
        let cards = self.cards.borrow();
        let shown = |(pane, mut row): (Value, Row)| {
            let pane = pane["pane_id"].as_str().unwrap().to_owned();
            row.prompt = cards.get(&pane).and_then(|(_, prompt)| *prompt);
            (pane, row)
        };
        rows(&self.snapshot.borrow())
            .into_iter()
            .map(shown)
            .collect()
    }

    /// The notifications that it shows.
    pub(in crate::faults) fn tray(&self, push: &MockPush) -> Tray {
        let mut tray = self.tray.borrow_mut();
        for message in push.take(&self.endpoint) {
            tray.take_in(&message.body);
        }
        tray.clone()
    }

    pub(in crate::faults) async fn follow(&self, world: &Rc<World>, dice: Dice) {
        let listen = async {
            loop {
                self.listen(&world.wire).await;
                sleep(RETRY).await;
            }
        };
        let fetch = async {
            loop {
                self.outdated.notified().await;
                while self.fetch(world, &dice).await.is_none() {
                    sleep(RETRY).await;
                }
                sleep(RETRY).await;
            }
        };
        tokio::join!(listen, fetch);
    }

    async fn listen(&self, wire: &Wire) -> Option<()> {
        let (mut socket, mut last) = (wire.socket(&self.token, "/events?").await?, 0);
        loop {
            let Message::Text(text) = socket.next().await? else {
                continue;
            };
            let frame: Value = serde_json::from_str(&text).unwrap();
            self.bridge_time.set(frame["ts"].as_i64().unwrap());
            if let Some(seq) = frame["seq"].as_u64() {
                assert!(
                    frame["type"] == "snapshot" || seq == last + 1,
                    "{frame} follows {last}"
                );
                last = seq;
                self.outdated.notify_one();
            }
        }
    }

    /// Gives `None` if it must be tried again.
    async fn fetch(&self, world: &Rc<World>, dice: &Dice) -> Option<()> {
        let mut reply = world.wire.get(&self.token, "/snapshot").await?.ok()?;
        let snapshot = reply["result"]["snapshot"].take();
        let agents = snapshot["agents"].as_array().unwrap().iter();
        let blocked: BTreeMap<_, _> = agents
            .filter(|agent| agent["agent_status"] == "blocked")
            .map(|agent| (agent["pane_id"].as_str().unwrap().to_owned(), seq_of(agent)))
            .collect();
        self.snapshot.replace(snapshot);
        (self.cards.borrow_mut()).retain(|pane, (seq, _)| blocked.get(pane) == Some(seq));
        for pane in blocked.into_keys() {
            if self.cards.borrow().contains_key(&pane) {
                continue;
            }
            let path = format!("/agent-state?pane={pane}");
            let card = world.wire.get(&self.token, &path).await?.ok()?;
            let (seq, prompt_id) = (seq_of(&card), card["blocked"]["prompt_id"].clone());
            let prompt = prompt_in(card["detail"].as_str().unwrap_or_default());
            self.cards.borrow_mut().insert(pane.clone(), (seq, prompt));
            if let Some(prompt) = prompt.filter(|_| !prompt_id.is_null()) {
                let card = Card {
                    pane,
                    seq,
                    prompt_id,
                    prompt,
                };
                let (token, dice) = (self.token.clone(), dice.fork());
                world.spawn(async move |world| card.answer(&world, &token, dice).await);
            }
        }
        Some(())
    }
}

impl Card {
    async fn answer(&self, world: &World, token: &str, dice: Dice) {
        let prompt = || world.ledger.prompts()[self.prompt].clone();
        until(|| !prompt().held).await;
        dice.pause(0..200).await;
        // A prompt that outlasts its answer gets a new seq, so that a lost key can be made up for.
        // Whoever uses that one asks for a second key, and so does it only if the first was lost.
        if prompt().asks.iter().any(|ask| ask.seq != self.seq) {
            sleep(IN_TRANSIT).await;
            if !prompt().keys.is_empty() {
                return;
            }
        }
        while self.ask(world, token, &dice).await.is_none() {
            dice.pause(300..900).await;
        }
        // A second tap, or a request that a bad network delivers late.
        if dice.one_in(3) {
            dice.pause(0..3000).await;
            self.ask(world, token, &dice).await;
        }
    }

    /// Sends one of the answers, and gives whether it was applied if the bridge says.
    async fn ask(&self, world: &World, token: &str, dice: &Dice) -> Option<bool> {
        let Self {
            pane,
            seq,
            prompt_id,
            ..
        } = self;
        let option = |n| json!({ "pane": pane, "prompt_id": prompt_id, "option": n });
        let (path, body, key) = match dice.within(0..4) {
            0 => ("/approve", json!({ "agent": pane, "seq": seq }), "1"),
            1 => ("/answer", option(2), "2"),
            2 => ("/answer", option(3), "3"),
            _ => (
                "/answer",
                json!({ "pane": pane, "prompt_id": prompt_id, "decline": true }),
                "\x1b",
            ),
        };
        let place = {
            let asks = &mut world.ledger.prompts()[self.prompt].asks;
            asks.push(Ask {
                seq: *seq,
                key,
                applied: None,
            });
            asks.len() - 1
        };
        let applied = world.wire.post(token, path, body).await?.ok()?["applied"].as_bool();
        world.ledger.prompts()[self.prompt].asks[place].applied = applied;
        applied
    }
}

fn seq_of(record: &Value) -> u64 {
    record["state_change_seq"].as_u64().unwrap()
}
