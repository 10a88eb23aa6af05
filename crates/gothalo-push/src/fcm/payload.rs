//! The messages that the native app expects.

use gothalo_core::push::{Alert, Kind, Subject};
use serde_json::{Value, json};

/// FCM's limit on a payload. It counts only keys and values; we count the JSON around them too.
const PAYLOAD_BYTES: usize = 4096;

/// An alert's two messages. Android draws the first with no app process, and so without buttons.
/// The second wakes the app, which draws over the first.
pub(super) fn halves(token: &str, alert: &Alert) -> [Value; 2] {
    let alert = alert.fitted(|alert| os_half("", alert).to_string().len() <= PAYLOAD_BYTES);
    let app = envelope(token, &alert.subject, data(&alert, "app"));
    [os_half(token, &alert), app]
}

pub(super) fn dismiss(token: &str, subject: &Subject) -> Value {
    let data = json!({"type": "dismiss", "agent": subject.pane, "server_id": subject.server_id});
    envelope(token, subject, data)
}

fn os_half(token: &str, alert: &Alert) -> Value {
    let channel = if alert.kind.is_waiting() {
        "gothalo_blocked"
    } else {
        "gothalo_done"
    };
    let mut body = envelope(token, &alert.subject, data(alert, "os"));
    body["message"]["notification"] = json!({"title": alert.title, "body": alert.body});
    body["message"]["android"]["notification"] = json!({
        "tag": alert.subject.tag(),
        "channel_id": channel,
        "notification_priority": "PRIORITY_HIGH",
        "default_sound": true,
    });
    body
}

fn envelope(token: &str, subject: &Subject, data: Value) -> Value {
    json!({"message": {
        "token": token,
        "data": data,
        "android": {"priority": "high", "collapse_key": subject.tag()},
        "webpush": {"headers": {"Urgency": "high", "TTL": "3600"}},
    }})
}

fn data(alert: &Alert, render: &str) -> Value {
    let mut data = json!({
        "type": "alert",
        "render": render,
        "agent": alert.subject.pane,
        // The app knows these two statuses only.
        "status": if alert.kind.is_waiting() { "blocked" } else { "done" },
        "state_change_seq": alert.seq.to_string(),
        "server_id": alert.subject.server_id,
        "server_name": alert.server_name,
        "agent_title": alert.agent_title,
        "title": alert.title,
        "body": alert.body,
    });
    for (key, text) in [("question", &alert.question), ("category", &alert.category)] {
        if !text.is_empty() {
            data[key] = text.as_str().into();
        }
    }
    if !alert.options.is_empty() {
        data["options"] = json!(alert.options).to_string().into();
    }
    if alert.kind == Kind::NeedsInput {
        data["needs_input"] = "true".into();
    }
    data
}
