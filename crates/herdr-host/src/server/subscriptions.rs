//! `events.subscribe`: one connection that follows the hub, and some terminals' output.

use std::sync::Arc;

use herdr_proto::{
    AgentStatus, Event, EventData, EventKind, EventsSubscribeParams, PaneId, PaneScrollInfo,
    Response, Subscription, SubscriptionEventData, SubscriptionEventKind,
};
use tokio::{sync::mpsc, task::JoinSet};

use super::{
    Server,
    connection::{Connection, Outgoing},
    output::{Looks, Search},
    patterns::Patterns,
    waits::{check_status, history_gap, status_event},
};
use crate::{
    answer::{Outcome, unknown},
    hub::{Cursor, Record, Topic},
    limits::SUBSCRIPTIONS,
    state::State,
    writer::Handle,
};

/// What a client asked of one pane.
enum PaneInterest {
    Status(Option<AgentStatus>),
    Output(Search),
    Scroll,
}

/// A subscription that has been set up.
struct Feed {
    cursor: Cursor,
    kinds: Vec<EventKind>,
    statuses: Vec<(Arc<Topic>, Option<AgentStatus>)>,
    /// The statuses that already held at the set-up.
    opening: Vec<Event>,
    searches: Vec<(Looks, Search)>,
    scrolls: Vec<(PaneScrollInfo, Looks)>,
}

impl Feed {
    /// Probes every pane and notes the sequence in one job, so no change is lost or sent twice.
    fn new(
        state: &State,
        kinds: Vec<EventKind>,
        panes: Vec<(PaneId, PaneInterest)>,
    ) -> Outcome<Self> {
        let (mut statuses, mut opening) = (Vec::new(), Vec::new());
        let (mut searches, mut scrolls) = (Vec::new(), Vec::new());
        for (pane_id, interest) in panes {
            let place = state.find_pane(&pane_id)?;
            match interest {
                PaneInterest::Output(search) => {
                    searches.push((Looks::new(state.source(place)), search))
                }
                PaneInterest::Scroll => {
                    let looks = Looks::new(state.source(place));
                    scrolls.push((looks.pane.terminal.scroll(), looks));
                }
                PaneInterest::Status(wanted) => {
                    let pane = wanted.is_some().then(|| state.pane_info(place));
                    let held = pane.filter(|pane| wanted.as_ref() == Some(&pane.agent_status));
                    if let Some(event) = held.and_then(|pane| status_line(status_event(pane)))
                        && !opening.contains(&event)
                    {
                        opening.push(event);
                    }
                    statuses.push((state.topic(place.pane).clone(), wanted));
                }
            }
        }
        Ok(Self {
            cursor: state.follow(None),
            kinds,
            statuses,
            opening,
            searches,
            scrolls,
        })
    }

    fn select(&self, record: &Record) -> Option<Event> {
        let event = record.event()?;
        let EventData::PaneAgentStatusChanged { agent_status, .. } = &event.data else {
            return self
                .kinds
                .contains(&event.event)
                .then(|| Event::Lifecycle(event.clone()));
        };
        let mut statuses = self.statuses.iter();
        statuses
            .any(|(topic, wanted)| {
                record.is_about(topic)
                    && wanted.as_ref().is_none_or(|wanted| wanted == agent_status)
            })
            .then(|| status_line(event.data.clone()))?
    }
}

impl Server {
    pub(super) async fn subscribe(
        &self,
        id: String,
        params: EventsSubscribeParams,
        mut connection: Connection,
    ) {
        let Connection { incoming, outgoing } = &mut connection;
        let serve = async {
            let error = match self.set_up(params).await {
                Ok(feed) => {
                    outgoing
                        .send(&Response::new(&id, reply!(SubscriptionStartedReply {})))
                        .await?;
                    self.deliver(feed, outgoing).await?;
                    history_gap()
                }
                Err(error) => error,
            };
            outgoing.send(&Response::new(&id, Err(error))).await
        };
        tokio::select! {
            biased;
            () = self.stop.cancelled() => {}
            _ = serve => {}
            () = incoming.left() => {}
        }
    }

    async fn set_up(&self, params: EventsSubscribeParams) -> Outcome<Feed> {
        let few = params.subscriptions.len() <= SUBSCRIPTIONS;
        ensure!(
            few,
            InvalidParams,
            "one request may have at most {SUBSCRIPTIONS} subscriptions"
        );
        let (mut kinds, mut panes) = (Vec::new(), Vec::new());
        let mut patterns = Patterns::default();
        for subscription in params.subscriptions {
            match subscription {
                Subscription::PaneAgentStatusChanged {
                    pane_id,
                    agent_status,
                    ..
                } => {
                    agent_status.iter().try_for_each(check_status)?;
                    panes.push((pane_id, PaneInterest::Status(agent_status)));
                }
                Subscription::PaneOutputMatched {
                    pane_id,
                    r#match,
                    source,
                    lines,
                    ..
                } => {
                    panes.push((
                        pane_id,
                        PaneInterest::Output(Search::new(r#match, source, lines, &mut patterns)?),
                    ));
                    // Compiling many patterns must not hold up the other connections.
                    tokio::task::yield_now().await;
                }
                Subscription::PaneScrollChanged { pane_id, .. } => {
                    panes.push((pane_id, PaneInterest::Scroll))
                }
                Subscription::Other { tag, .. } => return Err(unknown("subscription", tag)),
                kind => kinds.push(kind.tag().replace('.', "_").as_str().into()),
            }
        }
        self.handle
            .run(move |state| Feed::new(state, kinds, panes))
            .await
    }

    /// Sends events until the client stops taking them, or has fallen behind the hub's history.
    async fn deliver(&self, mut feed: Feed, outgoing: &mut Outgoing) -> std::io::Result<()> {
        // A watcher waits for room, and then looks at the terminal as it is by then.
        let (sender, mut watched) = mpsc::channel(1);
        let mut watchers = JoinSet::new();
        for (looks, search) in feed.searches.drain(..) {
            watchers.spawn(watch_output(
                self.handle.clone(),
                looks,
                search,
                sender.clone(),
            ));
        }
        for (scroll, looks) in feed.scrolls.drain(..) {
            watchers.spawn(watch_scroll(
                self.handle.clone(),
                looks,
                scroll,
                sender.clone(),
            ));
        }
        for event in feed.opening.drain(..) {
            outgoing.send(&event).await?;
        }
        loop {
            tokio::select! {
                Some(event) = watched.recv() => outgoing.send(&event).await?,
                () = feed.cursor.ready() => {
                    let batch = feed.cursor.take();
                    if batch.gap {
                        return Ok(());
                    }
                    for record in batch.records {
                        if let Some(event) = feed.select(&record) {
                            outgoing.send(&event).await?;
                        }
                    }
                }
            }
        }
    }
}

/// Tells each time that the output goes from not matching to matching.
async fn watch_output(
    handle: Handle,
    mut looks: Looks,
    search: Search,
    events: mpsc::Sender<Event>,
) -> Outcome<()> {
    let mut matching = false;
    loop {
        let (mut read, line) = search.run(&looks.pane)?;
        let was_matching = std::mem::replace(&mut matching, line.is_some());
        if let Some(matched_line) = line.filter(|_| !was_matching) {
            looks.refresh(&handle).await.rename(&mut read);
            let data = wire!(PaneOutputMatchedEvent {
                pane_id: read.pane_id.clone(),
                matched_line,
                read
            });
            let _ = events
                .send(pane_line(SubscriptionEventData::PaneOutputMatched(data)))
                .await;
        }
        looks.again().await?;
    }
}

async fn watch_scroll(
    handle: Handle,
    mut looks: Looks,
    mut last: PaneScrollInfo,
    events: mpsc::Sender<Event>,
) -> Outcome<()> {
    loop {
        looks.again().await?;
        let scroll = looks.pane.terminal.scroll();
        if std::mem::replace(&mut last, scroll.clone()) != scroll {
            let pane = looks.refresh(&handle).await.clone();
            let data = wire!(PaneScrollChangedEvent {
                pane_id: pane.pane_id,
                workspace_id: pane.workspace_id,
                scroll
            });
            let _ = events
                .send(pane_line(SubscriptionEventData::PaneScrollChanged(data)))
                .await;
        }
    }
}

fn pane_line(data: SubscriptionEventData) -> Event {
    let event = match data {
        SubscriptionEventData::PaneOutputMatched(_) => SubscriptionEventKind::PaneOutputMatched,
        SubscriptionEventData::PaneScrollChanged(_) => SubscriptionEventKind::PaneScrollChanged,
        _ => SubscriptionEventKind::PaneAgentStatusChanged,
    };
    Event::Subscription(wire!(SubscriptionEventEnvelope { event, data }))
}

/// A change of status has another shape on a subscription than in the hub.
fn status_line(event: EventData) -> Option<Event> {
    let EventData::PaneAgentStatusChanged {
        pane_id,
        workspace_id,
        agent_status,
        agent,
        display_agent,
        state_labels,
        title,
        ..
    } = event
    else {
        return None;
    };
    let data = wire!(PaneAgentStatusChangedEvent {
        pane_id,
        workspace_id,
        agent_status,
        agent,
        display_agent,
        state_labels,
        title
    });
    Some(pane_line(SubscriptionEventData::PaneAgentStatusChanged(
        data,
    )))
}
