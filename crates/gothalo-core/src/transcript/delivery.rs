//! Proof that a message reached an agent: it shows up in the agent's own conversation.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use super::conversation::{Conversation, PAGE};
use super::entry::{Entry, EntryKind, Role};
use super::locate::{Locator, Place};
use super::stream::relocation;
use super::text;
use super::transcripts::Transcripts;
use super::twins::digest;

/// How long taking a bookmark may hold up the message. Past this the clock alone marks the point.
const PATIENCE: Duration = Duration::from_millis(250);
/// How many proofs are remembered: more than there are messages on their way at once.
const CLAIMS: usize = 256;

/// The end of an agent's conversation at one moment.
pub struct Bookmark {
    /// The conversation, its epoch and its total, if it had one.
    end: Option<(Place, u64, u64)>,
    /// In Unix seconds, which is as exact as some stores are.
    second: i64,
}

impl Transcripts {
    /// Marks the point before a message is sent.
    pub async fn bookmark(&self, locator: &Locator) -> Bookmark {
        let second = jiff::Timestamp::now().as_second();
        let opened = tokio::time::timeout(PATIENCE, self.open(locator)).await;
        let end = opened.ok().and_then(Result::ok).map(|conversation| {
            let head = conversation.head();
            (conversation.0.reader.place.clone(), head.epoch, head.total)
        });
        Bookmark { end, second }
    }

    /// Waits until the person's message shows up after the bookmark, and gives its entry. White
    /// space is not compared. One entry answers one wait, so a message sent twice has to show twice.
    ///
    /// The agent is followed into a new session, since some have none until their first message.
    /// This ends without an entry only when the agent has gone, so give it a time limit.
    pub async fn delivered(
        &self,
        bookmark: Bookmark,
        mut locators: watch::Receiver<Option<Locator>>,
        message: &str,
    ) -> Option<Arc<Entry>> {
        let wanted = digest(text::cut(message.trim(), text::MESSAGE));
        let mut current: Option<(Conversation, Option<(u64, u64)>)> = None;
        loop {
            let locator = locators.borrow_and_update().clone();
            if let Some(locator) = &locator
                && let Ok(opened) = self.open(locator).await
                && current
                    .as_ref()
                    .is_none_or(|(conversation, _)| !conversation.is(&opened))
            {
                let marked = bookmark
                    .end
                    .as_ref()
                    .filter(|end| end.0 == opened.0.reader.place);
                current = Some((opened, marked.map(|end| (end.1, end.2))));
            }
            let mut changes = current
                .as_ref()
                .map(|(conversation, _)| conversation.attend());
            if let Some((conversation, searched)) = &mut current
                && let Some(entry) = self
                    .search_on(conversation, searched, &bookmark, wanted)
                    .await
            {
                return Some(entry);
            }
            // The next agent in the pane must not be taken for the one that was sent the message.
            locator.as_ref()?;
            tokio::select! {
                Some(()) = async { changes.as_mut()?.next().await; Some(()) } => {}
                open = relocation(&mut locators) => if !open { return None },
            }
        }
    }

    /// Looks through what follows `searched`, an epoch and a `seq`, and moves that on.
    async fn search_on(
        &self,
        conversation: &Conversation,
        searched: &mut Option<(u64, u64)>,
        bookmark: &Bookmark,
        wanted: u64,
    ) -> Option<Arc<Entry>> {
        let head = conversation.head();
        let known = searched
            .filter(|(epoch, _)| *epoch == head.epoch)
            .map(|(_, seq)| seq);
        let start = known.unwrap_or(head.total.saturating_sub(PAGE)) + 1;
        let entries = conversation
            .entries_in(head.epoch, start..head.total + 1)
            .await
            .ok()?;
        *searched = Some((head.epoch, head.total));
        let mut claimed = self.0.claimed.lock();
        let claim = |entry: &Entry| (conversation.0.reader.place.clone(), head.epoch, entry.seq);
        let found = entries.into_iter().find(|entry| {
            let later = known.is_some()
                || text::milliseconds(&entry.ts).is_some_and(|ms| ms / 1000 >= bookmark.second);
            (entry.role, entry.kind) == (Role::User, EntryKind::Message)
                && later
                && digest(&entry.text) == wanted
                && !claimed.contains(&claim(entry))
        })?;
        claimed.truncate(CLAIMS - 1);
        claimed.push_front(claim(&found));
        Some(found)
    }
}
