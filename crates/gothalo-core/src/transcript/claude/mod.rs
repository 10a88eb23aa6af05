//! Claude Code: `<config>/projects/<directory>/<session>.jsonl`.

mod subagents;
mod tasks;

use std::path::{Path, PathBuf};

pub(super) use self::subagents::Session;
use self::tasks::Tasks;
use super::diff::Diff;
use super::entry::{EntryKind, Role, ToolCall, ToolResult};
use super::json::Json;
use super::locate::newest_from;
use super::log::Format;
use super::sink::{Origin, Part, Record, Sink};
use super::store::{file_name, list};
use super::text::{plain, tagged, untagged};
use super::tool::content_text;
use super::twins::{Twin, Twins};

/// Records that hold the program's own state and nothing that was said.
const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "artifact-comment-monitor",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "content-replacement",
    "cost-state",
    "custom-title",
    "declined-call",
    "file-history-delta",
    "file-history-snapshot",
    "fork-context-ref",
    "last-prompt",
    "memory-mode",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "repl-mode",
    "summary",
    "tag",
    "tools-used",
    "worktree-state",
];

/// Claude Code cuts a directory's name here and adds a digest.
const DIRECTORY_NAME: usize = 200;

/// The file of a session. It need not exist yet.
pub(super) fn find(projects: &Path, cwd: &Path, id: &str) -> PathBuf {
    let name = format!("{id}.jsonl");
    let expected = projects
        .join(directory_name(&cwd.to_string_lossy()))
        .join(&name);
    if expected.exists() {
        return expected;
    }
    let mut others = list(projects)
        .into_iter()
        .map(|directory| directory.join(&name));
    others.find(|path| path.exists()).unwrap_or(expected)
}

/// The file of the session last active in a directory.
pub(super) fn newest(projects: &Path, cwd: &Path) -> Option<PathBuf> {
    let wanted = directory_name(&cwd.to_string_lossy());
    // Versions differ in which characters they replace, so both names go through the widest rule.
    let ours = |directory: &PathBuf| directory_name(file_name(directory)) == wanted;
    // They all agree on a short path of letters, digits, slashes and hyphens.
    let agreed = wanted.len() < DIRECTORY_NAME && wanted == cwd.to_string_lossy().replace('/', "-");
    let directories = match agreed {
        true => vec![projects.join(&wanted)],
        false => list(projects).into_iter().filter(ours).collect(),
    };
    let files = directories.iter().flat_map(|directory| list(directory));
    // Early versions kept their subagents' files beside the sessions.
    newest_from(
        files.filter(|file| !file_name(file).starts_with("agent-")),
        cwd,
    )
}

fn directory_name(cwd: &str) -> String {
    let kept = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let units = cwd.encode_utf16().take(DIRECTORY_NAME);
    units
        .map(|unit| kept(unit).map_or('-', char::from))
        .collect()
}

#[derive(Clone, Default)]
pub(super) struct Claude {
    queued: Twins,
    /// Whether a message has left the queue since the model last spoke.
    dequeued: bool,
}

impl Format for Claude {
    type Notes = Tasks;

    fn read(&mut self, line: Json<'_>, sink: &mut Sink) {
        let origin = || Origin::of_line(line, "uuid", "parentUuid");
        let out = &mut sink.record(&origin);
        match line.get("type").word() {
            "assistant" => {
                self.dequeued = false;
                content(
                    Role::Assistant,
                    line.get("message").get("content"),
                    line,
                    out,
                );
            }
            "user" => self.user(line, out),
            "system" if line.get("content").escaped().starts_with(b"<command-") => {
                message(Role::User, line.get("content"), out);
            }
            "system" => out.say(Role::System, &notice(&line.get("content").text())),
            "attachment" => {
                let attachment = line.get("attachment");
                if attachment.get("type").word() == "queued_command"
                    && !attachment.get("isMeta").is_true()
                {
                    self.mid_turn(Twin::Context, attachment.get("prompt"), out);
                }
            }
            "queue-operation" => {
                // A message that waits for the next turn is dequeued, and gets a record of its own.
                let absorbed = matches!(line.get("reason").word(), "" | "absorbed_mid_turn");
                if line.get("operation").word() == "remove" && absorbed {
                    self.dequeued = true;
                    self.mid_turn(Twin::Event, line.get("content"), out);
                }
            }
            other if other.starts_with("api-request") || BOOKKEEPING.contains(&other) => {}
            other => out.unknown(other),
        }
    }

    fn note(tasks: &mut Tasks, line: Json<'_>) {
        tasks.note(line);
    }
}

impl Claude {
    fn user(&mut self, line: Json<'_>, out: &mut Record<'_>) {
        let said = line.get("message").get("content");
        let repeated =
            self.dequeued && said.is_string() && self.queued.is_second(Twin::Context, &said.text());
        // Meta records are written in the user's name for the model alone.
        if repeated || line.get("isMeta").is_true() {
            return;
        }
        let role = if line.get("isCompactSummary").is_true() {
            Role::System
        } else {
            Role::User
        };
        content(role, said, line, out);
    }

    /// Depending on the version, a message typed during a turn is in the queue's log, in an
    /// attachment, or in both.
    fn mid_turn(&mut self, twin: Twin, said: Json<'_>, out: &mut Record<'_>) {
        let blocks = said.items().map(|block| block.get("text").text());
        let text: String = blocks.chain([said.text()]).collect();
        if said.exists() && self.queued.is_first(twin, &text) {
            content(Role::User, said, Json::default(), out);
        }
    }
}

fn content(role: Role, content: Json<'_>, line: Json<'_>, out: &mut Record<'_>) {
    if content.is_string() {
        return message(role, content, out);
    }
    if !content.is_array() {
        return out.unknown("");
    }
    for (index, block) in content.items().enumerate() {
        let out = out.at(Part::Block(index));
        match block.get("type").word() {
            "text" => message(role, block.get("text"), out),
            "thinking" => out.thinking(block.get("thinking")),
            "redacted_thinking" => {}
            "image" => out.image(role),
            "document" => out.write(role, EntryKind::Attachment, "[document]"),
            "tool_use" | "server_tool_use" => out.call(|| {
                let (name, id) = (block.get("name").text(), block.get("id").text());
                ToolCall::new(&name, &id, block.get("input")).with_base_name()
            }),
            kind if kind.ends_with("tool_result") => out.result(Role::User, || {
                // The details belong to the line, so they say nothing of one result among several.
                let alone = content
                    .items()
                    .filter(|block| block.get("tool_use_id").exists())
                    .nth(1)
                    .is_none();
                result(
                    block,
                    if alone {
                        line.get("toolUseResult")
                    } else {
                        Json::default()
                    },
                )
            }),
            other => out.unknown(other),
        }
    }
}

/// Commands and their output are stored as the user's words, in tags. They are shown as typed.
fn message(role: Role, said: Json<'_>, out: &mut Record<'_>) {
    if role == Role::User && memchr::memmem::find(said.escaped(), b"<pasted_content id=").is_some()
    {
        return out.say(role, &unwrapped(&said.text()));
    }
    if role != Role::User || !said.escaped().starts_with(b"<") {
        return out.message(role, said);
    }
    let text = said.text();
    let within = |tag| tagged(&text, tag).unwrap_or_default();
    match text[1..].split('>').next().unwrap_or_default() {
        "command-name" | "command-message" => {
            out.say(
                role,
                &format!("{} {}", within("command-name"), within("command-args")),
            );
        }
        "bash-input" => out.say(role, &format!("!{}", within("bash-input"))),
        "bash-stdout" | "local-command-stdout" | "local-command-stderr" => {
            out.say(Role::System, &notice(&text));
        }
        "task-notification" => match tagged(&text, "summary") {
            Some(summary) => out.say(Role::System, summary),
            None => out.say(Role::System, &notice(&text)),
        },
        _ => out.say(role, &text),
    }
}

/// A long paste, as every long message from a phone is, is stored between two lines that are tags.
fn unwrapped(text: &str) -> String {
    let is_tag = |line: &str| {
        let name = line.strip_prefix("</").or_else(|| line.strip_prefix('<'));
        name.and_then(|name| {
            name.strip_prefix("pasted_content id=\"")?
                .strip_suffix("\">")
        })
        .is_some_and(|id| id.chars().all(char::is_alphanumeric))
    };
    let lines: Vec<_> = text.lines().filter(|line| !is_tag(line)).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

fn notice(text: &str) -> String {
    untagged(&plain(text))
}

fn result(block: Json<'_>, details: Json<'_>) -> ToolResult {
    let hunks = details.get("structuredPatch").items().flat_map(|hunk| {
        let [old, old_count, new, new_count] = ["oldStart", "oldLines", "newStart", "newLines"]
            .map(|key| hunk.get(key).integer().unwrap_or(0));
        let header = format!("@@ -{old},{old_count} +{new},{new_count} @@");
        std::iter::once(header.into()).chain(hunk.get("lines").items().map(Json::text))
    });
    let diff = Diff::from_lines(hunks);
    let mut output = (details.text() + details.get("stdout").text()).into_owned();
    let errors = details.get("stderr");
    if !errors.is_blank() {
        output = format!("{}\n[stderr] {}", output.trim_end(), errors.text());
    }
    if output.trim().is_empty() && diff.text.is_empty() {
        output = content_text(block.get("content"));
    }
    let failed = block.get("is_error").is_true() || details.get("interrupted").is_true();
    ToolResult::new(&block.get("tool_use_id").text(), !failed, &output, diff)
}
