//! The audit log: who did what to which pane, and what came of it.
//!
//! An entry has no field that could hold typed text. Even an error's sentence is left out, since it
//! may quote the request.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::{Connection, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::alerts::TestAlert;
use crate::auth::PairingCode;
use crate::git::DeletedBranch;
use crate::lifecycle::{PaneMade, Restarted, Started};
use crate::machine::Uploaded;
use crate::{
    Answered, Approval, Bridge, Caller, Device, DeviceId, Error, ErrorKind, PaneRef, Result, Sent,
};

/// Entries that are kept. Past this the oldest goes.
const KEPT: i64 = 100_000;
/// Entries in one reading.
const MOST_ENTRIES: u32 = 10_000;
/// Characters of a target. It comes from a request, and a real one is far shorter.
const MAX_TARGET: usize = 256;

/// One deed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "AuditEntry")]
#[non_exhaustive]
pub struct Entry {
    /// When it ended.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Timestamp,
    /// Who did it. The admin token has no device.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<DeviceId>,
    /// That device's name, or `admin`.
    pub name: String,
    /// What was done, such as `approve`.
    pub action: String,
    /// The pane, tab, workspace, branch or device that it was done to; empty if there is none.
    pub target: String,
    /// What came of it.
    pub outcome: Outcome,
}

/// What came of a deed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "AuditOutcome")]
#[non_exhaustive]
pub enum Outcome {
    /// It was carried out.
    Done,
    /// It was begun and then stopped, as when Enter is held back or a first message is not sent.
    Partial,
    /// It made no sense or was unsafe just then, as with an approval of a prompt that had gone.
    Refused,
    /// The caller may not do it.
    Denied,
    /// The backend or the disk failed. Some of it may have happened.
    Failed,
}

impl Outcome {
    const ALL: [Self; 5] = [
        Self::Done,
        Self::Partial,
        Self::Refused,
        Self::Denied,
        Self::Failed,
    ];

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Partial => "partial",
            Self::Refused => "refused",
            Self::Denied => "denied",
            Self::Failed => "failed",
        }
    }

    fn partial_if(partial: bool) -> Self {
        if partial { Self::Partial } else { Self::Done }
    }
}

impl From<&Error> for Outcome {
    fn from(error: &Error) -> Self {
        match error.kind() {
            ErrorKind::Unauthorized | ErrorKind::Forbidden => Self::Denied,
            ErrorKind::Backend | ErrorKind::Unavailable | ErrorKind::Internal => Self::Failed,
            _ => Self::Refused,
        }
    }
}

/// The result of a write, as the audit log sees it.
pub trait Audited {
    /// What it amounts to.
    fn outcome(&self) -> Outcome {
        Outcome::Done
    }

    /// The pane that the write made, which is then its target.
    fn pane(&self) -> Option<&PaneRef> {
        None
    }
}

impl Audited for () {}
impl Audited for String {}
impl Audited for Option<String> {}
impl Audited for Value {}
impl Audited for Device {}
impl Audited for PairingCode {}
impl Audited for Uploaded {}
impl Audited for DeletedBranch {}
impl Audited for TestAlert {}

impl Audited for Approval {
    fn outcome(&self) -> Outcome {
        if *self == Self::Applied {
            Outcome::Done
        } else {
            Outcome::Refused
        }
    }
}

impl Audited for Answered {
    fn outcome(&self) -> Outcome {
        self.approval.outcome()
    }
}

impl Audited for Sent {
    fn outcome(&self) -> Outcome {
        Outcome::partial_if(self.reason.is_some())
    }
}

impl Audited for PaneMade {
    fn pane(&self) -> Option<&PaneRef> {
        Some(&self.pane_id)
    }
}

impl Audited for Started {
    fn outcome(&self) -> Outcome {
        Outcome::partial_if(self.prompt.prompt_error.is_some())
    }

    fn pane(&self) -> Option<&PaneRef> {
        self.pane.pane()
    }
}

impl Audited for Restarted {
    fn outcome(&self) -> Outcome {
        Outcome::partial_if(self.prompt.prompt_error.is_some())
    }
}

/// Which entries to read.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct Filter {
    /// Only those with this target.
    pub pane: Option<String>,
    /// Only those of the device with this id.
    pub device: Option<String>,
    /// The latest so many: 100 by default, and at most 10,000.
    pub limit: Option<u32>,
}

/// Entries on their way to the store. A reply never waits for the disk on their account, and the
/// limits on writes bound how many gather.
#[derive(Default)]
pub(crate) struct Unsaved(Arc<Mutex<Vec<Entry>>>);

impl Bridge {
    /// Does a write for `caller`, if it may, and records it. Both finish even if the caller goes away.
    pub async fn audited<T, F>(
        &self,
        caller: &Caller,
        action: &str,
        target: &str,
        write: impl FnOnce(Self) -> F,
    ) -> Result<T>
    where
        T: Audited + Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        self.permit(caller, action, target)?;
        let (caller, action, target) = (caller.clone(), action.to_owned(), target.to_owned());
        let write = write(self.clone());
        self.finish(|bridge| async move {
            let result = write.await;
            let made = result.as_ref().ok().and_then(T::pane);
            let outcome = result.as_ref().map_or_else(Outcome::from, T::outcome);
            let target = made.map_or(&*target, PaneRef::as_str);
            bridge.record(&caller, &action, target, outcome);
            result
        })
        .await
    }

    /// [`Caller::may_write`], with a refusal recorded.
    pub fn permit(&self, caller: &Caller, action: &str, target: &str) -> Result<()> {
        caller.may_write().inspect_err(|_| {
            if caller.is_noted() {
                self.record(caller, action, target, Outcome::Denied);
            }
        })
    }

    /// Adds an entry.
    pub fn record(&self, caller: &Caller, action: &str, target: &str, outcome: Outcome) {
        let entry = Entry {
            at: Timestamp::now(),
            device: caller.device().cloned(),
            name: caller.name().to_owned(),
            action: action.to_owned(),
            target: target.chars().take(MAX_TARGET).collect(),
            outcome,
        };
        let unsaved = Arc::clone(&self.0.audit.0);
        let mut waiting = unsaved.lock();
        waiting.push(entry);
        // Otherwise the task that was started for the first of them has yet to take them.
        if waiting.len() == 1 {
            drop(waiting);
            let store = self.0.store.clone();
            self.0
                .tasks
                .spawn(async move { store.run(move |db| save(db, &unsaved)).await });
        }
    }

    /// The latest entries, newest first.
    pub async fn audit_log(&self, filter: Filter) -> Result<Vec<Entry>> {
        let unsaved = Arc::clone(&self.0.audit.0);
        let read = move |db: &mut Connection| save(db, &unsaved).and_then(|()| read(db, &filter));
        self.0.store.run(read).await
    }
}

fn save(db: &mut Connection, unsaved: &Mutex<Vec<Entry>>) -> rusqlite::Result<()> {
    let entries = std::mem::take(&mut *unsaved.lock());
    let mut save = || {
        let tx = db.transaction()?;
        for it in &entries {
            let (at, device) = (it.at.as_millisecond(), it.device.as_ref());
            let (device, outcome) = (device.map(DeviceId::as_str), it.outcome.as_str());
            tx.prepare_cached("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)")?
                .execute(params![at, device, it.name, it.action, it.target, outcome])?;
        }
        let prune = "DELETE FROM audit WHERE id <= (SELECT max(id) FROM audit) - ?";
        tx.execute(prune, [KEPT])?;
        tx.commit()
    };
    save().inspect_err(|error| tracing::error!(%error, ?entries, "cannot add to the audit log"))
}

fn read(db: &Connection, filter: &Filter) -> rusqlite::Result<Vec<Entry>> {
    let mut query = db.prepare_cached(
        "SELECT at, device, name, action, target, outcome FROM audit
         WHERE (?1 = '' OR target = ?1) AND (?2 = '' OR device = ?2) ORDER BY id DESC LIMIT ?3",
    )?;
    let pane = PaneRef::from(filter.pane.as_deref().unwrap_or_default());
    let device = filter.device.as_deref().unwrap_or_default();
    let limit = filter.limit.unwrap_or(100).min(MOST_ENTRIES);
    let rows = query.query_map(params![pane.as_str(), device, limit], |row| {
        let outcome: String = row.get(5)?;
        let outcome = Outcome::ALL.into_iter().find(|it| it.as_str() == outcome);
        Ok(Entry {
            at: Timestamp::from_millisecond(row.get(0)?).unwrap_or_default(),
            device: row.get::<_, Option<String>>(1)?.map(DeviceId::from),
            name: row.get(2)?,
            action: row.get(3)?,
            target: row.get(4)?,
            outcome: outcome.unwrap_or(Outcome::Failed),
        })
    });
    rows?.collect()
}
