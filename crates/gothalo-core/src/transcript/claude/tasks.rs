//! What one conversation says about the subagents that it started.

use std::collections::HashMap;
use std::sync::LazyLock;

use memchr::memmem::Finder;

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
        if FINDER.find(line.raw()).is_some() {
            self.notifications(&String::from_utf8_lossy(line.raw()));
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

    fn notifications(&mut self, line: &str) {
        for rest in line.split(NOTIFICATION).skip(1) {
            let block = rest
                .split_once("</task-notification>")
                .unwrap_or_default()
                .0;
            let Some(status) = tagged(block, "status") else {
                continue;
            };
            for (id, _) in block
                .split("<task-id>")
                .skip(1)
                .filter_map(|id| id.split_once("</task-id>"))
            {
                self.notified.insert(
                    id.trim().to_owned(),
                    !status.eq_ignore_ascii_case("running"),
                );
            }
        }
    }
}
