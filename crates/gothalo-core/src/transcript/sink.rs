//! Where readers put entries.
//!
//! A reader runs the same code to count a record's entries and to build them, so the two cannot
//! disagree. The work of building is passed as a closure, and skipped for an unwanted entry.

use std::fmt::Display;
use std::ops::Range;

use super::entry::{Entry, EntryKind, Role, ToolCall, ToolResult};
use super::json::Json;
use super::text;
use super::tool::IMAGE;

/// Counts entries, and keeps those whose `seq` is wanted.
pub(super) struct Sink {
    pub(super) count: u64,
    pub(super) entries: Vec<Entry>,
    wanted: Range<u64>,
}

/// What the entries of one record have in common.
#[derive(Clone, Default)]
pub(super) struct Origin {
    pub(super) id: String,
    pub(super) parent: String,
    pub(super) ts: String,
}

/// Writes the entries of one record.
pub(super) struct Record<'a> {
    sink: &'a mut Sink,
    origin: &'a dyn Fn() -> Origin,
    part: Part,
}

/// What follows the record's id in an entry's.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// Nothing.
    Whole,
    /// A number that the reader chose.
    Block(usize),
    /// A number that goes up with each entry.
    Next(usize),
    /// A word.
    Named(&'static str),
}

impl Sink {
    /// Continues after `count` entries.
    pub(super) fn new(count: u64, wanted: Range<u64>) -> Self {
        Self {
            count,
            entries: Vec::new(),
            wanted,
        }
    }

    /// Every entry that `write` gives one record.
    pub(super) fn collect(origin: Origin, write: impl FnOnce(&mut Record<'_>)) -> Vec<Entry> {
        let mut sink = Self::new(0, 1..u64::MAX);
        write(&mut sink.record(&|| origin.clone()));
        sink.entries
    }

    pub(super) fn record<'a>(&'a mut self, origin: &'a dyn Fn() -> Origin) -> Record<'a> {
        Record {
            sink: self,
            origin,
            part: Part::Next(0),
        }
    }
}

impl Record<'_> {
    /// Sets how the entries that follow are named.
    pub(super) fn at(&mut self, part: Part) -> &mut Self {
        self.part = part;
        self
    }

    /// A message, unless the string is blank.
    pub(super) fn message(&mut self, role: Role, text: Json<'_>) {
        if !text.is_blank() {
            self.push(role, EntryKind::Message, |entry| {
                entry.text = body(&text.text())
            });
        }
    }

    /// A thought, unless the string is blank.
    pub(super) fn thinking(&mut self, text: Json<'_>) {
        if !text.is_blank() {
            self.push(Role::Assistant, EntryKind::Thinking, |entry| {
                entry.text = body(&text.text())
            });
        }
    }

    /// A message made of decoded text, unless it is blank.
    pub(super) fn say(&mut self, role: Role, text: &str) {
        self.write(role, EntryKind::Message, text);
    }

    /// An entry of any kind that has only text, unless it is blank.
    pub(super) fn write(&mut self, role: Role, kind: EntryKind, text: &str) {
        if !text.trim().is_empty() {
            self.push(role, kind, |entry| entry.text = body(text));
        }
    }

    pub(super) fn image(&mut self, role: Role) {
        self.write(role, EntryKind::Attachment, IMAGE);
    }

    pub(super) fn call(&mut self, call: impl FnOnce() -> ToolCall) {
        self.push(Role::Assistant, EntryKind::ToolCall, |entry| {
            entry.tool = Some(call().into())
        });
    }

    pub(super) fn result(&mut self, role: Role, result: impl FnOnce() -> ToolResult) {
        self.push(role, EntryKind::ToolResult, |entry| {
            entry.result = Some(result().into())
        });
    }

    /// A placeholder for a record or block of a type that the reader does not know.
    pub(super) fn unknown(&mut self, name: &str) {
        match text::cut(name, text::HEADING) {
            "" => self.placeholder("[unreadable record]"),
            name => self.placeholder(format_args!("[unknown record: {name}]")),
        }
    }

    pub(super) fn placeholder(&mut self, text: impl Display) {
        self.push(Role::System, EntryKind::Message, |entry| {
            (entry.text, entry.parsed) = (body(&text.to_string()), false);
        });
    }

    fn push(&mut self, role: Role, kind: EntryKind, fill: impl FnOnce(&mut Entry)) {
        self.sink.count += 1;
        if self.sink.wanted.contains(&self.sink.count) {
            let Origin { id, parent, ts } = (self.origin)();
            let id = match self.part {
                _ if id.is_empty() => id,
                Part::Whole => id,
                Part::Block(number) | Part::Next(number) => format!("{id}#{number}"),
                Part::Named(name) => format!("{id}#{name}"),
            };
            let mut entry = Entry {
                id,
                parent_id: parent,
                seq: self.sink.count,
                ts,
                role,
                kind,
                text: String::new(),
                tool: None,
                result: None,
                parsed: true,
            };
            fill(&mut entry);
            self.sink.entries.push(entry);
        }
        if let Part::Next(number) = &mut self.part {
            *number += 1;
        }
    }
}

impl Origin {
    /// The origin of a line in a log, given the names of its id and its parent's.
    pub(super) fn of_line(line: Json<'_>, id: &str, parent: &str) -> Self {
        let field = |name| line.get(name).text().into_owned();
        Self {
            id: field(id),
            parent: field(parent),
            ts: field("timestamp"),
        }
    }
}

fn body(text: &str) -> String {
    text::cut(text.trim(), text::MESSAGE).to_owned()
}
