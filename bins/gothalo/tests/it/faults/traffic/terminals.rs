//! One client that stays at a shell's terminal, and one that looks in on the agents' and vanishes.

use std::cell::RefCell;
use std::time::Duration;

use gothalo_core::PaneRef;
use gothalo_testkit::{Emulator, Message};
use serde_json::Value;
use tokio::time::sleep;

use crate::faults::dice::Dice;
use crate::faults::world::World;

const RETRY: Duration = Duration::from_millis(200);

pub(in crate::faults) struct Terminals {
    /// A pane of the default session.
    pub(in crate::faults) shell: RefCell<PaneRef>,
    /// What the client that stays has drawn of it.
    pub(in crate::faults) screen: RefCell<Emulator>,
}

impl Terminals {
    pub(in crate::faults) fn new(shell: PaneRef) -> Self {
        Self {
            shell: RefCell::new(shell),
            screen: RefCell::default(),
        }
    }
}

impl World {
    pub(in crate::faults) async fn watch_shell(&self) {
        loop {
            let shell = self.terminals.shell.borrow().clone();
            self.watch(&shell, &self.terminals.screen).await;
            sleep(RETRY).await;
        }
    }

    pub(in crate::faults) async fn visit_terminals(&self, dice: Dice) {
        loop {
            dice.pause(300..1200).await;
            let Some(agent) = dice.shuffled(&self.herd.agents()).pop() else {
                continue;
            };
            let screen = RefCell::default();
            tokio::select! {
                _ = self.watch(&agent.terminal.pane, &screen) => {}
                () = dice.pause(0..600) => {}
            }
        }
    }

    /// Draws a pane until the stream ends.
    async fn watch(&self, pane: &PaneRef, screen: &RefCell<Emulator>) -> Option<()> {
        let path = format!("/attach?pane={pane}&sizes=1&");
        let mut socket = self.wire.socket(&self.phones[0].token, &path).await?;
        screen.take();
        loop {
            match socket.next().await? {
                Message::Binary(bytes) => screen.borrow_mut().feed(&bytes),
                Message::Text(text) => {
                    let frame: Value = serde_json::from_str(&text).unwrap();
                    if let Some((cols, rows)) = frame["cols"].as_u64().zip(frame["rows"].as_u64()) {
                        screen.borrow_mut().resize(cols as usize, rows as usize);
                    }
                }
                _ => {}
            }
        }
    }
}
