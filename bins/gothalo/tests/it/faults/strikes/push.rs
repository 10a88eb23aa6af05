//! A push service that fails.

use super::Strike;
use crate::faults::recovers;
use crate::faults::wire::{ADMIN, Reply};

impl Strike<'_> {
    /// One phone's requests get an error, and the other's hang.
    pub(super) async fn fail_push(&self) {
        let (push, place) = (&self.world.push, *self.dice.pick(&[0, 1]));
        let [failing, hanging] = [place, 1 - place].map(|it| &self.world.phones[it].endpoint);
        push.fail(failing, Some(*self.dice.pick(&[429, 500, 503])));
        let _held = push.hold(hanging);
        self.dice.pause(200..900).await;
        self.peak();
        self.alert_put_off().await;
        push.fail(failing, None);
    }

    /// Waits until an alert for a prompt that stays open has used up its quick tries.
    pub(super) async fn alert_put_off(&self) {
        self.agents_rest().await;
        recovers(async || {
            let reply = self.world.wire.get(ADMIN, "/alerts?limit=30").await;
            let log = reply
                .and_then(Reply::ok)
                .ok_or("the alert log cannot be read")?;
            let alerts = log["alerts"].as_array().unwrap().iter();
            let open = alerts.filter(|it| it["ended"].is_null() && it["to"] == "blocked");
            let mut deliveries = open.flat_map(|it| it["deliveries"].as_array().unwrap());
            let failed = deliveries.find(|it| it["result"] == "unreachable");
            failed
                .map(drop)
                .ok_or_else(|| format!("no alert has failed: {log}"))
        })
        .await;
    }
}
