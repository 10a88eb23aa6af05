//! What hooks report about an agent: its state, its session, and that it has left.

use std::path::Path;

use herdr_proto::{
    AgentSessionInfo, AgentSessionRefKind, AgentStatus, PaneAgentState, PaneReleaseAgentParams,
    PaneReportAgentParams, PaneReportAgentSessionParams,
};

use super::{Place, State, agent::Reporter, check_label};
use crate::{
    answer::{Outcome, unknown},
    limits::LABEL_BYTES,
};

impl State {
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

    pub(super) fn agent_label(&self, label: &String) -> Outcome<String> {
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
