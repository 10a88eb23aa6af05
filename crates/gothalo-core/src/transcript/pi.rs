//! pi: `<agent directory>/sessions/--<directory>--/<time>_<session>.jsonl`.

use std::path::{Path, PathBuf};

use super::diff::Diff;
use super::entry::{Role, ToolCall, ToolResult};
use super::json::Json;
use super::locate::newest_from;
use super::log::Format;
use super::sink::{Origin, Part, Record, Sink};
use super::store::{file_name, list};
use super::tool::content_text;

/// The file of a session. Until pi has written one, this is a path where there is none.
pub(super) fn find(sessions: &Path, id: &str) -> PathBuf {
    let (bare, suffix) = (format!("{id}.jsonl"), format!("_{id}.jsonl"));
    let named = |file: &PathBuf| file_name(file).ends_with(&suffix) || file_name(file) == bare;
    // A directory that the user chose holds its sessions directly.
    let mut files = list(sessions)
        .into_iter()
        .flat_map(|path| [list(&path), vec![path]].concat());
    files.find(named).unwrap_or_else(|| sessions.join(&bare))
}

/// The file of the session last active in a directory.
pub(super) fn newest(sessions: &Path, cwd: &Path) -> Option<PathBuf> {
    let name = cwd
        .to_string_lossy()
        .trim_start_matches('/')
        .replace(['/', '\\', ':'], "-");
    newest_from(
        [list(&sessions.join(format!("--{name}--"))), list(sessions)].concat(),
        cwd,
    )
}

#[derive(Clone, Default)]
pub(super) struct Pi;

impl Format for Pi {
    type Notes = ();

    fn read(&mut self, line: Json<'_>, sink: &mut Sink) {
        let origin = || Origin::of_line(line, "id", "parentId");
        let out = &mut sink.record(&origin);
        match line.get("type").word() {
            "message" => message(line.get("message"), line.get("id"), out),
            "compaction" | "branch_summary" => out.message(Role::System, line.get("summary")),
            "custom_message" => from_extension(line, out),
            "session"
            | "session_info"
            | "model_change"
            | "thinking_level_change"
            | "custom"
            | "label" => {}
            other => out.unknown(other),
        }
    }
}

fn message(message: Json<'_>, id: Json<'_>, out: &mut Record<'_>) {
    let content = message.get("content");
    match message.get("role").word() {
        "user" => blocks(Role::User, content, out),
        "assistant" => {
            blocks(Role::Assistant, content, out);
            out.at(Part::Named("error"))
                .message(Role::System, message.get("errorMessage"));
        }
        "toolResult" => out.result(Role::User, || {
            let diff = Diff::unified(&message.get("details").get("diff").text());
            let ok = !message.get("isError").is_true();
            ToolResult::new(
                &message.get("toolCallId").text(),
                ok,
                &content_text(content),
                diff,
            )
        }),
        "bashExecution" => {
            out.call(|| {
                ToolCall::named("bash", &id.text(), "").with_command(&message.get("command").text())
            });
            out.result(Role::User, || {
                let ok = message.get("exitCode").integer() == Some(0);
                ToolResult::new(
                    &id.text(),
                    ok,
                    &message.get("output").text(),
                    Diff::default(),
                )
            });
        }
        "custom" | "hookMessage" => from_extension(message, out),
        "branchSummary" | "compactionSummary" => out.message(Role::System, message.get("summary")),
        other => out.unknown(other),
    }
}

fn from_extension(message: Json<'_>, out: &mut Record<'_>) {
    if message.get("display").is_true() {
        blocks(Role::System, message.get("content"), out);
    }
}

fn blocks(role: Role, content: Json<'_>, out: &mut Record<'_>) {
    out.message(role, content);
    for (index, block) in content.items().enumerate() {
        let out = out.at(Part::Block(index));
        match block.get("type").word() {
            "text" => out.message(role, block.get("text")),
            "thinking" => out.thinking(block.get("thinking")),
            "image" => out.image(role),
            "toolCall" => out.call(|| {
                let (name, id) = (block.get("name").text(), block.get("id").text());
                ToolCall::new(&name, &id, block.get("arguments")).with_base_name()
            }),
            other => out.unknown(other),
        }
    }
}
