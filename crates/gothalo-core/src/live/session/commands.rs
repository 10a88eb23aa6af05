//! What the rest of the bridge asks of a session's task.

use std::sync::Arc;

use herdr_client::Error;
use herdr_proto::PaneId;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::intake::Hint;
use super::{RECONCILE, Session};
use crate::live::{Look, Seen};
use crate::{ErrorKind, Result};

pub(in crate::live) enum Command {
    /// Read this pane, unless that was done after `since`.
    Look {
        pane: PaneId,
        since: Instant,
        reply: oneshot::Sender<Result<Look>>,
    },
    /// Take a snapshot, because something was just changed.
    Refresh(oneshot::Sender<Result<()>>),
    /// Ask for these panes' agents, because they may have changed without an event.
    Recheck(Vec<PaneId>, oneshot::Sender<Result<()>>),
}

impl Session {
    /// Carries out a command. An error means that the session itself failed, not just the command.
    pub(super) async fn obey(&mut self, command: Command) -> Result<(), Error> {
        match command {
            Command::Look { reply, .. } if reply.is_closed() => Ok(()),
            Command::Look { pane, since, reply } => match self.looks.get(&pane) {
                Some((at, look)) if *at > since => answer(reply, Ok(look.clone())),
                _ => answer(reply, self.look(pane).await),
            },
            Command::Refresh(reply) => answer(reply, self.refresh(Vec::new()).await.map(drop)),
            Command::Recheck(panes, reply) => answer(reply, self.recheck(panes).await),
        }
    }

    /// Reads who is in a pane and then, last of all, its screen.
    pub(super) async fn look(&mut self, pane: PaneId) -> Result<Look, Error> {
        let started = Instant::now();
        let (occupant, mut info) = self.records(pane.clone(), Hint::None).await?;
        let known = match occupant {
            Some(occupant) if self.has_taken_in(&occupant, &info) => true,
            Some(occupant) => self.restate(vec![(occupant, info.clone())]).await,
            None => self.tracker.get(&info.pane_id).is_none(),
        };
        if !known {
            self.refresh(Vec::new()).await?;
        }
        let mut agent = self.tracker.get(&info.pane_id).cloned();
        info.agent = agent.as_ref().and_then(|agent| agent.info().agent.clone());
        let seen = Seen::read(&self.client, &info).await?;
        if let Some(known) = &agent {
            self.sweeping.remove(&info.pane_id);
            self.tracker
                .observe(known.info(), Some(&seen), Instant::now());
            if self.tracker.has_changes() {
                self.amend(Vec::new());
            }
            agent = self.tracker.get(&info.pane_id).cloned();
        }
        let look = Look {
            agent_has_left: self.tracker.has_left(&info.pane_id),
            pane: Arc::new(info),
            agent,
            seen: Arc::new(seen),
        };
        self.looks.retain(|_, (at, _)| at.elapsed() < RECONCILE);
        self.looks.insert(pane, (started, look.clone()));
        Ok(look)
    }
}

/// Replies to a command. Only an error that Herdr did not itself send counts against the session.
fn answer<T>(reply: oneshot::Sender<Result<T>>, outcome: Result<T, Error>) -> Result<(), Error> {
    // A caller that has left needs no reply.
    match outcome {
        Err(error) if error.api().is_none() => {
            let _ = reply.send(Err(ErrorKind::Backend.because(&error)));
            Err(error)
        }
        outcome => {
            let _ = reply.send(outcome.map_err(Into::into));
            Ok(())
        }
    }
}

impl Command {
    pub(super) fn fail(self, reason: &str) {
        let error = ErrorKind::Backend.because(reason);
        match self {
            Self::Look { reply, .. } => drop(reply.send(Err(error))),
            Self::Refresh(reply) | Self::Recheck(_, reply) => drop(reply.send(Err(error))),
        }
    }
}
