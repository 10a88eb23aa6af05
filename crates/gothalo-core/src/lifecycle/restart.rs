//! Replaces an agent with a new one of its kind, which may carry on its conversation.

use herdr_proto::AgentSessionRefKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::foreground::parent;
use super::launch::Launch;
use super::shell::SHELL_START;
use super::start::default_name;
use super::{FirstPrompt, NewPane, given};
use crate::directory::check_directory;
use crate::events::BridgeEvent;
use crate::guard::check_size;
use crate::transcript::Locator;
use crate::{Agent, Bridge, Environment, ErrorKind, PaneRef, Result};

/// How to restart an agent.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RestartRequest {
    /// The new agent's first message.
    pub prompt: Option<String>,
    /// Keeps the conversation, if the agent can resume it.
    pub resume: Option<bool>,
    /// As for a start.
    pub timeout_ms: Option<i64>,
}

/// An agent that has been replaced.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Restarted {
    /// Where the new one is. It is a new pane if the old pane's own shell could not start it again.
    pub pane_id: PaneRef,
    /// Its kind.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// The old agent's directory.
    pub cwd: String,
    /// Whether it resumed the old conversation.
    pub history_kept: bool,
    /// What became of its first message.
    #[serde(flatten)]
    pub prompt: FirstPrompt,
}

impl Bridge {
    /// Stops an agent and starts its kind again. One that could not be started again is not stopped.
    pub async fn restart_agent(
        &self,
        pane: &PaneRef,
        request: RestartRequest,
    ) -> Result<Restarted> {
        check_size(request.prompt.as_deref().unwrap_or_default())?;
        let old = pane.clone();
        self.finish(|bridge| async move {
            let _turn = bridge.0.lifecycle.operations.turn(&old).await?;
            let agent = bridge.occupant(&old).await?;
            let (kind, foreground) = (agent.kind().to_owned(), bridge.foreground(&old).await?);
            let of_pane = agent.info().cwd.clone().unwrap_or_default();
            let (group, directory) = (foreground.group, foreground.directory.clone());
            let (cwd, is_elsewhere, parent) = tokio::task::spawn_blocking(move || {
                let real = std::fs::canonicalize(&of_pane).ok();
                let own = directory.filter(|own| real.is_some_and(|real| real != *own));
                let cwd = own
                    .as_ref()
                    .map_or(of_pane, |own| own.display().to_string());
                (cwd, own.is_some(), group.and_then(parent))
            })
            .await?;
            bridge
                .check_restartable(&agent, &cwd)
                .await
                .map_err(|error| match error.kind() {
                    ErrorKind::Backend => error,
                    _ => ErrorKind::Conflict.because(format_args!(
                        "{kind} was left running, since it could not be started again: {error}"
                    )),
                })?;
            let resumption = match request.resume {
                Some(true) => bridge.resumption(&agent).await,
                _ => None,
            };

            // Only the pane's own shell can be asked to start an agent, and only where it stands.
            let is_its_job = foreground.shell.is_some()
                && (foreground.shell == group
                    || parent.is_none_or(|parent| Some(parent) == foreground.shell));
            let pane = match is_its_job && !is_elsewhere {
                true => old.clone(),
                false => {
                    bridge
                        .shell_beside(&old, group.or(foreground.root), &cwd)
                        .await?
                }
            };
            if let Err(error) = bridge.interrupt(&agent).await {
                if pane != old {
                    bridge.close_pane(&pane).await?;
                }
                return Err(error);
            }
            // An agent refuses to resume a session in which nothing is stored. It writes behind its
            // screen, so that is known only now that it has quit.
            let args = match resumption {
                Some((locator, args)) if bridge.told_at(&locator).await.is_some() => args,
                _ => Vec::new(),
            };
            let history_kept = !args.is_empty();
            let name = agent
                .info()
                .name
                .clone()
                .unwrap_or_else(|| default_name(&kind, &pane));
            let launch = Launch {
                pane: &pane,
                kind: &kind,
                name: &name,
                args,
                timeout_ms: request.timeout_ms,
            };
            bridge.launch(launch).await.map_err(|error| {
                ErrorKind::Backend.because(format_args!(
                    "the old agent is gone and pane {pane} is now a plain shell: {error}"
                ))
            })?;
            let prompt = bridge
                .first_prompt(&pane, &kind, given(request.prompt.as_ref()))
                .await;
            bridge.0.events.publish(&BridgeEvent::AgentRestarted {
                pane_id: pane.clone(),
                kind: kind.clone(),
                name: name.clone(),
            });
            Ok(Restarted {
                pane_id: pane,
                kind,
                name,
                cwd,
                history_kept,
                prompt,
            })
        })
        .await
    }

    async fn check_restartable(&self, agent: &Agent, cwd: &str) -> Result<()> {
        self.check_startable(agent.pane().session(), agent.kind())
            .await?;
        check_directory("cwd", Some(cwd).filter(|cwd| !cwd.is_empty())).await
    }

    /// Where a running agent stores its present session, and the arguments that carry it on.
    async fn resumption(&self, agent: &Agent) -> Option<(Locator, Vec<String>)> {
        // Anything in the pane can report a session, and its value must not pass for an option.
        let session = (agent.info().agent_session.as_ref())
            .filter(|s| s.agent == agent.kind() && !s.value.starts_with('-'))?;
        let flag = match (agent.kind(), &session.kind) {
            ("claude" | "hermes", AgentSessionRefKind::Id) => "--resume",
            ("codex", AgentSessionRefKind::Id) => "resume",
            ("opencode", AgentSessionRefKind::Id) | ("pi", _) => "--session",
            _ => return None,
        };
        // The model, which the locator comes from, may not have heard of this session yet.
        let locator = self.locator(agent).await?.with_session(&session.value);
        Some((locator, vec![flag.to_owned(), session.value.clone()]))
    }

    /// A new shell with the variables of the process `root`.
    async fn shell_beside(&self, pane: &PaneRef, root: Option<u32>, cwd: &str) -> Result<PaneRef> {
        let place = NewPane {
            split_from: Some(pane.to_string()),
            cwd: Some(cwd.to_owned()),
            ..NewPane::default()
        };
        // Its variables hold its keys and say where its conversation is. The backend sets its own.
        let variables = tokio::task::spawn_blocking(move || Environment::of_process(root?)).await?;
        let env = (variables.iter().flat_map(Environment::iter))
            .filter_map(|(name, value)| Some((name.to_str()?.into(), value.to_str()?.into())))
            .filter(|(name, _): &(String, _)| !name.is_empty() && !name.starts_with("HERDR_"))
            .collect();
        let beside = self.make_pane_with(&place, env).await?.pane_id;
        if let Err(error) = self.await_shell(&beside, SHELL_START).await {
            self.close_pane(&beside).await?;
            return Err(error);
        }
        Ok(beside)
    }
}
