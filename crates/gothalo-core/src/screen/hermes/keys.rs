//! The keys that answer each dialog, as tried on Hermes 0.19.0.
//!
//! | Dialog | A digit | Refusal |
//! |---|---|---|
//! | Dangerous command | Acts at once. Show full command redraws the box with Deny highlighted. | Deny. Esc does nothing. |
//! | Slash command | Acts at once. | Cancel, or Esc. |
//! | Question | Acts at once. The last one opens the field. | Ctrl+C, which also ends the turn. |
//! | An open field | Is text. No key leads back to the options. | The same. |
//!
//! Each dialog closes by itself after a minute or two.

use super::input;
use crate::screen::menu::{self, Planned, commit, paste, press, refuse};
use crate::screen::{Answer, Choice, Prompt};

pub(super) fn step(prompt: &Prompt, answer: &Answer) -> Planned {
    match answer {
        Answer::Decline => pick(prompt, menu::refusal(prompt)?),
        Answer::Option(index) => pick(prompt, menu::choice(prompt, *index)?),
        Answer::Options(_) => refuse(menu::ONE_OPTION),
        Answer::Text(text) => write(prompt, text),
    }
}

fn pick(prompt: &Prompt, choice: &Choice) -> Planned {
    match &choice.key {
        Some(key) => Ok(commit(key)),
        None if prompt.typed.is_some() => refuse("This prompt now takes only text."),
        None if choice.index > 9 => refuse("This option has no key."),
        None if choice.opens_text => Ok(press(choice.index)),
        None => Ok(commit(choice.index)),
    }
}

fn write(prompt: &Prompt, text: &str) -> Planned {
    if text.trim().is_empty() {
        return refuse(menu::EMPTY);
    }
    // A question, unlike the composer, would pass on the name of the file and not the text.
    if prompt.takes_text && input::is_folded(text) {
        return refuse("Hermes takes an answer of at most 5 lines and under 2,000 characters.");
    }
    let field = prompt.choices.iter().find(|choice| choice.opens_text);
    match (prompt.typed.as_deref(), field) {
        (None, None) => refuse(menu::NO_TEXT),
        (None, Some(field)) => pick(prompt, field),
        (Some(""), _) => Ok(paste(text)),
        (Some(typed), _) if input::holds(typed, text) => Ok(commit("enter")),
        (Some(_), _) => refuse(menu::DESK_TEXT),
    }
}
