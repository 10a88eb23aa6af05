//! Reads the conversation that an agent stores for itself.
//!
//! This module knows the stores of Claude Code, Codex, OpenCode, Hermes and pi, and nothing of
//! Herdr or of the bridge. A caller says which agent it means with a [`Locator`], and
//! [`Transcripts`] gives it a shared [`Conversation`] or a [`TranscriptStream`] of frames.
//!
//! ```
//! use gothalo_core::transcript::{self, Role};
//!
//! let directory = tempfile::tempdir()?;
//! let file = directory.path().join("session.jsonl");
//! std::fs::write(&file, r#"{"type":"user","message":{"content":"Hello"}}"#)?;
//!
//! let entries = transcript::read_store("claude", &file, None)?.collect::<Result<Vec<_>, _>>()?;
//! assert_eq!((entries[0].role, entries[0].text.as_str()), (Role::User, "Hello"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod claude;
mod codex;
mod conversation;
mod database;
mod delivery;
mod diff;
mod entry;
mod frame;
mod hermes;
mod inspect;
mod json;
mod lines;
mod locate;
mod log;
pub(crate) mod opencode;
mod pi;
mod recent;
mod sent;
mod sink;
mod spool;
mod store;
mod stream;
mod text;
mod tool;
mod torn;
mod transcripts;
mod twins;
mod watch;

pub use conversation::{Changes, Conversation};
pub use delivery::Bookmark;
pub use entry::{Entry, EntryKind, Role, Subagent, ToolCall, ToolResult};
pub use frame::{ClientFrame, Frame, Hello};
pub use inspect::read_store;
pub use locate::{Locator, SessionRef};
pub use recent::Recent;
pub use stream::{StreamRequest, TranscriptStream};
pub use transcripts::Transcripts;

/// Why a conversation cannot be shown.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TranscriptError {
    /// There is no reader for this kind of agent.
    #[error("no transcript reader for agent kind {0:?}")]
    UnsupportedKind(String),
    /// The agent has stored no such conversation.
    #[error("no transcript found for this agent")]
    NotFound,
    /// The agent has reported no session, and its directory does not tell which is its own.
    #[error(
        "transcript unavailable: the agent has no session id, and another of its kind works in the same directory"
    )]
    Ambiguous,
    /// The session that was reported cannot be one of this agent's.
    #[error(
        "transcript unavailable: the session reported for this pane is not one of this agent's"
    )]
    ForeignSession,
    /// The subagent is not on the roster.
    #[error("no such subagent in this session")]
    NoSuchSubagent,
    /// The store holds several sessions, and none was named. Some of them are listed.
    #[error("this store holds several sessions; name one, such as {}", .0.join(" or "))]
    SeveralSessions(Vec<String>),
    /// The store was rewritten while it was read. Reading again works.
    #[error("the transcript was rewritten while it was read")]
    Rewritten,
    /// A file could not be read.
    #[error("could not read the transcript")]
    File(#[from] std::io::Error),
    /// The agent's database or service could not be read.
    #[error("could not read the agent's store")]
    Store(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl TranscriptError {
    /// Whether there is nothing to show, as opposed to a failure to read it.
    pub fn is_unavailable(&self) -> bool {
        !matches!(self, Self::Rewritten | Self::File(_) | Self::Store(_))
    }
}

impl From<rusqlite::Error> for TranscriptError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Store(error.into())
    }
}
