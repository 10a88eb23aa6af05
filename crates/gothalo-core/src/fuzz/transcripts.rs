//! Any bytes as an agent's store. The first byte says which.
//!
//! For a log, the rest is the file. For a database it is rows, each ended by [`ROW`], of cells that
//! are joined by [`CELL`] and start with the table's number.

use std::fs;
use std::path::Path;

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::{fixtures, text_of};
use crate::transcript::{Entry, read_store};

/// In Claude Code's log it comes before a subagent's description, and again before its log.
const ROW: u8 = 0x1e;
const CELL: u8 = 0x1f;
/// The first of these repeats the bytes after it until the line is too long to be read whole.
const STRETCH: u8 = 0x01;
const STRETCHED: usize = 300 << 10;
/// Lines or rows in one seed: enough for a call and its result.
const SEED_RECORDS: usize = 4;
/// Characters of a message.
const MESSAGE: usize = 20_000;

const LOGS: [&str; 3] = ["claude", "codex", "pi"];

struct Database {
    kind: &'static str,
    fixture: &'static str,
    sessions: &'static str,
    /// Each with the columns that an input fills.
    tables: &'static [(&'static str, &'static str)],
    /// The column by which the rows of all tables are in order.
    time: &'static str,
}

const DATABASES: [Database; 3] = [
    Database {
        kind: "hermes",
        fixture: include_str!("../../tests/transcripts/hermes/tour.sql"),
        sessions: "sessions",
        tables: &[(
            "messages",
            "role, content, tool_call_id, tool_calls, tool_name, timestamp, reasoning, reasoning_content, active, compacted",
        )],
        time: "timestamp",
    },
    Database {
        kind: "opencode",
        fixture: include_str!("../../tests/transcripts/opencode/messages.sql"),
        sessions: "session_v2",
        tables: &[(
            "session_message",
            "id, type, seq, time_created, time_updated, data",
        )],
        time: "time_created",
    },
    Database {
        kind: "opencode",
        fixture: include_str!("../../tests/transcripts/opencode/parts.sql"),
        sessions: "session",
        tables: &[
            ("message", "id, time_created, time_updated, data"),
            ("part", "id, message_id, time_created, time_updated, data"),
        ],
        time: "time_created",
    },
];

/// Every recorded store, a few records at a time.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    let mut add = |store: usize, records: &[Vec<u8>]| {
        let seed = |records: &[Vec<u8>]| [vec![store as u8], records.concat()].concat();
        seeds.extend(records.chunks(SEED_RECORDS).map(seed));
    };
    for (store, kind) in LOGS.iter().enumerate() {
        for file in fixtures(&format!("transcripts/{kind}"), "jsonl") {
            let text = text_of(&file);
            let lines: Vec<_> = text.split_inclusive('\n').map(Vec::from).collect();
            add(store, &lines);
        }
    }
    for file in fixtures("transcripts/claude/foreground/subagents", "jsonl") {
        let about = text_of(&file.with_extension("meta.json"));
        let log = text_of(&file);
        add(0, &[format!("\x1e{about}\x1e{log}").into()]);
    }
    let long = b"{\"type\":\"user\",\"message\":{\"content\":\"\x01a \\\"b\\\" \"}}\n";
    add(0, &[long.into()]);
    for (store, database) in DATABASES.iter().enumerate() {
        add(LOGS.len() + store, &database.recorded_rows());
    }
    seeds
}

/// Reads the store from end to end.
pub fn check(data: &[u8]) {
    let Some((&store, data)) = data.split_first() else {
        return;
    };
    let directory = tempfile::tempdir().expect("a directory");
    let file = directory.path().join("s.jsonl");
    let store = usize::from(store) % (LOGS.len() + DATABASES.len());
    let entries = match LOGS.get(store) {
        Some(kind) => read_log(kind, &file, data),
        None => DATABASES[store - LOGS.len()].read(&file, data),
    };
    for (entry, seq) in entries.iter().zip(1..) {
        assert_eq!(entry.seq, seq);
        assert!(entry.text.chars().count() <= MESSAGE);
        let sent = serde_json::to_vec(entry).expect("an entry is JSON");
        assert_eq!(serde_json::from_slice(&sent).ok().as_ref(), Some(entry));
    }
}

fn read_log(kind: &str, file: &Path, data: &[u8]) -> Vec<Entry> {
    let mut parts = data.splitn(3, |byte| *byte == ROW);
    let log = stretch(parts.next().unwrap_or_default());
    fs::write(file, [&log[..], b"\n{\"type\":\"last\"}\n"].concat()).expect("a log");
    if let (Some(about), Some(log)) = (parts.next(), parts.next()) {
        let subagents = file.with_extension("").join("subagents");
        fs::create_dir_all(&subagents).expect("a directory");
        fs::write(subagents.join("agent-a1.meta.json"), about).expect("a description");
        fs::write(subagents.join("agent-a1.jsonl"), log).expect("a log");
    }
    // A page that disagrees with the index is an error here.
    let entries = read_store(kind, file, None).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.expect("any log can be read");
    let last = entries.last().map(|entry| entry.text.as_str());
    assert_eq!(last, Some("[unknown record: last]"), "damage spreads");
    entries
}

fn stretch(log: &[u8]) -> Vec<u8> {
    const PIECE: usize = 8;
    let at = log.iter().position(|byte| *byte == STRETCH);
    match at.and_then(|at| Some((at, log.get(at + 1..at + 1 + PIECE)?))) {
        Some((at, piece)) if !piece.contains(&b'\n') => {
            [&log[..at], &piece.repeat(STRETCHED / PIECE), &log[at + 1..]].concat()
        }
        _ => log.to_vec(),
    }
}

impl Database {
    fn read(&self, file: &Path, data: &[u8]) -> Vec<Entry> {
        self.write(file, data).expect("a database");
        // A cell of the wrong type is a fault of the store, which is reported.
        let Ok(entries) = read_store(self.kind, file, None) else {
            return Vec::new();
        };
        entries.collect::<Result<_, _>>().expect("what was copied")
    }

    fn write(&self, file: &Path, data: &[u8]) -> rusqlite::Result<()> {
        let db = Connection::open(file)?;
        db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")?;
        for create in self.fixture.lines().filter(|l| l.starts_with("CREATE ")) {
            db.execute_batch(create)?;
        }
        db.execute_batch(&format!("INSERT INTO {} (id) VALUES ('s')", self.sessions))?;
        for row in data.split(|byte| *byte == ROW) {
            let mut cells = row.split(|byte| *byte == CELL);
            let Some(&[number]) = cells.next() else {
                continue;
            };
            let (table, columns) = self.tables[usize::from(number) % self.tables.len()];
            let count = columns.split(',').count();
            let marks = ", CAST(? AS TEXT)".repeat(count);
            let sql = format!(
                "INSERT OR IGNORE INTO {table} (session_id, {columns}) VALUES ('s'{marks})"
            );
            let cells = (0..count).map(|_| cells.next().filter(|cell| !cell.is_empty()));
            db.prepare_cached(&sql)?.execute(params_from_iter(cells))?;
        }
        db.execute_batch("COMMIT")
    }

    fn recorded_rows(&self) -> Vec<Vec<u8>> {
        let read = || -> rusqlite::Result<Vec<(f64, Vec<u8>)>> {
            let db = Connection::open_in_memory()?;
            db.execute_batch(self.fixture)?;
            let mut rows = Vec::new();
            for ((table, columns), number) in self.tables.iter().zip(b'0'..) {
                let sql = format!("SELECT {}, {columns} FROM {table}", self.time);
                let mut select = db.prepare(&sql)?;
                let (count, mut found) = (select.column_count(), select.query([])?);
                while let Some(row) = found.next()? {
                    let mut bytes = vec![number];
                    for column in 1..count {
                        bytes.push(CELL);
                        bytes.extend(cell(row.get(column)?));
                    }
                    bytes.push(ROW);
                    rows.push((row.get(0)?, bytes));
                }
            }
            Ok(rows)
        };
        let mut rows = read().expect("a recorded database");
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        rows.into_iter().map(|(_, row)| row).collect()
    }
}

fn cell(value: Value) -> Vec<u8> {
    match value {
        Value::Null => Vec::new(),
        Value::Integer(number) => number.to_string().into(),
        Value::Real(number) => number.to_string().into(),
        Value::Text(text) => text.into(),
        Value::Blob(bytes) => bytes,
    }
}

#[test]
fn the_seeds_of_every_store_hold_a_conversation() {
    let seeds = seeds();
    for (store, database) in DATABASES.iter().enumerate() {
        let own = seeds.iter().filter(|s| s[0] == (LOGS.len() + store) as u8);
        let entries = own.flat_map(|seed| {
            let directory = tempfile::tempdir().expect("a directory");
            database.read(&directory.path().join("db"), &seed[1..])
        });
        let calls = entries.filter(|entry| entry.tool.is_some());
        assert_ne!(calls.count(), 0, "{}", database.sessions);
    }
}
