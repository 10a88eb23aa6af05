//! Numbered menus: reading their rows, and moving through them.

use unicode_width::UnicodeWidthStr;

use super::{Choice, Input, Meaning, Prompt, PromptKind, Step, Unanswerable, text};

// Why an answer does not fit, in the same words for every agent.
pub(super) const DESK_TEXT: &str = "The prompt's text field holds something typed at the computer.";
pub(super) const EMPTY: &str = "The answer is empty.";
pub(super) const NO_HIGHLIGHT: &str = "The highlighted option cannot be told from the screen.";
pub(super) const NO_REFUSAL: &str = "This prompt cannot be declined.";
pub(super) const NO_TEXT: &str = "This prompt does not take text.";
pub(super) const ONE_OPTION: &str = "This prompt takes one option, not several.";

/// The next input towards an answer, or why there is none.
pub(super) type Planned = Result<Step, Unanswerable>;

/// One option as it is laid out on screen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Entry<'a> {
    pub(super) number: u32,
    pub(super) selected: bool,
    /// The column at which the label starts.
    pub(super) column: usize,
    /// The label's first row, then the rows indented under it, all trimmed.
    pub(super) rows: Vec<&'a str>,
}

/// Reads `N. label`, with or without one of the highlight `markers` before it.
pub(super) fn entry<'a>(row: &'a str, markers: &[char]) -> Option<Entry<'a>> {
    let start = row.trim_start();
    let marked = start.strip_prefix(markers);
    let (digits, label) = marked.unwrap_or(start).trim_start().split_once('.')?;
    let spaced = label.is_empty() || label.starts_with(' ');
    if !spaced || !digits.bytes().all(|b| b.is_ascii_digit()) {
        return None;
    }
    let label = label.trim_start();
    Some(Entry {
        number: digits.parse().ok()?,
        selected: marked.is_some(),
        column: row[..row.len() - label.len()].width(),
        rows: vec![label.trim_end()],
    })
}

/// Reads `rows` as a whole menu: options numbered from 1, each followed by rows indented past its
/// number. Blank rows are skipped, and any other row means that this is no menu.
///
/// An indented row that looks like an option stays part of the option above it, so a label or a
/// description cannot add options.
pub(super) fn entries<'a>(
    rows: impl IntoIterator<Item = &'a str>,
    markers: &[char],
) -> Option<Vec<Entry<'a>>> {
    let mut entries: Vec<Entry<'a>> = Vec::new();
    for row in rows.into_iter().filter(|row| !row.trim().is_empty()) {
        match entries.last_mut() {
            Some(last) if text::indent(row) + 1 >= last.column => last.rows.push(row.trim()),
            _ => {
                let next = entries.len() + 1;
                entries.push(entry(row, markers).filter(|e| e.number as usize == next)?);
            }
        }
    }
    (!entries.is_empty()).then_some(entries)
}

/// The refusal of a dialog that has no option for it, only the Esc key.
pub(super) fn escape(label: &str) -> Choice {
    Choice {
        label: label.to_owned(),
        key: Some("esc".to_owned()),
        meaning: Meaning::Decline,
        ..Choice::default()
    }
}

/// The option with this number.
pub(super) fn choice(prompt: &Prompt, index: u32) -> Result<&Choice, Unanswerable> {
    let found = prompt.choices.iter().find(|choice| choice.index == index);
    found.ok_or_else(|| Unanswerable(format!("This prompt has no option {index}.")))
}

/// The first option that refuses.
pub(super) fn refusal(prompt: &Prompt) -> Result<&Choice, Unanswerable> {
    let found = prompt
        .choices
        .iter()
        .find(|choice| choice.meaning == Meaning::Decline);
    found.map_or_else(|| refuse(NO_REFUSAL), Ok)
}

/// Fails unless `wanted` names checkboxes only. A text field counts as one once it `is_written`.
pub(super) fn check_boxes(
    prompt: &Prompt,
    wanted: &[u32],
    is_written: fn(&Choice) -> bool,
) -> Result<(), Unanswerable> {
    if prompt.kind != PromptKind::MultipleChoice {
        return refuse(ONE_OPTION);
    }
    if wanted.is_empty() {
        return refuse("Choose at least one option.");
    }
    for &index in wanted {
        let choice = choice(prompt, index)?;
        if choice.checked.is_none() || choice.opens_text && !is_written(choice) {
            return refuse(&format!("Option {index} is not a box to check."));
        }
    }
    Ok(())
}

/// The arrow key, `back` or `forward`, that moves the highlight one place towards option `index`,
/// or `None` when it is there.
pub(super) fn towards(
    prompt: &Prompt,
    index: u32,
    [back, forward]: [&str; 2],
) -> Result<Option<Step>, Unanswerable> {
    choice(prompt, index)?;
    let mut highlighted = prompt.choices.iter().filter(|choice| choice.selected);
    let (Some(current), None) = (highlighted.next(), highlighted.next()) else {
        return refuse(NO_HIGHLIGHT);
    };
    let key = if current.index > index { back } else { forward };
    Ok((current.index != index).then(|| press(key)))
}

/// A key that changes the prompt without ending it.
pub(super) fn press(key: impl ToString) -> Step {
    Step {
        input: Input::Key(key.to_string()),
        commits: false,
    }
}

/// A key that ends the prompt.
pub(super) fn commit(key: impl ToString) -> Step {
    Step {
        input: Input::Key(key.to_string()),
        commits: true,
    }
}

/// Text for the prompt's open field.
pub(super) fn paste(text: &str) -> Step {
    Step {
        input: Input::Paste(text.to_owned()),
        commits: false,
    }
}

/// Says why an answer does not fit.
pub(super) fn refuse<T>(reason: &str) -> Result<T, Unanswerable> {
    Err(Unanswerable(reason.to_owned()))
}
