//! Gives one answer to one prompt, a key at a time, looking before each.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::{Approval, Hand, REACTION, Refusal, paste, spend_prompt};
use crate::events::BridgeEvent;
use crate::live::Look;
use crate::screen::{Answer, Focus, Meaning, Prompt, Step, reader};
use crate::{Agent, Bridge, Card, PaneRef, Result};

/// Inputs for one answer: enough to walk and tick the longest list of checkboxes.
const MAX_STEPS: usize = 100;
/// Claude Code ignores keys for about 300 ms after a dialog opens, so a younger prompt is waited for.
const DEAF: Duration = Duration::from_millis(500);
/// How long to watch for an answered prompt to go. It is under the 2 s after which the prompt may
/// be answered again, so that requests queued behind this one still find it answered.
const AFTERMATH: Duration = Duration::from_millis(1500);

/// What came of an answer.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answered {
    /// Whether it was given.
    pub approval: Approval,
    /// Whether the prompt was seen to go, or for a checkbox to change.
    pub confirmed: bool,
    /// The agent afterwards, with the next prompt if there is one. `None` if it has gone.
    pub card: Option<Card>,
}

pub(super) struct Outcome {
    pub(super) approval: Approval,
    pub(super) confirmed: bool,
    /// Whether the same prompt still waits, with a box toggled or a field opened.
    pub(super) still_open: bool,
    last: Option<Look>,
}

impl Outcome {
    fn refused(refusal: impl Into<Refusal>, last: Option<Look>) -> Self {
        Self {
            approval: Approval::Refused(refusal.into()),
            confirmed: false,
            still_open: false,
            last,
        }
    }
}

impl Bridge {
    /// Answers the prompt with this id, if it is still the one on screen.
    ///
    /// In a form of several questions each page is a prompt, and the card in the reply holds the next.
    pub async fn answer(
        &self,
        pane: &PaneRef,
        prompt_id: &str,
        mut answer: Answer,
    ) -> Result<Answered> {
        if let Answer::Text(text) = &mut answer {
            paste::check_size(text)?;
            *text = paste::inert(text);
        }
        let (pane, prompt_id) = (pane.clone(), prompt_id.to_owned());
        self.finish(|bridge| async move {
            let outcome = match bridge.hand_and_look(&pane).await? {
                Some((hand, look)) => match &look.agent {
                    Some(agent) if agent.seq().prompt_id() == prompt_id => {
                        hand.answer(look, &answer).await?
                    }
                    Some(_) => Outcome::refused(Refusal::StalePrompt, Some(look)),
                    None => Outcome::refused(Refusal::NoSuchAgent, None),
                },
                None => Outcome::refused(Refusal::NoSuchAgent, None),
            };
            let reason = outcome.approval.reason();
            let applied = reason.is_none();
            bridge.0.events.publish(&BridgeEvent::AnswerApplied {
                pane,
                prompt_id,
                applied,
                reason: reason.unwrap_or_default(),
            });
            let card = match &outcome.last {
                Some(look) => bridge.card_of(look).await,
                None => None,
            };
            Ok(Answered {
                approval: outcome.approval,
                confirmed: outcome.confirmed,
                card,
            })
        })
        .await
    }
}

impl Hand {
    /// Answers the prompt that `look` shows. Every input follows a reading of that same prompt.
    pub(super) async fn answer(&self, mut look: Look, answer: &Answer) -> Result<Outcome> {
        let Some(agent) = look.agent.clone() else {
            return Ok(Outcome::refused(Refusal::NoSuchAgent, None));
        };
        let asked = look.prompt().cloned();
        // Herdr may change its mind about the status while a question is being filled in.
        let same = |look: &Look| {
            look.agent.as_ref().is_some_and(|now| {
                let both = asked.as_ref().zip(look.prompt());
                now.seq() == agent.seq()
                    || now.info().terminal_id == agent.info().terminal_id
                        && now.needs_input()
                        && both.is_some_and(|(then, now)| {
                            !then.kind.is_permission() && then.fingerprint.matches(&now.fingerprint)
                        })
            })
        };
        if agent.ticket.answered().is_some() {
            return Ok(Outcome::refused(Refusal::AlreadyAnswered, Some(look)));
        }
        if is_refusal(asked.as_ref(), answer) {
            agent.trail().steered = Some(Instant::now());
        }
        if let Some(outcome) = self.answer_form(&look, answer).await {
            return Ok(outcome);
        }
        // Asking a service took time too, so either way the reading is no longer fresh.
        if agent.ticket.issued.elapsed() < DEAF || agent.may_have_form() {
            sleep_until(agent.ticket.issued + DEAF).await;
            look = self.look().await?;
            if !same(&look) {
                return Ok(Outcome::refused(Refusal::StalePrompt, Some(look)));
            }
        }
        for _ in 0..MAX_STEPS {
            let (Some(reader), Some(prompt)) = (reader(agent.kind()), look.prompt().cloned())
            else {
                return Ok(Outcome::refused(Refusal::NoMenu, Some(look)));
            };
            let step = match reader.step(&prompt, answer) {
                Ok(step) if step.commits => return self.commit(&look, &step).await,
                Ok(step) => step,
                Err(unanswerable) => return Ok(Outcome::refused(unanswerable, Some(look))),
            };
            let moved = |look: &Look| look.prompt().is_some_and(|now| *now != prompt);
            let next = async {
                self.give(&step.input).await?;
                self.watch(REACTION, |look| !same(look) || moved(look))
                    .await
            };
            // An input that has not shown yet may still land, and shift the highlight under a later
            // Enter. So the prompt is spent, and comes back under a new seq if it stays.
            look = next.await.inspect_err(|_| spend_prompt(&look))?;
            if !same(&look) || !moved(&look) {
                agent.ticket.claim();
                if same(&look) {
                    spend_prompt(&look);
                }
                return Ok(Outcome::refused(Refusal::Unresponsive, Some(look)));
            }
            if look
                .prompt()
                .is_some_and(|now| is_all_that_was_asked(answer, &prompt, now))
            {
                return Ok(Outcome {
                    approval: Approval::Applied,
                    confirmed: true,
                    still_open: true,
                    last: Some(look),
                });
            }
        }
        Ok(Outcome::refused(Refusal::Unresponsive, Some(look)))
    }

    /// Spends the prompt's ticket, sends the input that ends the prompt, and watches it go.
    pub(super) async fn commit(&self, look: &Look, step: &Step) -> Result<Outcome> {
        let Some(agent) = look.agent.as_ref().filter(|agent| agent.ticket.claim()) else {
            return Ok(Outcome::refused(
                Refusal::AlreadyAnswered,
                Some(look.clone()),
            ));
        };
        self.give(&step.input).await?;
        Ok(self.aftermath(look, agent).await)
    }

    /// Watches the prompt that `look` shows go, now that it has been answered.
    pub(super) async fn aftermath(&self, look: &Look, agent: &Agent) -> Outcome {
        let gone = |look: &Look| {
            look.agent
                .as_ref()
                .is_none_or(|now| now.seq() != agent.seq())
        };
        let settled = |look: &Look| {
            gone(look)
                && (look.seen.reading.focus != Focus::Unknown || reader(agent.kind()).is_none())
        };
        // The key has been pressed, whatever becomes of the pane now.
        let last = self.watch(AFTERMATH, settled).await.ok();
        let same_prompt = |now: &Look| match (now.prompt(), look.prompt()) {
            (Some(now), Some(then)) => now.fingerprint.matches(&then.fingerprint),
            _ => false,
        };
        let confirmed = last
            .as_ref()
            .is_some_and(|last| gone(last) && !same_prompt(last));
        Outcome {
            approval: Approval::Applied,
            confirmed,
            still_open: false,
            last,
        }
    }
}

fn is_refusal(prompt: Option<&Prompt>, answer: &Answer) -> bool {
    let mut choices = prompt.iter().flat_map(|prompt| &prompt.choices);
    *answer == Answer::Decline
        || choices.any(|c| c.meaning == Meaning::Decline && *answer == Answer::Option(c.index))
}

/// Picking a checkbox only toggles it, and picking a row that takes text only opens its field.
fn is_all_that_was_asked(answer: &Answer, before: &Prompt, now: &Prompt) -> bool {
    let Answer::Option(index) = answer else {
        return false;
    };
    let [before, picked] =
        [before, now].map(|prompt| prompt.choices.iter().find(|choice| choice.index == *index));
    before.zip(picked).is_some_and(|(before, picked)| {
        before.checked != picked.checked
            || (picked.opens_text && picked.selected && now.typed.is_some())
    })
}
