//! What a client sends, and how far it is known to have got.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What to send. A key wins over text.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SendRequest {
    /// Text to type. Line ends at its end become one Enter.
    pub text: Option<String>,
    /// One key to press, by its Herdr name.
    pub key: Option<String>,
    /// Writes the text exactly, whatever is on screen.
    pub raw: Option<bool>,
}

impl SendRequest {
    /// Text, which is submitted if it ends in a line end.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: Some(text.into()),
            ..Self::default()
        }
    }

    /// One key, such as `esc`.
    pub fn key(key: impl Into<String>) -> Self {
        Self {
            key: Some(key.into()),
            ..Self::default()
        }
    }
}

/// How far a message is known to have got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Receipt {
    /// The backend took the bytes, and nothing was seen of them.
    Unknown,
    /// The text was seen on screen.
    Typed,
    /// The text was seen, and then Enter was seen to take it.
    Submitted,
    /// The message is in the agent's own transcript. Only an event reports this.
    Delivered,
}

/// What came of a send.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Sent {
    /// How far it got.
    pub receipt: Receipt,
    /// Why Enter was held back, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// What the `message_delivered` event will call this message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_id: Option<String>,
}

impl From<Receipt> for Sent {
    fn from(receipt: Receipt) -> Self {
        Self {
            receipt,
            reason: None,
            message_id: None,
        }
    }
}

impl Sent {
    pub(super) fn held_back(reason: &'static str) -> Self {
        Self {
            reason: Some(reason),
            ..Receipt::Unknown.into()
        }
    }
}
