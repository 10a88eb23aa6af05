//! Announces a message as delivered when it shows up in the agent's own transcript.

use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio::time::timeout;

use crate::events::BridgeEvent;
use crate::transcript::{Bookmark, Locator};
use crate::{Agent, Bridge, PaneRef, Receipt};

/// How many messages may be awaited at once. Past this a message is sent all the same, with no id.
pub(super) const AWAITED: usize = 256;
/// How long one is awaited. A message typed during a turn may be held until that turn ends.
const PATIENCE: Duration = Duration::from_mins(30);

/// A message that is about to be typed, and where the transcript stood before it.
pub(crate) struct Expected {
    pane: PaneRef,
    text: String,
    bookmark: Bookmark,
    locators: watch::Receiver<Option<Locator>>,
    _permit: OwnedSemaphorePermit,
}

impl Bridge {
    /// Called before a message is pasted. Nothing is expected of an agent that has no reader.
    pub(crate) async fn expect_message(&self, agent: &Agent, text: &str) -> Option<Expected> {
        self.note_message(agent);
        let (conversations, followed) = (&self.0.conversations, self.followed(agent.pane())?);
        let locators = followed.locators();
        let locator = self
            .locate(&followed)
            .await
            .ok()
            .filter(Locator::has_reader)?;
        Some(Expected {
            _permit: conversations.awaited.clone().try_acquire_owned().ok()?,
            pane: agent.pane().clone(),
            text: text.to_owned(),
            bookmark: conversations.transcripts.bookmark(&locator).await,
            locators,
        })
    }

    /// Called once Enter is pressed. Gives the id that the `message_delivered` event will carry.
    pub(crate) fn announce_delivery(&self, expected: Expected) -> String {
        let id = crate::random_hex::<8>();
        let message_id = id.clone();
        self.background(|bridge| async move {
            let Expected {
                pane,
                text,
                bookmark,
                locators,
                _permit,
            } = expected;
            let shown = bridge
                .0
                .conversations
                .transcripts
                .delivered(bookmark, locators, &text);
            if let Ok(Some(_)) = timeout(PATIENCE, shown).await {
                bridge.0.events.publish(&BridgeEvent::MessageDelivered {
                    pane,
                    message_id,
                    receipt: Receipt::Delivered,
                });
            }
        });
        id
    }
}
