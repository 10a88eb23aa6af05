//! An ntfy server.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::Request;
use serde_json::json;

use super::{Handled, MockPush, State, header, reply, require};

impl MockPush {
    /// Makes ntfy refuse whoever lacks this access token.
    pub fn protect_ntfy(&self, token: &str) {
        let expected = Some(format!("Bearer {token}"));
        self.state.send_modify(|state| state.ntfy_token = expected);
    }
}

pub(super) fn publish(state: &mut State, topic: &str, request: &Request<Bytes>) -> Handled {
    let refuse = |status, why| move || reply(status, json!({"http": status, "error": why}));
    let is_name = |name: &str| {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        (1..=64).contains(&name.len()) && name.chars().all(allowed)
    };
    let path: Vec<_> = request.uri().path().split('/').skip(1).collect();
    let routed = path.iter().all(|part| is_name(part))
        && matches!(request.method().as_str(), "POST" | "PUT");
    require(routed, refuse(404, "page not found"))?;
    let shown = header(request, "authorization");
    let allowed = state.ntfy_token.as_ref().is_none_or(|token| token == shown);
    require(allowed, refuse(403, "forbidden"))?;

    let event = match path[1..] {
        [id, "clear"] if request.method() == "PUT" => {
            json!({"event": "message_clear", "topic": topic, "sequence_id": id})
        }
        [] => {
            // Anything else would become an attachment.
            let text = str::from_utf8(request.body()).ok();
            let text = text.filter(|text| text.len() <= 4096);
            let text = text.ok_or_else(refuse(400, "attachments not allowed"))?;
            let priority = header(request, "priority").parse::<u8>().ok();
            let priority = priority.filter(|priority| (1..=5).contains(priority));
            let priority = priority.ok_or_else(refuse(400, "invalid priority parameter"))?;
            let id = header(request, "x-sequence-id");
            require(
                id.is_empty() || is_name(id),
                refuse(400, "sequence ID invalid"),
            )?;
            json!({
                "event": "message",
                "topic": topic,
                "sequence_id": id,
                "title": decode(header(request, "title")),
                "message": text,
                "priority": priority,
                "click": header(request, "click"),
            })
        }
        _ => return Err(refuse(404, "page not found")().into()),
    };
    Ok((Some(event.clone()), reply(200, event)))
}

/// Undoes RFC 2047's encoding. Like ntfy, it leaves alone what it cannot decode.
fn decode(value: &str) -> String {
    (value.strip_prefix("=?UTF-8?B?"))
        .and_then(|rest| BASE64_STANDARD.decode(rest.strip_suffix("?=")?).ok())
        .and_then(|bytes| String::from_utf8(bytes).ok())
        .unwrap_or_else(|| value.into())
}
