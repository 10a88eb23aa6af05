//! The sequence numbers that name prompts, and what the bridge remembers about each.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::Result;
use crate::clock::unix_ms;
use crate::store::Store;
use crate::transcript::opencode::Form;

/// Numbers set aside for one run of the bridge. At ten changes a second they last 13 years, and two
/// million runs still fit in the 53 bits that JavaScript counts exactly.
const NUMBERS_PER_RUN: i64 = 1 << 32;

/// Names one state of one agent: a status and, if there is one, a prompt. It never repeats.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(transparent)]
pub struct StateSeq(pub u64);

impl StateSeq {
    /// The id of the prompt that this number names.
    pub(crate) fn prompt_id(self) -> String {
        format!("p{}", self.0)
    }
}

impl fmt::Display for StateSeq {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Hands out [`StateSeq`]s.
#[derive(Debug, Default)]
pub(crate) struct Sequence(AtomicU64);

impl Sequence {
    /// Reserves this run's numbers on disk, above those of every earlier run. The clock is a floor
    /// for a store that is new, in case an older one was deleted.
    pub(crate) async fn reserve(store: &Store) -> Result<Self> {
        let reserve = "UPDATE sequence SET next = max(next, ?) + ? RETURNING next";
        let end: i64 = store
            .run(move |db| {
                let tx = db.transaction()?;
                let end = tx.query_row(reserve, [unix_ms(), NUMBERS_PER_RUN], |row| row.get(0))?;
                tx.commit().map(|()| end)
            })
            .await?;
        Ok(Self(AtomicU64::new((end - NUMBERS_PER_RUN).unsigned_abs())))
    }

    pub(super) fn issue(&self, follows_answer: Option<Instant>) -> Ticket {
        Ticket {
            seq: StateSeq(self.0.fetch_add(1, Ordering::Relaxed)),
            issued: Instant::now(),
            answered: OnceLock::new(),
            follows_answer,
            shown: AtomicBool::new(false),
            category: OnceCell::new(),
            form: OnceCell::new(),
        }
    }
}

/// The right to answer one prompt, once.
#[derive(Debug)]
pub(crate) struct Ticket {
    pub(crate) seq: StateSeq,
    pub(crate) issued: Instant,
    answered: OnceLock<Instant>,
    /// When the bridge last answered an earlier prompt of this pane.
    pub(crate) follows_answer: Option<Instant>,
    shown: AtomicBool,
    /// Herdr's name for the prompt, asked for at most once.
    pub(crate) category: OnceCell<Option<String>>,
    /// The prompt as OpenCode's service holds it, asked for at most once.
    pub(crate) form: OnceCell<Option<Arc<Form>>>,
}

impl Ticket {
    /// Uses the ticket up. Only the first call gives `true`.
    pub(crate) fn claim(&self) -> bool {
        self.answered.set(Instant::now()).is_ok()
    }

    pub(crate) fn answered(&self) -> Option<Instant> {
        self.answered.get().copied()
    }

    /// Notes that a client was sent this prompt's card.
    pub(crate) fn mark_shown(&self) {
        self.shown.store(true, Ordering::Relaxed);
    }

    pub(crate) fn was_shown(&self) -> bool {
        self.shown.load(Ordering::Relaxed)
    }
}
