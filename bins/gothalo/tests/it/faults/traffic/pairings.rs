//! An operator who keeps pairing and revoking devices, and notes what the bridge acknowledged.

use std::cell::RefCell;

use serde_json::json;
use tokio::sync::{Mutex, Notify};

use crate::faults::dice::Dice;
use crate::faults::wire::ADMIN;
use crate::faults::world::World;

/// Devices that stay paired, so that each lives through a few faults.
const KEPT: usize = 6;

#[derive(Default)]
pub(in crate::faults) struct Pairings {
    pub(in crate::faults) devices: RefCell<Vec<Device>>,
    /// Held for each change, and by a check that needs none to be under way.
    pub(in crate::faults) turn: Mutex<()>,
    /// Wakes whoever waits as each acknowledgement comes.
    pub(in crate::faults) acknowledged: Notify,
}

#[derive(Debug, Clone)]
pub(in crate::faults) struct Device {
    pub(in crate::faults) id: String,
    pub(in crate::faults) bearer: String,
    pub(in crate::faults) standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::faults) enum Standing {
    Paired,
    /// A revocation was sent, and not acknowledged.
    InDoubt,
    Revoked,
}

impl Pairings {
    pub(in crate::faults) fn summary(&self) -> String {
        let devices = self.devices.borrow();
        let revoked = devices.iter().filter(|it| it.standing == Standing::Revoked);
        format!(
            "{} pairings, {} revocations",
            devices.len(),
            revoked.count()
        )
    }
}

impl World {
    pub(in crate::faults) async fn churn_devices(&self, dice: Dice) {
        loop {
            self.change_a_device().await;
            dice.pause(100..700).await;
        }
    }

    /// Pairs or revokes one, and gives the reply's status if there was one.
    pub(in crate::faults) async fn change_a_device(&self) -> Option<u16> {
        let _turn = self.pairings.turn.lock().await;
        let live: Vec<_> = (self.pairings.devices.borrow().iter().enumerate())
            .filter_map(|(place, it)| (it.standing != Standing::Revoked).then_some(place))
            .collect();
        let status = match live.len() {
            ..=KEPT => self.pair().await?,
            _ => self.revoke(live[0]).await?,
        };
        if status == 200 {
            self.pairings.acknowledged.notify_waiters();
        }
        Some(status)
    }

    async fn pair(&self) -> Option<u16> {
        let made = self
            .wire
            .post(ADMIN, "/admin/pairing", json!({}))
            .await?
            .ok()?;
        let reply = self
            .wire
            .post("", "/pair", json!({ "code": made["code"] }))
            .await?;
        if reply.status == 200 {
            let text = |field: &str| reply.body[field].as_str().unwrap().to_owned();
            self.pairings.devices.borrow_mut().push(Device {
                id: text("id"),
                bearer: text("bearer"),
                standing: Standing::Paired,
            });
        }
        Some(reply.status)
    }

    async fn revoke(&self, place: usize) -> Option<u16> {
        let set = |standing| self.pairings.devices.borrow_mut()[place].standing = standing;
        let before = self.pairings.devices.borrow()[place].clone();
        set(Standing::InDoubt);
        let body = json!({ "id": before.id });
        let status = self
            .wire
            .post(ADMIN, "/admin/devices/revoke", body)
            .await?
            .status;
        let lost = status == 404 && before.standing == Standing::Paired;
        assert!(!lost, "the pairing of {} was lost", before.id);
        if matches!(status, 200 | 404) {
            set(Standing::Revoked);
        }
        Some(status)
    }
}
