//! OpenCode 1's `part` table, whose rows are updated in place until they are finished.

use std::collections::{BTreeMap, HashSet};

use rusqlite::{Connection, OptionalExtension, params};

use super::part;
use crate::transcript::database::{self, Tables};
use crate::transcript::entry::Role;
use crate::transcript::json::Parser;
use crate::transcript::sink::{Origin, Sink};
use crate::transcript::spool::Spool;
use crate::transcript::{TranscriptError, text};

/// Prose that does not say when it ends is taken as whole after this many milliseconds without a
/// change. It is within [`database::SETTLING`], so a refresh comes after it.
const QUIET: u64 = 1_200;

#[derive(Default)]
pub(in crate::transcript) struct Parts {
    /// The row id and the id of the part inserted last. Ids are made before their rows are, so only
    /// row ids tell what is new.
    last: Option<(i64, String)>,
    rows: i64,
    /// The parts that may have more to give, with the ids of the entries that they have given.
    open: BTreeMap<String, HashSet<String>>,
}

struct Row {
    message_id: String,
    part: String,
    message: String,
    updated: i64,
}

impl Tables for Parts {
    fn is_intact(&self, db: &Connection, session: &str) -> rusqlite::Result<bool> {
        let Some((row, id)) = &self.last else {
            return Ok(true);
        };
        let sql =
            "SELECT count(*) = ?4 AND EXISTS (SELECT 1 FROM part WHERE rowid = ?2 AND id = ?3)
                   FROM part WHERE session_id = ?1 AND rowid <= ?2";
        db.query_row(sql, params![session, row, id, self.rows], |row| row.get(0))
    }

    fn read_on(
        &mut self,
        db: &Connection,
        session: &str,
        spool: &mut Spool,
    ) -> Result<(), TranscriptError> {
        let after = self.last.as_ref().map_or(i64::MIN, |last| last.0);
        let new: Vec<(i64, String)> = db
            .prepare(
                "SELECT rowid, id FROM part WHERE session_id = ?1 AND rowid > ?2 ORDER BY rowid",
            )?
            .query_map(params![session, after], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        self.rows += new.len() as i64;
        self.last = new.last().cloned().or(self.last.take());
        self.open
            .extend(new.into_iter().map(|(_, id)| (id, HashSet::new())));

        let mut select = db.prepare(
            "SELECT part.message_id, part.data AS part, message.data AS message, part.time_updated
             FROM part JOIN message ON message.id = part.message_id WHERE part.id = ?1",
        )?;
        // A message in which prose is still being written, which holds back the parts after it.
        let mut writing = None;
        for id in self.open.keys().cloned().collect::<Vec<_>>() {
            let row = select.query_row([&id], |row| {
                let [message_id, part, message] =
                    ["message_id", "part", "message"].map(|name| database::text(row, name));
                Ok(Row {
                    message_id,
                    part,
                    message,
                    updated: row.get(3).unwrap_or(0),
                })
            });
            match row.optional()? {
                None => drop(self.open.remove(&id)),
                Some(row) if writing.as_ref() == Some(&row.message_id) => {}
                Some(row) => {
                    if !self.copy(db, session, &id, &row, spool)? {
                        writing = Some(row.message_id);
                    }
                }
            }
        }
        Ok(())
    }
}

impl Parts {
    /// Copies what a part has to give, unless it is prose that is still being written.
    fn copy(
        &mut self,
        db: &Connection,
        session: &str,
        id: &str,
        row: &Row,
        spool: &mut Spool,
    ) -> Result<bool, TranscriptError> {
        let (mut one, mut other) = (Parser::default(), Parser::default());
        let (part, message) = (
            one.lenient(row.part.as_bytes()),
            other.lenient(row.message.as_bytes()),
        );
        let role = match message.get("role").word() {
            "user" => Role::User,
            "assistant" => Role::Assistant,
            _ => Role::System,
        };
        let completed = role != Role::Assistant || message.get("time").get("completed").exists();
        if part::is_prose(part) && !completed && !part.get("time").get("end").exists() {
            let quiet = !part.get("time").exists()
                && jiff::Timestamp::now()
                    .as_millisecond()
                    .abs_diff(row.updated)
                    > QUIET;
            if !quiet && !is_superseded(db, session, &row.message_id)? {
                return Ok(false);
            }
        }
        let ts = text::time(message.get("time").get("created").integer());
        let origin = Origin {
            id: id.to_owned(),
            parent: row.message_id.clone(),
            ts,
        };
        let entries = Sink::collect(origin, |out| part::write(part, role, out));
        spool.push_new(entries, self.open.entry(id.to_owned()).or_default())?;
        if !part::is_running(part) {
            self.open.remove(id);
        }
        Ok(true)
    }
}

/// Whether the model has begun a later message, as it does after OpenCode was killed in this one.
fn is_superseded(db: &Connection, session: &str, message_id: &str) -> rusqlite::Result<bool> {
    let sql = "SELECT 1 FROM part JOIN message ON message.id = part.message_id
               WHERE part.session_id = ?1 AND part.message_id > ?2 AND instr(message.data, '\"assistant\"')";
    db.prepare(sql)?.exists([session, message_id])
}
