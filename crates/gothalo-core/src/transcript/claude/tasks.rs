//! What one conversation says about the subagents that it started.

use std::collections::HashMap;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use crate::transcript::json::Json;
use crate::transcript::text::tagged;
use crate::transcript::tool::content_text;

const NOTIFICATION: &str = "<task-notification>";

#[derive(Default)]
pub(in crate::transcript) struct Tasks {
    /// By agent id, whether its last notification said that it had stopped.
    notified: HashMap<String, bool>,
    /// By call id, for calls that were to wait for their subagent, whether they have returned.
    calls: HashMap<String, bool>,
}

impl Tasks {
    pub(super) fn notified(&self, agent_id: &str) -> Option<bool> {
        self.notified.get(agent_id).copied()
    }

    pub(super) fn has_returned(&self, call_id: &str) -> bool {
        self.calls.get(call_id) == Some(&true)
    }

    pub(super) fn note(&mut self, line: Json<'_>) {
        static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(NOTIFICATION));
        let kind = line.get("type").word();
        // Logged requests repeat old messages, which would undo newer ones.
        if kind.starts_with("api-request") {
            return;
        }
        let mut starts = FINDER.find_iter(line.raw()).peekable();
        while let Some(start) = starts.next() {
            let rest = &line.raw()[start..starts.peek().copied().unwrap_or(line.raw().len())];
            let end = memmem::find(rest, b"</task-notification>").unwrap_or_default();
            self.notification(&String::from_utf8_lossy(&rest[..end]));
        }
        for block in line.get("message").get("content").items() {
            if matches!(block.get("name").word(), "Agent" | "Task") {
                if !block.get("input").get("run_in_background").is_true() {
                    self.calls.insert(block.get("id").word().to_owned(), false);
                }
            } else if let Some(returned) = self.calls.get_mut(block.get("tool_use_id").word()) {
                // Claude Code may run a subagent in the background although it was asked not to.
                *returned = !line.get("toolUseResult").get("isAsync").is_true()
                    && !content_text(block.get("content")).starts_with("Async agent launched");
            }
        }
    }

    fn notification(&mut self, block: &str) {
        let Some(status) = tagged(block, "status") else {
            return;
        };
        let done = !status.eq_ignore_ascii_case("running");
        let ids = block.split("<task-id>").skip(1);
        for (id, _) in ids.filter_map(|id| id.split_once("</task-id>")) {
            self.notified.insert(id.trim().to_owned(), done);
        }
    }
}
