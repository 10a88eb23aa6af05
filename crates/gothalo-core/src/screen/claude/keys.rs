//! The keys that answer each dialog, as tried on Claude Code 2.1.358.
//!
//! | Dialog | A digit | Text |
//! |---|---|---|
//! | Tool permission | Acts at once. | Tab turns the highlighted Yes or No into a field. |
//! | Plan, single choice, review | Acts at once. | The field's digit highlights it, or submits it if it holds text. |
//! | Checkboxes | Toggles, and leaves the highlight. It does nothing on the button. | Only the arrows reach the field. |
//! | Folder trust | Does nothing. | None. |
//!
//! A highlighted field swallows digits, and Up leaves it with its text kept. Up from a
//! permission's first option wraps to the last. Among checkboxes, Tab opens the next page of a
//! form, or else highlights the Submit button. Esc declines from anywhere, a field included, and at
//! the trust dialog it quits. Shift+Tab accepts an edit or a plan. A permission dialog ignores
//! keys for about its first 300 ms.

use crate::screen::menu::{self, Planned, commit, paste, press, refuse};
use crate::screen::{Answer, Choice, Meaning, Prompt, PromptKind, Step, text};

const ARROWS: [&str; 2] = ["up", "down"];

pub(super) fn step(prompt: &Prompt, answer: &Answer) -> Planned {
    match answer {
        Answer::Decline => menu::refusal(prompt).map(|_| commit("esc")),
        Answer::Option(index) => pick(prompt, menu::choice(prompt, *index)?),
        Answer::Options(wanted) => check(prompt, wanted),
        Answer::Text(text) => write(prompt, text),
    }
}

fn pick(prompt: &Prompt, choice: &Choice) -> Planned {
    if let Some(key) = &choice.key {
        return Ok(commit(key));
    }
    if choice.checked.is_some() {
        // One key has to do it, so the highlight cannot be moved out of the way first.
        return if takes_digits(prompt) && !choice.opens_text {
            Ok(press(choice.index))
        } else {
            refuse("This box cannot be toggled alone now. Send the whole set of options, or text.")
        };
    }
    // Of a permission's options, only a field has a description.
    if choice.description.is_some() && (choice.opens_text || prompt.kind.is_permission()) {
        return refuse(menu::DESK_TEXT);
    }
    match (choice.opens_text, choice.selected) {
        (true, true) => refuse("This option takes text."),
        (true, false) => Ok(press(choice.index)),
        _ if takes_digits(prompt) && choice.index <= 9 => Ok(commit(choice.index)),
        _ => Ok(menu::towards(prompt, choice.index, ARROWS)?.unwrap_or_else(|| commit("enter"))),
    }
}

fn takes_digits(prompt: &Prompt) -> bool {
    !matches!(prompt.kind, PromptKind::Trust | PromptKind::Menu)
        && prompt.typed.is_none()
        && !on_button(prompt)
}

/// A prompt is read only with exactly one highlight, so if no option has it the button does.
fn on_button(prompt: &Prompt) -> bool {
    prompt.kind == PromptKind::MultipleChoice
        && !prompt.choices.iter().any(|choice| choice.selected)
}

fn check(prompt: &Prompt, wanted: &[u32]) -> Planned {
    menu::check_boxes(prompt, wanted, |field| field.description.is_some())?;
    let is_wrong = |c: &&Choice| {
        c.checked
            .is_some_and(|checked| checked != wanted.contains(&c.index))
    };
    Ok(match prompt.choices.iter().find(is_wrong) {
        Some(choice) if takes_digits(prompt) => press(choice.index),
        Some(_) => press("up"),
        None => submit_page(prompt),
    })
}

fn submit_page(prompt: &Prompt) -> Step {
    if on_button(prompt) {
        commit("enter")
    } else if prompt.typed.is_some() {
        press("down")
    } else if prompt.form.is_some() {
        commit("tab")
    } else {
        press("tab")
    }
}

fn write(prompt: &Prompt, text: &str) -> Planned {
    let refusal = || {
        prompt
            .choices
            .iter()
            .rfind(|c| c.meaning == Meaning::Decline && c.key.is_none())
    };
    let field = prompt
        .choices
        .iter()
        .find(|choice| choice.opens_text)
        .or_else(refusal);
    let Some(field) = field.filter(|_| prompt.takes_text) else {
        return refuse(menu::NO_TEXT);
    };
    if text.trim().is_empty() {
        return refuse(menu::EMPTY);
    }
    let written = match &field.description {
        Some(held) if !text::same_ink(held, text) => return refuse(menu::DESK_TEXT),
        held => held.is_some(),
    };
    if written && field.checked == Some(true) {
        return Ok(submit_page(prompt));
    }
    if field.selected {
        return Ok(match (&prompt.typed, written, field.checked) {
            (None, ..) => press("tab"),
            (_, false, _) => paste(text),
            (_, true, None) => commit("enter"),
            (_, true, Some(_)) => press("up"),
        });
    }
    let on_first = prompt.choices.first().is_some_and(|choice| choice.selected);
    if on_button(prompt) || on_first && !field.opens_text && prompt.typed.is_none() {
        return Ok(press("up"));
    }
    // The digit highlights an empty field, and checks the box of one that is already written.
    if field.opens_text && written == field.checked.is_some() {
        return Ok(press(field.index));
    }
    Ok(menu::towards(prompt, field.index, ARROWS)?.unwrap_or_else(|| press("down")))
}
