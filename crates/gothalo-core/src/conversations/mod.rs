//! Ties each pane to its agent's transcript.

use crate::{Agent, Bridge, BridgeConfig};

pub(crate) const FEATURES: &[&str] = &[];

pub(crate) struct Conversations;

impl Conversations {
    pub(crate) fn new(_config: &BridgeConfig) -> Self {
        Self
    }
}

/// What a transcript contributes to a card.
pub(crate) struct Told {
    pub(crate) detail: String,
    pub(crate) transcript: Vec<String>,
}

/// A message that is about to be typed, and where the transcript stood before it.
pub(crate) enum Expected {}

impl Bridge {
    pub(crate) fn start_conversations(&self) {}

    pub(crate) async fn told_by_transcript(&self, _agent: &Agent) -> Option<Told> {
        None
    }

    /// Called before a message is pasted.
    pub(crate) async fn expect_message(&self, _agent: &Agent, _text: &str) -> Option<Expected> {
        None
    }

    /// Called once Enter is pressed. Gives the id that the `message_delivered` event will carry.
    pub(crate) fn announce_delivery(&self, expected: Expected) -> String {
        match expected {}
    }
}
