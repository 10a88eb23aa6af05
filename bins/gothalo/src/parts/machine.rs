//! The parts that know this computer.

use std::sync::Arc;

use gothalo_cli::Settings;
use gothalo_core::machine::MachineConfig;
use gothalo_core::outbound::Outbound;

pub(super) fn config(_settings: &Settings, _outbound: &Arc<dyn Outbound>) -> MachineConfig {
    MachineConfig::default()
}
