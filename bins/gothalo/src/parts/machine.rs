//! The parts that know this computer.

use std::sync::Arc;

use gothalo_cli::Settings;
use gothalo_core::machine::MachineConfig;
use gothalo_core::outbound::Outbound;
use gothalo_http::HttpRelay;
use gothalo_system::{ClaudeQuota, Disk, Sockets};

pub(super) fn config(settings: &Settings, outbound: &Arc<dyn Outbound>) -> MachineConfig {
    let quota = ClaudeQuota::new(&settings.env, outbound.clone(), ClaudeQuota::URL);
    let mut config = MachineConfig::default();
    config.files = Some(Arc::new(Disk::default()));
    config.ports = Some(Arc::new(Sockets::default()));
    config.quota = Some(Arc::new(quota));
    config.relay = Some(Arc::new(HttpRelay::default()));
    config
}
