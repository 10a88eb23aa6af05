//! What follows from a change to an agent: its sequence number, `done`, and the events.

use herdr_proto::{AgentSessionInfo, AgentStatus};

use super::{
    Place, State,
    agent::{Agent, Departure, Readiness},
    metadata::Caption,
};
use crate::hub::Change;

/// What clients can see of an agent, to be compared before and after a change.
struct Outline {
    kind: Option<String>,
    state: AgentStatus,
    status: AgentStatus,
    caption: Caption,
    name: Option<String>,
    readiness: Readiness,
    session: Option<AgentSessionInfo>,
    running: bool,
}

impl Outline {
    fn of(agent: &Agent) -> Self {
        Self {
            kind: agent.kind().map(str::to_owned),
            state: agent.state(),
            status: agent.status(),
            caption: agent.caption(),
            name: agent.name.clone(),
            readiness: agent.readiness(),
            session: agent.session.clone(),
            running: agent.process.is_some(),
        }
    }
}

impl State {
    /// The only way to change an agent. It works out what follows and emits the events.
    pub(super) fn change_agent<T>(
        &mut self,
        place: Place,
        change: impl FnOnce(&mut Agent) -> T,
    ) -> T {
        let (shown, next_seq) = (self.is_shown(place), self.state_changes + 1);
        let agent = &mut self.pane_mut(place).agent;
        let before = Outline::of(agent);
        let result = change(agent);
        let departure = agent.departure.take();

        let replaced = before.kind.is_some() && agent.kind() != before.kind.as_deref();
        if replaced {
            agent.set_name(None);
        }
        let alarms = [agent.follow_start(), agent.captions.next_expiry()];
        let was_busy = matches!(before.state, AgentStatus::Working | AgentStatus::Blocked);
        let state = agent.state();
        if state != before.state {
            // The first screen of an agent that has just come up is not the end of any work.
            let finished = was_busy || (before.kind.is_some() && !before.running);
            agent.unseen =
                finished && !shown && !replaced && before.readiness != Readiness::Pending;
            agent.state_change_seq = next_seq;
        }
        let abandoned = before.name.is_some() && !agent.is_present();
        agent.generation += u64::from(replaced || abandoned);
        let after = Outline::of(agent);

        self.state_changes += u64::from(state != before.state);
        alarms.into_iter().for_each(|alarm| self.set_alarm(alarm));
        if state != before.state && (state == AgentStatus::Blocked || departure.is_some()) {
            // A prompt's Enter must not answer a dialog, nor reach the shell.
            self.pane(place).terminal.cancel_submit();
        }
        let final_status = departure.map(|departure| match departure {
            Departure::Released => AgentStatus::Unknown,
            Departure::Exited if before.status == AgentStatus::Done || (was_busy && !shown) => {
                AgentStatus::Done
            }
            Departure::Exited => AgentStatus::Idle,
        });
        self.announce_agent(place, before, after, final_status);
        result
    }

    fn announce_agent(
        &self,
        place: Place,
        before: Outline,
        after: Outline,
        final_status: Option<AgentStatus>,
    ) {
        let (workspace_id, _, pane_id) = self.ids(place);
        if (&before.name, before.readiness, &before.session)
            != (&after.name, after.readiness, &after.session)
        {
            self.emit_pane_updated(place);
        }
        let released = final_status.is_some();
        let agent = if released {
            before.kind.clone()
        } else {
            after.kind.clone()
        };
        if released || before.kind != after.kind {
            let event = wire!(EventData::PaneAgentDetected {
                pane_id: pane_id.clone(),
                workspace_id: workspace_id.clone(),
                agent: agent.clone(),
                released,
                final_status,
            });
            self.emit_about(place.pane, event);
        }
        if before.status != after.status && self.pane(place).agent.is_present() {
            let change = Change::Agent(self.sighting(place));
            self.handle
                .hub
                .publish(Some(self.topic(place.pane)), change);
        }
        if before.status != after.status || before.caption != after.caption {
            let event = wire!(EventData::PaneAgentStatusChanged {
                pane_id,
                workspace_id,
                agent,
                agent_status: after.status,
                title: after.caption.title,
                display_agent: after.caption.display_agent,
                state_labels: after.caption.state_labels,
            });
            self.emit_about(place.pane, event);
        }
    }
}
