//! When to alert, and the record of why.
//!
//! The policy turns changes of the live model into decisions, with no I/O. The driver stores each
//! decision and hands alerts to the courier, which takes one to each recipient under that
//! recipient's [`Rules`]. All that is owed is in the store, so a restart picks up where it stopped.

mod addresses;
mod awake;
mod buttons;
mod calls;
mod compose;
mod courier;
mod driver;
mod log;
mod policy;
mod roster;
mod rules;
mod sql;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;

pub use awake::StayAwake;
pub use calls::TestAlert;
pub use log::{Decision, Delivery, Ending, LogEntry, Purpose};
pub(crate) use roster::register;
pub use rules::{QuietHours, Rules};

use crate::push::{Channel, Service};
use crate::store::Store;
use crate::{Bridge, Result};
use courier::Courier;
use policy::Policy;

pub(crate) const FEATURES: &[&str] = &["alert_log", "alert_rules", "web_push"];

/// The outside parts of alerting.
#[derive(Default)]
#[non_exhaustive]
pub struct AlertsConfig {
    /// At most one for each service. With none, decisions are still made and logged.
    pub channels: Vec<Arc<dyn Channel>>,
    /// Why a service has no channel, for the log to pass on.
    pub unavailable: BTreeMap<Service, String>,
    /// Keeps the machine awake while an agent works.
    pub stay_awake: Option<Arc<dyn StayAwake>>,
}

pub(crate) struct Alerts {
    courier: Arc<Courier>,
    stay_awake: Option<Arc<dyn StayAwake>>,
    /// The policy as the last run left it, until the driver takes it.
    restored: Mutex<Policy>,
    /// The agents that a phone has sent a message since their last change.
    messaged: Mutex<HashSet<crate::PaneRef>>,
    /// Held while the admin token's stand-in device is looked for and made, so that there is one.
    admin_device: tokio::sync::Mutex<()>,
}

impl Alerts {
    pub(crate) async fn new(mut config: AlertsConfig, store: &Store) -> Result<Self> {
        Ok(Self {
            stay_awake: config.stay_awake.take(),
            courier: Arc::new(Courier::new(
                config,
                store.clone(),
                Box::new(jiff::Timestamp::now),
            )),
            restored: Mutex::new(Policy::restore(store.run(|db| log::memories(db)).await?)),
            messaged: Mutex::default(),
            admin_device: tokio::sync::Mutex::default(),
        })
    }
}

impl Bridge {
    /// Notes that a phone is sending this agent a message, and so wants to hear when it has finished.
    pub(crate) fn note_message(&self, agent: &crate::Agent) {
        self.0.alerts.messaged.lock().insert(agent.pane().clone());
    }

    pub(crate) fn start_alerts(&self) {
        let policy = std::mem::take(&mut *self.0.alerts.restored.lock());
        let changes = self.agent_changes();
        self.background(|bridge| driver::drive(bridge, policy, changes));
        let (courier, stopped) = (Arc::clone(&self.0.alerts.courier), self.0.stopped.clone());
        self.0.tasks.spawn(async move {
            stopped.cancelled().await;
            courier.stop().await;
        });
        if let Some(power) = self.0.alerts.stay_awake.clone() {
            self.background(|bridge| bridge.stay_awake(power));
        }
    }
}
