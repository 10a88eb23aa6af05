//! `events.wait`.

use std::collections::BTreeMap;

use herdr_proto::{
    AgentStatus, ErrorBody, ErrorCode, EventData, EventEnvelope, EventMatch, EventsWaitParams,
    PaneId, PaneInfo,
};
use serde_json::json;

use super::{Deadline, check_status};
use crate::{
    answer::{Outcome, unknown},
    hub::{Batch, Cursor},
    server::Server,
    state::{PaneKey, State},
};

impl Server {
    pub(in crate::server) async fn wait_for_event(&self, params: EventsWaitParams) -> Outcome {
        let deadline = Deadline::after_ms(params.timeout_ms);
        let event = match params.match_event {
            EventMatch::PaneAgentStatusChanged {
                pane_id,
                agent_status,
                ..
            } => {
                self.wait_for_status(pane_id, agent_status, deadline)
                    .await?
            }
            EventMatch::PaneOutputChanged {
                pane_id,
                min_revision,
                ..
            } => {
                self.wait_for_revision(pane_id, min_revision, deadline)
                    .await?
            }
            EventMatch::Other { tag, .. } => return Err(unknown("event", tag)),
            wanted => self.wait_for_next(wanted, deadline).await?,
        };
        reply!(WaitMatchedReply { event })
    }

    /// Looks at the state and moves the cursor up to it in one job. Moved afterwards, the cursor
    /// could pass the end of what was seen, and nothing would wake the wait again.
    async fn probe<T: Send + 'static>(
        &self,
        mut cursor: Cursor,
        look: impl FnOnce(&State) -> T + Send + 'static,
    ) -> Outcome<(T, Batch, Cursor)> {
        let job = move |state: &mut State| Ok((look(state), cursor.take(), cursor));
        self.handle.run(job).await
    }

    async fn wait_for_status(
        &self,
        pane_id: PaneId,
        wanted: AgentStatus,
        deadline: Deadline,
    ) -> Outcome<EventEnvelope> {
        check_status(&wanted)?;
        let probe = self.handle.run(move |state| {
            let place = state.find_pane(&pane_id)?;
            Ok((
                place.pane,
                state.pane_info(place),
                state.follow(Some(place.pane)),
            ))
        });
        let (key, mut pane, mut cursor) = probe.await?;
        while pane.agent_status != wanted {
            ensure!(
                deadline.wakes(&mut cursor).await,
                Timeout,
                "timed out waiting for event match; last saw {} in pane {}",
                pane.agent_status,
                pane.pane_id
            );
            let look = move |state: &State| state.locate(key).map(|place| state.pane_info(place));
            let (now, batch);
            (now, batch, cursor) = self.probe(cursor, look).await?;
            let mut events = batch.records.iter().filter_map(|record| record.event());
            let is_wanted = |data: &EventData| match data {
                EventData::PaneAgentStatusChanged { agent_status, .. } => *agent_status == wanted,
                _ => false,
            };
            if let Some(event) = events.find(|event| is_wanted(&event.data)) {
                return Ok(event.clone());
            }
            pane = now.ok_or_else(|| refusal!(PaneNotFound, "pane {} has gone", pane.pane_id))?;
        }
        Ok(status_event(pane).into())
    }

    /// Waits for an event that leaves no state to probe, so only one that is yet to come counts.
    async fn wait_for_next(
        &self,
        wanted: EventMatch,
        deadline: Deadline,
    ) -> Outcome<EventEnvelope> {
        let begin = self.handle.run(move |state| {
            let wanted = Wanted::new(state, &wanted);
            Ok((state.follow(wanted.pane(state)?), wanted))
        });
        let (mut cursor, wanted) = begin.await?;

        let mut passed = 0;
        loop {
            ensure!(
                deadline.wakes(&mut cursor).await,
                Timeout,
                "timed out waiting for event match; last saw {passed} other changes and no such {}",
                wanted.kind
            );
            let subject = wanted.clone();
            let (still_there, batch);
            (still_there, batch, cursor) =
                self.probe(cursor, move |state| subject.pane(state)).await?;
            let mut events = batch.records.iter().filter_map(|record| record.event());
            if let Some(event) = events.find(|event| wanted.is(event)) {
                return Ok(event.clone());
            }
            still_there?;
            if batch.gap {
                return Err(history_gap());
            }
            passed += batch.records.len();
        }
    }
}

/// The kind of event that ends a wait, and the fields that it must have.
#[derive(Clone)]
struct Wanted {
    kind: String,
    fields: BTreeMap<&'static str, String>,
}

impl Wanted {
    fn new(state: &State, wanted: &EventMatch) -> Self {
        let given = json!(wanted);
        let mut fields: BTreeMap<_, _> = ["workspace_id", "tab_id", "pane_id", "label", "agent"]
            .into_iter()
            .filter_map(|name| Some((name, given[name].as_str()?.to_owned())))
            .collect();
        // A request may name a workspace by its number, but an event always has its id.
        if let Some(id) = fields.get_mut("workspace_id")
            && let Ok(index) = state.find_workspace(&id.as_str().into())
        {
            *id = state.workspace_info(index).workspace_id.to_string();
        }
        Self {
            kind: wanted.tag().to_owned(),
            fields,
        }
    }

    /// Whether the ids may name things that do not exist yet.
    fn is_creation(&self) -> bool {
        self.kind.ends_with("_created")
    }

    /// The pane that the event must be about, if any. It fails once anything named has gone.
    fn pane(&self, state: &State) -> Outcome<Option<PaneKey>> {
        if self.is_creation() {
            return Ok(None);
        }
        let id = |name| self.fields.get(name).map(String::as_str);
        if let Some(id) = id("workspace_id") {
            state.find_workspace(&id.into())?;
        }
        if let Some(id) = id("tab_id") {
            state.find_tab(&id.into())?;
        }
        id("pane_id")
            .map(|id| Ok(state.find_pane(&id.into())?.pane))
            .transpose()
    }

    /// Whether each field is in the event, or in the workspace, tab or pane that it carries.
    fn is(&self, event: &EventEnvelope) -> bool {
        if event.event.as_str() != self.kind {
            return false;
        }
        let data = json!(event.data);
        let holders = [&data, &data["workspace"], &data["tab"], &data["pane"]];
        self.fields
            .iter()
            // A cursor on one pane has already chosen it, whatever it comes to be called.
            .filter(|(name, _)| **name != "pane_id" || self.is_creation())
            .all(|(name, value)| holders.iter().any(|holder| holder[*name] == *value))
    }
}

pub(in crate::server) fn history_gap() -> ErrorBody {
    let code = ErrorCode::from("events_lost");
    ErrorBody::new(
        code,
        "events came faster than they were read; take a snapshot and ask again",
    )
}

/// A pane's present status, as the event that would have announced it.
pub(in crate::server) fn status_event(pane: PaneInfo) -> EventData {
    wire!(EventData::PaneAgentStatusChanged {
        pane_id: pane.pane_id,
        workspace_id: pane.workspace_id,
        agent_status: pane.agent_status,
        agent: pane.agent,
        title: pane.title,
        display_agent: pane.display_agent,
        state_labels: pane.state_labels,
    })
}
