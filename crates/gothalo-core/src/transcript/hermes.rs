//! Hermes: the `messages` table of `<home>/state.db`, to which finished messages are appended.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, Row, params};

use super::TranscriptError;
use super::database::{self, Tables, text};
use super::diff::Diff;
use super::entry::{EntryKind, Role, ToolCall, ToolResult};
use super::json::{Json, Parser};
use super::sink::{Origin, Record, Sink};
use super::spool::Spool;
use super::store::list;
use super::tool::content_text;
use super::twins::digest;

/// Marks content that is a list of blocks, in JSON.
const STRUCTURED: &str = "\0json:";
/// How the summary starts that Hermes writes when it compacts a conversation.
const SUMMARIES: &[&str] = &["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[PRIOR CONTEXT"];
/// How the notices start that Hermes writes in the user's name.
const NOTICES: &[&str] = &["[ASYNC DELEGATION", "[SYSTEM:", "[System:"];

/// The sessions in a database, the newest first.
pub(super) fn sessions(path: &Path) -> Result<Vec<String>, TranscriptError> {
    Ok(database::column(
        &database::open(path)?,
        "SELECT id FROM sessions ORDER BY rowid DESC",
        [],
    )?)
}

/// The database that has a session. Each profile has its own, and Hermes picks one after it starts,
/// so its environment does not tell which.
pub(super) fn find(home: &Path, id: &str) -> Result<Option<PathBuf>, TranscriptError> {
    let homes = [vec![home.to_owned()], list(&home.join("profiles"))].concat();
    for path in homes
        .iter()
        .map(|home| home.join("state.db"))
        .filter(|path| path.exists())
    {
        if database::open(&path)?
            .prepare("SELECT 1 FROM sessions WHERE id = ?1")?
            .exists([id])?
        {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

#[derive(Default)]
pub(super) struct Hermes {
    /// The id of the last row read, and how many were read.
    last: i64,
    rows: i64,
    digests: HashSet<u64>,
}

struct Message {
    role: String,
    content: String,
    reasoning: String,
    calls: String,
    call_id: String,
    seconds: Option<f64>,
    /// Whether it was written together with its neighbour, a microsecond apart.
    in_batch: bool,
}

/// The condition for the rows of a session that are part of its conversation. Compaction puts rows
/// out of the model's sight, but they were still said. Rows that were undone are left out.
fn shown(db: &Connection) -> rusqlite::Result<&'static str> {
    let columns = database::columns(db, "messages")?;
    let has = |name: &str| columns.iter().any(|column| column == name);
    Ok(match (has("active"), has("compacted")) {
        (true, true) => "session_id = ?1 AND (active = 1 OR compacted = 1)",
        (true, false) => "session_id = ?1 AND active = 1",
        _ => "session_id = ?1",
    })
}

impl Tables for Hermes {
    fn is_intact(&self, db: &Connection, session: &str) -> rusqlite::Result<bool> {
        let sql = format!(
            "SELECT count(*) FROM messages WHERE {} AND id <= ?2",
            shown(db)?
        );
        db.query_row(&sql, params![session, self.last], |row| {
            Ok(row.get::<_, i64>(0)? == self.rows)
        })
    }

    fn read_on(
        &mut self,
        db: &Connection,
        session: &str,
        spool: &mut Spool,
    ) -> Result<(), TranscriptError> {
        let sql = format!(
            "SELECT id FROM messages WHERE {} AND id > ?2 ORDER BY id",
            shown(db)?
        );
        let mut select = db.prepare(
            "SELECT *, EXISTS (SELECT 1 FROM messages AS other WHERE other.id IN (m.id - 1, m.id + 1)
                 AND abs(other.timestamp - m.timestamp) BETWEEN 1e-7 AND 2e-6) AS in_batch
             FROM messages AS m WHERE id = ?1",
        )?;
        for id in database::column::<i64>(db, &sql, params![session, self.last])? {
            let message = select.query_row([id], |row| Ok(Message::of(row)))?;
            (self.last, self.rows) = (id, self.rows + 1);
            // Compaction appends, in one batch, copies of the messages that the model keeps.
            if !self.digests.insert(message.digest()) && message.in_batch {
                continue;
            }
            let ts = super::text::time(message.seconds.map(|seconds| (seconds * 1000.0) as i64));
            let origin = Origin {
                id: id.to_string(),
                ts,
                ..Origin::default()
            };
            for entry in Sink::collect(origin, |out| message.write(out)) {
                spool.push(entry)?;
            }
        }
        Ok(())
    }
}

impl Message {
    fn of(row: &Row<'_>) -> Self {
        Self {
            role: text(row, "role"),
            content: text(row, "content"),
            reasoning: text(row, "reasoning"),
            calls: text(row, "tool_calls"),
            call_id: text(row, "tool_call_id"),
            seconds: row.get("timestamp").ok(),
            in_batch: row.get("in_batch").unwrap_or(false),
        }
    }

    /// The same for a message and its copy, in which arguments and output may have been shortened.
    fn digest(&self) -> u64 {
        let mut parser = Parser::default();
        let call = parser
            .lenient(self.calls.as_bytes())
            .items()
            .next()
            .unwrap_or_default();
        let names = [call.get("id").word(), &self.call_id, &self.content];
        digest(&self.role)
            ^ digest(
                names
                    .into_iter()
                    .find(|name| !name.is_empty())
                    .unwrap_or_default(),
            )
    }

    fn write(&self, out: &mut Record<'_>) {
        let starts = |starts: &[&str]| starts.iter().any(|start| self.content.starts_with(start));
        let (mut parser, mut calls) = (Parser::default(), Parser::default());
        let blocks = self
            .content
            .strip_prefix(STRUCTURED)
            .and_then(|json| parser.parse(json.as_bytes()));
        let role = match &*self.role {
            "session_meta" => return,
            "tool" => return out.result(Role::Tool, || self.result(blocks)),
            "user" if starts(NOTICES) => Role::System,
            "user" => Role::User,
            "assistant" => Role::Assistant,
            other if self.content.trim().is_empty() => return out.unknown(other),
            _ => return out.placeholder(&self.content),
        };
        out.write(Role::Assistant, EntryKind::Thinking, &self.reasoning);
        match blocks {
            _ if starts(SUMMARIES) => out.say(Role::System, "Conversation compacted"),
            None => out.say(role, &self.content),
            Some(blocks) => blocks
                .items()
                .for_each(|block| match block.get("type").word() {
                    kind if kind.contains("image") => out.image(role),
                    _ => out.message(role, block.get("text")),
                }),
        }
        match calls.parse(self.calls.as_bytes()) {
            Some(calls) => calls.items().for_each(|item| out.call(|| call(item))),
            None if self.calls.trim().is_empty() => {}
            None => out.unknown(""),
        }
    }

    /// Most tools answer with a JSON object, of which a person wants one member.
    fn result(&self, blocks: Option<Json<'_>>) -> ToolResult {
        let mut parser = Parser::default();
        let json = parser.lenient(self.content.as_bytes());
        let error = json.get("error");
        let failed = self.content.starts_with("Error executing tool")
            || !error.is_blank()
            || json.get("success").is_false()
            || json
                .get("exit_code")
                .integer()
                .is_some_and(|code| code != 0);
        let told = [
            json.first_of(&["output", "content", "user_response"]),
            error,
        ];
        let diff = Diff::unified(&json.get("diff").text());
        let output = match blocks {
            Some(blocks) => content_text(if blocks.is_object() {
                blocks.get("content")
            } else {
                blocks
            }),
            None if told.iter().any(|text| text.is_string()) || !diff.text.is_empty() => {
                told.map(Json::text).join("\n")
            }
            None => self.content.clone(),
        };
        ToolResult::new(&self.call_id, !failed, &output, diff)
    }
}

fn call(item: Json<'_>) -> ToolCall {
    let function = item.get("function");
    let (name, arguments) = (
        function.get("name").text(),
        function.get("arguments").text(),
    );
    let named = if item.get("call_id").is_blank() {
        "id"
    } else {
        "call_id"
    };
    let id = item.get(named).text();
    match Parser::default().parse(arguments.as_bytes()) {
        Some(input) => ToolCall::new(&name, &id, input),
        None => ToolCall::named(&name, &id, &arguments),
    }
}
