//! The faults. Each begins at a random moment, waits for proof that it has bitten, and then ends.

mod clients;
#[cfg(target_os = "linux")]
pub(super) mod clock;
#[cfg(target_os = "linux")]
pub(super) mod descriptors;
#[cfg(target_os = "linux")]
pub(super) mod disk;
mod kills;
mod push;
mod session;

use std::cell::Cell;
use std::rc::Rc;

use gothalo_testkit::herdr_bin;

use super::dice::Dice;
use super::happens;
use super::world::World;

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "some need Linux")
)]
pub(super) enum Fault {
    KillBridge,
    KillHost,
    KillPane,
    Freeze,
    DropEvents,
    RepeatEvents,
    ReplayEvents,
    Flood,
    StallClients,
    HalfClose,
    DropClients,
    FailPush,
    StarveBridge,
    StarveHost,
    ClockForward,
    ClockBack,
    FillDisk,
    FillDiskWithAlertsOwed,
    KillOnFullDisk,
}

use Fault::*;

/// Two faults of one group would undo or wait for each other.
const RIVALS: [&[Fault]; 5] = [
    &[DropEvents, RepeatEvents, ReplayEvents],
    &[StallClients, HalfClose, DropClients],
    &[ClockForward, ClockBack],
    &[FailPush, FillDisk, FillDiskWithAlertsOwed, KillOnFullDisk],
    &[KillHost, FillDisk, FillDiskWithAlertsOwed, KillOnFullDisk],
];

impl Fault {
    /// Those that this world can have.
    #[cfg_attr(not(target_os = "linux"), expect(unused, reason = "some need Linux"))]
    pub(super) fn all(world: &World) -> Vec<Self> {
        let mut all = vec![
            KillBridge,
            KillHost,
            KillPane,
            Freeze,
            DropEvents,
            RepeatEvents,
            ReplayEvents,
            Flood,
            StallClients,
            HalfClose,
            DropClients,
            FailPush,
        ];
        #[cfg(target_os = "linux")]
        {
            all.extend([StarveBridge, StarveHost, ClockForward, ClockBack]);
            if world.disk.is_some() {
                all.extend([FillDisk, FillDiskWithAlertsOwed, KillOnFullDisk]);
            }
        }
        all.retain(|fault| fault.suits_backend());
        all
    }

    /// Herdr 0.8.2 stops listening for good once it has failed to accept a connection.
    pub(super) fn suits_backend(self) -> bool {
        self != StarveHost || herdr_bin().is_none()
    }

    pub(super) fn goes_with(self, other: Self) -> bool {
        self != other
            && !RIVALS
                .iter()
                .any(|it| it.contains(&self) && it.contains(&other))
    }
}

/// One fault, under way.
pub(super) struct Strike<'a> {
    world: &'a Rc<World>,
    dice: Dice,
    /// The faults of this round that have yet to reach their height.
    rising: &'a Cell<usize>,
}

impl<'a> Strike<'a> {
    pub(super) fn new(world: &'a Rc<World>, dice: Dice, rising: &'a Cell<usize>) -> Self {
        Self {
            world,
            dice,
            rising,
        }
    }

    pub(super) async fn with(self, fault: Fault) {
        self.dice.pause(0..800).await;
        match fault {
            KillBridge => self.kill_bridge().await,
            KillHost => self.kill_host().await,
            KillPane => self.kill_pane().await,
            Freeze => self.freeze().await,
            DropEvents => self.drop_events().await,
            RepeatEvents => self.repeat_events().await,
            ReplayEvents => self.replay_events().await,
            Flood => self.flood().await,
            StallClients => self.stall_clients().await,
            HalfClose => self.half_close().await,
            DropClients => self.drop_clients().await,
            FailPush => self.fail_push().await,
            #[cfg(target_os = "linux")]
            StarveBridge => self.starve_bridge().await,
            #[cfg(target_os = "linux")]
            StarveHost => self.starve_host().await,
            #[cfg(target_os = "linux")]
            ClockForward | ClockBack => self.step_clock(fault == ClockForward).await,
            #[cfg(target_os = "linux")]
            FillDisk => self.fill_disk().await,
            #[cfg(target_os = "linux")]
            FillDiskWithAlertsOwed => self.fill_disk_with_alerts_owed().await,
            #[cfg(target_os = "linux")]
            KillOnFullDisk => self.kill_on_full_disk().await,
            #[cfg(not(target_os = "linux"))]
            _ => panic!("{fault:?} needs Linux"),
        }
    }

    /// Each fault calls this once, at its height. After the round's last call, prompts that open stay
    /// open, so that no later change makes up for what a fault did to them.
    fn peak(&self) {
        self.rising.update(|faults| faults - 1);
        if self.rising.get() == 0 {
            self.world.herd.hold();
        }
    }

    async fn agents_rest(&self) {
        let rest = || self.rising.get() == 0 && self.world.herd.restless().is_empty();
        happens("the agents to rest", rest).await;
    }

    /// Keeps the fault up while answers flow, and then while the last prompts open and are alerted.
    async fn linger(&self) {
        self.dice.pause(200..900).await;
        self.peak();
        self.dice.pause(1000..2200).await;
    }
}
