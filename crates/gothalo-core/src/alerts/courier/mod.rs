//! Takes each alert and dismiss to each recipient.
//!
//! Every pane has a lane to every recipient. A lane's errands run in order, and a new one tells the
//! last to stop waiting. So a dismiss never overtakes its alert, and no recipient delays another.

mod errand;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, Shared, join_all};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::AlertsConfig;
use super::buttons::Grants;
use super::compose::Draft;
use super::roster::Recipient;
use super::sql::column;
use crate::push::{Channel, Fate, Kind, Service, Subject};
use crate::store::Store;
use crate::{PaneRef, Result};
use errand::Errand;

/// How long a report waits for the services. The app gives a request 8 s.
const REPORT_WAIT: Duration = Duration::from_secs(6);
/// How long a stop waits for requests on their way. One that is cut off is sent again at the next start.
const LAST_REQUESTS: Duration = Duration::from_secs(3);

type Clock = Box<dyn Fn() -> Timestamp + Send + Sync>;

pub(super) struct Courier {
    store: Store,
    channels: BTreeMap<Service, Arc<dyn Channel>>,
    unavailable: BTreeMap<Service, String>,
    clock: Clock,
    pub(super) grants: Grants,
    /// Wakes waiting errands when someone's rules change.
    pub(super) rules_changed: watch::Sender<()>,
    lanes: Mutex<HashMap<(PaneRef, Recipient), Lane>>,
    tasks: TaskTracker,
    stopping: CancellationToken,
    stopped: CancellationToken,
}

/// The last errand of a lane.
struct Lane {
    task: JoinHandle<Option<()>>,
    outdated: CancellationToken,
}

/// An outstanding alert.
pub(super) struct Notice {
    pub(super) id: i64,
    pub(super) subject: Subject,
    pub(super) kind: Kind,
    pub(super) workspace: String,
    /// A test is sent once, whatever the rules.
    pub(super) test: bool,
    /// Its words, which may take a look at the agent. They are found once, and only if needed.
    pub(super) draft: Shared<BoxFuture<'static, Draft>>,
}

/// How the first attempts at an alert went.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Tally {
    pub(super) tried: usize,
    pub(super) accepted: usize,
}

impl Courier {
    pub(super) fn new(config: AlertsConfig, store: Store, clock: Clock) -> Self {
        Self {
            store,
            channels: config
                .channels
                .into_iter()
                .map(|channel| (channel.service(), channel))
                .collect(),
            unavailable: config.unavailable,
            clock,
            grants: Grants::default(),
            rules_changed: watch::Sender::new(()),
            lanes: Mutex::default(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
            stopped: CancellationToken::new(),
        }
    }

    /// A service's channel, or why there is none.
    pub(super) fn channel(&self, service: Service) -> Result<&dyn Channel, &str> {
        let why = || {
            self.unavailable
                .get(&service)
                .map_or("this service is not set up on the bridge", String::as_str)
        };
        self.channels.get(&service).map(Arc::as_ref).ok_or_else(why)
    }

    pub(super) fn has_ntfy(&self) -> bool {
        self.channels.contains_key(&Service::Ntfy) || self.unavailable.contains_key(&Service::Ntfy)
    }

    /// Starts whatever is still owed of an alert. The work goes on whether or not the tally is awaited.
    pub(super) fn deliver(
        self: &Arc<Self>,
        notice: Notice,
        to: Vec<Recipient>,
    ) -> impl Future<Output = Tally> + use<> {
        let notice = Arc::new(notice);
        let start = |to| {
            let (notice, (report, first)) = (Arc::clone(&notice), oneshot::channel());
            self.enqueue(notice.subject.clone(), to, |errand| {
                errand.show(notice, report)
            });
            first
        };
        let firsts: Vec<_> = to.into_iter().map(start).collect();
        async move {
            let mut tally = Tally::default();
            for first in join_all(firsts.into_iter().map(|first| timeout(REPORT_WAIT, first))).await
            {
                // An errand that drops its report has tried nothing.
                tally.tried += usize::from(!matches!(first, Ok(Err(_))));
                tally.accepted += usize::from(first == Ok(Ok(Fate::Accepted)));
            }
            tally
        }
    }

    /// Stops whatever is owed of a pane's alert, and takes it down wherever it may be showing.
    pub(super) async fn dismiss(self: &Arc<Self>, subject: Subject) -> Result<()> {
        let pane = PaneRef::from(subject.pane.as_str());
        self.grants.withdraw(&pane);
        // An errand under way may be about to show it.
        let mut recipients: Vec<_> = (self.lanes.lock().keys())
            .filter(|(p, _)| *p == pane)
            .map(|(_, to)| to.clone())
            .collect();
        for (_, to) in self.showing("pane = ?1", pane.into()).await? {
            if !recipients.contains(&to) {
                recipients.push(to);
            }
        }
        for to in recipients {
            self.enqueue(subject.clone(), to, Errand::dismiss);
        }
        Ok(())
    }

    /// Sends the dismisses that the last run did not get to.
    pub(super) async fn resume(self: &Arc<Self>, server_id: &str) -> Result<()> {
        let ended =
            "pane NOT IN (SELECT pane FROM alerts WHERE decision = ?1 AND ended_at IS NULL)";
        for (pane, to) in self.showing(ended, "alerted".into()).await? {
            self.enqueue(
                Subject {
                    server_id: server_id.into(),
                    pane,
                },
                to,
                Errand::dismiss,
            );
        }
        Ok(())
    }

    /// Ends every wait, and gives requests on their way a moment to be answered and recorded.
    pub(super) async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        if timeout(LAST_REQUESTS, self.tasks.wait()).await.is_err() {
            self.stopped.cancel();
            self.tasks.wait().await;
        }
    }

    async fn showing(
        &self,
        condition: &'static str,
        value: String,
    ) -> Result<Vec<(String, Recipient)>> {
        let found = self.store.run(move |db| {
            let mut query = db.prepare(&format!(
                "SELECT pane, owner, service FROM alerts_showing WHERE {condition}"
            ))?;
            let rows = query.query_map([value], |row| {
                Ok((
                    row.get(0)?,
                    Recipient {
                        owner: row.get(1)?,
                        service: column(row, 2)?,
                    },
                ))
            });
            rows?.collect()
        });
        found.await
    }

    fn enqueue<F>(self: &Arc<Self>, subject: Subject, to: Recipient, work: impl FnOnce(Errand) -> F)
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let key = (subject.pane.as_str().into(), to.clone());
        let outdated = self.stopping.child_token();
        let work = work(Errand {
            courier: Arc::clone(self),
            subject,
            to,
            outdated: outdated.clone(),
        });
        let mut lanes = self.lanes.lock();
        let last = lanes.remove(&key).inspect(|last| last.outdated.cancel());
        let task = self
            .tasks
            .spawn(self.stopped.clone().run_until_cancelled_owned(async {
                if let Some(last) = last {
                    // Even one that panicked is over.
                    let _ = last.task.await;
                }
                if let Err(error) = work.await {
                    tracing::warn!(%error, "a push was given up");
                }
            }));
        // Sweeping only when the table is full keeps the cost of each errand constant.
        if lanes.len() == lanes.capacity() {
            lanes.retain(|_, lane| !lane.task.is_finished());
        }
        lanes.insert(key, Lane { task, outdated });
    }
}
