//! Waits on agents and events.
//!
//! Each begins with one job on the writer that both probes the state and notes the hub's
//! sequence, so no change can fall between the two. After that it sleeps until the hub has
//! something for it, probes again, and reads what came in order.

use std::time::Duration;

use herdr_proto::{
    AgentInfo, AgentPromptParams, AgentPromptWaitOptions, AgentStatus, AgentWaitParams, ErrorBody,
    ErrorCode, EventData, EventEnvelope, EventMatch, EventsWaitParams, PaneId, PaneInfo,
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::Server;
use crate::{
    answer::{Outcome, unknown},
    hub::{Batch, Change, Cursor},
    limits::PROMPT_EFFECT_TIME,
    state::{PaneKey, Place, Sighting, State},
};

/// When a wait gives up, if ever.
#[derive(Clone, Copy)]
pub(super) struct Deadline(Option<Instant>);

impl Deadline {
    pub(super) fn after_ms(limit: Option<u64>) -> Self {
        Self(limit.and_then(|limit| Instant::now().checked_add(Duration::from_millis(limit))))
    }

    /// Runs `future` until the deadline. What is ready at once wins even over a deadline of zero.
    pub(super) async fn allows<T>(self, future: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            value = future => Some(value),
            () = sleep_until(self.0.unwrap_or_else(Instant::now)), if self.0.is_some() => None,
        }
    }

    /// A wait whose subject never stops changing would otherwise never see its timer.
    pub(super) fn has_passed(self) -> bool {
        self.0.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// Sleeps until the cursor has something, and says whether it has.
    async fn wakes(self, cursor: &mut Cursor) -> bool {
        !self.has_passed() && self.allows(cursor.ready()).await.is_some()
    }
}

/// A wait's hold on one agent in one terminal.
pub(super) struct AgentWatch {
    pane: PaneKey,
    cursor: Cursor,
    /// The name by which the agent was asked for, which it must keep.
    name: Option<String>,
    pub(super) last: Sighting,
}

impl AgentWatch {
    pub(super) fn new(state: &State, place: Place, target: &str) -> Self {
        let last = state.sighting(place);
        let name = last.info.name.clone().filter(|name| name == target);
        Self {
            pane: place.pane,
            cursor: state.follow(Some(place.pane)),
            name,
            last,
        }
    }

    fn is_same(&self, seen: &Sighting) -> bool {
        seen.generation == self.last.generation
            && (self.name.is_none() || self.name == seen.info.name)
    }

    fn timed_out(&self) -> ErrorBody {
        let AgentInfo {
            pane_id,
            agent_status,
            state_change_seq,
            ..
        } = &self.last.info;
        refusal!(
            Timeout,
            "timed out waiting for agent status; last saw {agent_status} in pane {pane_id} at state_change_seq {state_change_seq}"
        )
    }
}

/// The statuses that end a wait, after the change numbered `after`.
struct Goal {
    statuses: Vec<AgentStatus>,
    after: Option<u64>,
}

impl Goal {
    fn new(until: Vec<AgentStatus>, after: Option<u64>) -> Outcome<Self> {
        until.iter().try_for_each(check_status)?;
        let settled = || vec![AgentStatus::Idle, AgentStatus::Done, AgentStatus::Blocked];
        Ok(Self {
            statuses: if until.is_empty() { settled() } else { until },
            after,
        })
    }

    fn is_met(&self, agent: &AgentInfo) -> bool {
        self.statuses.contains(&agent.agent_status) && Some(agent.state_change_seq) > self.after
    }
}

pub(super) fn check_status(status: &AgentStatus) -> Outcome<()> {
    match status {
        AgentStatus::Other(other) => Err(unknown("agent status", other)),
        _ => Ok(()),
    }
}

impl Server {
    pub(super) async fn wait_for_agent(&self, params: AgentWaitParams) -> Outcome {
        let (deadline, goal) = (
            Deadline::after_ms(params.timeout_ms),
            Goal::new(params.until, None)?,
        );
        let probe = move |state: &mut State| {
            Ok(AgentWatch::new(
                state,
                state.find_agent(&params.target)?,
                &params.target,
            ))
        };
        let mut watch = self.handle.run(probe).await?;
        #[cfg(test)]
        if self
            .without_boundary
            .load(std::sync::atomic::Ordering::Relaxed)
        {
            watch.cursor.take();
        }
        let agent = self.watch(&mut watch, &goal, deadline).await?;
        reply!(AgentInfoReply {
            agent: agent.ok_or_else(|| watch.timed_out())?
        })
    }

    /// Types a prompt, and takes the baseline in the same job.
    pub(super) async fn prompt(
        &self,
        params: AgentPromptParams,
    ) -> Outcome<(AgentWatch, Option<AgentPromptWaitOptions>)> {
        let AgentPromptParams {
            target, text, wait, ..
        } = params;
        wait.iter()
            .flat_map(|wait| &wait.until)
            .try_for_each(check_status)?;
        let job = move |state: &mut State| {
            Ok((
                AgentWatch::new(state, state.prompt(&target, &text)?, &target),
                wait,
            ))
        };
        self.handle.run(job).await
    }

    pub(super) async fn wait_after_prompt(
        &self,
        mut watch: AgentWatch,
        options: AgentPromptWaitOptions,
    ) -> Outcome {
        let deadline = Deadline::after_ms(options.timeout_ms);
        let baseline = watch.last.info.state_change_seq;
        let goal = Goal::new(options.until, Some(baseline))?;

        let effect_ms = PROMPT_EFFECT_TIME.as_millis() as u64;
        let may_stall = options.timeout_ms.is_none_or(|limit| limit > effect_ms);
        if may_stall && watch.last.info.agent_status != AgentStatus::Working {
            if let Some(agent) = self
                .watch(&mut watch, &goal, Deadline::after_ms(Some(effect_ms)))
                .await?
            {
                return reply!(AgentPromptedReply { agent });
            }
            ensure!(
                watch.last.info.state_change_seq > baseline,
                AgentPromptStalled,
                "the prompt changed nothing within {effect_ms} ms; last saw {} at state_change_seq {baseline}",
                watch.last.info.agent_status
            );
        }
        let agent = self.watch(&mut watch, &goal, deadline).await?;
        reply!(AgentPromptedReply {
            agent: agent.ok_or_else(|| watch.timed_out())?
        })
    }

    /// The agent when it met the goal, or `None` at the deadline.
    async fn watch(
        &self,
        watch: &mut AgentWatch,
        goal: &Goal,
        deadline: Deadline,
    ) -> Outcome<Option<AgentInfo>> {
        let gone = || {
            refusal!(
                AgentNotRunning,
                "the agent is no longer running in the target pane"
            )
        };
        let mut gap = false;
        while !goal.is_met(&watch.last.info) {
            // What a gap hid may be newer than the last probe, so it calls for another at once.
            if !gap && !deadline.wakes(&mut watch.cursor).await {
                return Ok(None);
            }
            let pane = watch.pane;
            let now = self
                .handle
                .run(move |state| Ok(state.locate(pane).map(|place| state.sighting(place))))
                .await?;
            let batch = watch.cursor.take();
            gap = batch.gap;
            for record in batch.records {
                match &record.change {
                    Change::Agent(then) if watch.is_same(then) && goal.is_met(&then.info) => {
                        return Ok(Some(then.info.clone()));
                    }
                    Change::Agent(_) => {}
                    Change::Gone => return Err(gone()),
                    Change::Event(event) => match &event.data {
                        // An agent that exits has finished, as in Herdr. After a gap, the one
                        // that exited may be a successor.
                        EventData::PaneAgentDetected {
                            final_status: Some(status),
                            ..
                        } if !gap && goal.statuses.contains(status) => {
                            return Ok(Some(AgentInfo {
                                agent_status: status.clone(),
                                ..watch.last.info.clone()
                            }));
                        }
                        EventData::PaneAgentDetected {
                            agent, released, ..
                        } if *released
                            || (watch.last.info.agent.is_some()
                                && *agent != watch.last.info.agent) =>
                        {
                            return Err(gone());
                        }
                        EventData::PaneMoved { .. } => return Err(gone()),
                        _ => {}
                    },
                }
            }
            watch.last = now.filter(|now| watch.is_same(now)).ok_or_else(gone)?;
        }
        Ok(Some(watch.last.info.clone()))
    }

    pub(super) async fn wait_for_event(&self, params: EventsWaitParams) -> Outcome {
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
            let is_wanted = |data: &EventData| matches!(data, EventData::PaneAgentStatusChanged { agent_status, .. } if *agent_status == wanted);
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
        let kind = wanted.tag().to_owned();
        let mut fields = json!(wanted);
        if let Value::Object(fields) = &mut fields {
            fields.retain(|name, _| {
                ["workspace_id", "tab_id", "pane_id", "label", "agent"].contains(&name.as_str())
            });
        }
        let subject = if kind.ends_with("_created") {
            Value::Null
        } else {
            fields.clone()
        };
        let find = move |state: &State| -> Outcome<Option<PaneKey>> {
            let id = |name: &str| subject[name].as_str();
            id("workspace_id")
                .map(|id| state.find_workspace(&id.into()))
                .transpose()?;
            id("tab_id")
                .map(|id| state.find_tab(&id.into()))
                .transpose()?;
            id("pane_id")
                .map(|id| Ok(state.find_pane(&id.into())?.pane))
                .transpose()
        };
        let first = find.clone();
        let mut cursor = self
            .handle
            .run(move |state| Ok(state.follow(first(state)?)))
            .await?;
        // A cursor on one pane has already chosen it, whatever it comes to be called.
        if let (Some(fields), false) = (fields.as_object_mut(), kind.ends_with("_created")) {
            fields.remove("pane_id");
        }

        let mut passed = 0;
        loop {
            ensure!(
                deadline.wakes(&mut cursor).await,
                Timeout,
                "timed out waiting for event match; last saw {passed} other changes and no such {kind}"
            );
            let (still_there, batch);
            (still_there, batch, cursor) = self.probe(cursor, find.clone()).await?;
            let mut events = batch.records.iter().filter_map(|record| record.event());
            if let Some(event) = events
                .find(|event| event.event.as_str() == kind && has_fields(&event.data, &fields))
            {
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

/// Whether each field is in the event, or in the workspace, tab or pane that it carries.
fn has_fields(event: &EventData, fields: &Value) -> bool {
    let event = json!(event);
    let holders = [&event, &event["workspace"], &event["tab"], &event["pane"]];
    let mut fields = fields.as_object().into_iter().flatten();
    fields.all(|(name, value)| holders.iter().any(|holder| holder[name] == *value))
}

pub(super) fn history_gap() -> ErrorBody {
    let code = ErrorCode::from("events_lost");
    ErrorBody::new(
        code,
        "events came faster than they were read; take a snapshot and ask again",
    )
}

/// A pane's present status, as the event that would have announced it.
pub(super) fn status_event(pane: PaneInfo) -> EventData {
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
