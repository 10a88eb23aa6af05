//! One client's view of a pane's conversation: the backlog, the live tail, pages, and new sessions.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use super::TranscriptError;
use super::conversation::{Changes, Conversation, LONGEST_PAGE, PAGE};
use super::entry::{Entry, Subagent};
use super::frame::{ClientFrame, Frame, Hello};
use super::locate::Locator;
use super::sent::Sent;
use super::store::Head;
use super::transcripts::Transcripts;

const PROTOCOL: u32 = 5;
/// Frames that wait for a slow client. Then its stream pauses, and later goes on from the index.
const FRAMES: usize = 64;
/// Requests that may wait. A client asks for one page and waits for it.
const REQUESTS: usize = 32;
/// How often the conversation is looked for again although the agent has reported nothing new. Its
/// file may have appeared in an unexpected place, or been unpacked.
const RELOCATE: Duration = Duration::from_secs(2);
/// The pause before a backlog that could not be read is tried again.
const RETRY: Duration = Duration::from_millis(250);

/// Which conversation a client wants.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct StreamRequest {
    /// The pane, as the client named it.
    pub pane: String,
    /// A subagent on the roster, to see its conversation and not the session's.
    pub subagent: Option<String>,
    /// The session id and the last `seq` that the client holds, to be sent only what it missed.
    pub resume: Option<(String, u64)>,
}

impl StreamRequest {
    /// The pane's own conversation, from its newest page.
    pub fn new(pane: impl Into<String>) -> Self {
        Self {
            pane: pane.into(),
            ..Self::default()
        }
    }
}

/// The frames for one client. Dropping it ends the work behind them.
pub struct TranscriptStream {
    frames: mpsc::Receiver<Frame>,
    requests: mpsc::Sender<ClientFrame>,
    _viewer: AbortOnDropHandle<()>,
}

impl TranscriptStream {
    /// The next frame, or nothing once the agent's locators have been closed. Dropping the future
    /// loses nothing.
    pub async fn next(&mut self) -> Option<Frame> {
        self.frames.recv().await
    }

    /// Takes a client's request, unless too many are waiting.
    #[must_use]
    pub fn request(&self, frame: ClientFrame) -> bool {
        self.requests.try_send(frame).is_ok()
    }
}

impl Transcripts {
    /// Streams the conversation of the agent that `locators` describes, and follows it into each
    /// new session. While there is no agent, or its session cannot be opened, the old one goes on.
    pub async fn stream(
        &self,
        request: StreamRequest,
        mut locators: watch::Receiver<Option<Locator>>,
    ) -> Result<TranscriptStream, TranscriptError> {
        let locator = locators
            .borrow_and_update()
            .clone()
            .ok_or(TranscriptError::NotFound)?;
        let session = self.open(&locator).await?;
        let shown = match &request.subagent {
            Some(agent_id) => self.open_subagent(&session, agent_id).await?,
            None => session.clone(),
        };
        let (out, frames) = mpsc::channel(FRAMES);
        let (requests, asked) = mpsc::channel(REQUESTS);
        let viewer = Viewer {
            transcripts: self.clone(),
            request,
            out,
            session_id: locator.session_value().to_owned(),
            locator,
            changes: [session.attend(), shown.attend()],
            session,
            shown,
            epoch: None,
            position: 0,
            sent: Sent::default(),
            roster: Arc::default(),
        };
        let viewer = AbortOnDropHandle::new(tokio::spawn(viewer.run(locators, asked)));
        Ok(TranscriptStream {
            frames,
            requests,
            _viewer: viewer,
        })
    }
}

/// Waits until it is time to look for an agent's conversation again. False means never.
pub(super) async fn relocation(locators: &mut watch::Receiver<Option<Locator>>) -> bool {
    !matches!(
        tokio::time::timeout(RELOCATE, locators.changed()).await,
        Ok(Err(_))
    )
}

struct Viewer {
    transcripts: Transcripts,
    request: StreamRequest,
    out: mpsc::Sender<Frame>,
    locator: Locator,
    /// As the client was told it.
    session_id: String,
    /// The session has the roster. What is shown is the session too, or one of its subagents.
    session: Conversation,
    shown: Conversation,
    changes: [Changes; 2],
    /// How far `shown` has been sent. Without an epoch, the position means nothing.
    epoch: Option<u64>,
    position: u64,
    sent: Sent,
    roster: Arc<[Subagent]>,
}

impl Viewer {
    async fn run(
        mut self,
        mut locators: watch::Receiver<Option<Locator>>,
        mut asked: mpsc::Receiver<ClientFrame>,
    ) {
        self.begin().await;
        let mut due = Instant::now() + RELOCATE;
        loop {
            if let Err(error) = self.advance().await {
                tracing::debug!(%error, "could not read new entries; they will be tried again");
            }
            let [session, shown] = &mut self.changes;
            tokio::select! {
                () = session.next() => continue,
                () = shown.next() => continue,
                Some(ClientFrame::LoadOlder { before_seq, limit }) = asked.recv() => {
                    self.page(before_seq, limit).await;
                    continue;
                }
                changed = locators.changed() => if changed.is_err() { return },
                () = sleep_until(due) => {}
            }
            let locator = locators.borrow_and_update().clone();
            if let Some(locator) = locator {
                self.relocate(locator).await;
            }
            due = Instant::now() + RELOCATE;
        }
    }

    /// Sends the hello and the backlog.
    async fn begin(&mut self) {
        let resume = self.request.resume.take();
        let resume = resume
            .filter(|(id, _)| !id.is_empty() && *id == self.session_id)
            .map(|(_, seq)| seq);
        let (head, newest) = loop {
            let head = self.shown.head();
            let newest = head.total.saturating_sub(PAGE) + 1..head.total + 1;
            match self.shown.entries_in(head.epoch, newest).await {
                Ok(entries) => break (head, entries),
                Err(_) => sleep(RETRY).await,
            }
        };
        // After a rewrite, the client's numbers may name other entries.
        let after_seq = resume.filter(|seq| *seq <= head.total && head.epoch == 0);
        let unread = head.total - newest.len() as u64;
        let skipped = after_seq.unwrap_or(unread);
        let (count, has_older) = (head.total - skipped, skipped > 0);
        self.roster = self.session.subagents();
        self.hello(head.total, skipped, after_seq).await;
        (self.epoch, self.position) = (Some(head.epoch), skipped.min(unread));
        self.sent = Sent::after(self.position);
        // If what a client missed cannot be read now, it comes with the live entries.
        if self
            .send_through(
                &Head {
                    total: unread,
                    ..head.clone()
                },
                false,
            )
            .await
            .is_ok()
        {
            for entry in newest {
                // What the client holds already is remembered all the same, in case of a rewrite.
                if let Some(entry) = self.sent.admit(entry).filter(|entry| entry.seq > skipped) {
                    self.send(Frame::Entry { live: false, entry }).await;
                }
            }
            self.position = head.total;
        }
        self.send(Frame::BacklogComplete {
            count,
            has_more: has_older,
        })
        .await;
    }

    /// Announces a backlog of all entries but the first `skipped`.
    async fn hello(&self, total: u64, skipped: u64, after_seq: Option<u64>) {
        let (count, has_older) = (total - skipped, skipped > 0);
        self.send(Frame::Hello(Hello {
            protocol: PROTOCOL,
            pane: self.request.pane.clone(),
            agent_kind: self.locator.kind.clone(),
            session_id: self.session_id.clone(),
            backlog_count: count,
            total,
            oldest_loaded_seq: if count > 0 { skipped + 1 } else { 0 },
            has_older,
            has_more: has_older,
            after_seq,
            subagent: self.request.subagent.clone(),
            subagents: self.roster.to_vec(),
        }))
        .await;
    }

    /// Sends whatever has happened since the last call.
    async fn advance(&mut self) -> Result<(), TranscriptError> {
        let head = self.shown.head();
        if self.epoch != Some(head.epoch) {
            let newest = self.shown.entries_in(head.epoch, 1..head.total + 1).await?;
            (self.epoch, self.position) = (Some(head.epoch), head.total);
            let news = self.sent.news(newest);
            self.send_entries(news, true).await;
        }
        self.send_through(&head, true).await?;
        let roster = self.session.subagents();
        let state = |roster: &[Subagent]| {
            roster
                .iter()
                .map(|row| Subagent {
                    last_activity_ts: None,
                    ..row.clone()
                })
                .collect::<Vec<_>>()
        };
        if !Arc::ptr_eq(&roster, &self.roster) && state(&roster) != state(&self.roster) {
            self.send(Frame::Subagents {
                pane: self.request.pane.clone(),
                subagents: roster.to_vec(),
            })
            .await;
        }
        self.roster = roster;
        Ok(())
    }

    async fn send_through(&mut self, head: &Head, live: bool) -> Result<(), TranscriptError> {
        while self.position < head.total {
            let last = head.total.min(self.position + LONGEST_PAGE);
            let entries = self
                .shown
                .entries_in(head.epoch, self.position + 1..last + 1)
                .await?;
            self.position = last;
            self.send_entries(entries, live).await;
        }
        Ok(())
    }

    async fn send_entries(&mut self, entries: Vec<Arc<Entry>>, live: bool) {
        for entry in entries {
            if let Some(entry) = self.sent.admit(entry) {
                self.send(Frame::Entry { live, entry }).await;
            }
        }
    }

    async fn page(&self, before_seq: i64, limit: Option<i64>) {
        let limit = limit
            .filter(|limit| *limit > 0)
            .map_or(PAGE, i64::unsigned_abs);
        let end = before_seq.max(0).unsigned_abs().min(self.position + 1);
        let entries = self
            .shown
            .entries(end.saturating_sub(limit)..end)
            .await
            .unwrap_or_default();
        let oldest_loaded_seq = entries.first().map_or(0, |entry| entry.seq);
        for entry in entries {
            self.send(Frame::Entry { live: false, entry }).await;
        }
        self.send(Frame::PageComplete {
            requested_before_seq: before_seq,
            oldest_loaded_seq,
            has_older: oldest_loaded_seq > 1,
        })
        .await;
    }

    /// The Flutter app starts afresh only when one id that is not empty follows another, and otherwise
    /// drops the new session's entries for the numbers that it holds. So a session that had no id is
    /// given one before it is left, in an opening with no backlog.
    async fn name_session(&mut self) {
        self.session_id = self.session.0.reader.place.name().to_owned();
        let (total, has_more) = (self.position, self.position > 0);
        self.hello(total, total, Some(total)).await;
        self.send(Frame::BacklogComplete { count: 0, has_more })
            .await;
    }

    async fn relocate(&mut self, locator: Locator) {
        let (before, now) = (self.locator.session_value(), locator.session_value());
        // An agent that has just started has no id for a moment, and the newest file is not yet its.
        let forgotten = now.is_empty() && !before.is_empty();
        if forgotten || self.request.subagent.is_some() {
            return;
        }
        let Ok(found) = self.transcripts.open(&locator).await else {
            return;
        };
        let name = found.0.reader.place.name().to_owned();
        let same_session = if before.is_empty() {
            name == self.session.0.reader.place.name()
        } else {
            before == now
        };
        if !same_session && self.session_id.is_empty() {
            self.name_session().await;
        }
        if !found.is(&self.session) {
            self.changes = [found.attend(), found.attend()];
            (self.session, self.shown, self.epoch) = (found.clone(), found, None);
        }
        // A client starts afresh only for an id that is not empty.
        let to = if now.is_empty() { name } else { now.to_owned() };
        self.locator = locator;
        if !same_session {
            let from = std::mem::replace(&mut self.session_id, to.clone());
            self.send(Frame::SessionChanged {
                pane: self.request.pane.clone(),
                from,
                to,
            })
            .await;
            self.begin().await;
        }
    }

    async fn send(&self, frame: Frame) {
        // The receiver goes only together with this task.
        let _ = self.out.send(frame).await;
    }
}
