//! What the bridge asks of its host, where each call holds up the terminals.

use std::time::{Duration, Instant};

use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{FaultyLink, ReplayAgent, eventually};
use serde_json::{Value, json};

use crate::linked;
use crate::transcript::claude;

/// The requests that were answered since the last call.
fn asked(link: &FaultyLink) -> Vec<Value> {
    let exchanges = link.exchanges().into_iter();
    exchanges.map(|(request, _)| request).collect()
}

/// The same, up to the `count`th of this method at least.
async fn requests(link: &FaultyLink, method: &str, count: usize) -> Vec<Value> {
    let mut all = Vec::new();
    let enough = async || {
        all.extend(asked(link));
        (of(&all, method) >= count).then_some(())
    };
    eventually(method, enough).await;
    all
}

fn said_to_work(mut line: Value) -> Option<Value> {
    if let Some(status) = line.pointer_mut("/data/agent_status") {
        *status = "working".into();
    }
    Some(line)
}

fn of(requests: &[Value], method: &str) -> usize {
    requests.iter().filter(|it| it["method"] == method).count()
}

#[tokio::test]
async fn an_agent_that_goes_to_work_is_asked_for_without_its_pane() {
    let (bridge, link) = linked().await;
    let agent = bridge.agent("gemini").await;
    let mut events = bridge.phone.events().await;
    link.rewrite(said_to_work);
    // Whatever was told before this has been taken in once it comes out.
    link.inject(json!({ "event": "marker", "data": {} }));
    events.until(|frame| frame["type"] == "marker").await;
    link.exchanges();

    agent.report("working").await;
    let is_told = |frame: &Value| frame["payload"]["agent_status"] == "working";
    events.until(is_told).await;
    let asked = asked(&link);
    assert_eq!(of(&asked, "pane.get"), 0, "{asked:?}");
}

#[tokio::test]
async fn one_that_is_said_to_work_but_waits_is_still_read_at_its_live_end() {
    let (bridge, link) = linked().await;
    let agent = bridge.agent("claude").await;
    // The desk scrolls back just as the agent blocks, so no earlier snapshot shows it.
    link.rewrite(|mut line| {
        let pane = match line["result"]["snapshot"]["agents"][0]["agent_status"].as_str() {
            Some("blocked") => "/result/snapshot/panes/0",
            _ => "/result/pane",
        };
        if let Some(offset) = line.pointer_mut(&format!("{pane}/scroll/offset_from_bottom")) {
            *offset = 7.into();
        }
        if line["result"]["read"]["source"] == "visible" {
            line["result"]["read"]["text"] = shell_dialog("rm old", 1).into();
        }
        said_to_work(line)
    });
    agent.block(&shell_dialog("ls", 1)).await;
    let seq = bridge.phone.seq_when(&agent.pane, "blocked").await;
    let card = bridge.phone.card_when(&agent.pane, |_| true).await;
    // A seq that had been issued for the old dialog would have moved on at this fresh look.
    assert_eq!(card["state_change_seq"], json!(seq));
}

#[tokio::test]
async fn a_fresh_look_at_a_pane_finds_the_conversation_that_no_event_told_of() {
    let (bridge, link) = linked().await;
    let (agent, _) = claude(&bridge, "old", "").await;
    // From the moment that the agent is asked for, it has cleared its conversation.
    let mut is_cleared = false;
    link.rewrite(move |mut line| {
        is_cleared |= line["result"]["type"] == "agent_info";
        for agent in ["/result/agent", "/result/snapshot/agents/0"] {
            let session = line.pointer_mut(&format!("{agent}/agent_session/value"));
            if let Some(session) = session.filter(|_| is_cleared) {
                *session = "new".into();
            }
        }
        Some(line)
    });
    bridge.phone.card_when(&agent.pane, |_| true).await;
    let snapshot = bridge.phone.snapshot().await;
    assert_eq!(snapshot["agents"][0]["agent_session"]["value"], "new");
}

#[tokio::test]
async fn an_open_chat_has_its_agent_asked_for_and_not_the_whole_herd() {
    let (bridge, link) = linked().await;
    let (agent, _) = claude(&bridge, "s", "").await;
    let address = format!("/agent-transcript?pane={}", agent.pane);
    let mut chat = bridge.phone.socket(&address).await.unwrap();
    chat.until(|it| it["type"] == "backlog_complete").await;
    link.lose_events();
    requests(&link, "session.snapshot", 1).await;

    let began = Instant::now();
    let asked = requests(&link, "agent.get", 3).await;
    let timed = began.elapsed().as_secs() / 5 + 1;
    assert!(of(&asked, "session.snapshot") as u64 <= timed, "{asked:?}");
}

#[tokio::test]
async fn the_screens_of_a_large_herd_are_read_less_often_when_the_host_is_slow() {
    let (mut bridge, link) = linked().await;
    let mut herd = Vec::new();
    for _ in 0..65 {
        let agent = ReplayAgent::start(&bridge.backend, "gemini", None).await;
        agent.report("blocked").await;
        herd.push(agent);
    }
    bridge.restart().await;
    bridge.phone.seq_when(&herd[64].pane, "blocked").await;
    link.rewrite(|line| {
        if line["result"]["type"] == "pane_read" {
            std::thread::sleep(Duration::from_millis(25));
        }
        Some(line)
    });

    // A card's read comes with `agent.get`. The others go in pairs, which are now 200 ms apart at least.
    requests(&link, "pane.read", 4).await;
    let began = Instant::now();
    link.exchanges();
    let asked = requests(&link, "pane.read", 30).await;
    let swept = of(&asked, "pane.read").saturating_sub(of(&asked, "agent.get"));
    assert!(swept as u128 <= 6 + began.elapsed().as_millis() / 100);
}
