//! The conversations that are open, and the indexes of those that lately were.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;

use super::TranscriptError;
use super::conversation::{Conversation, Live, Reader};
use super::lines::LastLine;
use super::locate::{Locator, Place, Search};
use super::watch::Watches;
use crate::Environment;
use crate::outbound::Outbound;

/// How many indexes are kept after their last handle has gone: more chats than a person moves
/// between, at about a thousandth of each file's size.
const KEPT: usize = 32;

/// Opens conversations, so that each has one reader however many look at it. Clones are cheap.
#[derive(Clone)]
pub struct Transcripts(pub(super) Arc<Shared>);

pub(super) struct Shared {
    environment: Arc<Environment>,
    outbound: Option<Arc<dyn Outbound>>,
    watches: Arc<Watches>,
    slots: Mutex<HashMap<Place, Slot>>,
    /// The newest entries that have been taken as proof that a message arrived.
    pub(super) claimed: Mutex<VecDeque<(Place, u64, u64)>>,
}

struct Slot {
    reader: Arc<Reader>,
    live: Weak<Live>,
    used: Instant,
}

impl Transcripts {
    /// `environment` stands in for that of an agent whose own is unknown. `outbound` reaches
    /// OpenCode's service on this machine; without it, OpenCode's database is read.
    pub fn new(environment: Environment, outbound: Option<Arc<dyn Outbound>>) -> Self {
        Self(Arc::new(Shared {
            environment: Arc::new(environment),
            outbound,
            watches: Arc::default(),
            slots: Mutex::default(),
            claimed: Mutex::default(),
        }))
    }

    /// An agent's conversation, as it stands now. A session whose file is yet to be written opens
    /// empty.
    pub async fn open(&self, locator: &Locator) -> Result<Conversation, TranscriptError> {
        self.open_place(self.search(locator)?.find(self.outbound()).await?)
            .await
    }

    /// The conversation of a subagent on a session's roster.
    pub async fn open_subagent(
        &self,
        session: &Conversation,
        agent_id: &str,
    ) -> Result<Conversation, TranscriptError> {
        let file = session
            .subagent_file(agent_id)
            .await
            .ok_or(TranscriptError::NoSuchSubagent)?;
        self.open_place(Place::Claude(file)).await
    }

    pub(super) fn search(&self, locator: &Locator) -> Result<Search, TranscriptError> {
        Search::new(locator, &self.0.environment)
    }

    pub(super) fn outbound(&self) -> Option<&Arc<dyn Outbound>> {
        self.0.outbound.as_ref()
    }

    async fn open_place(&self, place: Place) -> Result<Conversation, TranscriptError> {
        let conversation = self.handle(place)?;
        conversation.0.reader.refresh().await?;
        Ok(conversation)
    }

    fn handle(&self, place: Place) -> Result<Conversation, TranscriptError> {
        let mut slots = self.0.slots.lock();
        if let Some(live) = slots.get(&place).and_then(|slot| slot.live.upgrade()) {
            return Ok(Conversation(live));
        }
        let reader = match slots.remove(&place) {
            Some(slot) => slot.reader,
            None => Arc::new(Reader::new(
                place.clone(),
                place.store(LastLine::Waits, self.outbound())?,
            )),
        };
        let conversation = Conversation::follow(Arc::clone(&reader), Arc::clone(&self.0.watches));
        let (now, mut idle) = (Instant::now(), Vec::new());
        for (place, slot) in slots.iter_mut() {
            if slot.live.strong_count() > 0 {
                slot.used = now;
            } else {
                slot.reader.forget_page();
                idle.push((slot.used, place.clone()));
            }
        }
        idle.sort_unstable_by_key(|(used, _)| std::cmp::Reverse(*used));
        for (_, place) in idle.iter().skip(KEPT) {
            slots.remove(place);
        }
        slots.insert(
            place,
            Slot {
                reader,
                live: Arc::downgrade(&conversation.0),
                used: now,
            },
        );
        Ok(conversation)
    }
}
