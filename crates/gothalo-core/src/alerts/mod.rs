//! When to alert, and the record of why.

use crate::store::Store;
use crate::{Bridge, DeviceId, Result, Secret};

pub(crate) const FEATURES: &[&str] = &[];

/// Push channels and the alert policy.
#[derive(Default)]
#[non_exhaustive]
pub struct AlertsConfig {}

pub(crate) struct Alerts;

impl Alerts {
    pub(crate) async fn new(_config: AlertsConfig, _store: &Store) -> Result<Self> {
        Ok(Self)
    }
}

impl Bridge {
    pub(crate) fn start_alerts(&self) {}

    /// Called once a new device is stored, before it gets its reply.
    pub(crate) async fn device_paired(&self, _device: &DeviceId, _fcm_token: Option<Secret>) {}
}
