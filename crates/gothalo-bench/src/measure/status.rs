//! From just before a status is reported to the host, until a client has read it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use herdr_client::Notice;
use herdr_proto::Subscription;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::{milliseconds, uneven};
use crate::contender::Contender;
use crate::stage::Stage;
use crate::wire::{PATIENCE, eventually};

/// For the host to take in a screen before the status that goes with it.
const DRAWN: Duration = Duration::from_millis(10);

/// What to measure.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub(crate) phones: usize,
    /// Whether a client of the host's own API listens too. That is a load on Herdr in itself.
    pub(crate) direct: bool,
    pub(crate) changes: usize,
    /// The mean time from one change to the next.
    pub(crate) gap: Duration,
    /// For Herdr to replay its history to new subscribers, and for screens to be read once.
    pub(crate) settle: Duration,
}

/// Milliseconds, for the same changes.
#[derive(Default)]
pub(crate) struct Delays {
    /// To a client of the host's own API.
    pub(crate) direct: Vec<f64>,
    /// To every phone.
    pub(crate) phones: Vec<f64>,
}

/// The changes that somebody has yet to see, by pane. The direct subscriber is client 0.
#[derive(Default)]
struct Ledger {
    open: HashMap<String, Change>,
    delays: Delays,
}

struct Change {
    status: &'static str,
    made: Instant,
    waiting: Vec<bool>,
}

impl Ledger {
    fn see(&mut self, client: usize, pane: &str, status: &str) {
        let Some(change) = self.open.get_mut(pane).filter(|it| it.status == status) else {
            return;
        };
        if std::mem::take(&mut change.waiting[client]) {
            let Delays { direct, phones } = &mut self.delays;
            let samples = if client == 0 { direct } else { phones };
            samples.push(milliseconds(change.made, Instant::now()));
        }
        if !change.waiting.contains(&true) {
            self.open.remove(pane);
        }
    }
}

/// Has agents take turns to ask for a permission and to go back to work.
pub(crate) async fn measure(stage: &Stage, server: &Contender<'_>, load: Load) -> Result<Delays> {
    stage.set_all("working").await?;
    let (ledger, connected) = (RefCell::new(Ledger::default()), Semaphore::new(0));
    let phone = |client| {
        let ledger = &ledger;
        server.phone(
            || connected.add_permits(1),
            move |pane, status| ledger.borrow_mut().see(client, pane, status),
        )
    };
    let mut phones: FuturesUnordered<_> = (1..=load.phones).map(phone).collect();
    let changes = async {
        let all = connected.acquire_many(load.phones.try_into()?);
        let _all = timeout(PATIENCE, all).await.context("no connection")??;
        sleep(load.settle).await;
        change(stage, &ledger, load).await
    };
    tokio::select! {
        Some(Err(error)) = phones.next() => return Err(error),
        Err(error) = subscribe(stage, &ledger), if load.direct => return Err(error),
        done = changes => done?,
    }
    Ok(ledger.take().delays)
}

/// Makes the same changes with nobody listening.
pub(crate) async fn stir(stage: &Stage, load: Load) -> Result<()> {
    stage.set_all("working").await?;
    sleep(load.settle).await;
    change(
        stage,
        &RefCell::default(),
        Load {
            phones: 0,
            direct: false,
            ..load
        },
    )
    .await
}

async fn change(stage: &Stage, ledger: &RefCell<Ledger>, load: Load) -> Result<()> {
    let all_have_seen = async |pane: Option<&str>| {
        let seen = async || {
            let open = &ledger.borrow().open;
            let unseen = pane.map_or(!open.is_empty(), |pane| open.contains_key(pane));
            ensure!(!unseen, "a change was never told");
            Ok(())
        };
        eventually("every client to see a change", seen).await
    };
    for n in 0..load.changes {
        let agent = &stage.agents[n % stage.agents.len()];
        let status = ["blocked", "working"][n / stage.agents.len() % 2];
        all_have_seen(Some(&agent.pane)).await?;
        agent.draw(status)?;
        sleep(DRAWN).await;
        let change = Change {
            status,
            waiting: [vec![load.direct], vec![true; load.phones]].concat(),
            made: Instant::now(),
        };
        if change.waiting.contains(&true) {
            ledger.borrow_mut().open.insert(agent.pane.clone(), change);
        }
        stage.report(agent, status).await?;
        sleep(uneven(load.gap - DRAWN, n)).await;
    }
    all_have_seen(None).await
}

async fn subscribe(stage: &Stage, ledger: &RefCell<Ledger>) -> Result<Infallible> {
    let panes = stage.agents.iter().map(|agent| agent.pane.as_str().into());
    let wanted = panes.map(Subscription::agent_status).collect();
    let mut events = stage.client.subscribe(wanted).await?;
    while let Some(Notice::Event(event)) = events.next().await {
        let data = &json!(event)["data"];
        let text = |field: &str| data[field].as_str().context("not a status event");
        ledger
            .borrow_mut()
            .see(0, text("pane_id")?, text("agent_status")?);
    }
    bail!("the host ended the subscription")
}
