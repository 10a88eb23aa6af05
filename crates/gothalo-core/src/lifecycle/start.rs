//! Checks a request for a new agent, and finds or makes the pane to start it in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::launch::{Launch, agent_at};
use super::shell::SHELL_START;
use super::{FirstPrompt, NewPane, PaneMade, given};
use crate::directory::check_directory;
use crate::events::BridgeEvent;
use crate::guard::check_size;
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// Bytes in an agent's name. The backend takes no more.
const MAX_NAME: usize = 32;

/// An agent to start, in exactly one of `pane_id`, `split_from` and `workspace_id`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StartRequest {
    /// Which agent.
    pub kind: String,
    /// An idle shell to start it in.
    pub pane_id: Option<String>,
    /// Or where to make a pane for it.
    #[serde(flatten)]
    pub place: NewPane,
    /// Its first message.
    pub prompt: Option<String>,
    /// What Herdr should call it; by default its kind and pane.
    pub name: Option<String>,
    /// How long it may take to come up: 5,000 to 300,000, by default 60,000.
    pub timeout_ms: Option<i64>,
}

/// A running agent.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Started {
    /// Where it is.
    #[serde(flatten)]
    pub pane: PaneMade,
    /// Its kind.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Whether the pane was made for it.
    pub created_pane: bool,
    /// What became of its first message.
    #[serde(flatten)]
    pub prompt: FirstPrompt,
}

impl Bridge {
    /// Starts an agent, and returns once it takes input or waits at a dialog.
    pub async fn start_agent(&self, request: StartRequest) -> Result<Started> {
        self.finish(|bridge| async move {
            let existing = given(request.pane_id.as_ref()).map(PaneRef::from);
            let kind = request.kind.trim().to_lowercase();
            bridge
                .check_start(&request, &kind, existing.as_ref())
                .await?;
            let created_pane = existing.is_none();
            let pane = match existing {
                Some(pane) => PaneMade::of(pane.session(), &bridge.look(&pane).await?.pane),
                None => bridge.make_pane(&request.place).await?,
            };
            let id = &pane.pane_id;
            let name =
                given(request.name.as_ref()).map_or_else(|| default_name(&kind, id), str::to_owned);
            let start = async {
                let turn = bridge.0.lifecycle.operations.turn(id).await?;
                if let Some(agent) = bridge.look(id).await?.agent {
                    let reason = format_args!(
                        "pane {id} already has an agent ({}); restart it instead",
                        agent.kind()
                    );
                    return Err(ErrorKind::Conflict.because(reason));
                }
                bridge.await_shell(id, SHELL_START).await?;
                bridge
                    .launch(Launch {
                        pane: id,
                        kind: &kind,
                        name: &name,
                        args: Vec::new(),
                        timeout_ms: request.timeout_ms,
                    })
                    .await?;
                Ok(turn)
            };
            let _turn = start.await.map_err(|error| match created_pane {
                true => ErrorKind::Backend.because(format_args!(
                    "the new pane {id} stays open, without an agent: {error}"
                )),
                false => error,
            })?;
            let prompt = bridge
                .first_prompt(id, &kind, given(request.prompt.as_ref()))
                .await;
            bridge.0.events.publish(&BridgeEvent::AgentStarted {
                pane_id: id.clone(),
                kind: kind.clone(),
                name: name.clone(),
                created_pane,
            });
            Ok(Started {
                pane,
                kind,
                name,
                created_pane,
                prompt,
            })
        })
        .await
    }

    async fn check_start(
        &self,
        request: &StartRequest,
        kind: &str,
        existing: Option<&PaneRef>,
    ) -> Result<()> {
        let invalid = |reason: &str| Err(ErrorKind::Invalid.because(reason));
        let place = &request.place;
        let targets = [&request.pane_id, &place.split_from, &place.workspace_id]
            .into_iter()
            .filter_map(|id| given(id.as_ref()));
        let session = existing
            .map(PaneRef::session)
            .or(place.anchor().map(|(session, _)| session));
        let Some(session) = session.filter(|_| targets.count() == 1 && !kind.is_empty()) else {
            return invalid("want kind and exactly one of pane_id, split_from, workspace_id");
        };
        let (cwd, name) = (given(place.cwd.as_ref()), given(request.name.as_ref()));
        if cwd.is_some() && existing.is_some() {
            return invalid("cwd cannot go with pane_id: that pane's shell is already somewhere");
        }
        if name.is_some_and(|name| !is_name(name)) {
            return invalid(
                "name must be a lower-case letter and up to 31 more of a-z, 0-9, _ and -",
            );
        }
        check_size(request.prompt.as_deref().unwrap_or_default())?;
        check_directory("cwd", cwd).await?;
        let client = self.client(session)?;
        self.check_startable(session, kind).await?;
        if let Some(name) = name
            && let Some(holder) = agent_at(&client, name).await?
        {
            let holder = PaneRef::new(session, &holder.pane_id);
            return Err(ErrorKind::Conflict.because(format_args!(
                "the agent in pane {holder} is already named {name}"
            )));
        }
        Ok(())
    }
}

fn in_name(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | '_' | '-')
}

fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(in_name)
}

/// Such as `claude-w1-p7`.
pub(super) fn default_name(kind: &str, pane: &PaneRef) -> String {
    let whole = format!("{kind}-{}", pane.pane_id()).to_lowercase();
    let mut name = whole
        .split(|c| !in_name(c))
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    name.truncate(MAX_NAME);
    name.trim_end_matches(['-', '_']).to_owned()
}
