//! The frames of a transcript stream, at protocol 5.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Subagent};

/// What a client is sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(rename = "TranscriptFrame")]
#[non_exhaustive]
pub enum Frame {
    /// Opens a session. Its backlog follows.
    Hello(Hello),
    /// One entry.
    Entry {
        /// False in the backlog and in a page.
        live: bool,
        /// The entry.
        entry: Arc<Entry>,
    },
    /// Ends the backlog.
    BacklogComplete {
        /// How many entries it had.
        count: u64,
        /// Whether there are older ones.
        has_more: bool,
    },
    /// Ends a page of older entries.
    PageComplete {
        /// As the client asked.
        requested_before_seq: i64,
        /// The `seq` of the page's first entry, or 0 if it had none.
        oldest_loaded_seq: u64,
        /// Whether there are older ones still.
        has_older: bool,
    },
    /// The pane has moved to another session. A client drops what it holds; a hello follows.
    SessionChanged {
        /// As the client named it.
        pane: String,
        /// The session that was shown.
        from: String,
        /// The session that is shown from now on.
        to: String,
    },
    /// A subagent has started, finished or resumed.
    Subagents {
        /// As the client named it.
        pane: String,
        /// The whole roster.
        subagents: Vec<Subagent>,
    },
}

/// Says which conversation follows, and how much of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Hello {
    /// The version of these frames.
    pub protocol: u32,
    /// As the client named it.
    pub pane: String,
    /// The kind of agent, such as `claude`.
    pub agent_kind: String,
    /// The session as its agent reported it. It may be empty.
    pub session_id: String,
    /// How many entries the backlog has.
    pub backlog_count: u64,
    /// How many the conversation has.
    pub total: u64,
    /// The `seq` of the backlog's first entry, or 0 if it has none.
    pub oldest_loaded_seq: u64,
    /// Whether there are entries before the backlog.
    pub has_older: bool,
    /// The same as `has_older`.
    pub has_more: bool,
    /// Present when the backlog is exactly what followed the client's `after_seq`. Otherwise a
    /// client that asked for that drops what it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after_seq: Option<u64>,
    /// The subagent whose conversation this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// The session's roster.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subagents: Vec<Subagent>,
}

/// What a client may send.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(rename = "TranscriptClientFrame")]
#[non_exhaustive]
pub enum ClientFrame {
    /// Asks for a page of older entries.
    LoadOlder {
        /// The page ends before this `seq`.
        #[serde(default)]
        before_seq: i64,
        /// How many entries: 150 unless it is positive, and at most 500.
        #[serde(default)]
        limit: Option<i64>,
    },
}
