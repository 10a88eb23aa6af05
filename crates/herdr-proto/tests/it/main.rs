//! The types against JSON: spelt out, generated from schemas, and recorded from Herdr.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod generated;
mod lines;
mod recordings;

use serde_json::Value;

/// Whether `written` says all that `sent` does. It may spell out defaults and leave out nulls.
fn keeps(written: &Value, sent: &Value) -> bool {
    match (written, sent) {
        (Value::Object(_), Value::Object(members)) => members
            .iter()
            .all(|(key, member)| keeps(&written[key], member)),
        (Value::Array(items), Value::Array(sent)) => {
            items.len() == sent.len() && items.iter().zip(sent).all(|(a, b)| keeps(a, b))
        }
        _ => written == sent,
    }
}
