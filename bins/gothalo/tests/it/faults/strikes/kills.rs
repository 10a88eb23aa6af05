//! SIGKILL for the bridge, the host and a pane's program.

use gothalo_core::DEFAULT_SESSION;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::time::timeout;

use super::Strike;
use crate::faults::bridge::Bridge;
use crate::faults::session::start_herdr;
use crate::faults::{RECOVERY, happens, recovers};

impl Strike<'_> {
    pub(super) async fn kill_bridge(&self) {
        let world = self.world;
        let mut bridge = world.bridge.lock().await;
        self.choose_a_moment().await;
        bridge.kill(&world.wire).await;
        self.peak();
        self.dice.pause(0..1200).await;
        *bridge = Bridge::start(&world.program, &world.wire).await;
    }

    /// The bridge starts the built-in host again. Herdr is its user's to start.
    pub(super) async fn kill_host(&self) {
        let (world, session) = (self.world, &self.world.sessions[0]);
        let mut server = session.server.lock().await;
        let pid = session.pid().await.unwrap();
        self.choose_a_moment().await;
        let mut lost = world.herd.agents();
        lost.retain(|agent| agent.session == 0);
        lost.iter().for_each(|agent| world.doom(agent));
        kill_process(pid, Signal::KILL).unwrap();
        if let Some(herdr) = server.as_mut() {
            herdr.stop().await;
            self.dice.pause(0..1500).await;
            *server = start_herdr(&world.program, DEFAULT_SESSION).await;
        }
        recovers(async || match session.pid().await {
            Some(new) if new != pid => Ok(()),
            _ => Err("the host was not started again".into()),
        })
        .await;

        // The panes have come back as shells, which would pile up.
        let restored = session.snapshot().await;
        let shell = session.desk.shell(None).await;
        world.terminals.shell.replace(shell);
        for workspace in restored["workspaces"].as_array().unwrap() {
            let target = json!({ "workspace_id": workspace["workspace_id"] });
            session.desk.call("workspace.close", target).await;
        }
        for agent in lost {
            world.add_agent(0, agent.patient, self.dice.fork()).await;
        }
        self.peak();
    }

    /// It takes the oldest agent, because a replay agent's pane lasts only 15 minutes.
    pub(super) async fn kill_pane(&self) {
        let world = self.world;
        let place = world.herd.agents().first().map_or(0, |it| it.session);
        let session = &world.sessions[place];
        let _server = session.server.lock().await;
        let mut agents = world.herd.agents().into_iter();
        let agent = agents.find(|it| it.session == place).unwrap();
        let info = agent.terminal.call("pane.process_info", json!({})).await;
        let pid = info["process_info"]["shell_pid"].as_i64().unwrap();
        world.doom(&agent);
        kill_process(
            Pid::from_raw(pid.try_into().unwrap()).unwrap(),
            Signal::KILL,
        )
        .unwrap();
        recovers(async || {
            let snapshot = session.snapshot().await;
            let mut panes = snapshot["panes"].as_array().unwrap().iter();
            match panes.find(|pane| session.pane(pane) == agent.terminal.pane) {
                Some(pane) => Err(format!("a pane outlives its program: {pane}")),
                None => Ok(()),
            }
        })
        .await;
        world
            .add_agent(place, agent.patient, self.dice.fork())
            .await;
        self.peak();
    }

    /// Chance alone would seldom hit the moments at which most is at stake.
    async fn choose_a_moment(&self) {
        let world = self.world;
        match self.dice.within(0..3) {
            0 => {
                let acknowledged = timeout(RECOVERY, world.pairings.acknowledged.notified());
                acknowledged.await.expect("no device was paired or revoked");
            }
            1 => {
                let before = world.ledger.answered(None);
                happens("a key", || world.ledger.answered(None) > before).await;
            }
            _ => {}
        }
    }
}
