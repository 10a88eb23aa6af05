//! The guard, as `/approve` shows it.

use futures_util::future::join_all;
use gothalo_core::DEFAULT_SESSION;
use gothalo_testkit::screens::{composer, shell_dialog};
use gothalo_testkit::{ReplayAgent, TestBackend, TestBridge};
use serde_json::{Value, json};

use crate::linked;

fn is_stale(reply: &Value) -> bool {
    reply["applied"] == false
        && reply["reason"]
            .as_str()
            .unwrap()
            .starts_with("stale seq: approve carried ")
}

async fn next_seq(bridge: &TestBridge, agent: &ReplayAgent, old: u64) -> u64 {
    let row = bridge
        .phone
        .agent_when(&agent.pane, |row| row["state_change_seq"] != old)
        .await;
    assert_eq!(row["agent_status"], "blocked");
    row["state_change_seq"].as_u64().unwrap()
}

#[tokio::test]
async fn twenty_parallel_approvals_press_one_key() {
    let bridge = TestBridge::start().await;
    let (agent, seq) = bridge.blocked_agent("touch marker.txt").await;
    let mut events = bridge.phone.events().await;
    let spellings = [agent.pane.to_string(), format!("default/{}", agent.pane)];

    let tap = |n: usize| {
        bridge
            .phone
            .post("/approve", json!({ "agent": spellings[n % 2], "seq": seq }))
    };
    let replies = join_all((0..20).map(tap)).await;

    assert_eq!(
        replies
            .iter()
            .filter(|reply| reply.json() == json!({ "ok": true, "applied": true }))
            .count(),
        1
    );
    assert_eq!(
        replies
            .iter()
            .filter(|reply| reply.json()["applied"] == false)
            .count(),
        19
    );
    assert_eq!(agent.input().await, "1");
    assert_eq!(
        events.frame("approve_applied").await["payload"],
        json!({ "pane": agent.pane, "seq": seq, "applied": true, "reason": "" })
    );
    assert_eq!(
        events.frame("approve_applied").await["payload"]["applied"],
        false
    );
}

#[tokio::test]
async fn a_replaced_dialog_is_refused_before_any_event() {
    let (bridge, link) = linked().await;
    let (agent, first) = bridge.blocked_agent("touch first.txt").await;
    link.lose_events();
    agent.show(&shell_dialog("rm -rf second", 1)).await;

    assert!(is_stale(&bridge.phone.approve(&agent.pane, first).await));
    assert_eq!(agent.input().await, "");
    let second = next_seq(&bridge, &agent, first).await;
    assert_eq!(
        bridge.phone.approve(&agent.pane, second).await["applied"],
        true
    );
}

#[tokio::test]
async fn a_replaced_dialog_gets_a_new_seq_and_an_event_unasked() {
    let bridge = TestBridge::start().await;
    let (agent, first) = bridge.blocked_agent("rm -rf /tmp/x").await;
    let mut events = bridge.phone.events().await;
    agent.show(&shell_dialog("rm -rf / tmp/x", 1)).await;

    let told = events.frame("prompt_changed").await;
    assert_eq!(
        told["payload"]["state_change_seq"],
        next_seq(&bridge, &agent, first).await
    );
}

#[tokio::test]
async fn the_same_dialog_asked_again_is_another_prompt() {
    let (bridge, link) = linked().await;
    let (agent, first) = bridge.blocked_agent("git push").await;
    link.lose_events();
    agent.report("working").await;
    agent.report("blocked").await;
    assert!(is_stale(&bridge.phone.approve(&agent.pane, first).await));
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn a_moved_highlight_keeps_the_seq_and_is_never_confirmed() {
    let bridge = TestBridge::start().await;
    for highlight in [2, 3] {
        let (agent, seq) = bridge.blocked_agent("touch marker.txt").await;
        agent
            .show(&shell_dialog("touch marker.txt", highlight))
            .await;
        assert_eq!(
            bridge.phone.approve(&agent.pane, seq).await["applied"],
            true
        );
        assert_eq!(agent.input().await, "1");
    }
}

#[tokio::test]
async fn a_prompt_that_stays_can_be_answered_again_under_a_new_seq() {
    let bridge = TestBridge::start().await;
    let (agent, first) = bridge.blocked_agent("touch marker.txt").await;
    assert_eq!(
        bridge.phone.approve(&agent.pane, first).await["applied"],
        true
    );
    let second = next_seq(&bridge, &agent, first).await;

    assert!(is_stale(&bridge.phone.approve(&agent.pane, first).await));
    assert_eq!(
        bridge.phone.approve(&agent.pane, second).await["applied"],
        true
    );
    assert_eq!(agent.input().await, "11");
}

#[tokio::test]
async fn a_seq_from_before_a_restart_of_the_bridge_approves_nothing() {
    let mut bridge = TestBridge::start().await;
    let (agent, before) = bridge.blocked_agent("touch marker.txt").await;
    bridge.restart().await;

    assert!(is_stale(&bridge.phone.approve(&agent.pane, before).await));
    assert_eq!(agent.input().await, "");
    assert!(next_seq(&bridge, &agent, before).await > before);
}

#[tokio::test]
async fn a_seq_from_before_a_restart_of_the_host_approves_nothing() {
    let mut bridge = TestBridge::start().await;
    let (old, before) = bridge.blocked_agent("touch marker.txt").await;
    let counted =
        old.call("agent.get", json!({ "target": old.pane })).await["agent"]["state_change_seq"]
            .clone();
    bridge.backend.stop().await;
    // A host that remembers nothing hands out the same pane id and counts from the start.
    std::fs::remove_dir_all(bridge.home.path().join(".config/herdr")).unwrap();
    bridge.backend = TestBackend::start(&bridge.home, DEFAULT_SESSION).await;
    let (new, _) = bridge.blocked_agent("touch marker.txt").await;
    assert_eq!(new.pane, old.pane);
    assert_eq!(
        new.call("agent.get", json!({ "target": new.pane })).await["agent"]["state_change_seq"],
        counted
    );

    assert!(is_stale(&bridge.phone.approve(&new.pane, before).await));
    assert_eq!(new.input().await, "");
}

#[tokio::test]
async fn an_agent_that_has_moved_on_is_not_blocked() {
    let bridge = TestBridge::start().await;
    let (agent, seq) = bridge.blocked_agent("touch marker.txt").await;
    agent.report("working").await;
    assert_eq!(
        bridge.phone.approve(&agent.pane, seq).await["reason"],
        "agent is working, not blocked"
    );
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn a_kind_with_a_reader_gets_no_key_without_a_menu() {
    let bridge = TestBridge::start().await;
    for screen in [composer(""), "Press Enter to continue".to_owned()] {
        let agent = bridge.agent("claude").await;
        agent.block(&screen).await;
        let seq = bridge.phone.seq_when(&agent.pane, "blocked").await;
        let reason = "no menu that gothalo can read is on screen; open the terminal";
        assert_eq!(
            bridge.phone.approve(&agent.pane, seq).await["reason"],
            reason
        );
        assert_eq!(agent.input().await, "");
    }
}

#[tokio::test]
async fn a_kind_without_a_reader_gets_enter_for_the_same_words_only() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("gemini").await;
    agent.block("Allow `ls`?\n⠋ Waiting (3s)").await;
    let first = bridge.phone.seq_when(&agent.pane, "blocked").await;
    agent.show("Allow `rm`?\n⠋ Waiting (3s)").await;
    assert!(is_stale(&bridge.phone.approve(&agent.pane, first).await));

    let second = next_seq(&bridge, &agent, first).await;
    agent.show("Allow `rm`?\n⠙ Waiting (4s)").await;
    assert_eq!(
        bridge.phone.approve(&agent.pane, second).await["applied"],
        true
    );
    assert_eq!(agent.input().await, "\r");
}

#[tokio::test]
async fn no_approval_follows_a_decline_that_has_not_shown_yet() {
    let bridge = TestBridge::start().await;
    let (agent, seq) = bridge.blocked_agent("touch marker.txt").await;
    bridge
        .phone
        .post("/send", json!({ "pane": agent.pane, "key": "esc" }))
        .await
        .json();
    assert_eq!(
        bridge.phone.approve(&agent.pane, seq).await["applied"],
        false
    );
    assert_eq!(agent.input().await, "\x1b");
}
