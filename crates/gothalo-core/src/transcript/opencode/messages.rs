//! OpenCode 2's messages, which are the same from its service and in its database.

use std::collections::{HashSet, VecDeque};
use std::io;

use rusqlite::{Connection, params};

use super::part;
use crate::transcript::database::{self, Tables};
use crate::transcript::diff::Diff;
use crate::transcript::entry::{Entry, Role, ToolCall, ToolResult};
use crate::transcript::json::{Json, Parser};
use crate::transcript::sink::{Origin, Part, Record, Sink};
use crate::transcript::spool::Spool;
use crate::transcript::{TranscriptError, text};

/// How far a session's messages have been copied.
#[derive(Default)]
pub(in crate::transcript) struct Messages {
    /// The id of the last message up to which all are finished.
    anchor: Option<String>,
    /// The messages after it.
    open: VecDeque<Message>,
}

#[derive(Default)]
struct Message {
    id: String,
    kind: String,
    json: Vec<u8>,
    copied: HashSet<String>,
    finished: bool,
}

impl Messages {
    pub(super) fn anchor(&self) -> Option<&str> {
        self.anchor.as_deref()
    }

    pub(super) fn is_unfinished(&self) -> bool {
        !self.open.is_empty()
    }

    /// Takes the present state of a message after the anchor. They are given in order.
    pub(super) fn take(
        &mut self,
        id: &str,
        kind: &str,
        json: &[u8],
        spool: &mut Spool,
    ) -> io::Result<()> {
        let index = self
            .open
            .iter()
            .position(|message| message.id == id)
            .unwrap_or(self.open.len());
        if index == self.open.len() {
            self.open.push_back(Message {
                id: id.to_owned(),
                kind: kind.to_owned(),
                ..Message::default()
            });
        }
        // Once the model has moved on, a message that was never completed is as whole as it will be.
        if matches!(kind, "assistant" | "idle") {
            self.open
                .range_mut(..index)
                .try_for_each(|earlier| earlier.copy(true, spool))?;
        }
        json.clone_into(&mut self.open[index].json);
        self.open[index].copy(false, spool)?;
        while let Some(finished) = self.open.pop_front_if(|message| message.finished) {
            self.anchor = Some(finished.id);
        }
        Ok(())
    }
}

impl Message {
    fn copy(&mut self, abandoned: bool, spool: &mut Spool) -> io::Result<()> {
        if self.finished {
            return Ok(());
        }
        let mut parser = Parser::default();
        let json = parser.lenient(&self.json);
        let completed = json.get("time").get("completed").exists();
        let finished = abandoned
            || match &*self.kind {
                "assistant" => completed,
                "shell" => {
                    completed
                        || (json.get("output").exists() && json.get("status").word() != "running")
                }
                _ => json.get("status").word() != "running",
            };
        let origin = Origin {
            id: self.id.clone(),
            ts: text::time(json.get("time").get("created").integer()),
            ..Origin::default()
        };
        let entries = if self.kind == "assistant" {
            assistant(json, &origin, finished)
        } else {
            Sink::collect(origin, |out| {
                self.other(json, finished, out.at(Part::Whole))
            })
        };
        spool.push_new(entries, &mut self.copied)?;
        self.finished = finished;
        Ok(())
    }

    fn other(&self, json: Json<'_>, finished: bool, out: &mut Record<'_>) {
        match &*self.kind {
            "user" => {
                out.message(Role::User, json.get("text"));
                let out = out.at(Part::Next(0));
                json.get("files")
                    .items()
                    .for_each(|file| part::file(file, Role::User, out));
            }
            "system" | "synthetic" => out.message(Role::System, json.get("text")),
            "compaction" if !finished => {}
            "compaction" if json.get("summary").is_blank() => {
                out.message(Role::System, part::error(json.get("error")))
            }
            "compaction" => out.message(Role::System, json.get("summary")),
            "shell" => {
                let id = if json.get("callID").is_blank() {
                    &self.id
                } else {
                    json.get("callID").word()
                };
                out.at(Part::Named("call")).call(|| {
                    ToolCall::named("shell", id, "").with_command(&json.get("command").text())
                });
                let output = Some(json.get("output")).filter(|output| output.is_string());
                let (output, exit) = (
                    output.unwrap_or(json.get("output").get("output")),
                    json.get("exit").integer(),
                );
                if finished && (exit.is_some() || !output.is_blank()) {
                    let result = || {
                        ToolResult::new(id, exit.unwrap_or(0) == 0, &output.text(), Diff::default())
                    };
                    out.at(Part::Named("result")).result(Role::Tool, result);
                }
            }
            kind if kind == "idle" || kind == "skill" || kind.ends_with("switched") => {}
            kind => out.unknown(kind),
        }
    }
}

fn assistant(json: Json<'_>, origin: &Origin, finished: bool) -> Vec<Entry> {
    let written = finished || json.get("time").get("streamed").exists();
    let mut parts = json.get("content").items().enumerate().peekable();
    let mut entries = Vec::new();
    while let Some((index, part)) = parts.next() {
        let whole = written || parts.peek().is_some() || part.get("time").get("completed").exists();
        if whole || !part::is_prose(part) {
            let origin = Origin {
                id: format!("{}#{index}", origin.id),
                ..origin.clone()
            };
            entries.extend(Sink::collect(origin, |out| {
                part::write(part, Role::Assistant, out)
            }));
        }
    }
    if finished {
        entries.extend(Sink::collect(origin.clone(), |out| {
            out.at(Part::Whole)
                .message(Role::System, part::error(json.get("error")));
        }));
    }
    entries
}

impl Tables for Messages {
    fn is_intact(&self, db: &Connection, _session: &str) -> rusqlite::Result<bool> {
        self.anchor().map_or(Ok(true), |id| {
            db.prepare("SELECT 1 FROM session_message WHERE id = ?1")?
                .exists([id])
        })
    }

    fn read_on(
        &mut self,
        db: &Connection,
        session: &str,
        spool: &mut Spool,
    ) -> Result<(), TranscriptError> {
        let sql = "SELECT id FROM session_message WHERE session_id = ?1
                   AND (?2 IS NULL OR seq > (SELECT seq FROM session_message WHERE id = ?2)) ORDER BY seq";
        let mut select = db.prepare("SELECT type, data FROM session_message WHERE id = ?1")?;
        for id in database::column::<String>(db, sql, params![session, self.anchor])? {
            let (kind, json) = select.query_row([&id], |row| {
                Ok((database::text(row, "type"), database::text(row, "data")))
            })?;
            self.take(&id, &kind, json.as_bytes(), spool)?;
        }
        Ok(())
    }
}
