//! The `*.report_metadata` methods, and the events that a change of tokens gives.

use herdr_proto::{AgentStatus, PaneReportMetadataParams, WorkspaceReportMetadataParams};

use super::{
    Place, State,
    metadata::{self, Caption, CaptionReport, Tokens, display_text},
};
use crate::answer::Outcome;

impl State {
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
