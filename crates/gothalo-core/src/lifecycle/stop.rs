//! Stops an agent the way a person would. Herdr has no method for it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::foreground::POLL;
use super::launch::agent_at;
use crate::events::BridgeEvent;
use crate::live::no_such_agent;
use crate::{Agent, Bridge, ErrorKind, PaneRef, Result};

/// A busy agent takes one to stop its turn, one to clear its draft, and two close together to quit.
const INTERRUPTS: usize = 4;
/// Between two of them. pi counts a pair only within half a second.
const INTERRUPT_PAUSE: Duration = Duration::from_millis(300);
/// An agent that was too busy to count them gets a second round after this long.
const SECOND_ROUND: Duration = Duration::from_secs(6);
const STOP_TIME: Duration = Duration::from_secs(12);
/// For the backend to notice that the agent has gone.
const NOTICE_TIME: Duration = Duration::from_secs(5);

impl Bridge {
    /// Quits the agent in a pane and gives its kind. It succeeds only once the agent is seen gone.
    pub async fn stop_agent(&self, pane: &PaneRef) -> Result<String> {
        let pane = pane.clone();
        self.finish(|bridge| async move {
            let _turn = bridge.0.lifecycle.operations.turn(&pane).await?;
            let agent = bridge.occupant(&pane).await?;
            bridge.interrupt(&agent).await?;
            let kind = agent.kind().to_owned();
            bridge.0.events.publish(&BridgeEvent::AgentStopped {
                pane_id: pane,
                kind: kind.clone(),
            });
            Ok(kind)
        })
        .await
    }

    pub(super) async fn occupant(&self, pane: &PaneRef) -> Result<Agent> {
        self.look(pane).await?.agent.ok_or_else(no_such_agent)
    }

    pub(super) async fn interrupt(&self, agent: &Agent) -> Result<()> {
        let (pane, began) = (agent.pane(), Instant::now());
        // Holding the hand keeps a message meant for the agent from landing in its shell.
        let hand = self.hand(pane).await?;
        agent.ticket.claim();
        let (mut pressed, mut group) = (0, None);
        loop {
            // Asked before every press, so that none is left over for the shell.
            match self.foreground(pane).await {
                Ok(foreground) if foreground.running.is_none() => break,
                // A nested shell, or the next command of a list, has taken over from the agent.
                Ok(foreground) if *group.get_or_insert(foreground.group) != foreground.group => {
                    break;
                }
                // A pane that ran only the agent has closed with it.
                Err(error) if error.kind() == ErrorKind::NotFound => break,
                other => drop(other?),
            }
            if began.elapsed() > STOP_TIME {
                let reason = format_args!(
                    "{} ignored {pressed} interrupts and is still running in pane {pane}",
                    agent.kind()
                );
                return Err(ErrorKind::Conflict.because(reason));
            }
            let rounds = if began.elapsed() < SECOND_ROUND { 1 } else { 2 };
            if pressed < rounds * INTERRUPTS {
                match hand.press("ctrl+c").await {
                    Err(error) if error.kind() == ErrorKind::NotFound => break,
                    other => other?,
                }
                pressed += 1;
            }
            sleep(INTERRUPT_PAUSE).await;
        }
        let (client, gone) = (self.client(pane.session())?, Instant::now());
        while gone.elapsed() < NOTICE_TIME
            && agent_at(&client, pane.pane_id().as_str()).await?.is_some()
        {
            sleep(POLL).await;
        }
        self.show_write(pane.session()).await;
        Ok(())
    }
}
