//! What a start and a restart share: bringing an agent up in a pane, and its first message.

use std::time::Duration;

use herdr_client::Client;
use herdr_proto::{AgentInfo, AgentPromptParams, AgentStartParams, AgentStatus, ErrorCode, call};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::{Instant, sleep};

use super::foreground::POLL;
use crate::screen::{Focus, reader};
use crate::{Bridge, ErrorKind, PaneRef, Receipt, Result, SendRequest};

/// How long an agent may take to come up, unless its request names a time.
const DEFAULT_START_MS: u64 = 60_000;
/// The least and the most that a request may name.
const START_MS: (u64, u64) = (5_000, 300_000);
/// Herdr refuses for a while after a shell starts, an agent exits or an agent starts, and nothing
/// shows when that ends.
const KEEP_TRYING: Duration = Duration::from_secs(10);
/// For the session id, without which the chat cannot be opened. Some agents have none before their first turn.
const SESSION_ID: Duration = Duration::from_secs(2);
/// For the program to appear at all, before a shell at its prompt means that it has exited.
const FIRST_BREATH: Duration = Duration::from_secs(3);

/// What is needed to start an agent in a known pane.
pub(super) struct Launch<'a> {
    pub(super) pane: &'a PaneRef,
    pub(super) kind: &'a str,
    pub(super) name: &'a str,
    pub(super) args: Vec<String>,
    pub(super) timeout_ms: Option<i64>,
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

impl Bridge {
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
                // The last row is the shell's prompt.
                let mut rows = screen.lines().map(str::trim).filter(|row| !row.is_empty());
                let last = rows.nth_back(1).unwrap_or_default();
                return Err(failed(&format_args!("it exited at once, after: {last}")));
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
