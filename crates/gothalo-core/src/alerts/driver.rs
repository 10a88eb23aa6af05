//! Feeds the live model to the policy, stores what it decides, and sets the courier going.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::broadcast::{Receiver, error::RecvError};
use tokio::time::{Instant, sleep_until, timeout};

use super::Decision;
use super::compose::Draft;
use super::courier::{Notice, Tally};
use super::log::{self, About};
use super::policy::{Effect, Policy, Sighting, State};
use super::roster::Recipient;
use crate::clock::unix_ms;
use crate::events::BridgeEvent;
use crate::push::{Kind, Subject};
use crate::screen::Prompt;
use crate::secret::hash;
use crate::{Agent, AgentChange, Bridge, History, PaneRef, Result, StateSeq};

/// How long an alert waits for its words. After that it goes with what is known.
const WORDS_WAIT: Duration = Duration::from_secs(3);
/// A remembered session that discovery has not found this long after the start no longer exists.
const DISCOVERY_WAIT: Duration = Duration::from_secs(30);
/// Decisions that are stored with one flush of the disk.
const STEPS_AT_ONCE: usize = 256;
/// How soon decisions are offered again to a store that refused them, as when the disk is full.
const STORE_RETRY: Duration = Duration::from_secs(5);

struct Driver {
    bridge: Bridge,
    policy: Policy,
    agents: HashMap<PaneRef, Agent>,
    /// Decided, but not yet stored.
    steps: Vec<Step>,
}

#[derive(Clone)]
struct Step {
    effect: Effect,
    about: About,
    agent: Option<Agent>,
    /// The agent's seq before the change.
    earlier: Option<StateSeq>,
}

pub(super) async fn drive(bridge: Bridge, policy: Policy, mut changes: Receiver<AgentChange>) {
    if let Err(error) = bridge
        .0
        .alerts
        .courier
        .resume(&bridge.0.config.server_id)
        .await
    {
        tracing::warn!(%error, "could not resume dismissing alerts");
    }
    let (mut model, discovered) = (bridge.0.model.watch(), Instant::now() + DISCOVERY_WAIT);
    model.mark_changed();
    let mut driver = Driver {
        bridge,
        policy,
        agents: HashMap::new(),
        steps: Vec::new(),
    };
    let mut discovering = true;
    loop {
        let wake = driver.policy.next_wake();
        let unseen = driver.policy.panes().any(|(_, seen)| !seen);
        // Changes come first, so that a timer never fires for a state that is known to be over.
        tokio::select! {
            biased;
            change = changes.recv() => match change {
                Ok(change) => driver.take_in(change),
                Err(RecvError::Lagged(_)) => {
                    changes = changes.resubscribe();
                    for agent in driver.bridge.agents() {
                        driver.see(agent, true);
                    }
                    driver.lose_the_missing(true, discovering);
                }
                Err(RecvError::Closed) => return,
            },
            () = sleep_until(wake.unwrap_or(discovered)), if wake.is_some() => driver.wake(),
            _ = model.changed(), if unseen => driver.lose_the_missing(false, discovering),
            () = sleep_until(discovered), if unseen && discovering => {
                discovering = false;
                driver.lose_the_missing(false, discovering);
            }
        }
        if changes.is_empty() || driver.steps.len() >= STEPS_AT_ONCE {
            driver.act().await;
        }
    }
}

impl Driver {
    fn take_in(&mut self, change: AgentChange) {
        match (change.before, change.after) {
            (_, Some(agent)) => self.see(agent, change.first_look),
            (Some(agent), None) => self.lose(agent.pane()),
            (None, None) => {}
        }
    }

    fn see(&mut self, agent: Agent, after_gap: bool) {
        let pane = agent.pane().clone();
        let messaged = self.bridge.0.alerts.messaged.lock().remove(&pane);
        let before = self.agents.get(&pane);
        let sighting = Sighting {
            asked: messaged || before.is_some_and(|agent| agent.ticket.answered().is_some()),
            seq: agent.seq(),
            state: state_of(&agent),
        };
        let earlier = self
            .agents
            .insert(pane.clone(), agent)
            .map(|agent| agent.seq());
        for effect in self.policy.see(&pane, sighting, after_gap, Instant::now()) {
            self.push(&pane, effect, earlier);
        }
    }

    fn lose(&mut self, pane: &PaneRef) {
        for effect in self.policy.lose(pane, Instant::now()) {
            self.push(pane, effect, None);
        }
        self.agents.remove(pane);
        self.bridge.0.alerts.messaged.lock().remove(pane);
    }

    /// No change tells of an agent that left while the bridge was down, or while changes were missed.
    /// A session that is merely down says nothing about its agents.
    fn lose_the_missing(&mut self, even_seen: bool, discovering: bool) {
        let model = &self.bridge.0.model;
        let answering = model.sessions();
        let is_missing = |pane: &PaneRef| match answering.get(pane.session()) {
            Some(session) => !session
                .agents
                .iter()
                .any(|agent| agent.pane_id == pane.pane_id()),
            None => !discovering && self.bridge.client(pane.session()).is_err(),
        };
        let panes = self
            .policy
            .panes()
            .filter(|(pane, seen)| (even_seen || !seen) && is_missing(pane));
        for pane in panes.map(|(pane, _)| pane.clone()).collect::<Vec<_>>() {
            self.lose(&pane);
        }
    }

    fn wake(&mut self) {
        let model = &self.bridge.0.model;
        let running = |pane: &PaneRef| model.facts(pane).busy_subagents;
        for (pane, effect) in self.policy.wake(Instant::now(), running) {
            self.push(&pane, effect, None);
        }
    }

    fn push(&mut self, pane: &PaneRef, effect: Effect, earlier: Option<StateSeq>) {
        // A title can change without a new seq, so the model's copy may be newer than ours.
        let agent = self.agents.get(pane).map(|ours| {
            let newer = self
                .bridge
                .0
                .model
                .agent(pane)
                .filter(|newer| newer.seq() == ours.seq());
            newer.unwrap_or_else(|| ours.clone())
        });
        let (kind, title) = agent
            .as_ref()
            .map_or(("", ""), |agent| (agent.kind(), agent.title()));
        let about = About {
            pane: pane.clone(),
            agent: kind.into(),
            title: title.into(),
        };
        self.steps.push(Step {
            effect,
            about,
            agent,
            earlier,
        });
    }

    /// Stores decisions together with the memory that led to them, so that a crash keeps both or neither.
    async fn act(&mut self) {
        let (steps, memories) = (std::mem::take(&mut self.steps), self.policy.take_memories());
        if steps.is_empty() && memories.is_empty() {
            return;
        }
        let ntfy = self.bridge.0.alerts.courier.has_ntfy();
        let alerts = loop {
            let (steps, memories, now) = (steps.clone(), memories.clone(), unix_ms());
            let stored = self.bridge.0.store.run(move |db| {
                let tx = db.transaction()?;
                let mut alerts = Vec::new();
                for Step { effect, about, .. } in &steps {
                    let alert = match effect {
                        Effect::Decide(verdict) => {
                            let id = log::decide(&tx, about, verdict, ntfy, now)?;
                            (verdict.decision == Decision::Alerted).then_some(id)
                        }
                        Effect::Keep { .. } => log::outstanding(&tx, &about.pane)?,
                        Effect::Clear(reason) => {
                            log::end(&tx, &about.pane, reason, now).map(|()| None)?
                        }
                    };
                    alerts.push(
                        alert
                            .map(|id| log::recipients(&tx, id).map(|to| (id, to)))
                            .transpose()?,
                    );
                }
                for (pane, memory) in &memories {
                    log::remember(&tx, pane, memory.as_ref())?;
                }
                tx.commit().map(|()| alerts)
            });
            match stored.await {
                Ok(alerts) => break alerts,
                Err(error) => tracing::error!(%error, "alerts are held up"),
            }
            tokio::time::sleep(STORE_RETRY).await;
        };
        for (step, alert) in steps.into_iter().zip(alerts) {
            if let Err(error) = self.bridge.dispatch(step, alert).await {
                tracing::warn!(%error, "an alert could not be dismissed");
            }
        }
    }
}

impl Bridge {
    pub(super) fn subject(&self, pane: &PaneRef) -> Subject {
        Subject {
            server_id: self.0.config.server_id.clone(),
            pane: pane.to_string(),
        }
    }

    async fn dispatch(&self, step: Step, alert: Option<(i64, Vec<Recipient>)>) -> Result<()> {
        let (courier, pane) = (&self.0.alerts.courier, step.about.pane);
        let subject = self.subject(&pane);
        if let Effect::Clear(_) = step.effect {
            let server_id = subject.server_id.clone();
            self.0
                .events
                .publish(&BridgeEvent::NotificationCleared { pane, server_id });
            return courier.dismiss(subject).await;
        }
        let Some(((id, recipients), agent)) = alert.zip(step.agent) else {
            return Ok(());
        };
        let (kind, seq) = (state_of(&agent).wants().unwrap_or(Kind::Done), agent.seq());
        match (&step.effect, step.earlier) {
            (Effect::Keep { watched: true }, Some(earlier)) => {
                courier.grants.follow(&pane, earlier, seq)
            }
            _ => courier.grants.withdraw(&pane),
        }
        let workspace = agent.workspace();
        let draft = self.internal().draft(id, kind, agent).boxed().shared();
        let tally = courier.deliver(
            Notice {
                id,
                subject,
                kind,
                workspace,
                test: false,
                draft,
            },
            recipients,
        );
        if let Effect::Decide(_) = step.effect {
            self.background(|bridge| async move {
                bridge.announce_push(pane.into(), kind, step.about.title, seq, tally.await);
            });
        }
        Ok(())
    }

    pub(super) fn announce_push(
        &self,
        agent: String,
        kind: Kind,
        title: String,
        seq: StateSeq,
        tally: Tally,
    ) {
        self.0.events.publish(&BridgeEvent::PushSent {
            agent,
            status: if kind.is_waiting() { "blocked" } else { "done" }.into(),
            title,
            seq,
            sent: tally.accepted,
            total: tally.tried,
            server_id: self.0.config.server_id.clone(),
        });
    }

    /// The words describe exactly the state that the seq names, never a later one.
    async fn draft(self, id: i64, kind: Kind, agent: Agent) -> Draft {
        let server_name = &self.0.config.server_name;
        let mut draft = Draft::new(self.subject(agent.pane()), kind, server_name, agent.title());
        (draft.alert.id, draft.alert.seq) = (id, agent.seq().0);
        let category = if let Some(prompt) = self.prompt_of(&agent).await {
            draft.ask(&prompt);
            timeout(WORDS_WAIT, self.category(&agent))
                .await
                .ok()
                .flatten()
        } else {
            let card = timeout(WORDS_WAIT, self.card(agent.pane(), History::Screen)).await;
            let card = card.ok().and_then(Result::ok);
            let card = card.filter(|card| card.state_change_seq == Some(agent.seq()));
            // With no detail, the headline is only a stand-in.
            if let Some(card) = card.as_ref().filter(|card| !card.detail.is_empty()) {
                draft.say(&card.headline);
            }
            card.and_then(|card| card.blocked?.category)
        };
        draft.alert.category = category.unwrap_or_default();
        draft
    }
}

/// A panel opens, or a refused turn ends, within this long of the keys that caused it.
const ECHO: Duration = Duration::from_secs(3);

fn state_of(agent: &Agent) -> State {
    State {
        terminal: agent.info().terminal_id.to_string(),
        turn: agent.info().state_change_seq,
        status: agent.status().as_str().into(),
        dialog: agent.prompt().map(digest),
        awaited: false,
        echo: agent.trail().steered.is_some_and(|at| at.elapsed() < ECHO),
    }
}

/// White space is left out, so that a resize makes no difference. That is too loose to guard a key,
/// but this only decides whether to alert again.
fn digest(prompt: &Prompt) -> String {
    let labels = prompt.choices.iter().map(|choice| &choice.label);
    let texts = [&prompt.question, &prompt.detail].into_iter().chain(labels);
    hex::encode(hash(
        texts
            .flat_map(|text| text.split_whitespace())
            .collect::<String>(),
    ))
}
