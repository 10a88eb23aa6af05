//! Decides where a client's text may go, from what the pane shows. No I/O.
//!
//! The Flutter app names no prompt. It ends what is typed in its composer with CR, and the number of
//! a tapped option with LF.

use std::time::Duration;

use tokio::time::Instant;

use crate::Agent;
use crate::live::Look;
use crate::screen::{Answer, Focus, Meaning, Prompt, Reader, ink, reader};

/// Nobody reads a new dialog this soon after answering the last, so this is a second tap on that one.
const DOUBLE_TAP: Duration = Duration::from_secs(1);
/// A card may stay on a phone this long after its dialog has gone, since the app polls for it.
const CARD_LINGERS: Duration = Duration::from_secs(4);

const UNREAD_DIALOG: &str = "the agent is waiting at a dialog that gothalo cannot read; open the terminal, or send with raw:true";
pub(super) const JUST_OPENED: &str = "a dialog has just opened; look at it first";
const REPLACED: &str = "another dialog has just replaced the one that was shown; look at it first";
const PERMISSION: &str = "a permission menu is open, and typing could approve it; answer it first";

/// What followed the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    None,
    /// CR.
    Chat,
    /// LF.
    Tap,
}

impl Ending {
    pub(super) fn of(text: &str) -> Self {
        match text.as_bytes().last() {
            Some(b'\r') => Self::Chat,
            Some(b'\n') => Self::Tap,
            _ => Self::None,
        }
    }
}

/// What to do with the text.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// Type it into a program whose screen means nothing to us.
    Terminal,
    /// Paste it into the agent's empty composer.
    Compose,
    /// The same, after clearing a message that a phone sent and then interrupted.
    Replace,
    /// It is in the composer already, or there is none to add.
    Submit,
    /// It answers the dialog.
    Answer(Answer),
    /// It is a short reply to a dialog of a kind that has no reader.
    Reply,
}

type Routed = Result<Route, &'static str>;

/// Picks the route, or says why no byte may be sent.
pub(super) fn route(look: &Look, text: &str, ending: Ending) -> Routed {
    let Some(agent) = &look.agent else {
        return match (look.agent_has_left, ending) {
            (true, Ending::Chat) => Err(
                "the agent has just left, and its shell would run this; end it with \\n, or send with raw:true",
            ),
            _ => Ok(Route::Terminal),
        };
    };
    let Some(reader) = reader(agent.kind()) else {
        return match (agent.is_blocked(), is_short_reply(text)) {
            (false, _) => Ok(Route::Terminal),
            (true, true) => Ok(Route::Reply),
            (true, false) => Err(UNREAD_DIALOG),
        };
    };
    match &look.seen.reading.focus {
        Focus::Prompt(prompt) if look.prompt().is_some() => to_prompt(agent, prompt, text, ending),
        Focus::Prompt(_) => Err(JUST_OPENED),
        Focus::UnknownDialog => Err(UNREAD_DIALOG),
        _ if ending == Ending::Tap && number(text).is_some() && had_a_menu(agent) => {
            Err("the menu has gone, so its number was not sent")
        }
        Focus::Composer { draft } => to_composer(look, agent, reader, draft, text),
        Focus::Unknown if agent.is_blocked() => Err(UNREAD_DIALOG),
        // Only a layout that is new to us is typed into. Without bracketed paste, which cannot be
        // known here, each line end would be an Enter.
        Focus::Unknown if agent.trail().has_composer || text.is_empty() || text.contains('\n') => {
            Err("the agent's composer is not on screen; open the terminal, or send with raw:true")
        }
        Focus::Unknown => Ok(Route::Compose),
    }
}

/// Says why a key that could allow something may not be pressed now.
pub(super) fn check_key(look: &Look) -> Result<(), &'static str> {
    let at_permission = look.seen.prompt().is_some_and(|p| p.kind.is_permission());
    match look.agent.as_ref().filter(|_| at_permission) {
        Some(agent) if within(agent.ticket.answered(), DOUBLE_TAP) => {
            Err("this prompt has already been answered")
        }
        Some(agent) if is_unseen(agent) || is_double_tap(agent) => Err(REPLACED),
        _ => Ok(()),
    }
}

/// What the text answers in a form that a service holds. There it needs no line end.
pub(super) fn to_form(agent: &Agent, form: &Prompt, text: &str) -> Option<Answer> {
    match to_prompt(agent, form, text, Ending::Tap) {
        Ok(Route::Answer(answer)) => Some(answer),
        _ => None,
    }
}

fn to_composer(look: &Look, agent: &Agent, reader: &dyn Reader, draft: &str, text: &str) -> Routed {
    // A placeholder for a long paste could stand for someone else's text of the same length.
    if text.is_empty() || !draft.is_empty() && ink(draft).eq(ink(text)) {
        return Ok(Route::Submit);
    }
    match &agent.trail().message {
        _ if draft.is_empty() => Ok(Route::Compose),
        // Claude Code hands back a message that was interrupted before any reply.
        Some((last, true)) if reader.holds(draft, last) && !look.seen.reading.busy => {
            Ok(Route::Replace)
        }
        _ => Err(
            "the agent's composer holds an unsent draft; send it with an empty message, or clear it in the terminal",
        ),
    }
}

fn to_prompt(agent: &Agent, prompt: &Prompt, text: &str, ending: Ending) -> Routed {
    if is_unseen(agent) {
        return Err(REPLACED);
    }
    let (in_field, permits) = (prompt.typed.is_some(), prompt.kind.is_permission());
    let picks = match ending {
        Ending::Tap => true,
        Ending::None => !in_field,
        Ending::Chat => !in_field && !permits,
    };
    let mut numbered = prompt
        .choices
        .iter()
        .filter(|choice| choice.index > 0)
        .peekable();
    if let Some(index) = number(text).filter(|_| picks && numbered.peek().is_some()) {
        return match numbered.find(|choice| choice.index == index) {
            None => Err("the open menu has no option with that number"),
            Some(choice)
                if permits && choice.meaning != Meaning::Decline && is_double_tap(agent) =>
            {
                Err(REPLACED)
            }
            Some(_) => Ok(Route::Answer(Answer::Option(index))),
        };
    }
    let checked = prompt
        .choices
        .iter()
        .filter(|choice| choice.checked == Some(true));
    let checked: Vec<_> = checked.map(|choice| choice.index).collect();
    match (ending, text) {
        (Ending::Chat | Ending::Tap, "") if !checked.is_empty() => {
            Ok(Route::Answer(Answer::Options(checked)))
        }
        (Ending::Chat | Ending::Tap, _)
            if !text.is_empty() && prompt.takes_text && (in_field || !permits) =>
        {
            Ok(Route::Answer(Answer::Text(text.to_owned())))
        }
        _ if permits => Err(PERMISSION),
        _ => Err("a menu is open; answer it first"),
    }
}

/// Whether the sender has probably been looking at an earlier dialog.
fn is_unseen(agent: &Agent) -> bool {
    !agent.ticket.was_shown() && (is_double_tap(agent) || within(agent.trail().shown, CARD_LINGERS))
}

fn is_double_tap(agent: &Agent) -> bool {
    within(agent.ticket.follows_answer, DOUBLE_TAP)
}

fn had_a_menu(agent: &Agent) -> bool {
    let answered = agent.ticket.answered().or(agent.ticket.follows_answer);
    within(answered.max(agent.trail().shown), CARD_LINGERS)
}

fn within(then: Option<Instant>, limit: Duration) -> bool {
    then.is_some_and(|then| then.elapsed() < limit)
}

fn number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn is_short_reply(text: &str) -> bool {
    text.len() <= 2 && number(text).is_some()
        || ["y", "n"]
            .iter()
            .any(|reply| text.eq_ignore_ascii_case(reply))
}
