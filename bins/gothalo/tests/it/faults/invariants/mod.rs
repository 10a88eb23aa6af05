//! Gathers the facts after each round, and puts them to the rules.

mod rules;

use serde_json::json;

pub(super) use rules::{Row, Tray, View, rows};

use super::bridge::Bridge;
use super::ledger::prompt_in;
use super::recovers;
use super::wire::ADMIN;
use super::world::World;

/// The devices whose bearers are tried after each round. All are tried at the end.
const RECENT_DEVICES: usize = 16;

impl World {
    pub(super) async fn check(&self) {
        self.herd.hold();
        // With no device changing, no event hides one that a phone was never sent.
        let _turn = self.pairings.turn.lock().await;
        recovers(async || {
            self.assert_sound().await;
            match self.herd.restless()[..] {
                [] => Ok(()),
                ref panes => Err(format!("nobody can answer the agents in {panes:?}")),
            }
        })
        .await;
        self.check_answers().await;
        self.check_devices(RECENT_DEVICES).await;
        recovers(async || {
            self.assert_sound().await;
            self.check_clients().await
        })
        .await;
    }

    /// The bridge answers from a copy in memory, so only a restart shows what the store has.
    pub(super) async fn check_last(&self) {
        self.flow().await;
        self.herd.hold();
        self.assert_sound().await;
        let _turn = self.pairings.turn.lock().await;
        let mut bridge = self.bridge.lock().await;
        bridge.kill(&self.wire).await;
        *bridge = Bridge::start(&self.program, &self.wire).await;
        self.check_devices(usize::MAX).await;
        recovers(async || rules::answers(&self.ledger.prompts())).await;
    }

    async fn check_answers(&self) {
        for agent in self.herd.agents() {
            // This returns once all that was sent to the pane has arrived.
            agent.terminal.input().await;
        }
        let verdict = rules::answers(&self.ledger.prompts());
        verdict.unwrap();
    }

    async fn check_devices(&self, latest: usize) {
        let listed = self
            .wire
            .get(ADMIN, "/admin/devices")
            .await
            .unwrap()
            .ok()
            .unwrap();
        let listed = listed["devices"].as_array().unwrap().iter();
        let mut listed: Vec<_> = listed.map(|it| it["id"].as_str().unwrap()).collect();
        let devices = self.pairings.devices.borrow().clone();
        for device in devices.iter().rev().take(latest) {
            let status = self.wire.get(&device.bearer, "/info").await.unwrap().status;
            rules::device(device, listed.contains(&device.id.as_str()), status).unwrap();
        }
        // A pairing whose reply was lost leaves a device that nobody has. They would pile up.
        listed.retain(|id| !devices.iter().any(|it| it.id == *id));
        listed.retain(|id| !self.phones.iter().any(|it| it.id == *id));
        for id in listed {
            self.wire
                .post(ADMIN, "/admin/devices/revoke", json!({ "id": id }))
                .await;
        }
    }

    /// Asks the bridge nothing, since a question would make it look again.
    async fn check_clients(&self) -> Result<(), String> {
        let truth = self.check_views().await?;
        for phone in &self.phones {
            rules::alerts(&truth, &phone.tray(&self.push))?;
        }
        let shell = self.terminals.shell.borrow().clone();
        let screen = self.sessions[0].desk.screen(&shell).await;
        rules::screen(&screen, &self.terminals.screen.borrow().text())
    }

    /// Gives the truth, if every phone shows it.
    pub(super) async fn check_views(&self) -> Result<View, String> {
        let truth = self.truth().await;
        assert!(
            truth.values().any(|row| row.prompt.is_some()),
            "no prompt is open"
        );
        for phone in &self.phones {
            rules::view(&truth, &phone.view())?;
        }
        Ok(truth)
    }

    /// The panes, statuses and open prompts, from the servers themselves.
    async fn truth(&self) -> View {
        let mut truth = View::new();
        for session in &self.sessions {
            for (record, mut row) in rows(&session.snapshot().await) {
                let pane = session.pane(&record);
                if row.status.is_some() {
                    row.prompt = prompt_in(&session.desk.screen(&pane).await);
                }
                truth.insert(pane.to_string(), row);
            }
        }
        truth
    }
}
