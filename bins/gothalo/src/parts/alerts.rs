//! The push channels.

use std::sync::Arc;

use anyhow::Result;
use gothalo_cli::Settings;
use gothalo_core::alerts::AlertsConfig;
use gothalo_core::outbound::Outbound;

pub(super) async fn config(
    _settings: &Settings,
    _outbound: &Arc<dyn Outbound>,
) -> Result<AlertsConfig> {
    Ok(AlertsConfig::default())
}
