//! What a screen implies about an agent's status, for a backend that has no rules of its own.

use herdr_proto::AgentStatus;

use crate::screen::{Focus, PromptKind, Reading};

impl Reading {
    /// The status that this screen shows, if it shows one.
    pub fn status(&self) -> Option<AgentStatus> {
        match self.focus {
            Focus::Prompt(_) | Focus::UnknownDialog => Some(AgentStatus::Blocked),
            _ if self.busy => Some(AgentStatus::Working),
            Focus::Composer { .. } => Some(AgentStatus::Idle),
            Focus::Unknown => None,
        }
    }

    /// The name of the rule behind [`Reading::status`]. For a dialog it is the card's category.
    pub fn rule(&self) -> Option<&'static str> {
        match &self.focus {
            Focus::Prompt(prompt) => Some(prompt.kind.category()),
            Focus::UnknownDialog => Some("unknown_dialog"),
            _ if self.busy => Some("turn_running"),
            Focus::Composer { .. } => Some("composer"),
            Focus::Unknown => None,
        }
    }
}

impl PromptKind {
    /// The category by which the Flutter app styles such a prompt.
    pub(crate) fn category(self) -> &'static str {
        match self {
            Self::Shell => "tool_approval",
            Self::Edit | Self::Write => "write_file_approval",
            kind if kind.is_permission() => "generic_permission_prompt",
            _ => "question_panel",
        }
    }
}
