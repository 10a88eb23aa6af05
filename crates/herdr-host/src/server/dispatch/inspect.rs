//! The methods that say what runs in a pane and how it is recognised. They ask the detector and
//! the system, so they need no more of the writer than a look-up.

use herdr_proto::{AgentManifestInfo, AgentStatus, PaneId};
use serde_json::json;

use crate::{
    Detection,
    answer::{Outcome, blocking},
    server::Server,
    state::Source,
    terminal::{View, process},
};

impl Server {
    pub(super) fn manifests(&self) -> Vec<AgentManifestInfo> {
        let manifest = |agent| AgentManifestInfo {
            agent,
            source: "bundled".into(),
            source_kind: "bundled".into(),
            ..AgentManifestInfo::default()
        };
        self.handle
            .config
            .detector
            .kinds()
            .into_iter()
            .map(manifest)
            .collect()
    }

    pub(super) async fn explain(&self, target: String) -> Outcome {
        let look_up = self.handle.run(move |state| {
            let place = state.find_agent(&target)?;
            let kind = state.screen_kind(place);
            let kind = kind.ok_or_else(|| {
                refusal!(
                    AgentExplainUnavailable,
                    "there are no screen rules for {target}"
                )
            })?;
            Ok((
                kind,
                state.sighting(place).info,
                state.source(place).terminal,
            ))
        });
        let (kind, agent, terminal) = look_up.await?;
        let skipped = agent.screen_detection_skipped;
        let found = match skipped {
            true => Detection::default(),
            false => {
                let (detector, kind) = (self.handle.config.detector.clone(), kind.clone());
                let screen = move || terminal.read(View::SCREEN_ANSI).text;
                blocking(move || Ok(detector.classify(&kind, &screen()))).await?
            }
        };
        let state = match found.status.clone().unwrap_or(agent.agent_status) {
            AgentStatus::Done => AgentStatus::Idle,
            state => state,
        };
        let rule = found.rule.map(|id| {
            json!({"id": id, "state": state, "priority": 0, "region": "visible", "matched": true})
        });
        let explain = json!({
            "agent": kind,
            "state": state,
            "manifest_source": (!skipped).then_some("bundled"),
            "matched_rule": rule,
            "evaluated_rules": Vec::from_iter(&rule),
            "visible_idle": found.status == Some(AgentStatus::Idle),
            "visible_working": found.status == Some(AgentStatus::Working),
            "visible_blocker": found.status == Some(AgentStatus::Blocked),
            "screen_detection_skipped": skipped,
            "skip_state_update": !skipped && found.status.is_none(),
        });
        reply!(AgentExplainReply { explain })
    }

    pub(super) async fn process_info(&self, pane_id: Option<PaneId>) -> Outcome {
        let look_up = self
            .handle
            .run(move |state| Ok(state.source(state.find_pane_or_focus(pane_id.as_ref())?)));
        let Source {
            terminal, pane_id, ..
        } = look_up.await?;
        let describe = move || {
            let group = terminal.foreground();
            let members = group.map(process::group).unwrap_or_default().into_iter();
            let processes = members.filter_map(|pid| {
                let argv = Some(process::argv(pid)).filter(|argv| !argv.is_empty());
                Some(wire!(PaneProcessInfoProcess {
                    pid: process::number(pid),
                    name: process::name(pid)?,
                    argv0: argv.as_ref().map(|argv| argv[0].clone()),
                    cmdline: argv.as_ref().map(|argv| argv.join(" ")),
                    argv,
                    cwd: process::cwd(pid).map(|cwd| cwd.to_string_lossy().into()),
                }))
            });
            wire!(PaneProcessInfo {
                pane_id,
                shell_pid: Some(process::number(terminal.pid)),
                foreground_process_group_id: group.map(process::number),
                foreground_processes: processes.collect(),
                tty: None,
            })
        };
        let process_info = blocking(move || Ok(describe())).await?;
        reply!(PaneProcessInfoReply { process_info })
    }
}
