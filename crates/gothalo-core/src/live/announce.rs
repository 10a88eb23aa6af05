//! Turns what a session's task has found into events for clients.

use serde_json::{Value, json};

use super::{Agent, AgentChange};
use crate::events::{BridgeEvent, Bus};
use crate::ids::qualify_all;

/// Passes on one of Herdr's events.
pub(super) fn forward(bus: &Bus, session: &str, kind: &str, mut payload: Value) {
    qualify_all(session, &mut payload);
    if let Some(fields) = payload.as_object_mut() {
        fields.insert("session".into(), session.into());
    }
    bus.forward(kind, payload);
}

/// Tells of a new seq. The status event is built here and not passed on, since Herdr's own comes
/// late, twice or not at all, and the snapshot must already agree with it.
pub(super) fn change(bus: &Bus, change: &AgentChange, pane_remains: impl Fn(&Agent) -> bool) {
    // An agent that is still being launched has no kind yet, and an empty kind would say that it left.
    let [before, after] = [&change.before, &change.after]
        .map(|agent| agent.as_ref().filter(|agent| !agent.kind().is_empty()));
    match (before, after) {
        _ if change.first_look => {}
        (Some(before), Some(after))
            if (before.status(), before.kind()) == (after.status(), after.kind()) =>
        {
            bus.publish(&BridgeEvent::PromptChanged {
                pane_id: after.pane().clone(),
                state_change_seq: after.seq(),
                needs_input: after.needs_input(),
            });
        }
        (_, Some(after)) => {
            let mut payload = status(after, after.kind(), after.status().as_str());
            payload["state_change_seq"] = json!(after.seq());
            forward(bus, after.pane().session(), STATUS_CHANGED, payload);
        }
        // As in Herdr, an empty kind means that the agent has left its pane.
        (Some(before), None) if pane_remains(before) => {
            forward(
                bus,
                before.pane().session(),
                STATUS_CHANGED,
                status(before, "", "unknown"),
            );
        }
        _ => {}
    }
}

const STATUS_CHANGED: &str = "pane_agent_status_changed";

fn status(agent: &Agent, kind: &str, status: &str) -> Value {
    let info = agent.info();
    json!({ "pane_id": info.pane_id, "workspace_id": info.workspace_id, "agent": kind, "agent_status": status })
}
