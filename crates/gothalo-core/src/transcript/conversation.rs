//! One conversation, shared by everyone who looks at it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, Notify, watch};
use tokio_util::task::AbortOnDropHandle;

use super::TranscriptError;
use super::entry::{Entry, Subagent};
use super::locate::Place;
use super::store::{Head, Store};
use super::watch::{Watch, Watches};

/// The newest page, which is also what is kept in memory for viewers to share.
pub(super) const PAGE: u64 = 150;
/// The most entries given at once.
pub(super) const LONGEST_PAGE: u64 = 500;
/// The least time that page is kept after it was last asked for. An open chat asks every two seconds.
const PAGE_KEPT: Duration = Duration::from_secs(20);
/// The timer that covers for lost notifications while someone waits on the conversation. On macOS
/// it also covers for a file that its writer keeps open, which raises none.
const ATTENDED_NET: Duration = Duration::from_secs(1);
/// The same while it only feeds the list of agents, which opens that of a working agent more often.
const NET: Duration = Duration::from_secs(45);
/// The timer for a store that expects more without a notification.
const UNSETTLED: Duration = Duration::from_millis(250);
/// After a refresh the reader rests this many times as long as it took, within [`ATTENDED_NET`],
/// so that an agent which writes without pause cannot keep a core busy.
const REST: u32 = 8;

/// A conversation that is kept up to date for as long as a handle to it exists. Clones are cheap.
#[derive(Clone)]
pub struct Conversation(pub(super) Arc<Live>);

pub(super) struct Live {
    pub(super) reader: Arc<Reader>,
    _follower: AbortOnDropHandle<()>,
}

/// A store with its index, which outlives the handles in the cache of [`super::Transcripts`].
pub(super) struct Reader {
    pub(super) place: Place,
    held: Arc<Mutex<Held>>,
    head: watch::Sender<Head>,
    /// Cloned by everyone who waits on the conversation.
    attention: Arc<()>,
    wake: Arc<Notify>,
}

struct Held {
    store: Box<dyn Store>,
    /// A run of entries from the newest page, with their epoch and when they were last asked for.
    page: VecDeque<Arc<Entry>>,
    page_epoch: u64,
    page_used: Instant,
}

/// Tells when a conversation has changed: its entries, its subagents or its time.
pub struct Changes {
    head: watch::Receiver<Head>,
    _attention: Option<Arc<()>>,
}

impl Changes {
    /// Waits for a change since the last call. Dropping the future loses nothing.
    pub async fn next(&mut self) {
        if self.head.changed().await.is_err() {
            std::future::pending().await
        }
    }
}

impl Conversation {
    pub(super) fn follow(reader: Arc<Reader>, watches: Arc<Watches>) -> Self {
        let follower = tokio::spawn(follow(Arc::clone(&reader), watches));
        Self(Arc::new(Live {
            reader,
            _follower: AbortOnDropHandle::new(follower),
        }))
    }

    /// How many entries there are, which is also the `seq` of the last.
    pub fn total(&self) -> u64 {
        self.head().total
    }

    /// When the newest record was written, in Unix milliseconds, by the record's own account.
    pub fn last_activity_ts(&self) -> Option<i64> {
        self.head().last_activity
    }

    /// The conversations that this one delegated, by depth and then by id.
    pub fn subagents(&self) -> Arc<[Subagent]> {
        self.head().subagents
    }

    /// The entries whose `seq` is in the range, oldest first. Of more than 500, the newest 500.
    pub async fn entries(&self, range: Range<u64>) -> Result<Vec<Arc<Entry>>, TranscriptError> {
        self.entries_in(self.head().epoch, range).await
    }

    /// Notice of every later change.
    pub fn changes(&self) -> Changes {
        Changes {
            head: self.0.reader.head.subscribe(),
            _attention: None,
        }
    }

    /// Whether both handles are to one conversation in one store.
    pub fn is(&self, other: &Self) -> bool {
        self.0.reader.place == other.0.reader.place
    }

    /// The same as [`Conversation::changes`], for someone who is waiting to see them.
    pub(super) fn attend(&self) -> Changes {
        let reader = &self.0.reader;
        let changes = Changes {
            _attention: Some(Arc::clone(&reader.attention)),
            ..self.changes()
        };
        reader.wake.notify_one();
        changes
    }

    pub(super) fn head(&self) -> Head {
        self.0.reader.head.borrow().clone()
    }

    pub(super) async fn entries_in(
        &self,
        epoch: u64,
        range: Range<u64>,
    ) -> Result<Vec<Arc<Entry>>, TranscriptError> {
        self.0
            .reader
            .with(move |held| held.entries(epoch, range))
            .await
    }

    pub(crate) async fn subagent_file(&self, agent_id: &str) -> Option<std::path::PathBuf> {
        self.0
            .reader
            .held
            .lock()
            .await
            .store
            .subagent_file(agent_id)
    }
}

impl Reader {
    pub(super) fn new(place: Place, store: Box<dyn Store>) -> Self {
        let held = Held {
            store,
            page: VecDeque::new(),
            page_epoch: 0,
            page_used: Instant::now(),
        };
        Self {
            place,
            held: Arc::new(Mutex::new(held)),
            head: watch::Sender::default(),
            attention: Arc::default(),
            wake: Arc::default(),
        }
    }

    pub(super) async fn refresh(&self) -> Result<(), TranscriptError> {
        self.with(|held| held.store.refresh()).await
    }

    /// Frees what only viewers need.
    pub(super) fn forget_page(&self) {
        if let Ok(mut held) = self.held.try_lock() {
            held.page = VecDeque::new();
        }
    }

    /// Works on the store off the async threads, and then makes known how it stands.
    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Held) -> T + Send + 'static,
    ) -> T {
        let (mut held, sender) = (Arc::clone(&self.held).lock_owned().await, self.head.clone());
        blocking(move || {
            let outcome = work(&mut held);
            let now = held.store.head();
            sender.send_if_modified(|head| std::mem::replace(head, now) != *head);
            outcome
        })
        .await
    }
}

impl Held {
    fn entries(
        &mut self,
        epoch: u64,
        range: Range<u64>,
    ) -> Result<Vec<Arc<Entry>>, TranscriptError> {
        let head = self.store.head();
        if head.epoch != epoch {
            return Err(TranscriptError::Rewritten);
        }
        let end = range.end.min(head.total + 1);
        let start = range.start.max(end.saturating_sub(LONGEST_PAGE)).max(1);
        if start >= end {
            return Ok(Vec::new());
        }
        if start + PAGE <= head.total {
            return Ok(self
                .store
                .read(start..end)?
                .into_iter()
                .map(Arc::new)
                .collect());
        }
        let kept = self
            .page
            .front()
            .zip(self.page.back())
            .map(|(first, last)| first.seq..=last.seq + 1);
        if self.page_epoch != epoch || kept.is_none_or(|kept| !kept.contains(&start)) {
            self.page.clear();
        }
        (self.page_epoch, self.page_used) = (epoch, Instant::now());
        let missing = self.page.back().map_or(start, |last| last.seq + 1)..end;
        if !missing.is_empty() {
            self.page
                .extend(self.store.read(missing)?.into_iter().map(Arc::new));
        }
        self.page.retain(|entry| entry.seq + PAGE > head.total);
        Ok(self
            .page
            .iter()
            .filter(|entry| (start..end).contains(&entry.seq))
            .cloned()
            .collect())
    }
}

async fn follow(reader: Arc<Reader>, watches: Arc<Watches>) {
    let mut watch = Watch::new(watches, Arc::clone(&reader.wake));
    loop {
        let (unsettled, took);
        (watch, unsettled, took) = reader
            .with(move |held| {
                watch.aim(&held.store.paths());
                let started = Instant::now();
                let refreshed = held.store.refresh();
                if let Err(error) = &refreshed {
                    tracing::debug!(%error, "could not follow a conversation");
                }
                if held.page_used.elapsed() > PAGE_KEPT {
                    held.page = VecDeque::new();
                }
                (
                    watch,
                    refreshed.is_ok() && held.store.is_unsettled(),
                    started.elapsed(),
                )
            })
            .await;
        let attended = Arc::strong_count(&reader.attention) > 1;
        let timer = match (unsettled, attended) {
            (true, true) => UNSETTLED,
            (true, false) | (false, true) => ATTENDED_NET,
            (false, false) => NET,
        };
        let rest = tokio::time::sleep((took * REST).min(ATTENDED_NET));
        let _ = tokio::time::timeout(timer, reader.wake.notified()).await;
        rest.await;
    }
}

/// Runs work that blocks.
pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| error.try_into_panic())
    {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop the caller.
        Err(Err(_)) => std::future::pending().await,
    }
}
