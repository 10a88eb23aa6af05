//! The task that owns one session's state.
//!
//! It subscribes, takes a snapshot, and then treats each event as a reason to look again. Every read
//! that can move a seq goes through it, one after another, so an old reading never overtakes a newer.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use herdr_client::{Client, Error};
use herdr_proto::{AgentInfo, AgentTarget, ErrorCode, PaneId, SessionSnapshot, call};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until};

use super::feed::{Feed, Notice};
use super::model::{Link, Model, View};
use super::news::{ReplayFilter, Things, Urgency, subject};
use super::sight::Seen;
use super::tracker::Tracker;
use super::{Look, Sequence, announce};
use crate::events::{BridgeEvent, Bus, NOISE_INTERVAL};
use crate::{ErrorKind, Result};

/// A snapshot is taken this often even without an event, in case one was lost.
const RECONCILE: Duration = Duration::from_secs(5);
/// Herdr can accept a subscription and then say nothing. After this many reconciles in a row that
/// found an untold change of status, the bridge subscribes again.
const SILENT_RECONCILES: u32 = 2;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);
/// Screens read at once, and in one go, so that a sweep of a large herd keeps no guard waiting.
const READS_AT_ONCE: usize = 8;
/// Screens that are nearly due are read along with those that are, to wake less often.
const READ_AHEAD: Duration = Duration::from_millis(20);
/// Events taken in before the one snapshot that serves them all.
const EVENTS_AT_ONCE: usize = 64;
/// Noisy panes that get an event each. With more, one event says that the snapshot changed.
const NOISY_PANES: usize = 32;

pub(super) enum Command {
    /// Read this pane, unless that was done after `since`.
    Look {
        pane: PaneId,
        since: Instant,
        reply: oneshot::Sender<Result<Look>>,
    },
    /// Take a snapshot, because something was just changed.
    Refresh(oneshot::Sender<Result<()>>),
}

pub(super) struct Session {
    name: String,
    client: Client,
    model: Arc<Model>,
    bus: Arc<Bus>,
    tracker: Tracker,
    snapshot: Arc<SessionSnapshot>,
    things: Things,
    replay: Option<ReplayFilter>,
    /// The latest unhurried event of each pane, held until `next_refresh`.
    noise: BTreeMap<String, Notice>,
    /// Panes whose new title a snapshot showed before its event came, which is then still news.
    untold: HashSet<String>,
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
        model: Arc<Model>,
        bus: Arc<Bus>,
        sequence: Arc<Sequence>,
    ) -> Self {
        model.set(name, Some(Link::Connecting), &[]);
        Self {
            name: name.to_owned(),
            client,
            model,
            bus,
            tracker: Tracker::new(name.to_owned(), sequence),
            snapshot: Arc::default(),
            things: Things::default(),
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
        self.replay = Some(ReplayFilter::new(
            Things::of(&self.snapshot),
            Instant::now(),
        ));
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
        let mut silent = 0;
        loop {
            let panes = self
                .tracker
                .agents()
                .map(|agent| agent.info().pane_id.clone())
                .collect();
            match feed.follow(&self.client, panes).await {
                Ok(false) => {}
                // Either a change fell between two subscriptions, or a pane has closed meanwhile.
                Ok(true) => _ = self.refresh(Vec::new()).await?,
                Err(error) if error.code() == Some(&ErrorCode::PaneNotFound) => {
                    _ = self.refresh(Vec::new()).await?
                }
                Err(error) => return Err(error.into()),
            }
            if let Some(command) = waiting.take() {
                self.obey(command).await?;
                continue;
            }
            let next_look = self.tracker.next_due().unwrap_or(self.next_refresh);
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
                () = sleep_until(next_look), if next_look < self.next_refresh => self.read_due_screens().await,
                () = sleep_until(self.next_refresh) => {
                    if self.refresh(Vec::new()).await? {
                        silent += 1;
                    }
                    if silent == SILENT_RECONCILES {
                        return Err(Lost::Silent);
                    }
                }
            }
        }
    }

    async fn take_in(&mut self, notices: Vec<Notice>) -> Result<(), Error> {
        let now = Instant::now();
        if notices.iter().any(|notice| !notice.is_status()) {
            self.replay.take_if(|replay| replay.is_over(now));
        }
        let mut news = Vec::new();
        for notice in notices {
            let overtaken = notice.kind == "pane_updated"
                && subject(&notice).is_some_and(|(_, pane)| self.untold.remove(&pane));
            match self.things.urgency(&notice) {
                Urgency::None if !overtaken => {}
                Urgency::News => news.push(notice),
                Urgency::None | Urgency::Noise => {
                    self.next_refresh = self.next_refresh.min(now + NOISE_INTERVAL);
                    if let Some((_, pane)) = subject(&notice).filter(|_| !notice.is_status()) {
                        self.noise.insert(pane, notice);
                    }
                }
            }
        }
        if !news.is_empty() {
            self.refresh(news).await?;
        }
        Ok(())
    }

    /// Takes a snapshot and publishes it, followed by `news`. Says whether a known agent's status changed.
    async fn refresh(&mut self, news: Vec<Notice>) -> Result<bool, Error> {
        let snapshot = Arc::new(
            self.client
                .call(call::SessionSnapshot::default())
                .await?
                .snapshot,
        );
        let wanted = snapshot
            .agents
            .iter()
            .filter(|info| self.tracker.wants_screen(info));
        let screens = read_screens(
            &self.client,
            &snapshot,
            wanted.map(|info| info.pane_id.clone()).collect(),
        )
        .await;

        let now = Instant::now();
        let mut agents: Vec<&AgentInfo> = snapshot.agents.iter().collect();
        // Seqs are issued in Herdr's order, so that they still tell which agent changed last.
        agents.sort_by_key(|info| info.state_change_seq);
        let mut moved = false;
        for info in &agents {
            moved |= self
                .tracker
                .get(&info.pane_id)
                .is_some_and(|known| *known.status() != info.agent_status);
            self.tracker.observe(info, screens.get(&info.pane_id), now);
        }
        let present: HashSet<_> = agents.iter().map(|info| &info.pane_id).collect();
        self.tracker.keep_only(|pane| present.contains(pane));

        let things = Things::of(&snapshot);
        if things != self.things {
            self.bus.nudge();
        }
        self.untold.extend(things.retitled(&self.things));
        self.untold
            .retain(|pane| !self.noise.contains_key(pane) && things.has_pane(pane));
        if let Some(replay) = &mut self.replay {
            replay.note(&things);
        }
        (self.snapshot, self.things, self.next_refresh) = (snapshot, things, now + RECONCILE);
        let mut noise = std::mem::take(&mut self.noise);
        noise.retain(|pane, _| {
            self.snapshot
                .panes
                .iter()
                .any(|known| known.pane_id.as_str() == pane)
        });
        if noise.len() > NOISY_PANES {
            noise.clear();
        }
        self.publish(noise.into_values().chain(news));
        Ok(moved)
    }

    /// Updates the model, and only then tells clients, so that what they fetch agrees with what they heard.
    fn publish(&mut self, notices: impl IntoIterator<Item = Notice>) {
        let changes = self.tracker.take_changes();
        let agents = self
            .tracker
            .agents()
            .map(|agent| (agent.pane().clone(), agent.clone()))
            .collect();
        self.model.set(
            &self.name,
            Some(Link::Up(View {
                snapshot: Arc::clone(&self.snapshot),
                agents,
            })),
            &changes,
        );
        for notice in notices
            .into_iter()
            .filter(|notice| !notice.is_status() && !notice.kind.is_empty())
        {
            if self
                .replay
                .as_ref()
                .is_none_or(|replay| replay.admits(&notice, &self.things))
            {
                announce::forward(&self.bus, &self.name, &notice.kind, notice.data);
            }
        }
        for change in &changes {
            if let Some(before) = &change.before {
                self.looks.remove(&before.info().pane_id);
            }
            let panes = &self.snapshot.panes;
            announce::change(&self.bus, change, |agent| {
                panes
                    .iter()
                    .any(|pane| pane.pane_id == agent.info().pane_id)
            });
        }
    }

    async fn read_due_screens(&mut self) {
        let when = Instant::now() + READ_AHEAD;
        let due: Vec<_> = self
            .tracker
            .due(when)
            .take(READS_AT_ONCE)
            .cloned()
            .collect();
        let panes = due
            .iter()
            .map(|agent| agent.info().pane_id.clone())
            .collect();
        let screens = read_screens(&self.client, &self.snapshot, panes).await;
        let now = when.max(Instant::now());
        for agent in due {
            self.tracker
                .observe(agent.info(), screens.get(&agent.info().pane_id), now);
        }
        if self.tracker.has_changes() {
            self.publish([]);
        }
    }

    /// Carries out a command. An error means that the session itself failed, not just the command.
    async fn obey(&mut self, command: Command) -> Result<(), Error> {
        match command {
            Command::Look { reply, .. } if reply.is_closed() => Ok(()),
            Command::Look { pane, since, reply } => match self.looks.get(&pane) {
                Some((at, look)) if *at > since => answer(reply, Ok(look.clone())),
                _ => answer(reply, self.look(pane).await),
            },
            Command::Refresh(reply) => answer(reply, self.refresh(Vec::new()).await.map(drop)),
        }
    }

    /// Reads who is in a pane and then, last of all, its screen.
    async fn look(&mut self, pane: PaneId) -> Result<Look, Error> {
        let started = Instant::now();
        let target = AgentTarget {
            target: pane.to_string(),
            ..Default::default()
        };
        let (found, occupant) = tokio::join!(
            self.client.call(call::PaneGet(pane.clone().into())),
            self.client.call(call::AgentGet(target))
        );
        let mut info = found?.pane;
        let occupant = match occupant {
            Ok(reply) => Some(reply.agent),
            Err(error)
                if error
                    .api()
                    .is_some_and(|body| body.code == ErrorCode::AgentNotFound) =>
            {
                None
            }
            Err(error) => return Err(error),
        };
        let known = match &occupant {
            Some(occupant) => self.tracker.is_current(occupant),
            None => self.tracker.get(&info.pane_id).is_none(),
        };
        if !known {
            self.refresh(Vec::new()).await?;
        }
        let mut agent = self.tracker.get(&info.pane_id).cloned();
        info.agent = agent.as_ref().and_then(|agent| agent.info().agent.clone());
        let seen = Seen::read(&self.client, &info).await?;
        if let Some(known) = &agent {
            self.tracker
                .observe(known.info(), Some(&seen), Instant::now());
            if self.tracker.has_changes() {
                self.publish([]);
            }
            agent = self.tracker.get(&info.pane_id).cloned();
        }
        let look = Look {
            agent_has_left: self.tracker.has_left(&info.pane_id),
            pane: Arc::new(info),
            agent,
            seen: Arc::new(seen),
        };
        self.looks.retain(|_, (at, _)| at.elapsed() < RECONCILE);
        self.looks.insert(pane, (started, look.clone()));
        Ok(look)
    }
}

/// A screen that cannot be read is left out; the next snapshot tells whether the session is at fault.
async fn read_screens(
    client: &Client,
    snapshot: &SessionSnapshot,
    panes: Vec<PaneId>,
) -> HashMap<PaneId, Seen> {
    let read = |id: PaneId| async move {
        let pane = snapshot.panes.iter().find(|pane| pane.pane_id == id)?;
        Some((id, Seen::read(client, pane).await.ok()?))
    };
    let screens: Vec<_> = stream::iter(panes)
        .map(read)
        .buffer_unordered(READS_AT_ONCE)
        .collect()
        .await;
    screens.into_iter().flatten().collect()
}

/// Replies to a command. Only an error that Herdr did not itself send counts against the session.
fn answer<T>(reply: oneshot::Sender<Result<T>>, outcome: Result<T, Error>) -> Result<(), Error> {
    // A caller that has left needs no reply.
    match outcome {
        Err(error) if error.api().is_none() => {
            let _ = reply.send(Err(ErrorKind::Backend.because(&error)));
            Err(error)
        }
        outcome => {
            let _ = reply.send(outcome.map_err(Into::into));
            Ok(())
        }
    }
}

impl Command {
    fn fail(self, reason: &str) {
        let error = ErrorKind::Backend.because(reason);
        match self {
            Self::Look { reply, .. } => drop(reply.send(Err(error))),
            Self::Refresh(reply) => drop(reply.send(Err(error))),
        }
    }
}
