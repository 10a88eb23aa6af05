//! What a conversation is made of, in the same shape for every agent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One message, thought, tool call, tool result or attachment. An entry is never revised.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    /// The agent's id for the record, and the entry's place within it. It may be empty.
    pub id: String,
    /// The id of the record that this one follows or belongs to.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub parent_id: String,
    /// The position in the conversation, from 1.
    pub seq: u64,
    /// When it was recorded, in RFC 3339.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub ts: String,
    /// Who it is from.
    pub role: Role,
    /// What it is.
    pub kind: EntryKind,
    /// Markdown, for a message, a thought or an attachment.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Present on a tool call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<Box<ToolCall>>,
    /// Present on a tool result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Box<ToolResult>>,
    /// False for a placeholder, which stands for a record that was not understood.
    pub parsed: bool,
}

/// Who an entry is from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The person. Claude Code and pi also file tool results under this role.
    User,
    /// The model.
    Assistant,
    /// The agent program.
    System,
    /// A tool.
    Tool,
}

/// What an entry is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EntryKind {
    /// Something said.
    Message,
    /// The model's reasoning.
    Thinking,
    /// A request to run a tool.
    ToolCall,
    /// What a tool gave back.
    ToolResult,
    /// An image or a file. Its content is not carried.
    Attachment,
}

/// A request to run a tool.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolCall {
    /// What the result names as its `for_id`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The agent's name for the tool.
    pub name: String,
    /// The heading to show.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// What the call is for, on one line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subtitle: String,
    /// The whole shell command.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// The file that is read or changed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub file: String,
    /// A preview of the change, as unified hunks.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub diff: String,
    /// Whether `diff` was cut.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diff_truncated: bool,
    /// The input, on one line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub input_summary: String,
}

/// What a tool gave back.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolResult {
    /// The id of the call.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub for_id: String,
    /// False when the tool failed, was refused or was interrupted.
    pub ok: bool,
    /// The start of the output, without terminal escapes.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output_summary: String,
    /// The change that was made, as unified hunks.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub diff: String,
    /// Whether the output or the diff was cut.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// A conversation that a session delegated, at any depth.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Subagent {
    /// Names the child's own stream.
    pub agent_id: String,
    /// The id of the call that started it.
    pub tool_use_id: String,
    /// The kind of helper, in the agent's words.
    pub agent_type: String,
    /// Its task, in a few words.
    pub description: String,
    /// 1 for a child of the session, 2 for a child of that child.
    pub spawn_depth: u32,
    /// Whether it has stopped working.
    pub done: bool,
    /// When its newest record was written, in Unix milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_activity_ts: Option<i64>,
}
