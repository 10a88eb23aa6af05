//! A session that freezes, floods, or sends events that cannot be trusted.

use std::sync::mpsc::{Receiver, channel};

use gothalo_testkit::FaultyLink;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::Strike;
use crate::faults::{happens, recovers, until};

/// A stopped process, which goes on when this is dropped.
struct Frozen(Pid);

impl Drop for Frozen {
    fn drop(&mut self) {
        let _ = kill_process(self.0, Signal::CONT);
    }
}

impl Strike<'_> {
    /// It lasts until the phones have been told, and the other session has been answered meanwhile.
    pub(super) async fn freeze(&self) {
        let (world, place) = (self.world, *self.dice.pick(&[0, 1]));
        let session = &world.sessions[place];
        let _server = session.server.lock().await;
        let frozen = Frozen(session.pid().await.unwrap());
        kill_process(frozen.0, Signal::STOP).unwrap();
        happens("a phone to learn of the frozen session", || {
            let snapshot = world.phones[0].snapshot.borrow();
            let mut down = snapshot["unavailable_sessions"]
                .as_array()
                .into_iter()
                .flatten();
            down.any(|it| it["session"] == session.name())
        })
        .await;
        let answered = || world.ledger.answered(Some(1 - place));
        let before = answered();
        happens("an answer in the other session", || answered() > before).await;
        self.peak();
    }

    /// They stay lost until the phones have found the truth without them.
    pub(super) async fn drop_events(&self) {
        let events = self.tap(false);
        happens("an event to lose", || events.try_recv().is_ok()).await;
        self.linger().await;
        self.agents_rest().await;
        let (world, session) = (self.world, &self.world.sessions[1]);
        let converge = async || recovers(async || world.check_views().await.map(drop)).await;
        converge().await;
        // An agent's change may be found by a phone's request. Nothing leads the bridge to a new shell.
        let _server = session.server.lock().await;
        let pane = session.desk.shell(None).await;
        converge().await;
        self.untap();
        session
            .desk
            .call("pane.close", json!({ "pane_id": pane.pane_id() }))
            .await;
    }

    pub(super) async fn repeat_events(&self) {
        let events = self.tap(true);
        let repeat = || {
            events
                .try_iter()
                .filter(|event| self.send(event, 3))
                .count()
                > 0
        };
        happens("an event to repeat", repeat).await;
        tokio::select! {
            () = self.linger() => {}
            () = async { loop { until(repeat).await } } => {}
        }
        self.untap();
    }

    /// Old events come again, out of order, when they are no longer true. Among them is the whole life of a pane.
    pub(super) async fn replay_events(&self) {
        let (events, session) = (self.tap(true), &self.world.sessions[1]);
        {
            let _server = session.server.lock().await;
            let pane = session.desk.shell(None).await;
            let target = json!({ "pane_id": pane.pane_id() });
            session.desk.call("pane.close", target).await;
        }
        let mut history = Vec::new();
        recovers(async || {
            history.extend(events.try_iter());
            history.first().map(drop).ok_or("no event to replay".into())
        })
        .await;
        self.linger().await;
        history.extend(events.try_iter());
        for event in self.dice.shuffled(&history) {
            happens("a subscriber", || self.send(&event, 1)).await;
            self.dice.pause(0..40).await;
        }
        self.untap();
    }

    /// The shell that a client is watching prints as fast as it can.
    pub(super) async fn flood(&self) {
        let session = &self.world.sessions[0];
        let _server = session.server.lock().await;
        let shell = self.world.terminals.shell.borrow().clone();
        let (lines, end) = (
            self.dice.within(20_000..40_000),
            self.dice.within(0..1 << 40),
        );
        let command = format!("seq -f 'line %g of a flood' {lines}; echo end-$(({end}))");
        session.desk.run(&shell, &command).await;
        recovers(async || match session.desk.screen(&shell).await {
            screen if screen.contains(&format!("end-{end}")) => Ok(()),
            screen => Err(format!("the flood does not end:\n{screen}")),
        })
        .await;
        self.peak();
    }

    fn link(&self) -> &FaultyLink {
        self.world.sessions[1].link.as_ref().unwrap()
    }

    /// Gives each event of the linked session, which the bridge gets too if it is to `pass`.
    fn tap(&self, pass: bool) -> Receiver<Value> {
        let (seen, events) = channel();
        self.link().rewrite(move |line| {
            let is_event = line.get("event").is_some();
            if is_event {
                let _ = seen.send(line.clone());
            }
            (pass || !is_event).then_some(line)
        });
        events
    }

    fn untap(&self) {
        self.link().rewrite(Some);
        // The link keeps a record that nothing here reads.
        self.link().exchanges();
    }

    /// Says whether the bridge was there to get it.
    fn send(&self, event: &Value, times: usize) -> bool {
        (0..times).all(|_| self.link().offer(event.clone()))
    }
}
