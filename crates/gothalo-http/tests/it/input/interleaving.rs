//! Screens change while taps, retries and messages are under way. Whatever the order, a key goes
//! only to the prompt that its sender was shown and that the guard had just read.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use gothalo_testkit::screens::{composer, pasted, shell_dialog};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::linked;

const SCRIPTS: usize = 8;
const STEPS: usize = 30;

#[derive(Debug, Clone, Copy)]
enum Step {
    /// A new dialog takes the screen, and a phone fetches its card.
    Ask,
    /// The dialog is answered at the desk.
    Leave,
    /// A tap on the card that was fetched this many cards ago.
    Approve(usize),
    Decline(usize),
    /// The last request is sent again with its key.
    Retry,
    Chat,
    Pause(u64),
}

fn step() -> impl Strategy<Value = Step> {
    let age = || prop_oneof![3 => Just(0), 1 => 1..4_usize];
    prop_oneof![
        4 => Just(Step::Ask),
        1 => Just(Step::Leave),
        4 => age().prop_map(Step::Approve),
        2 => age().prop_map(Step::Decline),
        2 => Just(Step::Retry),
        2 => Just(Step::Chat),
        5 => (0..700_u64).prop_map(Step::Pause),
    ]
}

fn command_in(text: &str) -> Option<String> {
    let name = text
        .split_whitespace()
        .find(|word| word.starts_with("job-"));
    name.map(str::to_owned)
}

/// Plays one script, and gives the number of dialogs that were answered.
async fn play(script: Vec<Step>) -> usize {
    let (bridge, link) = linked().await;
    let agent = bridge.agent("claude").await;
    agent.show(&composer("")).await;
    agent.on_input(|input| Some(composer(pasted(input).unwrap_or_default())));
    agent.report("blocked").await;
    let (mut cards, mut last, mut sent) = (Vec::<Value>::new(), None, JoinSet::new());
    for (n, step) in script.iter().enumerate() {
        let card = |age: usize| cards.iter().rev().nth(age).cloned();
        let request = match *step {
            Step::Ask => {
                agent
                    .show(&shell_dialog(&format!("run job-{n}"), 1 + n % 3))
                    .await;
                // The card may be of a reading that is 200 ms old, as a phone's would be.
                let card = bridge.phone.card_when(&agent.pane, |_| true).await;
                cards.extend(card["blocked"]["prompt_id"].is_string().then_some(card));
                None
            }
            Step::Leave => {
                agent.show(&composer("")).await;
                None
            }
            Step::Pause(ms) => {
                tokio::time::sleep(Duration::from_millis(ms)).await;
                None
            }
            Step::Approve(age) => card(age).map(|card| {
                let body = json!({ "agent": agent.pane, "seq": card["state_change_seq"] });
                (n, "/approve", body, card)
            }),
            Step::Decline(age) => card(age).map(|card| {
                let id = &card["blocked"]["prompt_id"];
                let body = json!({ "pane": agent.pane, "prompt_id": id, "option": 3 });
                (n, "/answer", body, card)
            }),
            Step::Chat => Some((
                n,
                "/send",
                json!({ "pane": agent.pane, "text": "1 more\r" }),
                json!({}),
            )),
            Step::Retry => last.clone(),
        };
        let Some((key, path, body, card)) = request else {
            continue;
        };
        last = Some((key, path, body.clone(), card.clone()));
        let phone = bridge.phone.clone();
        sent.spawn(async move {
            let headers = [("idempotency-key", &*key.to_string())];
            let reply = phone
                .request("POST", path, &headers, body.to_string())
                .await;
            let applied = path != "/send" && reply.json()["applied"] == true;
            applied.then_some((key, (path, card)))
        });
    }
    let applied: BTreeMap<_, _> = sent.join_all().await.into_iter().flatten().collect();
    let meant = applied.values().map(|(path, card)| {
        let key = if *path == "/approve" { "1" } else { "3" };
        (command_in(card["detail"].as_str().unwrap()), key.to_owned())
    });
    let mut meant: Vec<_> = meant.collect();

    let (mut last_read, mut pressed) = (None, Vec::new());
    for (request, reply) in &link.exchanges() {
        let key = request["params"]["keys"][0].as_str();
        match (request["method"].as_str().unwrap(), key) {
            ("pane.read", _) => {
                last_read = command_in(reply["result"]["read"]["text"].as_str().unwrap())
            }
            ("pane.send_input" | "pane.send_text", _) | (_, Some("enter")) => {
                assert_eq!(last_read, None, "{request} went to a dialog in {script:?}");
            }
            (_, Some(key)) => pressed.push((last_read.clone(), key.to_owned())),
            _ => {}
        }
    }
    pressed.sort();
    meant.sort();
    assert_eq!(pressed, meant, "{script:?}");
    let mut seqs: Vec<_> = applied
        .values()
        .map(|(_, card)| card["state_change_seq"].as_u64())
        .collect();
    seqs.sort_unstable();
    assert!(
        seqs.is_sorted_by(|a, b| a < b),
        "a prompt was answered twice in {script:?}"
    );
    pressed.len()
}

#[tokio::test]
async fn no_key_is_sent_for_a_prompt_that_the_last_read_did_not_show() {
    let mut seeded = TestRunner::deterministic();
    let scripts = prop::collection::vec(step(), STEPS);
    let scripts = (0..SCRIPTS).map(|_| scripts.new_tree(&mut seeded).unwrap().current());
    let answered = join_all(scripts.map(play)).await;
    assert!(
        answered.iter().sum::<usize>() > 0,
        "no script answered anything"
    );
}
