//! Starts an agent at a shell's prompt, and gives it its first message.

use std::time::Duration;

use herdr_client::Client;
use herdr_proto::{AgentInfo, AgentPromptParams, AgentStartParams, AgentStatus, ErrorCode, call};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::shell::POLL;
use super::{NewPane, PaneMade, given};
use crate::directory::check_directory;
use crate::events::BridgeEvent;
use crate::guard::check_size;
use crate::screen::{Focus, reader};
use crate::{Bridge, ErrorKind, PaneRef, Receipt, Result, SendRequest};

const DEFAULT_START_MS: u64 = 60_000;
const START_MS: (u64, u64) = (5_000, 300_000);
/// For a shell to finish starting.
const SHELL_START: Duration = Duration::from_secs(15);
/// Herdr refuses for a while after a shell starts, an agent exits or an agent starts, and nothing
/// shows when that ends.
const KEEP_TRYING: Duration = Duration::from_secs(10);
/// For the session id, without which the chat cannot be opened. Some agents have none before their first turn.
const SESSION_ID: Duration = Duration::from_secs(2);
/// For the program to appear at all, before a shell at its prompt means that it has exited.
const FIRST_BREATH: Duration = Duration::from_secs(3);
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

/// What became of an agent's first message. The agent runs either way.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FirstPrompt {
    /// Whether there was one and it was submitted.
    pub prompt_sent: bool,
    /// Why it was not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_error: Option<String>,
}

/// What is needed to start an agent in a known pane.
pub(super) struct Launch<'a> {
    pub(super) pane: &'a PaneRef,
    pub(super) kind: &'a str,
    pub(super) name: &'a str,
    pub(super) args: Vec<String>,
    pub(super) timeout_ms: Option<i64>,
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

    /// Has the backend start the agent, and waits until it is up.
    pub(super) async fn launch(&self, launch: Launch<'_>) -> Result<()> {
        let Launch {
            pane,
            kind,
            name,
            args,
            timeout_ms,
        } = launch;
        let limit = timeout_ms
            .and_then(|ms| u64::try_from(ms).ok())
            .filter(|ms| *ms > 0);
        let limit = limit.map_or(DEFAULT_START_MS, |ms| ms.clamp(START_MS.0, START_MS.1));
        let failed = |why: &dyn std::fmt::Display| {
            ErrorKind::Backend.because(format_args!("{kind} did not start in pane {pane}: {why}"))
        };
        let client = self.client(pane.session())?;
        let params = AgentStartParams {
            pane_id: pane.pane_id(),
            kind: kind.to_owned(),
            name: name.to_owned(),
            args,
            timeout_ms: Some(limit),
            ..Default::default()
        };

        let hand = self.hand(pane).await?;
        hand.clear_line().await?;
        let patient = client.with_timeout(Duration::from_millis(limit) + KEEP_TRYING);
        let start = keep_trying(
            &[ErrorCode::AgentPaneBusy, ErrorCode::AgentNameTaken],
            || patient.call(call::AgentStart(params.clone())),
        );
        start.await.map_err(|error| failed(&error))?;
        drop(hand);

        let began = Instant::now();
        let mut up_since = None;
        loop {
            let agent = agent_at(&client, pane.pane_id().as_str())
                .await?
                .filter(|agent| agent.agent.as_deref() == Some(kind));
            if let Some(agent) = agent
                .filter(|agent| !agent.launch_pending || agent.agent_status == AgentStatus::Blocked)
            {
                let waited = up_since.get_or_insert_with(Instant::now).elapsed() > SESSION_ID;
                if waited
                    || agent.agent_session.is_some()
                    || agent.agent_status == AgentStatus::Blocked
                {
                    self.show_write(pane.session()).await;
                    return Ok(());
                }
            } else if began.elapsed() > FIRST_BREATH
                && self.foreground(pane).await?.running.is_none()
            {
                let screen = self.look(pane).await?.seen.screen.text();
                let last: Vec<_> = screen
                    .lines()
                    .rev()
                    .filter(|line| !line.trim().is_empty())
                    .skip(1)
                    .take(1)
                    .collect();
                return Err(failed(&format_args!(
                    "it exited at once, after: {}",
                    last.concat().trim()
                )));
            } else if began.elapsed() > Duration::from_millis(limit) {
                return Err(failed(&format_args!("it was not ready within {limit} ms")));
            }
            sleep(POLL).await;
        }
    }

    pub(super) async fn first_prompt(
        &self,
        pane: &PaneRef,
        kind: &str,
        text: Option<&str>,
    ) -> FirstPrompt {
        let Some(text) = text else {
            return FirstPrompt::default();
        };
        let send = async {
            let hand = self.hand(pane).await?.for_newcomer();
            if reader(kind).is_none() {
                let (client, text) = (self.client(pane.session())?, crate::guard::inert(text));
                let params = AgentPromptParams {
                    target: pane.pane_id().to_string(),
                    text,
                    ..Default::default()
                };
                return keep_trying(&[ErrorCode::AgentNotReady], || {
                    client.call(call::AgentPrompt(params.clone()))
                })
                .await
                .map(drop);
            }
            // The message was written before any dialog was seen, so it must not answer one.
            let look = hand
                .watch(KEEP_TRYING, |look| {
                    look.seen.reading.focus != Focus::Unknown && !look.is_starting()
                })
                .await?;
            if !matches!(look.seen.reading.focus, Focus::Composer { .. }) {
                let question = look
                    .seen
                    .prompt()
                    .map_or("its message box is not on screen", |prompt| {
                        &prompt.question
                    });
                return Err(ErrorKind::Conflict
                    .because(format_args!("{kind} needs an answer first: {question}")));
            }
            let sent = hand.send(SendRequest::text(format!("{text}\n"))).await?;
            let unseen = ErrorKind::Conflict.because(
                sent.reason
                    .unwrap_or("the message was typed, and not seen to be submitted"),
            );
            if sent.receipt == Receipt::Submitted {
                Ok(())
            } else {
                Err(unseen)
            }
        };
        let prompt_error = send.await.err().map(|error| error.to_string());
        FirstPrompt {
            prompt_sent: prompt_error.is_none(),
            prompt_error,
        }
    }
}

/// The agent in this pane or of this name, if there is one.
pub(super) async fn agent_at(client: &Client, target: &str) -> Result<Option<AgentInfo>> {
    match client
        .call(call::AgentGet(herdr_proto::PaneId::from(target).into()))
        .await
    {
        Ok(reply) => Ok(Some(reply.agent)),
        Err(error) if error.code() == Some(&ErrorCode::AgentNotFound) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

async fn keep_trying<T, F>(passing: &[ErrorCode], call: impl Fn() -> F) -> Result<T>
where
    F: Future<Output = Result<T, herdr_client::Error>>,
{
    let began = Instant::now();
    loop {
        match call().await {
            Err(error)
                if began.elapsed() < KEEP_TRYING
                    && error.code().is_some_and(|code| passing.contains(code)) =>
            {
                sleep(POLL).await
            }
            outcome => return Ok(outcome?),
        }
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
