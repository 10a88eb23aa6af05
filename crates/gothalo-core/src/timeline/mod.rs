//! The record of how long each agent spent in each status.

mod spans;

use rusqlite::{Connection, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::{Receiver, error::RecvError};

use crate::clock::unix_ms;
use crate::push::cut;
use crate::{AgentChange, Bridge, PaneRef, Result};
use spans::Spans;

/// Entries that are kept, and for how long. The timeline is for the last few days.
const KEPT_ENTRIES: u32 = 1500;
const KEPT_MS: i64 = 72 * 3600 * 1000;
/// Entries in one reading.
const MOST_ENTRIES: u32 = 500;
/// Characters of a title that are kept. An agent sets its own, at any length.
const TITLE_CHARS: usize = 200;

/// The latest changes of status.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Timeline {
    /// Newest first.
    pub entries: Vec<Entry>,
    /// The limit that was applied.
    pub limit: u32,
}

/// One change of one agent's status.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    /// When the bridge saw it, in Unix milliseconds.
    pub ts: i64,
    /// The pane.
    pub pane: PaneRef,
    /// The agent's kind.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub agent: String,
    /// The session's name.
    #[serde(default)]
    pub session: String,
    /// The session-qualified workspace id.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub workspace: String,
    /// The pane's title then.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// The status that it left, unless it had just appeared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The status that it entered, or `gone`.
    pub to: String,
    /// How long it was in `from`, if the bridge saw that begin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prev_ms: Option<i64>,
}

impl Bridge {
    /// The latest changes of one pane or of all: at most `limit`, and never over 500. Herdr is not asked.
    pub async fn timeline(&self, pane: Option<PaneRef>, limit: u32) -> Result<Timeline> {
        let limit = limit.min(MOST_ENTRIES);
        let entries = self
            .0
            .store
            .run(move |db| newest(db, pane.as_ref(), limit, unix_ms()))
            .await?;
        Ok(Timeline { entries, limit })
    }

    pub(crate) fn start_timeline(&self) {
        let changes = self.agent_changes();
        self.background(|bridge| bridge.record_timeline(changes));
    }

    async fn record_timeline(self, mut changes: Receiver<AgentChange>) {
        let stored = self
            .0
            .store
            .run(|db| newest(db, None, KEPT_ENTRIES, unix_ms()))
            .await;
        let stored = stored.inspect_err(|error| tracing::warn!(%error, "cannot read the timeline"));
        let mut spans = Spans::after(stored.unwrap_or_default());
        let mut entries = Vec::new();
        loop {
            match changes.recv().await {
                Ok(change) => entries.extend(entry(&mut spans, &change)),
                Err(RecvError::Lagged(_)) => {
                    changes = changes.resubscribe();
                    for agent in self.agents() {
                        spans.find(agent.pane(), Some(agent.status().as_str()));
                    }
                }
                Err(RecvError::Closed) => return,
            }
            // A burst is written with one flush of the disk.
            if !entries.is_empty() && (changes.is_empty() || entries.len() >= MOST_ENTRIES as usize)
            {
                let entries = std::mem::take(&mut entries);
                if let Err(error) = self
                    .0
                    .store
                    .run(move |db| append(db, &entries, unix_ms()))
                    .await
                {
                    tracing::warn!(%error, "cannot add to the timeline");
                }
            }
        }
    }
}

fn entry(spans: &mut Spans, change: &AgentChange) -> Option<Entry> {
    let agent = change.after.as_ref().or(change.before.as_ref())?;
    let (pane, status) = (
        agent.pane(),
        change.after.as_ref().map(|agent| agent.status().as_str()),
    );
    if change.first_look {
        spans.find(pane, status);
        return None;
    }
    if change.before.is_none() {
        // What was stored about this pane was about an earlier agent.
        spans.find(pane, None);
    }
    Some(Entry {
        agent: agent.kind().into(),
        workspace: agent.workspace(),
        title: cut(agent.title(), TITLE_CHARS),
        ..spans.enter(pane, status, unix_ms())?
    })
}

/// Puts another bridge's history before this one's, as far as it would still be kept.
pub(crate) fn prepend(db: &Connection, mut entries: Vec<Entry>) -> rusqlite::Result<usize> {
    let now = unix_ms();
    let (first_id, first_at): (i64, i64) = db.query_row(
        "SELECT coalesce(min(id), 1), coalesce(min(at), ?) FROM timeline",
        [i64::MAX],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )?;
    entries.retain(|entry| (now - KEPT_MS..first_at).contains(&entry.ts));
    let mut count = 0;
    for mut entry in entries.into_iter().rev().take(KEPT_ENTRIES as usize) {
        count += 1;
        entry.title = cut(&entry.title, TITLE_CHARS);
        insert(db, Some(first_id - count as i64), &entry)?;
    }
    Ok(count)
}

/// Without an id, the entry goes last.
fn insert(db: &Connection, id: Option<i64>, entry: &Entry) -> rusqlite::Result<usize> {
    db.prepare_cached("INSERT INTO timeline VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?
        .execute(params![
            id,
            entry.ts,
            entry.pane.as_str(),
            entry.agent,
            entry.workspace,
            entry.title,
            entry.from,
            entry.to,
            entry.prev_ms
        ])
}

fn append(db: &mut Connection, entries: &[Entry], now: i64) -> rusqlite::Result<()> {
    let tx = db.transaction()?;
    for entry in entries {
        insert(&tx, None, entry)?;
    }
    let prune = "DELETE FROM timeline WHERE at < ? OR id <= (SELECT max(id) FROM timeline) - ?";
    tx.execute(prune, params![now - KEPT_MS, KEPT_ENTRIES])?;
    tx.commit()
}

fn newest(
    db: &Connection,
    pane: Option<&PaneRef>,
    limit: u32,
    now: i64,
) -> rusqlite::Result<Vec<Entry>> {
    let mut query = db.prepare_cached(
        "SELECT * FROM timeline WHERE at >= ?1 AND (?2 IS NULL OR pane = ?2) ORDER BY id DESC LIMIT ?3",
    )?;
    let rows = query.query_map(
        params![now - KEPT_MS, pane.map(PaneRef::as_str), limit],
        |row| {
            let pane = PaneRef::from(row.get::<_, String>(2)?);
            Ok(Entry {
                ts: row.get(1)?,
                session: pane.session().into(),
                pane,
                agent: row.get(3)?,
                workspace: row.get(4)?,
                title: row.get(5)?,
                from: row.get(6)?,
                to: row.get(7)?,
                prev_ms: row.get(8)?,
            })
        },
    );
    rows?.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    #[tokio::test]
    async fn only_the_newest_1500_entries_of_the_last_72_hours_are_kept() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path().into()).await.unwrap();
        let entries: Vec<_> = (0..1600)
            .flat_map(|ts| Spans::default().enter(&"w1:p1".into(), Some("idle"), ts))
            .collect();
        let ends = store.run(move |db| {
            append(db, &entries, 1600)?;
            let oldest = |now| newest(db, None, u32::MAX, now).map(|kept| kept[kept.len() - 1].ts);
            Ok([oldest(1600)?, oldest(KEPT_MS + 700)?])
        });
        assert_eq!(ends.await.unwrap(), [100, 700]);
    }
}
