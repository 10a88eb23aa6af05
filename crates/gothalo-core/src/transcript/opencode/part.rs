//! The parts of a message, which are much the same in both versions of OpenCode.

use crate::transcript::diff::Diff;
use crate::transcript::entry::{EntryKind, Role, ToolCall, ToolResult};
use crate::transcript::json::Json;
use crate::transcript::sink::{Part, Record};
use crate::transcript::text;
use crate::transcript::tool::content_text;

/// Whether a part is prose, which grows while the model writes it.
pub(super) fn is_prose(part: Json<'_>) -> bool {
    matches!(part.get("type").word(), "text" | "reasoning")
}

/// Whether a part is a tool call that has no result yet.
pub(super) fn is_running(part: Json<'_>) -> bool {
    part.get("type").word() == "tool"
        && !matches!(
            part.get("state").get("status").word(),
            "completed" | "error"
        )
}

/// Writes what a part has so far. Whether prose is finished is for the caller to judge.
pub(super) fn write(part: Json<'_>, role: Role, out: &mut Record<'_>) {
    let out = out.at(Part::Whole);
    match part.get("type").word() {
        "text" if part.get("synthetic").is_true() => out.message(Role::System, part.get("text")),
        "text" => out.message(role, part.get("text")),
        "reasoning" => out.thinking(part.get("text")),
        "file" => file(part, role, out),
        "tool" => tool(part, out),
        "subtask" => out.message(role, part.get("prompt")),
        "compaction" => out.say(Role::System, "Conversation compacted"),
        "step-start" | "step-finish" | "patch" | "snapshot" | "agent" | "retry" => {}
        other => out.unknown(other),
    }
}

pub(super) fn file(file: Json<'_>, role: Role, out: &mut Record<'_>) {
    if file.get("mime").text().starts_with("image/") {
        out.image(role);
    } else {
        out.write(
            role,
            EntryKind::Attachment,
            &format!("[file] {}", file.first_of(&["filename", "name"]).text()),
        );
    }
}

/// An error's text, in whichever form it was stored.
pub(super) fn error(error: Json<'_>) -> Json<'_> {
    if error.is_string() {
        error
    } else {
        error.first_of(&["message", "error", "name"])
    }
}

fn tool(part: Json<'_>, out: &mut Record<'_>) {
    let (state, id) = (part.get("state"), part.first_of(&["callID", "id"]).text());
    let status = state.get("status").word();
    // Its input is still being written.
    if matches!(status, "pending" | "streaming") {
        return;
    }
    out.at(Part::Named("call")).call(|| {
        let mut call = ToolCall::new(
            &part.first_of(&["tool", "name"]).text(),
            &id,
            state.get("input"),
        );
        if !state.get("title").is_blank() {
            call.subtitle = text::one_line(&state.get("title").text(), text::SUMMARY);
        }
        call
    });
    if is_running(part) {
        return;
    }
    out.at(Part::Named("result")).result(Role::Tool, || {
        let metadata = state.get("metadata");
        let outputs = [
            state.get("output").text(),
            content_text(state.get("content")).into(),
            error(state.get("error")).text(),
        ];
        let output = outputs
            .into_iter()
            .find(|output| !output.trim().is_empty())
            .unwrap_or_default();
        let patches = metadata
            .get("files")
            .items()
            .map(|file| Diff::unified(&file.get("patch").text()));
        let diff = match metadata.get("diff") {
            diff if diff.is_string() => Diff::unified(&diff.text()),
            _ => Diff::joined(patches),
        };
        let ok = status == "completed" && metadata.get("exit").integer().unwrap_or(0) == 0;
        ToolResult::new(&id, ok, &output, diff)
    });
}
