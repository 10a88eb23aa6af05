//! Every write to a pane: one at a time, and only after a fresh look at the screen.
//!
//! The decisions are plain functions of a [`Look`]. A [`Hand`] does the reading and the pressing.

mod answer;
mod approve;
mod form;
mod mode;
mod paste;
mod send;

use std::time::Duration;

use herdr_client::Client;
use herdr_proto::{PaneSendInputParams, PaneSendKeysParams, PaneSendTextParams, call};
use tokio::time::{Instant, sleep, timeout};

pub use answer::Answered;
pub use approve::{Approval, Refusal};
pub(crate) use paste::{check_size, inert};
pub use send::{Receipt, SendRequest, Sent};

use crate::live::Look;
use crate::queue::Turn;
use crate::screen::Input;
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// How long a write may wait for earlier ones. A key that arrives after its sender gave up is a surprise.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// How long an agent gets to show that it took an input. On a busy machine some need seconds.
const REACTION: Duration = Duration::from_secs(5);
/// The same, for an agent that has just started and is still loading its plugins.
const FIRST_REACTION: Duration = Duration::from_secs(15);
/// While watching, the screen is read after this pause and then at doubling ones.
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// The sole right to write to one pane.
pub(crate) struct Hand {
    bridge: Bridge,
    client: Client,
    pane: PaneRef,
    reaction: Duration,
    _turn: Turn,
}

impl Bridge {
    /// Joins the pane's queue and waits for its head.
    pub(crate) async fn hand(&self, pane: &PaneRef) -> Result<Hand> {
        let client = self.client(pane.session())?;
        let busy =
            |_| ErrorKind::Busy.because("the pane is busy with earlier input; nothing was sent");
        let turn = timeout(LONGEST_WAIT, self.0.pane_writes.turn(pane))
            .await
            .map_err(busy)??;
        Ok(Hand {
            bridge: self.clone(),
            client,
            pane: pane.clone(),
            reaction: REACTION,
            _turn: turn,
        })
    }

    /// The pane's hand and a fresh look, or `None` if there is no such pane or session.
    async fn hand_and_look(&self, pane: &PaneRef) -> Result<Option<(Hand, Look)>> {
        let both = async {
            let hand = self.hand(pane).await?;
            let look = hand.look().await?;
            Result::<_>::Ok((hand, look))
        };
        match both.await {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            both => both.map(Some),
        }
    }
}

impl Hand {
    /// The same hand, with the patience that an agent needs just after it has started.
    pub(crate) fn for_newcomer(self) -> Self {
        Self {
            reaction: FIRST_REACTION,
            ..self
        }
    }

    pub(crate) async fn look(&self) -> Result<Look> {
        self.bridge.look(&self.pane).await
    }

    /// Reads until `seen` accepts a reading or `limit` has passed, and gives the last one.
    pub(crate) async fn watch(
        &self,
        limit: Duration,
        seen: impl Fn(&Look) -> bool,
    ) -> Result<Look> {
        let (deadline, mut pause) = (Instant::now() + limit, FIRST_PAUSE);
        loop {
            sleep(pause).await;
            let late = Instant::now() >= deadline;
            let look = self.look().await?;
            if late || seen(&look) {
                return Ok(look);
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Presses one key, by its Herdr name.
    pub(crate) async fn press(&self, key: &str) -> Result<()> {
        let params = PaneSendKeysParams {
            pane_id: self.pane.pane_id(),
            keys: vec![key.to_owned()],
            ..Default::default()
        };
        self.client.call(call::PaneSendKeys(params)).await?;
        Ok(())
    }

    /// Writes exactly these bytes.
    pub(crate) async fn write(&self, text: &str) -> Result<()> {
        let params = PaneSendTextParams {
            pane_id: self.pane.pane_id(),
            text: text.to_owned(),
            ..Default::default()
        };
        self.client.call(call::PaneSendText(params)).await?;
        Ok(())
    }

    /// Pastes text, bracketed if the program asked for that. Nothing in the text can end the paste.
    pub(crate) async fn paste(&self, text: &str) -> Result<()> {
        let params = PaneSendInputParams {
            pane_id: self.pane.pane_id(),
            text: paste::inert(text),
            ..Default::default()
        };
        self.client.call(call::PaneSendInput(params)).await?;
        Ok(())
    }

    async fn give(&self, input: &Input) -> Result<()> {
        match input {
            Input::Key(key) => self.press(key).await,
            Input::Paste(text) => self.paste(text).await,
        }
    }
}

/// An input that the guard does not steer may answer the prompt, so no approval may follow it.
fn spend_prompt(look: &Look) {
    if let Some(agent) = look.agent.as_ref().filter(|agent| agent.waits()) {
        agent.ticket.claim();
    }
}
