//! Codex: `<home>/sessions/<year>/<month>/<day>/rollout-<time>-<session>.jsonl`, or `.jsonl.zst`.
//!
//! A rollout holds most things twice: as an item of the model's context, and as an event for
//! display. Only the items are in every version, so entries come from them. Events add what the
//! items lack.

mod lineage;
mod tools;

use std::path::{Path, PathBuf};

use self::lineage::Base;
pub(super) use self::lineage::Lineage;
use self::tools::Tools;
use super::entry::Role;
use super::json::Json;
use super::locate::by_recency;
use super::log::{self, Format};
use super::sink::{Origin, Record, Sink};
use super::store::{file_name, list};
use super::twins::{Twin, Twins};

/// Records that hold the program's own state and nothing that was said.
const BOOKKEEPING: &[&str] = &[
    "session_meta",
    "session_state",
    "turn_context",
    "world_state",
    "token_usage_record",
    "inter_agent_communication_metadata",
    "additional_tools",
    "ghost_snapshot",
    "compaction",
    "compaction_summary",
    "context_compaction",
];

/// Events that repeat an item or hold nothing that was said. So do all that end in `_end`.
const QUIET_EVENTS: &[&str] = &[
    "agent_message",
    "agent_reasoning",
    "agent_reasoning_raw_content",
    "context_compacted",
    "entered_review_mode",
    "exited_review_mode",
    "sub_agent_activity",
    "task_complete",
    "task_started",
    "thread_goal_updated",
    "thread_name_updated",
    "thread_settings_applied",
    "token_count",
    "turn_complete",
    "turn_started",
    "undo_completed",
    "view_image_tool_call",
];

/// How many of the newest rollouts are candidates for an agent that has no session id.
const CANDIDATES: usize = 500;

/// The file of a session. Until Codex has written one, this is a path where there is none.
pub(super) fn find(home: &Path, id: &str) -> PathBuf {
    let found =
        rollouts(home).find(|file| id_parts(file).next().is_some_and(|part| ends_in(part, id)));
    found.map_or_else(|| home.join(format!("sessions/{id}.jsonl")), live_form)
}

/// A file's name, in parts that each end in an id. The first is the session's and the last the
/// file's own: they differ once the session has been taken back to an earlier turn.
fn id_parts(file: &Path) -> impl Iterator<Item = &str> {
    file_name(file)
        .split('.')
        .next()
        .unwrap_or_default()
        .split('_')
}

fn ends_in(part: &str, id: &str) -> bool {
    part.strip_suffix(id)
        .is_some_and(|start| start.is_empty() || start.ends_with('-'))
}

/// A compressed file and its plain twin both exist for a moment when a session is resumed.
fn live_form(file: PathBuf) -> PathBuf {
    let plain = file.with_extension("");
    if file_name(&file).ends_with(".zst") && plain.exists() {
        plain
    } else {
        file
    }
}

/// The file of the session last active in a directory.
pub(super) fn newest(home: &Path, cwd: &Path) -> Option<PathBuf> {
    by_recency(rollouts(home).take(CANDIDATES)).find(|file| {
        let ours = log::opening(file, |line| {
            let meta = line.get("payload");
            let delegated = meta.get("source").get("subagent").exists();
            Some(!delegated && Path::new(&*meta.get("cwd").text()) == cwd)
        });
        ours == Some(true)
    })
}

/// Every rollout, the one started last first.
fn rollouts(home: &Path) -> impl Iterator<Item = PathBuf> {
    let newest_first = |directory: PathBuf| list(&directory).into_iter().rev();
    let days = newest_first(home.join("sessions"))
        .flat_map(newest_first)
        .flat_map(newest_first);
    let flat = ["sessions", "archived_sessions"].map(|name| home.join(name));
    days.chain(flat).flat_map(newest_first).filter(|file| {
        let name = file_name(file);
        name.starts_with("rollout-") && (name.ends_with(".jsonl") || name.ends_with(".jsonl.zst"))
    })
}

#[derive(Clone, Default)]
pub(super) struct Codex {
    /// The number of the last record, which stands for its id. Older versions write none.
    records: u64,
    typed: Twins,
    tools: Tools,
}

impl Format for Codex {
    type Notes = Option<Base>;

    fn note(base: &mut Option<Base>, line: Json<'_>) {
        if base.is_none() {
            *base = Base::of(line);
        }
    }

    fn read(&mut self, line: Json<'_>, sink: &mut Sink) {
        let ordinal = line
            .get("ordinal")
            .integer()
            .and_then(|ordinal| ordinal.try_into().ok());
        self.records = ordinal.unwrap_or(self.records + 1);
        let number = self.records;
        let origin = || Origin {
            id: number.to_string(),
            ..Origin::of_line(line, "", "")
        };
        let out = &mut sink.record(&origin);
        let payload = line.get("payload");
        match line.get("type").word() {
            "response_item" => self.item(payload, out),
            "event_msg" => self.event(payload, out),
            "compacted" => out.say(Role::System, "Conversation compacted"),
            "inter_agent_communication" => out.message(Role::System, payload.get("content")),
            // The first format has bare items, between a header and markers that have no type.
            "" if line.first_of(&["record_type", "id"]).exists() => {}
            _ => self.item(line, out),
        }
    }
}

impl Codex {
    fn item(&mut self, item: Json<'_>, out: &mut Record<'_>) {
        let content = item.get("content");
        match (item.get("type").word(), item.get("role").word()) {
            ("message", "user") => self.user(Twin::Context, content, out),
            ("message", "assistant") => content.items().for_each(|block| assistant(block, out)),
            ("message", _) => {}
            ("agent_message", _) => {
                content
                    .items()
                    .for_each(|block| out.message(Role::System, block.get("text")));
            }
            ("reasoning", _) => {
                let thoughts = item.get("summary").items().chain(content.items());
                thoughts.for_each(|thought| out.thinking(thought.get("text")));
            }
            (kind, _) if kind.ends_with("_call") => self.tools.call(item, self.records, out),
            (kind, _) if kind.ends_with("_output") => self.tools.output(item, out),
            (kind, _) if BOOKKEEPING.contains(&kind) => {}
            (kind, _) => out.unknown(kind),
        }
    }

    fn event(&mut self, event: Json<'_>, out: &mut Record<'_>) {
        match event.get("type").word() {
            "user_message" => {
                let images = ["images", "local_images"].map(|key| event.get(key).items().count());
                self.typed(
                    Twin::Event,
                    &event.get("message").text(),
                    images.iter().sum(),
                    out,
                );
            }
            "item_completed" => match event.get("item") {
                item if item.get("type").word() == "UserMessage" => {
                    self.user(Twin::Event, item.get("content"), out)
                }
                item => self.tools.completed(item, out),
            },
            "patch_apply_end" => self.tools.changed(event.get("call_id"), event),
            "turn_aborted" => out.say(Role::System, "Interrupted"),
            "thread_rolled_back" => out.say(Role::System, "Went back to an earlier message"),
            "error" => out.message(Role::System, event.get("message")),
            kind if kind.ends_with("_end") || QUIET_EVENTS.contains(&kind) => {}
            kind => out.unknown(kind),
        }
    }

    fn user(&mut self, twin: Twin, content: Json<'_>, out: &mut Record<'_>) {
        let (mut texts, mut images) = (Vec::new(), 0);
        for block in content.items() {
            let text = block.get("text").text();
            if block.get("type").word().ends_with("image") {
                images += 1;
            } else if twin == Twin::Context && text.starts_with("<user_shell_command>") {
                tools::typed_command(&text, self.records, out);
            } else if twin == Twin::Event || !is_injected(text.trim()) {
                texts.push(text);
            }
        }
        self.typed(twin, &texts.join("\n"), images, out);
    }

    fn typed(&mut self, twin: Twin, text: &str, images: usize, out: &mut Record<'_>) {
        let empty = images == 0 && text.trim().is_empty();
        // Old versions also raised the event for the context that they injected.
        let context =
            text.starts_with("<environment_context>") || text.starts_with("<user_instructions>");
        if !empty && !context && self.typed.is_first(twin, text) {
            out.say(Role::User, text);
            (0..images).for_each(|_| out.image(Role::User));
        }
    }
}

/// Whether Codex wrote this in the user's name. A person's message that looks the same still
/// arrives, through its event.
fn is_injected(text: &str) -> bool {
    (text.starts_with('<') && text.ends_with('>'))
        || ["# AGENTS.md instructions", "Warning: "]
            .iter()
            .any(|start| text.starts_with(start))
}

fn assistant(block: Json<'_>, out: &mut Record<'_>) {
    let said = block.first_of(&["text", "refusal"]);
    if memchr::memmem::find(said.escaped(), b"</proposed_plan>").is_none() {
        return out.message(Role::Assistant, said);
    }
    let text = said.text();
    out.say(
        Role::Assistant,
        &text
            .replace("<proposed_plan>", "")
            .replace("</proposed_plan>", ""),
    );
}
