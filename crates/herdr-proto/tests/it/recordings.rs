//! What real Herdr said fits the types, with nothing left over and nothing changed.

use std::{collections::BTreeSet, fmt::Debug};

use herdr_proto::{Event, EventKind, Method, Request, Response, SubscriptionEventKind};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::keeps;

const RECORDINGS: &str = include_str!("../recordings/messages.jsonl");

fn lines() -> impl Iterator<Item = Value> {
    let parse = |line| serde_json::from_str(line).expect("each line is JSON");
    RECORDINGS.lines().map(parse)
}

/// The `request`, `reply` or `event` of every line that has one.
fn recorded(part: &str) -> Vec<Value> {
    let messages = lines().map(|mut line| line[part].take());
    let messages: Vec<Value> = messages.filter(|message| !message.is_null()).collect();
    assert!(!messages.is_empty(), "no {part} is recorded");
    messages
}

/// Reads a message and writes it again, unless any of it is unknown to the types. Unknown parts
/// are kept at any depth in an `extra` map or an `Other` variant, and `Debug` shows them all.
fn through<T: DeserializeOwned + Serialize + Debug>(message: &Value) -> Result<Value, String> {
    let typed: T = serde_json::from_value(message.clone()).map_err(|error| error.to_string())?;
    let shown = format!("{typed:?}");
    let marks = ["extra: {\"", "Other(", "Other {"];
    if marks.iter().any(|mark| shown.contains(mark)) {
        return Err(format!("something is unknown in {shown}"));
    }
    serde_json::to_value(typed).map_err(|error| error.to_string())
}

#[test]
fn every_reply_is_known_and_comes_back_unchanged() {
    for reply in recorded("reply") {
        let mut expected = reply.clone();
        // The one exception: a pong gains the two capabilities of protocol 22, switched off.
        if let Some(capabilities) = expected.pointer_mut("/result/capabilities") {
            capabilities["health_check"] = json!(false);
            capabilities["surface_interest"] = json!(false);
        }
        assert_eq!(through::<Response>(&reply), Ok(expected));
    }
}

#[test]
fn every_event_is_known_and_comes_back_unchanged() {
    for event in recorded("event") {
        assert_eq!(through::<Event>(&event), Ok(event));
    }
}

#[test]
fn every_request_is_known_and_keeps_its_meaning() {
    for request in recorded("request") {
        let written = through::<Request>(&request).unwrap();
        assert!(keeps(&written, &request), "{request} became {written}");
    }
}

#[test]
fn each_method_answers_with_the_result_in_the_table() {
    for line in lines() {
        let (method, tag) = (&line["request"]["method"], &line["reply"]["result"]["type"]);
        let listed = Method::RESULTS.iter().find(|(name, _)| method == name);
        if let (Some((_, Some(listed))), Some(tag)) = (listed, tag.as_str()) {
            assert_eq!(*listed, tag, "{method}");
        }
    }
}

#[test]
fn the_recordings_cover_every_method_and_event_that_herdr_can_show() {
    let requests = recorded("request");
    let methods: BTreeSet<_> = requests
        .iter()
        .map(|each| each["method"].as_str())
        .collect();
    // Protocol 20 has 91 methods in its schema. A live handoff would start a second server.
    assert_eq!(methods.len(), 90);
    assert!(!methods.contains(&Some("server.live_handoff")));

    let events = recorded("event");
    let mut missing = [EventKind::NAMES, SubscriptionEventKind::NAMES].concat();
    missing.retain(|kind| !events.iter().any(|each| each["event"] == *kind));
    // No subscription delivers these two. The second is the result of `events.wait`.
    assert_eq!(
        missing,
        ["pane_output_changed", "pane_agent_status_changed"]
    );
}

#[test]
fn an_unknown_field_result_or_code_is_noticed() {
    let tab = json!({"tab_id": "w1:t1", "workspace_id": "w1", "number": 1, "label": "1",
        "focused": true, "pane_count": 1, "agent_status": "idle", "new": 1});
    for reply in [
        json!({"id": "1", "result": {"type": "tab_list", "tabs": [tab]}}),
        json!({"id": "1", "result": {"type": "new"}}),
        json!({"id": "1", "error": {"code": "new", "message": "?"}}),
    ] {
        let problem = through::<Response>(&reply).unwrap_err();
        assert!(problem.starts_with("something is unknown"), "{problem}");
    }
}
