//! The model's own questions: one choice, checkboxes, or a form of several with a review page.

use super::body;
use super::layout::{Dialog, Item};
use crate::screen::line::Line;
use crate::screen::{Choice, Fingerprint, FormStep, Meaning, Prompt, PromptKind, menu, text};

const FIELD: &str = "Type something else";
/// Older versions end the placeholder with a full stop, or with nothing.
const PLACEHOLDERS: &[&str] = &[FIELD, "Type something.", "Type something"];
/// What decorates a tab.
const TAB_MARKS: &[char] = &['✔', '☐', '☒', '←', '→', '·', ' '];

pub(super) fn is_question(dialog: &Dialog) -> bool {
    has_tabs(dialog)
        || dialog
            .items
            .iter()
            .any(|item| PLACEHOLDERS.contains(&item.entry.rows[0]))
}

fn has_tabs(dialog: &Dialog) -> bool {
    let first = dialog.head[0].text.trim_start();
    dialog.whole && (first.starts_with(['☐', '☒', '←']) || is_current(dialog))
}

fn is_current(dialog: &Dialog) -> bool {
    let first = dialog.head[0].text.trim_start();
    first == "Ask" || first.starts_with("Ask ·") || first.starts_with("Ask  ")
}

pub(super) fn read(dialog: &Dialog) -> Option<Prompt> {
    let bar = if has_tabs(dialog) {
        Line::paragraphs(dialog.head).next()?
    } else {
        &[]
    };
    let asked = Line::trimmed(&dialog.head[bar.len()..]);
    let tabs = tabs(bar);
    let is_form = tabs.len() > 1 && tabs.last().is_some_and(|tab| tab.0 == "Submit");
    let review = is_form
        && dialog.items.len() == 2
        && dialog.items[0].entry.rows == ["Submit answers"]
        && dialog.items[1].entry.rows == ["Cancel"];
    if !dialog.numbered || dialog.footer.is_empty() && !review {
        return None;
    }
    let rows = body::without_bar(asked).unwrap_or_else(|| asked.iter().map(|l| l.text).collect());
    let mut print: Vec<&str> = tabs
        .iter()
        .map(|tab| tab.0)
        .chain(rows.iter().copied())
        .collect();
    let mut prompt = Prompt::default();
    if review {
        prompt.kind = PromptKind::Review;
        prompt.question = "Submit answers".to_owned();
        prompt.detail = body::verbatim(asked).text;
    } else {
        prompt.question = text::unwrap(&rows, dialog.width.saturating_sub(4));
        let boxes = dialog
            .items
            .iter()
            .filter(|item| checkbox(item.entry.rows[0]).is_some());
        // The model writes the labels, but cannot put a box before the text field as well.
        let multiple = boxes.count() + 1 >= dialog.items.len()
            && field(dialog).is_some_and(|item| checkbox(item.entry.rows[0]).is_some());
        prompt.kind = if multiple {
            PromptKind::MultipleChoice
        } else {
            PromptKind::SingleChoice
        };
    }
    let field = field(dialog)
        .filter(|_| !review)
        .map(|item| item.entry.number);
    for item in &dialog.items {
        let mut rows = item.entry.rows.clone();
        let mut choice = Choice {
            index: item.entry.number,
            selected: item.entry.selected,
            ..Choice::default()
        };
        if prompt.kind == PromptKind::MultipleChoice
            && let Some((checked, label)) = checkbox(rows[0])
        {
            (choice.checked, rows[0]) = (Some(checked), label);
        }
        let width = dialog.width.saturating_sub(item.entry.column + 2);
        print.push("•");
        if field == Some(choice.index) {
            let shown = text::unwrap(&rows, width);
            choice.description =
                Some(shown).filter(|shown| !PLACEHOLDERS.contains(&shown.as_str()));
            (choice.label, choice.opens_text, prompt.takes_text) = (FIELD.to_owned(), true, true);
            prompt.typed = choice
                .selected
                .then(|| choice.description.clone().unwrap_or_default());
        } else {
            let (label, description) = rows.split_at(label_rows(item, dialog.width));
            choice.label = text::unwrap(label, width);
            choice.description = Some(text::unwrap(description, width)).filter(|d| !d.is_empty());
            print.extend(rows);
        }
        prompt.choices.push(choice);
    }
    if review {
        prompt.choices[1].meaning = Meaning::Decline;
    } else {
        prompt.choices.push(menu::escape("Cancel"));
    }
    if is_form {
        let questions = tabs.len() - 1;
        let page = if review {
            questions
        } else {
            page(bar, &tabs[..questions])
        };
        prompt.form = Some(FormStep {
            page: u32::try_from(page + 1).ok()?,
            questions: u32::try_from(questions).ok()?,
        });
    }
    prompt.fingerprint = Fingerprint::of(print);
    Some(prompt)
}

/// The option that is a text field: the last, or in older versions the one before a last that
/// leaves the question for the chat.
fn field<'a>(dialog: &'a Dialog) -> Option<&'a Item<'a>> {
    match dialog.items.as_slice() {
        [.., last] if is_current(dialog) => Some(last),
        [.., field, last] if last.entry.rows == ["Chat about this"] => Some(field),
        items => items
            .last()
            .filter(|last| last.entry.rows[0].contains("Type something")),
    }
}

fn checkbox(label: &str) -> Option<(bool, &str)> {
    let marks = [("[ ]", false), ("[✔]", true), ("[✓]", true), ("[x]", true)];
    marks
        .iter()
        .find_map(|(mark, checked)| Some((*checked, label.strip_prefix(mark)?.trim_start())))
}

/// How many of an option's rows are its label. The description has the same indent, but another
/// colour, and it starts a new row even where there was room.
fn label_rows(item: &Item, width: usize) -> usize {
    let goes_on = |pair: &&[Line]| {
        pair[0].wraps_to(&pair[1], width.saturating_sub(2))
            && pair[0].last_style() == pair[1].last_style()
    };
    1 + item.lines.windows(2).take_while(goes_on).count()
}

/// The name of each tab, and whether it has been answered.
fn tabs<'a>(bar: &[Line<'a>]) -> Vec<(&'a str, bool)> {
    let rows = bar.iter().enumerate().map(|(at, line)| {
        let row = line.text.trim_start();
        row.strip_prefix("Ask").filter(|_| at == 0).unwrap_or(row)
    });
    rows.flat_map(|row| row.split("  "))
        .map(|tab| (tab.trim_matches(TAB_MARKS), tab.contains(['✔', '☒'])))
        .filter(|tab| !tab.0.is_empty())
        .collect()
}

/// The open tab, from 0. Only colour marks it, so plain text gives the first that is unanswered.
fn page(bar: &[Line], tabs: &[(&str, bool)]) -> usize {
    let mut spans = bar.iter().flat_map(Line::inked);
    let open = spans.find(|span| span.style.inverse || span.style.background.is_some());
    open.and_then(|span| {
        tabs.iter()
            .position(|tab| tab.0 == span.text.trim_matches(TAB_MARKS))
    })
    .or_else(|| tabs.iter().position(|tab| !tab.1))
    .unwrap_or(tabs.len().saturating_sub(1))
}
