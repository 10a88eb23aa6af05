//! The end of a conversation, in the few lines that a card shows.

use super::TranscriptError;
use super::conversation::Conversation;
use super::entry::{EntryKind, Role};

/// How far back to look. Anything older no longer says what the agent is doing.
const ENTRIES: u64 = 40;
/// How many lines a card has room for.
const LINES: usize = 12;

/// What was last said in a conversation.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recent {
    /// The model's last message. It is empty if there was none lately.
    pub detail: String,
    /// The last messages of any role, with `· <tool>` for each call, oldest first.
    pub lines: Vec<String>,
}

impl Conversation {
    /// What was last said. Asking again costs only what has been added since.
    pub async fn recent(&self) -> Result<Recent, TranscriptError> {
        let end = self.total() + 1;
        let entries = self.entries(end.saturating_sub(ENTRIES)..end).await?;
        let newest_first = entries.iter().rev().filter(|entry| entry.parsed);
        let last = newest_first
            .clone()
            .find(|entry| (entry.role, entry.kind) == (Role::Assistant, EntryKind::Message));
        let detail = last.map(|entry| entry.text.clone()).unwrap_or_default();
        let lines = newest_first.filter_map(|entry| match &entry.tool {
            Some(tool) => Some(format!("· {}", tool.name)),
            None => (entry.kind == EntryKind::Message).then(|| entry.text.clone()),
        });
        let mut lines: Vec<_> = lines.take(LINES).collect();
        lines.reverse();
        Ok(Recent { detail, lines })
    }
}
