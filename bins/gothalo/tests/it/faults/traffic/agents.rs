//! Agents that open one prompt after another, each with a command of its own.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use gothalo_core::PaneRef;
use gothalo_testkit::ReplayAgent;
use gothalo_testkit::screens::{composer, shell_dialog};
use tokio::task::AbortHandle;

use crate::faults::dice::Dice;
use crate::faults::ledger::{Prompt, command};
use crate::faults::until;
use crate::faults::world::World;

#[derive(Default)]
pub(in crate::faults) struct Herd {
    /// The oldest is first.
    agents: RefCell<Vec<(Rc<Agent>, AbortHandle)>>,
    holding: Cell<bool>,
}

pub(in crate::faults) struct Agent {
    pub(in crate::faults) terminal: ReplayAgent,
    pub(in crate::faults) session: usize,
    /// A patient agent may rest early, so that its prompt is open all through a fault. The others
    /// keep answers flowing, and come to rest at a prompt that opens during the fault.
    pub(in crate::faults) patient: bool,
    /// The prompt that a key would be put down to.
    latest: Arc<AtomicUsize>,
    resting: Cell<bool>,
}

impl Herd {
    /// Has each agent come to rest, most of them at a prompt that stays open.
    pub(in crate::faults) fn hold(&self) {
        self.holding.set(true);
    }

    pub(in crate::faults) fn release(&self) {
        self.holding.set(false);
        self.agents().iter().for_each(|it| it.resting.set(false));
    }

    pub(in crate::faults) fn restless(&self) -> Vec<PaneRef> {
        let restless = self.agents().into_iter().filter(|it| !it.resting.get());
        restless.map(|it| it.terminal.pane.clone()).collect()
    }

    pub(in crate::faults) fn agents(&self) -> Vec<Rc<Agent>> {
        self.agents
            .borrow()
            .iter()
            .map(|(it, _)| Rc::clone(it))
            .collect()
    }
}

impl World {
    pub(in crate::faults) async fn add_agent(
        self: &Rc<Self>,
        session: usize,
        patient: bool,
        dice: Dice,
    ) {
        let terminal = ReplayAgent::start(&self.sessions[session].desk, "claude", None).await;
        // This prompt is never shown. It takes the blame for any key that comes before the first.
        let latest = Arc::new(AtomicUsize::new(self.new_prompt(session)));
        let (ledger, blamed) = (self.ledger.clone(), Arc::clone(&latest));
        terminal.on_input(move |key| {
            ledger.prompts()[blamed.load(SeqCst)].keys.push(key.into());
            None
        });
        let agent = Rc::new(Agent {
            terminal,
            session,
            patient,
            latest,
            resting: Cell::new(false),
        });
        let living = Rc::clone(&agent);
        let task = self.spawn(async move |world| living.live(&world, dice).await);
        self.herd.agents.borrow_mut().push((agent, task));
    }

    /// Stops playing an agent whose pane is about to be killed. Keys that reach it are still noted.
    pub(in crate::faults) fn doom(&self, agent: &Rc<Agent>) {
        let mut agents = self.herd.agents.borrow_mut();
        for (_, task) in agents.extract_if(.., |(it, _)| Rc::ptr_eq(it, agent)) {
            task.abort();
        }
        let prompt = &mut self.ledger.prompts()[agent.latest.load(SeqCst)];
        (prompt.killed, prompt.held) = (true, false);
    }

    fn new_prompt(&self, session: usize) -> usize {
        let mut prompts = self.ledger.prompts();
        prompts.push(Prompt {
            session,
            held: true,
            ..Prompt::default()
        });
        prompts.len() - 1
    }
}

impl Agent {
    async fn live(&self, world: &World, dice: Dice) {
        let mut withdrawn: Option<usize> = None;
        let mut answers = 0;
        loop {
            let prompt = world.new_prompt(self.session);
            let stays = world.herd.holding.get() || self.patient && dice.one_in(3);
            self.latest.store(prompt, SeqCst);
            let highlight = *dice.pick(&[1, 2, 3]);
            self.terminal
                .block(&shell_dialog(&command(prompt), highlight))
                .await;
            // Answers to a withdrawn prompt come only once its successor is drawn. Before that they
            // would fall into the window that no terminal can close, which docs/prompts.md describes.
            if let Some(withdrawn) = withdrawn.take() {
                world.ledger.prompts()[withdrawn].held = false;
            }
            if stays {
                self.rest().await;
            }
            if dice.one_in(5) {
                dice.pause(300..900).await;
                withdrawn = Some(prompt);
                continue;
            }
            world.ledger.prompts()[prompt].held = false;
            until(|| !world.ledger.prompts()[prompt].keys.is_empty()).await;
            // While a slow agent still shows the prompt, only the bridge's memory stops a second key.
            answers += 1;
            if answers % 5 == 1 + usize::from(self.patient) {
                dice.pause(1800..2400).await;
            }
            if dice.one_in(3) {
                continue;
            }
            self.terminal.show(&composer("")).await;
            self.terminal.report("working").await;
            dice.pause(50..400).await;
            if dice.one_in(3) {
                self.terminal.report("idle").await;
                dice.pause(50..400).await;
            }
            if self.patient && world.herd.holding.get() && dice.one_in(2) {
                self.rest().await;
            }
        }
    }

    async fn rest(&self) {
        self.resting.set(true);
        until(|| !self.resting.get()).await;
    }
}
