//! The keys that answer each dialog, as tried on OpenCode 1.19.5 and 2.2.5.
//!
//! | Dialog | A digit | Enter | Esc |
//! |---|---|---|---|
//! | Permission | Does nothing. Left and Right move, and wrap round. | Takes the button. | Rejects. |
//! | Always allow | Does nothing. | Takes the button. | Returns to the permission. |
//! | Reject permission | Is text. | Rejects, with the text. | Returns to the permission. |
//! | Single choice, plan | Acts at once, up to 9. | Takes the option. | Dismisses the whole form. |
//! | Checkboxes | Toggles, and moves the highlight. | Toggles. Tab opens the next page. | The same. |
//! | Review | Does nothing. | Submits. | The same. |
//! | An open field | Is text. | Answers, or among checkboxes checks its box. | Closes the field. |
//!
//! In version 2, a digit pressed while the last option is highlighted opens that option's field and
//! is typed there. Its Always allow has no second page: highlighting it changes the dialog's text.

use super::composer::shows;
use crate::screen::menu::{self, Planned, commit, paste, press, refuse};
use crate::screen::{Answer, Choice, Meaning, Prompt, PromptKind, Step, Unanswerable};

pub(super) fn step(prompt: &Prompt, answer: &Answer) -> Planned {
    match answer {
        Answer::Decline => pick(prompt, menu::refusal(prompt)?),
        Answer::Option(index) => pick(prompt, menu::choice(prompt, *index)?),
        Answer::Options(wanted) => check(prompt, wanted),
        Answer::Text(text) => write(prompt, text),
    }
}

fn pick(prompt: &Prompt, choice: &Choice) -> Planned {
    let is_open = prompt.typed.is_some() && field(prompt).is_some();
    if choice.key.is_some() {
        return if is_open {
            close(prompt)
        } else {
            Ok(commit("esc"))
        };
    }
    if prompt.kind.is_permission() && prompt.kind != PromptKind::Plan {
        return button(prompt, choice);
    }
    if prompt.kind == PromptKind::Review || choice.meaning == Meaning::Decline {
        return enter(prompt, true);
    }
    if choice.opens_text && is_open {
        return refuse("This option takes text.");
    }
    let commits = choice.checked.is_none() && !choice.opens_text;
    let step = activate(prompt, choice, commits)?;
    // A box or a field gets one key only, so the highlight cannot be moved out of the way first.
    if !commits && step != press(choice.index) && step != press("enter") {
        return refuse("This option cannot be reached with one key now. Send the whole answer.");
    }
    Ok(step)
}

fn button(prompt: &Prompt, choice: &Choice) -> Planned {
    if choice.meaning == Meaning::Decline {
        return Ok(commit("esc"));
    }
    let count = prompt.choices.len() as u32;
    Ok(match highlighted(prompt)?.index {
        at if at == choice.index => commit("enter"),
        at if at % count + 1 == choice.index => press("right"),
        _ => press("left"),
    })
}

/// The next key towards choosing, toggling or opening an option of a question.
fn activate(prompt: &Prompt, choice: &Choice, commits: bool) -> Planned {
    if let Some(typed) = &prompt.typed {
        return if typed.is_empty() {
            close(prompt)
        } else {
            refuse(menu::DESK_TEXT)
        };
    }
    let on_field = field(prompt).is_some_and(|field| field.selected);
    if choice.index <= 9 && !on_field {
        let step = press(choice.index);
        return Ok(Step { commits, ..step });
    }
    match menu::towards(prompt, choice.index, ["up", "down"])? {
        Some(step) => Ok(step),
        None => enter(prompt, commits),
    }
}

fn check(prompt: &Prompt, wanted: &[u32]) -> Planned {
    menu::check_boxes(prompt, wanted, is_written)?;
    let is_wrong = |c: &&Choice| c.checked == Some(!wanted.contains(&c.index));
    match (
        prompt.choices.iter().find(is_wrong),
        prompt.typed.as_deref(),
    ) {
        (Some(choice), _) => activate(prompt, choice, false),
        (None, None) => Ok(commit("tab")),
        (None, Some("")) => close(prompt),
        (None, Some(_)) => refuse(menu::DESK_TEXT),
    }
}

fn write(prompt: &Prompt, text: &str) -> Planned {
    if !prompt.takes_text {
        return refuse(menu::NO_TEXT);
    }
    if text.trim().is_empty() {
        return refuse(menu::EMPTY);
    }
    match (prompt.typed.as_deref(), field(prompt)) {
        (Some(""), _) => Ok(paste(text)),
        (Some(typed), _) if shows(typed, text) => {
            enter(prompt, prompt.kind != PromptKind::MultipleChoice)
        }
        (None, Some(field)) => match &field.description {
            Some(held) if !shows(held, text) => refuse(menu::DESK_TEXT),
            _ if is_written(field) => Ok(commit("tab")),
            _ => activate(prompt, field, false),
        },
        _ => refuse(menu::DESK_TEXT),
    }
}

/// Whether the option that takes text is a box that is checked and has its text.
fn is_written(field: &Choice) -> bool {
    field.checked == Some(true) && field.description.is_some()
}

fn field(prompt: &Prompt) -> Option<&Choice> {
    prompt.choices.iter().find(|choice| choice.opens_text)
}

fn highlighted(prompt: &Prompt) -> Result<&Choice, Unanswerable> {
    let found = prompt.choices.iter().find(|choice| choice.selected);
    found.map_or_else(|| refuse(menu::NO_HIGHLIGHT), Ok)
}

fn enter(prompt: &Prompt, commits: bool) -> Planned {
    highlighted(prompt)?;
    let step = press("enter");
    Ok(Step { commits, ..step })
}

/// Closes the field. Without colours it may be closed already, and Esc would dismiss the form.
fn close(prompt: &Prompt) -> Planned {
    highlighted(prompt).map(|_| press("esc"))
}
