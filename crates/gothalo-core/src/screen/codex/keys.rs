//! The keys that answer each dialog, as tried on Codex 0.177.3.
//!
//! | Dialog | A digit | Esc |
//! |---|---|---|
//! | Command, edit | Acts at once. | Refuses, and ends the turn. |
//! | Plan | Acts at once. | Stays in Plan mode. |
//! | Question | Acts at once, and on the last page submits the form. | Ends the turn, or first clears open notes. |
//! | Folder trust, unanswered questions | Only moves the highlight. | Goes back. |
//! | The offer of a newer model | Not relied on. | Confirms, like Enter. |
//!
//! On a question, Tab opens and clears a field for notes. It swallows digits, while the arrows
//! still move the highlight, and Enter sends the highlighted option with the notes. So free text
//! is a note on "None of the above". An approval takes keys as soon as it is drawn.

use crate::screen::menu::{self, Planned, commit, paste, press, refuse};
use crate::screen::{Answer, Choice, Meaning, Prompt, PromptKind};

const ARROWS: [&str; 2] = ["up", "down"];
const DESK_NOTES: &str = "The prompt's notes hold something typed at the computer.";

pub(super) fn step(prompt: &Prompt, answer: &Answer) -> Planned {
    match answer {
        Answer::Option(index) => pick(prompt, menu::choice(prompt, *index)?),
        Answer::Decline => match prompt
            .choices
            .iter()
            .rfind(|c| c.meaning == Meaning::Decline)
        {
            Some(choice) if choice.key.is_some() || prompt.kind == PromptKind::Trust => {
                pick(prompt, choice)
            }
            Some(_) => Ok(commit("esc")),
            None => refuse(menu::NO_REFUSAL),
        },
        Answer::Options(_) => refuse(menu::ONE_OPTION),
        Answer::Text(text) => write(prompt, text),
    }
}

fn pick(prompt: &Prompt, choice: &Choice) -> Planned {
    let moves_only = matches!(
        prompt.kind,
        PromptKind::Trust | PromptKind::Review | PromptKind::Menu
    );
    Ok(match (&choice.key, prompt.typed.as_deref()) {
        (Some(key), None) => commit(key),
        // Tab clears the notes as Esc does, and cannot end the turn if they have just been closed.
        (Some(_), Some(_)) => press("tab"),
        (None, Some("")) if choice.selected => commit("enter"),
        (None, Some("")) => press("tab"),
        (None, Some(_)) => return refuse(DESK_NOTES),
        (None, None) if !moves_only && choice.index <= 9 => commit(choice.index),
        (None, None) => {
            menu::towards(prompt, choice.index, ARROWS)?.unwrap_or_else(|| commit("enter"))
        }
    })
}

fn write(prompt: &Prompt, text: &str) -> Planned {
    let last = prompt.choices.iter().rfind(|choice| choice.key.is_none());
    let Some(none) = last.filter(|_| prompt.takes_text) else {
        return refuse(menu::NO_TEXT);
    };
    if text.trim().is_empty() {
        return refuse(menu::EMPTY);
    }
    let next = match prompt.typed.as_deref() {
        None => press("tab"),
        Some("") => paste(text),
        Some(typed) if super::composer::holds(typed, text) => commit("enter"),
        Some(_) => return refuse(DESK_NOTES),
    };
    Ok(menu::towards(prompt, none.index, ARROWS)?.unwrap_or(next))
}
