//! The two streams through which one session tells of changes.

use futures_util::stream::{self, BoxStream, StreamExt};
use herdr_client::{Client, Error, Events};
use herdr_proto::{AgentInfo, PaneId, Subscription};
use serde_json::{Value, json};

use super::poll::Poller;

/// One event, with its kind as Herdr spells it.
pub(super) struct Notice {
    pub(super) kind: String,
    pub(super) data: Value,
    /// The agent's record, if this change was found in a list of agents.
    pub(super) listed: Option<Box<AgentInfo>>,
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
    statuses: BoxStream<'static, Notice>,
    /// The panes that `statuses` is subscribed to, which are sorted, or `None` while it polls.
    panes: Option<Vec<PaneId>>,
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
            statuses: stream::pending().boxed(),
            panes: Some(Vec::new()),
        })
    }

    pub(super) fn polls(&self) -> bool {
        self.panes.is_none()
    }

    /// Learns of statuses by asking for them again and again.
    pub(super) fn poll(&mut self, poller: Poller) {
        (self.statuses, self.panes) = (poller.statuses().boxed(), None);
    }

    /// Learns of statuses by a subscription, which cannot be had for all panes at once, and whose list
    /// is fixed. Gives `true` if it had to begin afresh, so that a change may have fallen into the gap.
    pub(super) async fn follow(
        &mut self,
        client: &Client,
        panes: Vec<PaneId>,
    ) -> Result<bool, Error> {
        if self.panes.as_ref() == Some(&panes) {
            return Ok(false);
        }
        self.statuses = if panes.is_empty() {
            stream::pending().boxed()
        } else {
            let wanted = panes.iter().cloned().map(Subscription::agent_status);
            let events = client.subscribe(wanted.collect()).await?;
            events.map(Notice::from).boxed()
        };
        self.panes = Some(panes);
        Ok(true)
    }

    /// The next event of either source, or `None` once one has ended. Dropping the future loses nothing.
    pub(super) async fn next(&mut self) -> Option<Notice> {
        tokio::select! {
            notice = self.lifecycle.next() => notice.map(Notice::from),
            notice = self.statuses.next() => notice,
        }
    }
}

impl From<herdr_client::Notice> for Notice {
    fn from(notice: herdr_client::Notice) -> Self {
        let mut line = match notice {
            herdr_client::Notice::Event(event) => json!(event),
            // A newer Herdr may have changed the shape. It is still a reason to look.
            herdr_client::Notice::Unreadable(_) => Value::Null,
        };
        Self {
            kind: line["event"].as_str().unwrap_or_default().to_owned(),
            data: line.get_mut("data").map(Value::take).unwrap_or_default(),
            listed: None,
        }
    }
}
