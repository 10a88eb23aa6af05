//! The record of each decision and each delivery, which is also the list of what is still owed.

use rusqlite::{Connection, OptionalExtension, Result, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::policy::{Memory, Verdict};
use super::roster::{self, Recipient};
use super::sql::{Text, column};
use crate::PaneRef;
use crate::push::{Fate, Outcome, Service, cut};

/// Decisions that are kept: some days of a busy herd. Outstanding alerts are kept besides.
const KEPT: i64 = 5000;
/// Characters of a title that are kept. An agent sets its own, at any length.
const TITLE_CHARS: usize = 200;

/// One change of an agent, and what was done about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LogEntry {
    /// Its number, which an alert carries as `id`.
    pub id: i64,
    /// When it was decided, in Unix milliseconds.
    pub ts: i64,
    /// The pane.
    pub pane: PaneRef,
    /// The agent's kind, or empty.
    pub agent: String,
    /// The pane's title then, or empty.
    pub title: String,
    /// The state that the agent left, unless it had just appeared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The state that it entered: a status, `needs_input` or `gone`.
    pub to: String,
    /// What was decided.
    pub decision: Decision,
    /// Why.
    pub reason: String,
    /// For an alert that is no longer outstanding, when and why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<Ending>,
    /// What each recipient was sent, or why it was not.
    pub deliveries: Vec<Delivery>,
}

/// What the policy made of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decision {
    /// An alert was raised. Its deliveries say whom it reached.
    Alerted,
    /// An alert was put off. A later entry says what became of it.
    Held,
    /// No alert was called for.
    Skipped,
}

/// The end of an alert.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ending {
    /// When, in Unix milliseconds.
    pub ts: i64,
    /// Why.
    pub reason: String,
}

/// One message to one recipient.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Delivery {
    /// The device's id, or `ntfy`.
    pub device: String,
    /// Its name.
    pub name: String,
    /// The service, unless the device has no address at any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<Service>,
    /// Which message it was.
    pub purpose: Purpose,
    /// When the outcome came, in Unix milliseconds.
    pub ts: i64,
    /// What became of it.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// When the device said that it had arrived.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub acknowledged_ts: Option<i64>,
}

/// What a message was for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Purpose {
    /// To tell.
    Alert,
    /// To tell again.
    Reminder,
    /// To take the notification down.
    Dismiss,
}

/// The agent that a decision is about.
#[derive(Debug, Clone)]
pub(super) struct About {
    pub(super) pane: PaneRef,
    pub(super) agent: String,
    pub(super) title: String,
}

/// Names one row of the deliveries.
#[derive(Debug, Clone)]
pub(super) struct Slot {
    pub(super) alert: i64,
    pub(super) to: Recipient,
    pub(super) purpose: Purpose,
}

/// Logs a decision and gives its id. An alert ends the one before it, and is owed to everyone.
pub(super) fn decide(
    db: &Connection,
    about: &About,
    verdict: &Verdict,
    ntfy: bool,
    now: i64,
) -> Result<i64> {
    let Verdict {
        from,
        to,
        decision,
        reason,
    } = verdict;
    let (pane, title) = (about.pane.as_str(), cut(&about.title, TITLE_CHARS));
    let mut recipients = Vec::new();
    let mut reason = reason.clone();
    if *decision == Decision::Alerted {
        end(db, &about.pane, "a newer alert took its place", now)?;
        recipients = roster::everyone(db, ntfy)?;
        if recipients.is_empty() {
            reason += ", but no device is paired";
        }
    }
    db.prepare_cached(
        "INSERT INTO alerts (at, pane, agent, title, from_state, to_state, decision, reason)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    )?
    .execute(params![
        now,
        pane,
        about.agent,
        title,
        from,
        to,
        Text(decision),
        reason
    ])?;
    let id = db.last_insert_rowid();
    for (owner, name, service) in recipients {
        let (result, detail) = match service {
            Some(_) => (Fate::Pending, ""),
            None => (Fate::Skipped, "it has no push token or subscription"),
        };
        db.execute(
            "INSERT INTO alert_deliveries VALUES (?, ?, ?, ?, 'alert', ?, ?, ?, NULL, NULL)",
            params![id, owner, name, Text(service), now, Text(result), detail],
        )?;
    }
    db.prepare_cached(
        "DELETE FROM alerts WHERE id <= ? AND (decision != 'alerted' OR ended_at NOT NULL)",
    )?
    .execute([id - KEPT])?;
    Ok(id)
}

pub(super) fn outstanding(db: &Connection, pane: &PaneRef) -> Result<Option<i64>> {
    let query =
        "SELECT id FROM alerts WHERE pane = ? AND decision = 'alerted' AND ended_at IS NULL";
    db.query_row(query, [pane.as_str()], |row| row.get(0))
        .optional()
}

/// Ends a pane's outstanding alert, if it has one.
pub(super) fn end(db: &Connection, pane: &PaneRef, reason: &str, now: i64) -> Result<()> {
    if let Some(id) = outstanding(db, pane)? {
        db.execute(
            "UPDATE alerts SET ended_at = ?, end_reason = ? WHERE id = ?",
            params![now, reason, id],
        )?;
        db.execute(
            "UPDATE alert_deliveries SET result = 'skipped', detail = ltrim(detail || '; the alert ended first', '; ')
             WHERE alert = ? AND result = 'pending'",
            [id],
        )?;
    }
    Ok(())
}

/// Those to whom an alert is or was owed.
pub(super) fn recipients(db: &Connection, alert: i64) -> Result<Vec<Recipient>> {
    let query = "SELECT owner, service FROM alert_deliveries WHERE alert = ? AND purpose = 'alert' AND service != ''";
    let recipient = |row: &rusqlite::Row<'_>| {
        Ok(Recipient {
            owner: row.get(0)?,
            service: column(row, 1)?,
        })
    };
    db.prepare_cached(query)?
        .query_map([alert], recipient)?
        .collect()
}

/// What became of a message, and when.
pub(super) fn progress(db: &Connection, slot: &Slot) -> Result<Option<(Fate, i64)>> {
    let query = "SELECT result, at FROM alert_deliveries WHERE (alert, owner, service, purpose) = (?, ?, ?, ?)";
    let key = params![
        slot.alert,
        slot.to.owner,
        Text(slot.to.service),
        Text(slot.purpose)
    ];
    db.query_row(query, key, |row| Ok((column(row, 0)?, row.get(1)?)))
        .optional()
}

/// Notes an outcome, unless its alert has left the log. `receipt` is the hash of a new receipt.
pub(super) fn record(
    db: &Connection,
    slot: &Slot,
    outcome: &Outcome,
    receipt: Option<[u8; 32]>,
    now: i64,
) -> Result<()> {
    let Slot { alert, to, purpose } = slot;
    db.execute(
        "INSERT INTO alert_deliveries
         SELECT alert, owner, name, service, ?4, ?5, ?6, ?7, ?8, NULL
         FROM alert_deliveries JOIN alerts ON id = alert
         WHERE (alert, owner, service, purpose) = (?1, ?2, ?3, 'alert') AND (?6 != 'pending' OR ended_at IS NULL)
         ON CONFLICT (alert, owner, service, purpose)
         DO UPDATE SET at = ?5, result = ?6, detail = ?7, receipt_hash = coalesce(?8, receipt_hash)",
        params![alert, to.owner, Text(to.service), Text(purpose), now, Text(outcome.result), outcome.detail, receipt],
    )
    .map(drop)
}

/// The newest entries first.
pub(super) fn entries(
    db: &Connection,
    pane: Option<&PaneRef>,
    limit: u32,
) -> Result<Vec<LogEntry>> {
    let mut query = db.prepare_cached(
        "SELECT * FROM alerts WHERE ?1 IS NULL OR pane = ?1 ORDER BY id DESC LIMIT ?2",
    )?;
    let rows = query.query_map(params![pane.map(PaneRef::as_str), limit], |row| {
        let ended = row.get::<_, Option<_>>(9)?.zip(row.get(10)?);
        Ok(LogEntry {
            id: row.get(0)?,
            ts: row.get(1)?,
            pane: row.get::<_, String>(2)?.into(),
            agent: row.get(3)?,
            title: row.get(4)?,
            from: row.get(5)?,
            to: row.get(6)?,
            decision: column(row, 7)?,
            reason: row.get(8)?,
            ended: ended.map(|(ts, reason)| Ending { ts, reason }),
            deliveries: deliveries(db, row.get(0)?)?,
        })
    });
    rows?.collect()
}

pub(super) fn deliveries(db: &Connection, alert: i64) -> Result<Vec<Delivery>> {
    let mut query =
        db.prepare_cached("SELECT * FROM alert_deliveries WHERE alert = ? ORDER BY rowid")?;
    let rows = query.query_map([alert], |row| {
        Ok(Delivery {
            device: row.get(1)?,
            name: row.get(2)?,
            service: column(row, 3)?,
            purpose: column(row, 4)?,
            ts: row.get(5)?,
            outcome: Outcome {
                result: column(row, 6)?,
                detail: row.get(7)?,
            },
            acknowledged_ts: row.get(9)?,
        })
    });
    rows?.collect()
}

pub(super) fn memories(db: &Connection) -> Result<Vec<(PaneRef, Memory)>> {
    let memory = |row: &rusqlite::Row<'_>| Ok((row.get::<_, String>(0)?.into(), column(row, 1)?));
    db.prepare("SELECT pane, memory FROM alert_memory")?
        .query_map([], memory)?
        .collect()
}

pub(super) fn remember(db: &Connection, pane: &PaneRef, memory: Option<&Memory>) -> Result<()> {
    let pane = pane.as_str();
    match memory {
        Some(memory) => db.execute(
            "REPLACE INTO alert_memory VALUES (?, ?)",
            params![pane, Text(memory)],
        ),
        None => db.execute("DELETE FROM alert_memory WHERE pane = ?", [pane]),
    }
    .map(drop)
}
