//! Tool calls and results. Agents give their tools the same few inputs under different names.

use super::diff::Diff;
use super::entry::{ToolCall, ToolResult};
use super::json::Json;
use super::text;

/// What stands for an image.
pub(super) const IMAGE: &str = "[image]";

impl ToolCall {
    /// A call of which only the name and the text of its input are known.
    pub(super) fn named(name: &str, id: &str, input: &str) -> Self {
        Self {
            id: id.to_owned(),
            name: name.to_owned(),
            title: name.to_owned(),
            input_summary: text::one_line(input, text::SUMMARY),
            ..Self::default()
        }
    }

    /// A call with whatever its input tells: a command, a file, a change, a purpose.
    pub(super) fn new(name: &str, id: &str, input: Json<'_>) -> Self {
        let mut call = Self::named(name, id, &String::from_utf8_lossy(input.raw()));
        let question = input.get("questions").items().next().unwrap_or(input);
        let purposes = [
            input.first_of(&["description", "justification", "goal"]),
            question.first_of(&["question", "title"]),
        ];
        let purpose = purposes.into_iter().find(|purpose| purpose.is_string());
        call.subtitle = text::one_line(&purpose.unwrap_or_default().text(), text::HEADING);

        let file = input
            .first_of(&["filePath", "file_path", "path", "file", "filename"])
            .text();
        let pattern = input.get("pattern");
        if pattern.is_string() {
            call.file = if file.is_empty() {
                pattern.text()
            } else {
                file
            }
            .into_owned();
        } else if !file.is_empty() {
            call = call.with_file(&file).with_diff(preview(input));
        }
        let patch = input.first_of(&["patchText", "patch"]);
        if patch.is_string() {
            call = call.with_patch(&patch.text());
        }
        call.with_command(&input.first_of(&["command", "cmd"]).text())
    }

    pub(super) fn with_command(mut self, command: &str) -> Self {
        if !command.is_empty() {
            self.input_summary = text::one_line(command, text::SUMMARY);
            self.command = command.to_owned();
        }
        self
    }

    fn with_file(mut self, path: &str) -> Self {
        self.input_summary = text::one_line(path, text::SUMMARY);
        self.file = path.to_owned();
        self
    }

    fn with_diff(mut self, diff: Diff) -> Self {
        (self.diff, self.diff_truncated) = (diff.text, diff.truncated);
        self
    }

    /// Previews a patch in the `*** Begin Patch` form that OpenAI's models write.
    pub(super) fn with_patch(self, patch: &str) -> Self {
        let files: Vec<_> = patch.lines().filter_map(patched_file).collect();
        let Some(first) = files.first() else {
            return self;
        };
        let mut lines = Vec::new();
        let mut rest = patch.lines();
        while let Some(line) = rest.next() {
            let named = patched_file(line).filter(|_| files.len() > 1);
            lines.extend(named.map(|file| format!("@@ {file} @@")));
            if line.starts_with("*** Add File: ") {
                let count = rest
                    .clone()
                    .take_while(|line| line.starts_with('+'))
                    .count();
                lines.push(format!("@@ -0,0 +1,{count} @@"));
            } else if !line.starts_with("*** ") {
                lines.push(line.to_owned());
            }
        }
        let mut call = self.with_file(first).with_diff(Diff::from_lines(lines));
        call.input_summary = text::one_line(&files.join(", "), text::SUMMARY);
        call
    }

    /// Leaves the directory out of `file`. The summary still has it.
    pub(super) fn with_base_name(mut self) -> Self {
        let name = std::path::Path::new(&self.file).file_name();
        if let Some(name) = name.and_then(|name| name.to_str()) {
            self.file = name.to_owned();
        }
        self
    }
}

fn patched_file(line: &str) -> Option<&str> {
    Some(line.strip_prefix("*** ")?.split_once(" File: ")?.1.trim())
}

fn preview(input: Json<'_>) -> Diff {
    let edit = input.get("edits").items().next().unwrap_or(input);
    let new = edit.first_of(&["new_string", "newString", "newText"]);
    if new.is_string() {
        let old = edit.first_of(&["old_string", "oldString", "oldText"]);
        Diff::replaced(&old.text(), &new.text())
    } else {
        Diff::written(&input.get("content").text())
    }
}

impl ToolResult {
    pub(super) fn new(for_id: &str, ok: bool, output: &str, diff: Diff) -> Self {
        let output = text::plain(output);
        let output = output.trim_start_matches('\n').trim_end();
        let kept = text::cut(output, text::OUTPUT);
        Self {
            for_id: for_id.to_owned(),
            ok,
            truncated: diff.truncated || kept.len() < output.len(),
            output_summary: kept.to_owned(),
            diff: diff.text,
        }
    }
}

/// The text of content that is either a string or a list of text and image blocks.
pub(super) fn content_text(content: Json<'_>) -> String {
    let blocks = content.items().filter_map(|block| {
        let image = block.get("type").word().contains("image")
            || block.get("mime").word().starts_with("image/");
        let text = block.get("text");
        if image {
            Some(IMAGE.into())
        } else {
            text.is_string().then(|| text.text())
        }
    });
    content.text().into_owned() + &blocks.collect::<Vec<_>>().join("\n")
}
