//! Decides where a client's text may go, from what the pane shows. No I/O.

use std::time::Duration;

use crate::Agent;
use crate::live::Look;
use crate::screen::{Answer, Focus, Prompt, ink, reader};

/// A digit carries no prompt id. One that comes this soon after an answer, for a dialog that no
/// client has been shown, is a second tap on the previous dialog.
const DOUBLE_TAP: Duration = Duration::from_secs(1);

/// What to do with the text.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// Type it into a program whose screen means nothing to us.
    Terminal,
    /// Paste it into the agent's empty composer.
    Compose,
    /// It is in the composer already, or there is none to add.
    Submit,
    /// It answers the dialog.
    Answer(Answer),
    /// It is a short reply to a dialog of a kind that has no reader.
    Reply,
}

/// Picks the route, or says why no byte may be sent.
pub(super) fn route(look: &Look, text: &str, enter: bool) -> Result<Route, &'static str> {
    let Some(agent) = &look.agent else {
        return Ok(Route::Terminal);
    };
    let Some(reader) = reader(agent.kind()) else {
        return match (agent.is_blocked(), is_short_reply(text)) {
            (false, _) => Ok(Route::Terminal),
            (true, true) => Ok(Route::Reply),
            (true, false) => Err(UNREAD_DIALOG),
        };
    };
    match &look.seen.reading.focus {
        Focus::Prompt(prompt) if look.prompt().is_some() => to_prompt(agent, prompt, text, enter),
        Focus::Prompt(_) => Err("a dialog has just opened; look at it first"),
        Focus::UnknownDialog => Err(UNREAD_DIALOG),
        Focus::Composer { draft }
            if text.is_empty()
                || (!draft.is_empty()
                    && reader.holds(draft, text)
                    && draft_is_verbatim(draft, text)) =>
        {
            Ok(Route::Submit)
        }
        Focus::Composer { draft } if draft.is_empty() => Ok(Route::Compose),
        Focus::Composer { .. } => Err(
            "the agent's composer holds an unsent draft; send it with an empty message, or clear it in the terminal",
        ),
        Focus::Unknown if agent.is_blocked() => Err(UNREAD_DIALOG),
        // Without bracketed paste, which cannot be known here, each line end would be an Enter.
        Focus::Unknown if text.is_empty() || text.contains('\n') => {
            Err("the agent's composer is not on screen; open the terminal, or send with raw:true")
        }
        Focus::Unknown => Ok(Route::Compose),
    }
}

const UNREAD_DIALOG: &str = "the agent is waiting at a dialog that gothalo cannot read; open the terminal, or send with raw:true";

/// What the text answers in a form that a service holds. There it needs no line end.
pub(super) fn to_form(agent: &Agent, form: &Prompt, text: &str) -> Option<Answer> {
    match to_prompt(agent, form, text, true) {
        Ok(Route::Answer(answer)) => Some(answer),
        _ => None,
    }
}

fn to_prompt(
    agent: &Agent,
    prompt: &Prompt,
    text: &str,
    enter: bool,
) -> Result<Route, &'static str> {
    let ticket = &agent.ticket;
    if !ticket.was_shown()
        && ticket
            .follows_answer
            .is_some_and(|answered| answered.elapsed() < DOUBLE_TAP)
    {
        return Err("another dialog has just replaced the one that was answered; look at it first");
    }
    let in_field = prompt.typed.is_some();
    let numbered =
        |index: &u32| *index > 0 && prompt.choices.iter().any(|choice| choice.index == *index);
    match text.parse().ok().filter(|_| is_digits(text)) {
        Some(index) if numbered(&index) && !in_field => Ok(Route::Answer(Answer::Option(index))),
        Some(_) if !in_field && !prompt.choices.iter().all(|choice| choice.index == 0) => {
            Err("the open menu has no option with that number")
        }
        _ if enter
            && !text.is_empty()
            && prompt.takes_text
            && (in_field || !prompt.kind.is_permission()) =>
        {
            Ok(Route::Answer(Answer::Text(text.to_owned())))
        }
        _ if prompt.kind.is_permission() => {
            Err("a permission menu is open, and typing could approve it; answer it first")
        }
        _ => Err("a menu is open; answer it first"),
    }
}

/// A placeholder for a long paste could stand for someone else's text of the same length.
fn draft_is_verbatim(draft: &str, text: &str) -> bool {
    ink(draft).eq(ink(text))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_short_reply(text: &str) -> bool {
    matches!(text.len(), 1 | 2) && is_digits(text)
        || ["y", "n"]
            .iter()
            .any(|reply| text.eq_ignore_ascii_case(reply))
}
