//! Codex's tool calls and their results.
//!
//! Newer models reach their tools through a script, given to one tool named `exec`. A script that
//! runs a single command or applies a single patch is shown as that command or patch. For any
//! other, each thing it did is shown between the script and its result.

use std::sync::Arc;

use crate::transcript::diff::{Diff, marked};
use crate::transcript::entry::{Role, ToolCall, ToolResult};
use crate::transcript::json::{Json, Parser};
use crate::transcript::sink::Record;
use crate::transcript::text::tagged;
use crate::transcript::tool::content_text;

/// How Codex starts the output of a call that did not run, or did not finish.
const FAILURES: &[&str] = &[
    "Script failed",
    "Script error",
    "Script terminated",
    "aborted",
    "apply_patch verification failed",
    "approval policy is",
    "exec command rejected",
    "exec_command failed",
    "execution error",
    "failed ",
    "patch rejected",
    "unsupported ",
];

#[derive(Clone, Default)]
pub(super) struct Tools {
    /// The last script's call id, if the script is shown as the one thing that it does.
    folded: Option<Arc<str>>,
    /// What an event said of a call whose result is yet to come.
    outcome: Option<Arc<Outcome>>,
}

struct Outcome {
    call_id: String,
    ok: bool,
    diff: Diff,
}

/// The one thing that a script does, with the string literal that says what.
enum Single<'a> {
    Command(&'a str),
    Patch(&'a str),
}

impl Tools {
    pub(super) fn call(&mut self, item: Json<'_>, record: u64, out: &mut Record<'_>) {
        let kind = item.get("type").word();
        let name = match item.get("name").word() {
            "" => kind.trim_end_matches("_call"),
            name => name,
        };
        let id = match item.first_of(&["call_id", "id"]).word() {
            "" => format!("record-{record}").into(),
            id => std::borrow::Cow::Borrowed(id),
        };
        if name == "exec" && kind == "custom_tool_call" {
            let script = item.get("input").text();
            let single = single(&script);
            self.folded = single.as_ref().map(|_| Arc::from(&*id));
            return out.call(|| match single {
                Some(Single::Command(command)) => {
                    ToolCall::named("exec_command", &id, "").with_command(&literal(command))
                }
                Some(Single::Patch(patch)) => ToolCall::named("apply_patch", &id, "")
                    .with_patch(&literal(patch))
                    .with_base_name(),
                None => ToolCall::named(name, &id, "").with_command(&script),
            });
        }
        out.call(|| direct_call(name, &id, item).with_base_name());
        // The provider runs these, and no output follows.
        if matches!(kind, "web_search_call" | "image_generation_call") {
            let ok = item.get("status").word() != "failed";
            out.result(Role::Tool, || ToolResult::new(&id, ok, "", Diff::default()));
        }
    }

    pub(super) fn output(&mut self, item: Json<'_>, out: &mut Record<'_>) {
        let id = item.get("call_id").word();
        let outcome = self.outcome.take_if(|outcome| outcome.call_id == id);
        out.result(Role::Tool, || {
            let output = item.get("output");
            // An early version stored the output as an object.
            let stored = if output.is_object() {
                output.get("content")
            } else {
                output
            };
            let (ok, text) = unwrap_output(&content_text(stored));
            let ok = ok
                && !output.get("success").is_false()
                && outcome.as_ref().is_none_or(|outcome| outcome.ok);
            ToolResult::new(
                id,
                ok,
                &text,
                outcome
                    .map(|outcome| outcome.diff.clone())
                    .unwrap_or_default(),
            )
        });
    }

    /// Takes in the event that ends a command or a patch.
    pub(super) fn completed(&mut self, item: Json<'_>, out: &mut Record<'_>) {
        let is_patch = match item.get("type").word() {
            "FileChange" => true,
            "CommandExecution" => false,
            _ => return,
        };
        let id = item.get("id").word();
        if !id.starts_with("exec-") {
            return self.changed(item.get("id"), item);
        }
        if let Some(script) = self.folded.clone() {
            return self.expect(&script, item);
        }
        out.call(|| {
            let files: Vec<_> = item
                .get("changes")
                .members()
                .map(|(path, _)| path.text())
                .collect();
            let mut call = ToolCall::named(
                if is_patch {
                    "apply_patch"
                } else {
                    "exec_command"
                },
                id,
                &files.join(", "),
            );
            call.file = files.first().map(ToString::to_string).unwrap_or_default();
            call.with_command(&command_line(item.get("command")))
                .with_base_name()
        });
        out.result(Role::Tool, || {
            let output = item.first_of(&["aggregated_output", "stdout"]).text();
            ToolResult::new(id, succeeded(item), &output, changes(item))
        });
    }

    /// Keeps how a direct call went, for its result.
    pub(super) fn changed(&mut self, call_id: Json<'_>, event: Json<'_>) {
        self.expect(call_id.word(), event);
    }

    fn expect(&mut self, call_id: &str, event: Json<'_>) {
        let outcome = Outcome {
            call_id: call_id.to_owned(),
            ok: succeeded(event),
            diff: changes(event),
        };
        self.outcome = Some(Arc::new(outcome));
    }
}

/// A command that the person ran with `!`.
pub(super) fn typed_command(text: &str, record: u64, out: &mut Record<'_>) {
    let id = format!("record-{record}");
    let within = |tag| tagged(text, tag).unwrap_or_default();
    out.call(|| ToolCall::named("shell", &id, "").with_command(within("command")));
    out.result(Role::Tool, || {
        let (ok, output) = unwrap_output(within("result"));
        ToolResult::new(&id, ok, &output, Diff::default())
    });
}

fn direct_call(name: &str, id: &str, item: Json<'_>) -> ToolCall {
    let input = item.first_of(&["arguments", "input", "action"]);
    let (text, mut parser) = (input.text(), Parser::default());
    let input = if input.is_string() {
        parser.lenient(text.as_bytes())
    } else {
        input
    };
    if !input.is_object() {
        return ToolCall::named(name, id, &text).with_patch(&text);
    }
    let (call, command) = (ToolCall::new(name, id, input), input.get("command"));
    let words: Vec<_> = command.items().map(Json::text).collect();
    match &words[..] {
        [program, patch] if program == "apply_patch" => call.with_patch(patch),
        _ if name == "apply_patch" => call.with_patch(&input.get("input").text()),
        _ => call.with_command(&command_line(command)),
    }
}

/// A list of arguments as the line that a person would type.
fn command_line(arguments: Json<'_>) -> String {
    let words: Vec<_> = arguments.items().map(Json::text).collect();
    let quoted = |word: &std::borrow::Cow<'_, str>| {
        let plain = !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "-_./=:,@+".contains(c));
        if plain {
            word.to_string()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    match &words[..] {
        [shell, flag, script] if shell.ends_with("sh") && matches!(&**flag, "-c" | "-lc") => {
            script.to_string()
        }
        _ => words.iter().map(quoted).collect::<Vec<_>>().join(" "),
    }
}

fn single(script: &str) -> Option<Single<'_>> {
    let (before, call) = script.split_once("tools.")?;
    let (tool, arguments) = call.split_once('(')?;
    let (start, single): (_, fn(_) -> _) = match tool {
        "exec_command" => {
            let key = arguments
                .trim_start()
                .strip_prefix('{')?
                .trim_start()
                .trim_start_matches('"');
            (
                key.strip_prefix("cmd")?
                    .trim_start_matches('"')
                    .strip_prefix(':')?,
                Single::Command,
            )
        }
        "apply_patch" => (arguments, Single::Patch),
        _ => return None,
    };
    let start = start.trim_start();
    let mut escaped = false;
    let length = start.strip_prefix('"')?.bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    })?;
    let (literal, after) = start.split_at(length + 2);
    // A second call, a loop or a computed string would make the literal only part of what runs.
    let alone = after.trim_start().starts_with([',', '}', ')']) && !after.contains("tools.");
    (alone && !before.contains(['{', '>'])).then(|| single(literal))
}

fn literal(quoted: &str) -> String {
    Parser::default()
        .lenient(quoted.as_bytes())
        .text()
        .into_owned()
}

fn succeeded(event: Json<'_>) -> bool {
    !matches!(event.get("status").word(), "failed" | "declined") && !event.get("success").is_false()
}

fn changes(event: Json<'_>) -> Diff {
    let several = event.get("changes").members().nth(1).is_some();
    let files = event.get("changes").members().flat_map(|(path, change)| {
        let mut lines = Vec::from_iter(several.then(|| format!("@@ {} @@", path.text())));
        let (content, diff) = (
            change.get("content").text(),
            change.get("unified_diff").text(),
        );
        let count = content.lines().count();
        match change.get("type").word() {
            "add" => lines.extend(
                [format!("@@ -0,0 +1,{count} @@")]
                    .into_iter()
                    .chain(marked('+', content.lines())),
            ),
            "delete" => lines.extend(
                [format!("@@ -1,{count} +0,0 @@")]
                    .into_iter()
                    .chain(marked('-', content.lines())),
            ),
            _ => lines.extend(diff.lines().map(str::to_owned)),
        }
        lines
    });
    Diff::from_lines(files)
}

/// Takes the tool's own output from the report that Codex wraps it in, and says if it went well.
fn unwrap_output(report: &str) -> (bool, String) {
    const HEADERS: &[&str] = &["Chunk ID: ", "Exit code: ", "Script ", "Wall time"];
    let mut ok = !FAILURES.iter().any(|start| report.starts_with(start));
    let mut output = report;
    if HEADERS.iter().any(|start| report.starts_with(start))
        && let Some((header, rest)) = report.split_once("\nOutput:")
    {
        let code = |line: &str| {
            let code = line
                .strip_prefix("Exit code: ")
                .or(line.strip_prefix("Process exited with code "));
            code.map(|code| code != "0")
        };
        ok &= header.lines().find_map(code) != Some(true);
        output = rest;
        // Only a script's output is wrapped a second time. A command's may be JSON of its own.
        if !report.starts_with("Script ") {
            return (ok, output.to_owned());
        }
    }
    let mut parser = Parser::default();
    let json = parser.lenient(output.as_bytes());
    if json.get("output").is_string() && json.first_of(&["metadata", "wall_time_seconds"]).exists()
    {
        let code = json
            .get("exit_code")
            .integer()
            .or(json.get("metadata").get("exit_code").integer());
        return (
            ok && code.unwrap_or(0) == 0,
            json.get("output").text().into_owned(),
        );
    }
    (
        ok,
        if output.trim() == "{}" {
            String::new()
        } else {
            output.to_owned()
        },
    )
}
