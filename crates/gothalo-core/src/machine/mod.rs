//! This computer: its directories, uploads, slash commands, ports and quota.

/// The parts that know this computer.
#[derive(Default)]
#[non_exhaustive]
pub struct MachineConfig {}

pub(crate) struct Machine;

impl Machine {
    pub(crate) fn new(_config: MachineConfig) -> Self {
        Self
    }
}
