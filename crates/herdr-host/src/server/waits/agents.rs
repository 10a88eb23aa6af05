//! `agent.wait`, and `agent.prompt` with the wait that may follow it.

use herdr_proto::{
    AgentInfo, AgentPromptParams, AgentPromptWaitOptions, AgentStatus, AgentWaitParams, ErrorBody,
    EventData,
};

use super::{Deadline, check_status};
use crate::{
    answer::Outcome,
    hub::{Change, Cursor},
    limits::PROMPT_EFFECT_TIME,
    server::Server,
    state::{PaneKey, Place, Sighting, State},
};

/// A wait's hold on one agent in one terminal.
pub(in crate::server) struct AgentWatch {
    pane: PaneKey,
    cursor: Cursor,
    /// The name by which the agent was asked for, which it must keep.
    name: Option<String>,
    pub(in crate::server) last: Sighting,
}

impl AgentWatch {
    fn new(state: &State, place: Place, target: &str) -> Self {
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

impl Server {
    pub(in crate::server) async fn wait_for_agent(&self, params: AgentWaitParams) -> Outcome {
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
    pub(in crate::server) async fn prompt(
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

    pub(in crate::server) async fn wait_after_prompt(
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
}
