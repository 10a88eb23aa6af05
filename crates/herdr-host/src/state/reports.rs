//! Reports from hooks and scripts, and the events that any change to an agent gives.

use std::path::Path;

use herdr_proto::{
    AgentSessionInfo, AgentSessionRefKind, AgentStatus, PaneAgentState, PaneReleaseAgentParams,
    PaneReportAgentParams, PaneReportAgentSessionParams, PaneReportMetadataParams,
    WorkspaceReportMetadataParams,
};

use super::{
    Place, State,
    agent::{Agent, Departure, Readiness, Reporter},
    check_label,
    metadata::{self, Caption, CaptionReport, Tokens, display_text},
};
use crate::{
    answer::{Outcome, unknown},
    hub::Change,
    limits::LABEL_BYTES,
};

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

    /// The detector's name for a kind, however it was spelt: `Claude-Code` is `claude`.
    pub(super) fn known_kind(&self, label: &str) -> Option<&String> {
        let bare = label.trim().to_lowercase().replace(['-', ' '], "");
        let is = |kind: &&String| {
            matches!(
                bare.strip_prefix(&kind.replace('-', "")),
                Some("" | "code" | "agent")
            )
        };
        self.kinds.iter().find(is)
    }

    fn agent_label(&self, label: &String) -> Outcome<String> {
        check_label([label])?;
        ensure!(
            !label.trim().is_empty(),
            InvalidAgent,
            "agent label must not be empty"
        );
        Ok(self
            .known_kind(label)
            .map_or(label.trim(), String::as_str)
            .to_owned())
    }

    fn reporter(&self, source: String, agent: &String) -> Outcome<Reporter> {
        check_label([&source])?;
        Ok(Reporter {
            source,
            agent: self.agent_label(agent)?,
        })
    }

    /// An agent that another runs as a tool inherits the pane's id, and must not speak for it.
    fn speaks_for(&self, place: Place, by: &Reporter) -> bool {
        let process = self.pane(place).agent.process.as_ref();
        process.is_none_or(|process| process.kind == by.agent || !self.kinds.contains(&by.agent))
    }

    pub(super) fn report_agent(&mut self, params: PaneReportAgentParams) -> Outcome {
        let state = match &params.state {
            PaneAgentState::Other(other) => return Err(unknown("state", other)),
            state => AgentStatus::from(state.as_str()),
        };
        let place = self.find_pane(&params.pane_id)?;
        let by = self.reporter(params.source, &params.agent)?;
        let session = session(&by, params.agent_session_id, params.agent_session_path);
        if self.speaks_for(place, &by) {
            self.change_agent(place, |agent| {
                agent.report(by, params.seq, Some(state), session, None)
            })?;
        }
        reply!(OkReply {})
    }

    pub(super) fn report_session(&mut self, params: PaneReportAgentSessionParams) -> Outcome {
        let place = self.find_pane(&params.pane_id)?;
        let by = self.reporter(params.source, &params.agent)?;
        let session = session(&by, params.agent_session_id, params.agent_session_path);
        if session.is_some() && self.speaks_for(place, &by) {
            let start = params.session_start_source.as_deref();
            self.change_agent(place, |agent| {
                agent.report(by, params.seq, None, session, start)
            })?;
        }
        reply!(OkReply {})
    }

    pub(super) fn release_agent(&mut self, params: PaneReleaseAgentParams) -> Outcome {
        let place = self.find_pane(&params.pane_id)?;
        let by = self.reporter(params.source, &params.agent)?;
        self.change_agent(place, |agent| agent.release(&by, params.seq))?;
        reply!(OkReply {})
    }

    pub(super) fn report_pane_metadata(&mut self, params: PaneReportMetadataParams) -> Outcome {
        let place = self.find_pane(&params.pane_id)?;
        let mut report = CaptionReport {
            agent: params
                .agent
                .as_ref()
                .map(|agent| self.agent_label(agent))
                .transpose()?,
            source: metadata::source(&params.source)?,
            expires: metadata::expiry(params.ttl_ms)?,
            applies_to_source: params
                .applies_to_source
                .as_deref()
                .map(metadata::source)
                .transpose()?,
            caption: caption(&params)?,
        };
        let clears = [
            params.clear_title,
            params.clear_display_agent,
            params.clear_state_labels,
        ];
        let sets = [
            params.title.is_some(),
            params.display_agent.is_some(),
            !params.state_labels.is_empty(),
        ];
        let patch = metadata::patch(params.tokens)?;
        let both = sets.iter().zip(clears).any(|(set, clear)| *set && clear);
        ensure!(
            !both,
            InvalidMetadataRequest,
            "a report cannot set and clear the same field"
        );
        let (clearing, setting) = (clears.contains(&true), report.caption != Caption::default());
        ensure!(
            clearing || setting || !patch.is_empty(),
            InvalidMetadataRequest,
            "the report sets and clears nothing"
        );

        let tokens = &mut self.pane_mut(place).tokens;
        tokens.check_room(&patch)?;
        if !tokens.sequences.accept(&report.source, params.seq)? {
            return reply!(OkReply {});
        }
        let expires = report.expires;
        if clearing || setting {
            self.change_agent(place, |agent| {
                // A report that only sets replaces its source's last; one that clears edits it.
                if let Some(mut old) = agent.captions.take(&report.source).filter(|_| clearing) {
                    old.caption.title.take_if(|_| clears[0]);
                    old.caption.display_agent.take_if(|_| clears[1]);
                    old.caption.state_labels.retain(|_, _| !clears[2]);
                    old.caption.overlay(report.caption);
                    report.caption = old.caption;
                    report.agent = report.agent.or(old.agent);
                    report.applies_to_source = report.applies_to_source.or(old.applies_to_source);
                    report.expires = expires.or(old.expires.filter(|_| !setting));
                }
                agent.captions.push(report);
            });
        }
        self.change_pane_tokens(place, |tokens| tokens.apply(patch, expires));
        reply!(OkReply {})
    }

    pub(super) fn report_workspace_metadata(
        &mut self,
        params: WorkspaceReportMetadataParams,
    ) -> Outcome {
        let index = self.find_workspace(&params.workspace_id)?;
        let (source, expires) = (
            metadata::source(&params.source)?,
            metadata::expiry(params.ttl_ms)?,
        );
        let patch = metadata::patch(params.tokens)?;
        ensure!(
            !patch.is_empty(),
            InvalidMetadataToken,
            "the report sets and clears no token"
        );
        let tokens = &mut self.workspaces[index].tokens;
        tokens.check_room(&patch)?;
        if tokens.sequences.accept(&source, params.seq)? {
            self.change_workspace_tokens(index, |tokens| tokens.apply(patch, expires));
        }
        reply!(OkReply {})
    }

    pub(super) fn change_pane_tokens(&mut self, place: Place, change: impl FnOnce(&mut Tokens)) {
        let (changed, expiry) = self.pane_mut(place).tokens.change(change);
        self.set_alarm(expiry);
        if changed {
            self.pane_mut(place).revision += 1;
            self.emit_pane_updated(place);
        }
    }

    pub(super) fn change_workspace_tokens(
        &mut self,
        index: usize,
        change: impl FnOnce(&mut Tokens),
    ) {
        let (changed, expiry) = self.workspaces[index].tokens.change(change);
        self.set_alarm(expiry);
        if changed {
            self.emit(wire!(EventData::WorkspaceMetadataUpdated {
                workspace: self.workspace_info(index)
            }));
        }
    }
}

fn caption(params: &PaneReportMetadataParams) -> Outcome<Caption> {
    let mut caption = Caption {
        title: params.title.as_deref().and_then(display_text),
        display_agent: params.display_agent.as_deref().and_then(display_text),
        ..Caption::default()
    };
    for (status, label) in &params.state_labels {
        let status = status.trim().to_ascii_lowercase();
        ensure!(
            AgentStatus::NAMES.contains(&status.as_str()),
            InvalidStateLabel,
            "unknown state label: {status}"
        );
        caption
            .state_labels
            .extend(display_text(label).map(|label| (status, label)));
    }
    Ok(caption)
}

/// The session that a report names. pi and its fork resume from a file, the others from an id.
fn session(by: &Reporter, id: Option<String>, path: Option<String>) -> Option<AgentSessionInfo> {
    let usable =
        |text: &String| (1..=LABEL_BYTES).contains(&text.len()) && !text.contains(char::is_control);
    let by_path = matches!(by.agent.as_str(), "pi" | "omp");
    let (kind, value) =
        match path.filter(|path| by_path && usable(path) && Path::new(path).is_absolute()) {
            Some(path) => (AgentSessionRefKind::Path, path),
            None => (AgentSessionRefKind::Id, id.filter(usable)?),
        };
    let (source, agent) = (by.source.clone(), by.agent.clone());
    by.is_integration().then(|| {
        wire!(AgentSessionInfo {
            source,
            agent,
            kind,
            value
        })
    })
}
