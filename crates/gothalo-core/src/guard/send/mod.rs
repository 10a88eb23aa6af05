//! Sends a client's text or key to a pane, never into the wrong thing.

mod receipt;
mod route;

use std::time::Duration;

use tokio::time::Instant;

use super::answer::Outcome;
use super::{Approval, Hand, paste, spend_prompt};
use crate::live::Look;
use crate::screen::{Answer, Focus, ink, reader};
use crate::{Agent, Bridge, Error, ErrorKind, PaneRef, Result};
pub use receipt::{Receipt, SendRequest, Sent};
use route::{Ending, JUST_OPENED, Route, check_key, route, to_form};

/// How long to wait for an echo where none is promised, as at a password prompt.
const ECHO: Duration = Duration::from_millis(300);
/// How long to wait for a screen that is between two frames.
const REPAINT: Duration = Duration::from_millis(500);
/// Characters from the end of a text by which it is recognised on a screen without a known composer.
const TAIL: usize = 24;
/// Keys that can only refuse.
const REFUSALS: [&str; 3] = ["esc", "escape", "ctrl+c"];
/// Keys that move within a dialog. Any other may answer it.
const MOVES: [&str; 6] = ["up", "down", "left", "right", "tab", "backspace"];

impl Outcome {
    fn into_sent(self) -> Result<Sent> {
        match self.approval {
            Approval::Refused(refusal) => Err(ErrorKind::Conflict.because(refusal)),
            Approval::Applied if self.still_open => Ok(Receipt::Typed.into()),
            Approval::Applied if self.confirmed => Ok(Receipt::Submitted.into()),
            Approval::Applied => Ok(Receipt::Unknown.into()),
        }
    }
}

impl Bridge {
    /// Sends text or a key. Text that could answer a dialog by accident is refused as a conflict,
    /// before any byte reaches the pane.
    pub async fn send(&self, pane: &PaneRef, request: SendRequest) -> Result<Sent> {
        paste::check_size(request.text.as_deref().unwrap_or_default())?;
        let pane = pane.clone();
        self.finish(|bridge| async move {
            let hand = bridge.hand(&pane).await?;
            // The Flutter app knows an unknown pane on this route as a backend failure.
            hand.send(request)
                .await
                .map_err(|error| match error.kind() {
                    ErrorKind::NotFound => error.with_kind(ErrorKind::Backend),
                    _ => error,
                })
        })
        .await
    }
}

impl Hand {
    pub(crate) async fn send(&self, request: SendRequest) -> Result<Sent> {
        let given = request.text.unwrap_or_default();
        let text = given.trim_end_matches(['\r', '\n']);
        let (enter, raw) = (text.len() < given.len(), request.raw == Some(true));
        let mut look = self.look().await?;
        let key = request.key.filter(|key| !key.is_empty());
        if let Some(agent) = look.agent.as_ref().filter(|agent| agent.may_have_form())
            && !raw
        {
            let answer = match (&key, self.bridge.form(agent).await) {
                (_, None) => None,
                (Some(key), _) => key.eq_ignore_ascii_case("esc").then_some(Answer::Decline),
                (None, Some(form)) => form
                    .prompt()
                    .and_then(|prompt| to_form(agent, &prompt, &paste::inert(text))),
            };
            if let Some(answer) = answer
                && let Some(outcome) = self.answer_form(&look, &answer).await
            {
                return outcome.into_sent();
            }
            look = self.look().await?;
        }
        if let Some(key) = key {
            return self.send_key(&look, &key, raw).await;
        }
        if given.is_empty() {
            return Ok(Receipt::Unknown.into());
        }
        if raw {
            spend_prompt(&look);
            if !text.is_empty() {
                self.write(text).await?;
            }
            return self.finish_in_terminal(&look, text, enter).await;
        }

        let (had_text, text) = (!text.is_empty(), paste::inert(text));
        if had_text && text.is_empty() {
            let reason = "the text is only control characters; send a key, or use raw:true";
            return Err(ErrorKind::Invalid.because(reason));
        }
        if look.is_starting() {
            // Someone may have turned the status line off, so in the end the composer is believed.
            look = self
                .watch(self.reaction, |look| !look.is_starting())
                .await?;
            if has_dialog(&look) {
                return Err(conflict(JUST_OPENED));
            }
        }
        if is_between_frames(&look) {
            // A composer that has been seen before is worth waiting for.
            let known = look.agent.as_ref().is_some_and(|a| a.trail().has_composer);
            let limit = if known { self.reaction } else { REPAINT };
            look = self.watch(limit, |look| !is_between_frames(look)).await?;
            if known && has_dialog(&look) {
                return Err(conflict(JUST_OPENED));
            }
        }
        match route(&look, &text, Ending::of(&given)).map_err(conflict)? {
            Route::Terminal => {
                if !text.is_empty() {
                    self.paste(&text).await?;
                }
                self.finish_in_terminal(&look, &text, enter).await
            }
            Route::Compose => self.compose(&look, &text, enter).await,
            Route::Replace => {
                self.press("ctrl+c").await?;
                let empty = Focus::Composer {
                    draft: String::new(),
                };
                let is_clear = |look: &Look| look.seen.reading.focus == empty;
                let look = self.watch(self.reaction, is_clear).await?;
                if !is_clear(&look) {
                    return Err(conflict(
                        "the interrupted message could not be cleared; open the terminal",
                    ));
                }
                self.compose(&look, &text, enter).await
            }
            Route::Submit if enter => self.submit(&look).await,
            Route::Submit => Ok(Receipt::Typed.into()),
            Route::Reply => self.reply(&look, &text, enter).await,
            Route::Answer(answer) => self.answer(look, &answer).await?.into_sent(),
        }
    }

    async fn send_key(&self, look: &Look, key: &str, raw: bool) -> Result<Sent> {
        let is_among = |names: &[&str]| names.iter().any(|name| key.eq_ignore_ascii_case(name));
        if is_among(&REFUSALS) {
            if let Some(mut trail) = look.agent.as_ref().map(Agent::trail) {
                trail.steered = Some(Instant::now());
                trail
                    .message
                    .iter_mut()
                    .for_each(|(_, interrupted)| *interrupted = true);
            }
        } else if !raw && !is_among(&MOVES) {
            check_key(look).map_err(conflict)?;
        }
        if !is_among(&MOVES) {
            spend_prompt(look);
        }
        self.press(key).await?;
        self.watch_any_change(look).await;
        Ok(Receipt::Unknown.into())
    }

    /// Pastes a message, and submits it only once it is seen with no dialog over it.
    async fn compose(&self, before: &Look, text: &str, enter: bool) -> Result<Sent> {
        let expected = match &before.agent {
            Some(agent) if enter => self.bridge.expect_message(agent, text).await,
            _ => None,
        };
        let space = if enter && swallows_enter(text) {
            " "
        } else {
            ""
        };
        self.paste(&format!("{text}{space}")).await?;
        let arrived = |look: &Look| match (
            &look.seen.reading.focus,
            look.agent.as_ref().and_then(|a| reader(a.kind())),
        ) {
            (Focus::Composer { draft }, Some(reader)) => reader.holds(draft, text),
            (Focus::Unknown, _) => {
                before.seen.reading.focus == Focus::Unknown && newly_shows(before, look, text)
            }
            _ => false,
        };
        let interrupted = |look: &Look| has_dialog(look) || !same_occupant(before, look);
        let look = self
            .watch(self.reaction, |look| interrupted(look) || arrived(look))
            .await?;
        if interrupted(&look) {
            return Ok(Sent::held_back(
                "a dialog opened or the agent left, so Enter was not pressed",
            ));
        }
        if !arrived(&look) {
            return Ok(Sent::held_back(
                "the text was not seen in the composer, so Enter was not pressed",
            ));
        }
        if !enter {
            return Ok(Receipt::Typed.into());
        }
        if let Some(mut trail) = look.agent.as_ref().map(Agent::trail) {
            trail.message = Some((text.to_owned(), false));
            trail.steered = text.starts_with('/').then(Instant::now);
        }
        let mut sent = self.submit(&look).await?;
        sent.message_id = expected.map(|expected| self.bridge.announce_delivery(expected));
        Ok(sent)
    }

    /// Presses Enter on the composer that `typed` shows.
    async fn submit(&self, typed: &Look) -> Result<Sent> {
        self.press("enter").await?;
        let draft = |look: &Look| match &look.seen.reading.focus {
            Focus::Composer { draft } => Some(draft.clone()),
            _ => None,
        };
        let taken = |look: &Look| match (draft(typed), draft(look)) {
            (Some(_), Some(left)) => left.is_empty(),
            // The command may itself have opened a dialog or ended the agent.
            (Some(_), None) => has_dialog(look) || look.agent.is_none(),
            (None, _) => look.seen.screen != typed.seen.screen,
        };
        if draft(typed).is_some_and(|draft| draft.is_empty()) {
            self.watch_any_change(typed).await;
            return Ok(Receipt::Unknown.into());
        }
        let submitted = self
            .watch(self.reaction, taken)
            .await
            .is_ok_and(|look| taken(&look));
        Ok(if submitted {
            Receipt::Submitted
        } else {
            Receipt::Typed
        }
        .into())
    }

    /// Follows text that has just been written to a program that may not echo it.
    async fn finish_in_terminal(&self, before: &Look, text: &str, enter: bool) -> Result<Sent> {
        let look = match text {
            "" => before.clone(),
            _ => {
                self.watch(ECHO, |look| newly_shows(before, look, text))
                    .await?
            }
        };
        let typed = newly_shows(before, &look, text);
        if enter && has_dialog(&look) && !has_dialog(before) {
            return Ok(Sent::held_back("a dialog opened, so Enter was not pressed"));
        }
        if enter {
            self.press("enter").await?;
            if self.watch_any_change(&look).await && typed {
                return Ok(Receipt::Submitted.into());
            }
        }
        Ok(if typed {
            Receipt::Typed
        } else {
            Receipt::Unknown
        }
        .into())
    }

    /// Types a digit or a letter at a dialog that cannot be read. It may act at once, so Enter
    /// follows only if the same dialog is still there, at most with the reply echoed.
    async fn reply(&self, before: &Look, text: &str, enter: bool) -> Result<Sent> {
        if !before
            .agent
            .as_ref()
            .is_some_and(|agent| agent.ticket.claim())
        {
            return Err(ErrorKind::Conflict.because(super::Refusal::AlreadyAnswered));
        }
        self.write(text).await?;
        let look = self
            .watch(REPAINT, |look| look.seen.screen != before.seen.screen)
            .await?;
        let (then, now) = (before.seen.screen.text(), look.seen.screen.text());
        let waits = has_dialog(&look)
            && same_occupant(before, &look)
            && (look
                .seen
                .unparsed_fingerprint()
                .matches(&before.seen.unparsed_fingerprint())
                || now
                    .strip_suffix(text)
                    .is_some_and(|rest| rest.trim_end() == then));
        if enter && waits {
            spend_prompt(&look);
            self.press("enter").await?;
            self.watch_any_change(&look).await;
        }
        Ok(Receipt::Unknown.into())
    }

    /// Gives an input a moment to show, which also brings the model up to date with it.
    async fn watch_any_change(&self, before: &Look) -> bool {
        let changed = |look: &Look| look.seen.screen != before.seen.screen;
        self.watch(ECHO, changed)
            .await
            .is_ok_and(|look| changed(&look))
    }
}

fn conflict(reason: &str) -> Error {
    ErrorKind::Conflict.because(reason)
}

/// Whether Enter straight after this text would add a line, or complete the name of a file or a skill.
fn swallows_enter(text: &str) -> bool {
    let last_word = text.rsplit(char::is_whitespace).next().unwrap_or_default();
    last_word.ends_with('\\') || last_word.starts_with(['@', '$'])
}

fn has_dialog(look: &Look) -> bool {
    match look.seen.reading.focus {
        Focus::Prompt(_) | Focus::UnknownDialog => true,
        Focus::Composer { .. } => false,
        Focus::Unknown => look.agent.as_ref().is_some_and(Agent::is_blocked),
    }
}

fn is_between_frames(look: &Look) -> bool {
    look.seen.reading.focus == Focus::Unknown
        && look
            .agent
            .as_ref()
            .is_some_and(|agent| reader(agent.kind()).is_some())
}

fn same_occupant(a: &Look, b: &Look) -> bool {
    (&a.pane.terminal_id, &a.pane.agent) == (&b.pane.terminal_id, &b.pane.agent)
}

/// Whether the end of `text` is on screen more often than it was, however it is wrapped.
fn newly_shows(before: &Look, now: &Look, text: &str) -> bool {
    let ink = |text: &str| ink(text).collect::<String>();
    let text = ink(text);
    let tail = &text[text
        .char_indices()
        .rev()
        .take(TAIL)
        .last()
        .map_or(0, |(at, _)| at)..];
    let count = |look: &Look| ink(&look.seen.screen.text()).matches(tail).count();
    !tail.is_empty() && count(now) > count(before)
}
