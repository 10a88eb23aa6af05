//! The two subscriptions through which one session tells of changes.

use std::future::pending;

use futures_util::StreamExt;
use herdr_client::{Client, Error, Events};
use herdr_proto::{PaneId, Subscription};
use serde_json::{Value, json};

/// One event, with its kind as Herdr spells it.
pub(super) struct Notice {
    pub(super) kind: String,
    pub(super) data: Value,
}

impl Notice {
    /// Whether it is the per-pane status event, from which the bridge only learns that it should look.
    pub(super) fn is_status(&self) -> bool {
        matches!(
            self.kind.as_str(),
            "pane.agent_status_changed" | "pane_agent_status_changed"
        )
    }
}

pub(super) struct Feed {
    lifecycle: Events,
    /// Statuses must be asked for pane by pane, and a connection's list is fixed.
    statuses: Option<Events>,
    followed: Vec<PaneId>,
}

impl Feed {
    pub(super) async fn open(client: &Client) -> Result<Self, Error> {
        let mut kinds = Subscription::session_wide();
        let lifecycle = match client.subscribe(kinds.clone()).await {
            // An older Herdr refuses the whole list for the one kind that it lacks.
            Err(error) if error.api().is_some() => {
                kinds.retain(|kind| !matches!(kind, Subscription::WorkspaceReordered { .. }));
                client.subscribe(kinds).await
            }
            subscribed => subscribed,
        }?;
        Ok(Self {
            lifecycle,
            statuses: None,
            followed: Vec::new(),
        })
    }

    /// Follows the statuses of exactly these panes, which are sorted. Gives `true` if it had to subscribe afresh, in
    /// which case a change may have fallen into the gap.
    pub(super) async fn follow(
        &mut self,
        client: &Client,
        panes: Vec<PaneId>,
    ) -> Result<bool, Error> {
        if panes == self.followed {
            return Ok(false);
        }
        let wanted = panes.iter().cloned().map(Subscription::agent_status);
        self.statuses = if panes.is_empty() {
            None
        } else {
            Some(client.subscribe(wanted.collect()).await?)
        };
        self.followed = panes;
        Ok(true)
    }

    /// The next event of either subscription, or `None` once one has ended. Dropping the future loses nothing.
    pub(super) async fn next(&mut self) -> Option<Notice> {
        let statuses = async {
            match &mut self.statuses {
                Some(statuses) => statuses.next().await,
                None => pending().await,
            }
        };
        let notice = tokio::select! {
            notice = self.lifecycle.next() => notice?,
            notice = statuses => notice?,
        };
        let mut line = match notice {
            herdr_client::Notice::Event(event) => json!(event),
            // A newer Herdr may have changed the shape. It is still a reason to look.
            herdr_client::Notice::Unreadable(_) => Value::Null,
        };
        let kind = line["event"].as_str().unwrap_or_default().to_owned();
        Some(Notice {
            kind,
            data: line.get_mut("data").map(Value::take).unwrap_or_default(),
        })
    }
}
