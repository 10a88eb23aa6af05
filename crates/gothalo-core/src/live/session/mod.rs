//! The task that owns one session's state.
//!
//! It subscribes, takes a snapshot, and then treats each event as a reason to look again. Every read
//! that can move a seq goes through it, so an old reading never overtakes a newer.

mod commands;
mod intake;
mod sweep;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use herdr_client::{Client, Error};
use herdr_proto::{ErrorCode, PaneId, PaneInfo, SessionSnapshot};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

pub(super) use self::commands::Command;
use super::feed::{Feed, Notice};
use super::model::{Link, Model};
use super::news::ReplayFilter;
use super::poll::{Choice, Poller};
use super::tracker::Tracker;
use super::{Look, Sequence, StateSeq};
use crate::events::{BridgeEvent, Bus};

/// A snapshot is taken this often even without an event, in case one was lost.
const RECONCILE: Duration = Duration::from_secs(5);
/// Herdr can accept a subscription and then say nothing. After this many reconciles in a row that
/// found an untold change of status, the bridge subscribes again.
const SILENT_RECONCILES: u32 = 2;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);
/// Screens read at once, so that a sweep of a large herd does not crowd out a guard at the host.
const READS_AT_ONCE: usize = 8;
/// Events taken in before the one snapshot that serves them all.
const EVENTS_AT_ONCE: usize = 64;

pub(super) struct Session {
    name: String,
    client: Client,
    may_be_herdr: bool,
    model: Arc<Model>,
    bus: Arc<Bus>,
    tracker: Tracker,
    /// The reply from which the model's snapshot was made, or nothing once the two differ.
    last_reply: Vec<u8>,
    /// Whether agents may have come or gone since the feed was last told whom to follow.
    has_new_roster: bool,
    /// The agents whose screens a sweep is reading, with the seqs that they had when it began.
    sweeping: HashMap<PaneId, StateSeq>,
    /// When the next sweep may begin.
    rested: Instant,
    replay: Option<ReplayFilter>,
    /// The latest unhurried event of each pane, held until `next_refresh`.
    noise: BTreeMap<PaneId, Notice>,
    /// Panes whose new title a snapshot showed before its event came, which is then still news.
    untold: HashSet<PaneId>,
    next_refresh: Instant,
    /// Recent readings of agents' panes, so that many phones on one card cost one read.
    looks: HashMap<PaneId, (Instant, Look)>,
    down: bool,
}

/// Why a connection was given up.
enum Lost {
    Failed(Error),
    Closed,
    Silent,
}

impl From<Error> for Lost {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Session {
    pub(super) fn new(
        name: &str,
        client: Client,
        may_be_herdr: bool,
        model: Arc<Model>,
        bus: Arc<Bus>,
        sequence: Arc<Sequence>,
    ) -> Self {
        model.set(name, Some(Link::Connecting), &[]);
        Self {
            name: name.to_owned(),
            client,
            may_be_herdr,
            model,
            bus,
            tracker: Tracker::new(name.to_owned(), sequence),
            last_reply: Vec::new(),
            has_new_roster: false,
            sweeping: HashMap::new(),
            rested: Instant::now(),
            replay: None,
            noise: BTreeMap::new(),
            untold: HashSet::new(),
            next_refresh: Instant::now(),
            looks: HashMap::new(),
            down: false,
        }
    }

    /// Follows the session, reconnecting for ever. `lost` is called after each failure.
    pub(super) async fn run(
        &mut self,
        commands: &mut mpsc::Receiver<Command>,
        lost: impl Fn(),
    ) -> Infallible {
        let (mut pause, mut waiting) = (FIRST_RETRY, None);
        loop {
            let connected = Instant::now();
            let Err(why) = self.follow(commands, &mut waiting).await;
            let reason = match why {
                Lost::Failed(error) => error.to_string(),
                Lost::Closed => "socket closed".to_owned(),
                Lost::Silent => continue,
            };
            self.report_down(&reason);
            lost();
            for command in waiting
                .take()
                .into_iter()
                .chain(std::iter::from_fn(|| commands.try_recv().ok()))
            {
                command.fail(&reason);
            }
            pause = if connected.elapsed() > LONGEST_RETRY {
                FIRST_RETRY
            } else {
                LONGEST_RETRY.min(pause * 2)
            };
            // Someone who needs the session now is a reason to try now.
            tokio::select! {
                () = sleep(pause) => {}
                Some(command) = commands.recv() => waiting = Some(command),
            }
        }
    }

    /// Takes the session out of the model, because it no longer exists.
    pub(super) fn retire(mut self) {
        self.tracker.keep_only(|_| false);
        self.model
            .set(&self.name, None, &self.tracker.take_changes());
        if !self.down {
            self.bus.publish(&BridgeEvent::HerdrDisconnected {
                reason: "session ended".into(),
                session: self.name,
            });
        }
    }

    fn report_down(&mut self, reason: &str) {
        self.tracker.lose_track();
        self.looks.clear();
        self.last_reply.clear();
        self.model
            .set(&self.name, Some(Link::Down(reason.to_owned())), &[]);
        if !std::mem::replace(&mut self.down, true) {
            tracing::warn!(session = self.name, "{reason}; retrying");
            self.bus.publish(&BridgeEvent::HerdrDisconnected {
                reason: reason.to_owned(),
                session: self.name.clone(),
            });
        }
    }

    async fn connect(&mut self) -> Result<Feed, Error> {
        let feed = Feed::open(&self.client).await?;
        self.refresh(Vec::new()).await?;
        self.replay = Some(ReplayFilter::new(self.snapshot(), Instant::now()));
        let (socket, session) = (
            self.client.socket().display().to_string(),
            self.name.clone(),
        );
        tracing::info!(session, socket, "connected");
        self.bus.publish(&BridgeEvent::HerdrConnected {
            socket,
            session: session.clone(),
        });
        if std::mem::take(&mut self.down) {
            self.bus.publish(&BridgeEvent::HerdrResync {
                reason: "herdr reconnected".into(),
                session,
            });
        }
        Ok(feed)
    }

    async fn follow(
        &mut self,
        commands: &mut mpsc::Receiver<Command>,
        waiting: &mut Option<Command>,
    ) -> Result<Infallible, Lost> {
        let mut feed = self.connect().await?;
        let mut choice = Choice::new(&self.client, self.may_be_herdr).await;
        let (mut silent, mut sweep) = (0, None);
        loop {
            let polls = choice.polls(self.tracker.agents());
            if polls && !feed.polls() {
                feed.poll(Poller::new(&self.client, &self.model, &self.name));
            }
            if !polls && (std::mem::take(&mut self.has_new_roster) || feed.polls()) {
                let agents = self.tracker.agents();
                let panes = agents.map(|agent| agent.info().pane_id.clone());
                match feed.follow(&self.client, panes.collect()).await {
                    Ok(false) => {}
                    // Either a change fell into the gap, or a pane has closed meanwhile.
                    Ok(true) => _ = self.refresh(Vec::new()).await?,
                    Err(error) if error.code() == Some(&ErrorCode::PaneNotFound) => {
                        _ = self.refresh(Vec::new()).await?
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            if let Some(command) = waiting.take() {
                self.obey(command).await?;
                continue;
            }
            let next_look = self.tracker.next_due().unwrap_or(self.next_refresh);
            let next_look = next_look.max(self.rested);
            tokio::select! {
                first = feed.next() => {
                    let mut notices = vec![first.ok_or(Lost::Closed)?];
                    while let Some(next) = (notices.len() < EVENTS_AT_ONCE).then(|| feed.next().now_or_never()).flatten() {
                        notices.push(next.ok_or(Lost::Closed)?);
                    }
                    if notices.iter().any(Notice::is_status) {
                        silent = 0;
                    }
                    self.take_in(notices).await?;
                }
                Some(command) = commands.recv() => *waiting = Some(command),
                () = sleep_until(next_look), if sweep.is_none() && next_look < self.next_refresh => {
                    sweep = Some(self.begin_sweep(polls));
                }
                Some(swept) = OptionFuture::from(sweep.as_mut()) => {
                    sweep = None;
                    self.end_sweep(swept).await?;
                }
                () = sleep_until(self.next_refresh) => {
                    // A poll has nothing to tell of what a snapshot found first.
                    if self.refresh(Vec::new()).await? && !polls {
                        silent += 1;
                    }
                    if silent == SILENT_RECONCILES {
                        return Err(Lost::Silent);
                    }
                }
            }
        }
    }

    /// Herdr's snapshot as the model has it.
    fn snapshot(&self) -> Arc<SessionSnapshot> {
        self.model.session(&self.name).unwrap_or_default()
    }

    fn known_pane(&self, id: &PaneId) -> Option<PaneInfo> {
        let snapshot = self.snapshot();
        snapshot.panes.iter().find(|it| it.pane_id == *id).cloned()
    }
}
