//! Ties each pane to its agent's transcript.

mod activity;
mod crowds;
mod panes;
mod process;
mod receipt;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::timeout;

use self::panes::Panes;
use crate::live::no_such_agent;
use crate::transcript::opencode::Form;
use crate::transcript::{Locator, StreamRequest, TranscriptError, TranscriptStream, Transcripts};
use crate::{Agent, Bridge, BridgeConfig, Error, ErrorKind, PaneRef, Result};

pub(crate) const FEATURES: &[&str] = &[
    "codex_transcript",
    "message_delivered",
    "transcript_after_seq",
];

/// How long a card waits for the transcript before it makes do with the screen. The reading goes on,
/// so the next card has it.
const CARD_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Conversations {
    transcripts: Transcripts,
    panes: parking_lot::Mutex<Panes>,
    /// One permit for each message whose delivery is awaited.
    awaited: Arc<Semaphore>,
}

impl Conversations {
    pub(crate) fn new(config: &BridgeConfig) -> Self {
        Self {
            transcripts: Transcripts::new(config.environment.clone(), config.outbound.clone()),
            panes: parking_lot::Mutex::default(),
            awaited: Arc::new(Semaphore::new(receipt::AWAITED)),
        }
    }
}

/// What a transcript contributes to a card.
pub(crate) struct Told {
    pub(crate) detail: String,
    pub(crate) transcript: Vec<String>,
}

impl Bridge {
    /// The conversation of the agent in the request's pane, followed into each new session.
    pub async fn transcript(&self, request: StreamRequest) -> Result<TranscriptStream> {
        let pane = PaneRef::from(request.pane.as_str());
        // A chat is often opened the moment that its agent has started or reported a session.
        self.refresh(pane.session()).await?;
        let followed = self.followed(&pane).ok_or_else(no_such_agent)?;
        let locators = followed.locators();
        self.locate(&followed).await?;
        Ok(self
            .0
            .conversations
            .transcripts
            .stream(request, locators)
            .await?)
    }

    /// The question that waits for this agent in OpenCode's service.
    pub(crate) async fn form_in_service(&self, agent: &Agent) -> Option<Form> {
        let transcripts = &self.0.conversations.transcripts;
        let ask = async { transcripts.opencode_form(&self.locator(agent).await?).await };
        timeout(CARD_PATIENCE, ask).await.ok()?
    }

    pub(crate) async fn told_by_transcript(&self, agent: &Agent) -> Option<Told> {
        let read = async { self.told_at(&self.locator(agent).await?).await };
        timeout(CARD_PATIENCE, read).await.ok()?
    }

    /// What was last said in a conversation, however long it takes to read.
    pub(crate) async fn told_at(&self, locator: &Locator) -> Option<Told> {
        let conversation = self.0.conversations.transcripts.open(locator).await.ok()?;
        let recent = conversation.recent().await.ok()?;
        let anything = !(recent.lines.is_empty() && recent.detail.is_empty());
        anything.then_some(Told {
            detail: recent.detail,
            transcript: recent.lines,
        })
    }
}

impl From<TranscriptError> for Error {
    fn from(error: TranscriptError) -> Self {
        match std::error::Error::source(&error) {
            _ if error.is_unavailable() => ErrorKind::NotFound.because(&error),
            Some(cause) => ErrorKind::Internal.because(format_args!("{error}: {cause}")),
            None => ErrorKind::Internal.because(&error),
        }
    }
}
