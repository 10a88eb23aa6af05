//! The dialogs: a dangerous command, the confirmation of a slash command, and a question.

use super::panel::{self, Piece};
use crate::screen::line::Line;
use crate::screen::menu::{self, Entry};
use crate::screen::{Choice, Fingerprint, Meaning, Prompt, PromptKind, text};

const MARKER: [char; 1] = ['❯'];
const DANGEROUS: &str = "Dangerous Command";
/// What Hermes puts in place of the end of a command.
const FOLDS: [&str; 2] = [
    "… (choose Show full command)",
    "… (command truncated — use /logs or /debug for full text)",
];
const QUESTION_FOLD: &str = "… (question truncated)";
const OTHER: &str = "Other (type your answer)";
const OTHER_OPEN: &str = "Other (type below)";
const NO_OPTIONS: &str = "Type your answer in the prompt below, then press Enter.";

/// Whether the model picker is open. It alone leaves the input line looking idle.
pub(super) fn is_picker(lines: &[Line]) -> bool {
    let top = lines.iter().rposition(|row| row.text.starts_with('╭'));
    top.is_some_and(|top| lines[top].text.contains("⚙ Model Picker"))
}

/// Reads the box whose first row is a warning.
pub(super) fn permission(lines: &[Line]) -> Option<Prompt> {
    let mut tops = lines.windows(2).enumerate().filter_map(|(at, pair)| {
        (pair[0].text.starts_with("╭──") && pair[1].text.starts_with("│ ⚠")).then_some(at)
    });
    // A box is erased when it closes, so a second one was drawn by the command in the first.
    let top = tops.next().filter(|_| tops.next().is_none())?;
    let pieces = panel::pieces(&lines[top..])?;
    let (title, body) = pieces.split_first()?;
    let title = text::join([title.text.split_once(' ')?.1]);
    if title == DANGEROUS {
        command(body)
    } else {
        confirmation(title, body)
    }
}

fn command(body: &[Piece]) -> Option<Prompt> {
    let (command, entries, reason) = around_menu(body)?;
    let mut detail = panel::rejoin(command);
    let fold = detail.rfind("… (");
    let fold = fold.filter(|at| {
        FOLDS
            .iter()
            .any(|mark| text::same_ink(&detail[*at..], mark))
    });
    if let Some(at) = fold {
        detail.truncate(detail[..at].trim_end().len());
    }
    let choices: Vec<_> = entries.iter().map(|entry| choice(entry, meaning)).collect();
    if detail.is_empty() || !choices.iter().any(|c| c.meaning == Meaning::Decline) {
        return None;
    }
    let question = match text::join([panel::rejoin(reason)]) {
        reason if reason.is_empty() => DANGEROUS.to_owned(),
        reason => format!("{DANGEROUS}: {reason}"),
    };
    let labels = choices.iter().map(|choice| choice.label.as_str());
    let rows = [question.as_str()].into_iter().chain(detail.lines());
    Some(Prompt {
        kind: PromptKind::Shell,
        fingerprint: Fingerprint::of(rows.chain(labels)),
        question,
        detail,
        detail_cut: fold.is_some(),
        choices,
        ..Prompt::default()
    })
}

/// Its options read `[1] Label — description`.
fn confirmation(title: String, body: &[Piece]) -> Option<Prompt> {
    let renumber = |piece: &Piece| Piece {
        text: match piece.text.split_once('[') {
            Some((marker @ ("❯ " | "  "), rest)) => {
                format!("{marker}{}", rest.replacen(']', ".", 1))
            }
            _ => piece.text.clone(),
        },
        ..*piece
    };
    let body: Vec<_> = body.iter().map(renumber).collect();
    let (detail, entries, _hints) = around_menu(&body)?;
    let described = |entry: &Entry| {
        let mut choice = choice(entry, |_| Meaning::Other);
        let (label, description) = choice.label.split_once(" — ")?;
        (choice.meaning, choice.description) = (meaning(label), Some(description.to_owned()));
        choice.label.truncate(label.len());
        Some(choice)
    };
    let rows = [title.as_str()]
        .into_iter()
        .chain(detail.iter().map(Piece::as_ref));
    Some(Prompt {
        kind: PromptKind::Permission,
        fingerprint: Fingerprint::of(rows.chain(entries.iter().flat_map(|e| e.rows.clone()))),
        question: title,
        detail: text::join(detail),
        detail_cut: detail.iter().any(|piece| piece.text.starts_with("… (")),
        choices: entries.iter().map(described).collect::<Option<_>>()?,
        ..Prompt::default()
    })
}

/// Reads the last question box. `typed` is the input line while that is the question's field.
pub(super) fn question(lines: &[Line], typed: Option<String>) -> Option<Prompt> {
    let top = lines.iter().rposition(|row| row.text.starts_with('╭'))?;
    if !["your input", "needs input"]
        .iter()
        .any(|title| lines[top].text.contains(title))
    {
        return None;
    }
    let mut body = panel::pieces(&lines[top..])?;
    // A question has no line breaks of its own, only a word too long for the terminal.
    body.iter_mut()
        .for_each(|piece| piece.text.retain(|c| c != '\n'));
    let whole = text::join(&body);
    let (asked, mut choices) = match whole.strip_suffix(NO_OPTIONS) {
        Some(asked) => (asked.trim_end().to_owned(), Vec::new()),
        None => {
            let (asked, entries, _) = around_menu(&body)?;
            let choices = entries
                .iter()
                .map(|entry| choice(entry, |_| Meaning::Other));
            (text::join(asked), choices.collect())
        }
    };
    let mut is_open = choices.is_empty();
    if let Some(other) = choices
        .last_mut()
        .filter(|c| [OTHER, OTHER_OPEN].contains(&&*c.label))
    {
        is_open = other.label == OTHER_OPEN;
        (other.label, other.opens_text) = (OTHER.to_owned(), true);
    }
    // The box and the input line disagree only in a frame half drawn.
    if is_open != typed.is_some() || asked.is_empty() {
        return None;
    }
    let labels = choices.iter().map(|choice| choice.label.as_str());
    let mut prompt = Prompt {
        kind: if choices.is_empty() {
            PromptKind::FreeText
        } else {
            PromptKind::SingleChoice
        },
        fingerprint: Fingerprint::of([asked.as_str()].into_iter().chain(labels)),
        detail_cut: asked.ends_with(QUESTION_FOLD),
        question: asked,
        takes_text: is_open || choices.iter().any(|choice| choice.opens_text),
        choices,
        typed,
        ..Prompt::default()
    };
    prompt.choices.push(Choice {
        key: Some("ctrl+c".to_owned()),
        ..menu::escape("Cancel")
    });
    Some(prompt)
}

/// Splits a box at its last menu: the pieces before it, its options, and the pieces after it.
fn around_menu(body: &[Piece]) -> Option<(&[Piece], Vec<Entry<'_>>, &[Piece])> {
    let is_first = |piece: &Piece| {
        let entry = menu::entry(&piece.text, &MARKER);
        entry.is_some_and(|entry| entry.number == 1) && text::indent(&piece.text) <= 2
    };
    let (before, rest) = body.split_at(body.iter().rposition(is_first)?);
    let in_menu =
        |piece: &&Piece| piece.text.starts_with(' ') || menu::entry(&piece.text, &MARKER).is_some();
    let (rows, after) = rest.split_at(rest.iter().take_while(in_menu).count());
    let entries = menu::entries(rows.iter().map(Piece::as_ref), &MARKER)?;
    let highlights = entries.iter().filter(|entry| entry.selected).count();
    // Only a piece that has lost its right border runs on into the next row.
    let is_intact = rows.iter().all(|piece| !piece.text.contains('\n'));
    (is_intact && highlights <= 1).then_some((before, entries, after))
}

fn choice(entry: &Entry, meaning: fn(&str) -> Meaning) -> Choice {
    let label = text::join(&entry.rows);
    Choice {
        index: entry.number,
        selected: entry.selected,
        meaning: meaning(&label),
        label,
        ..Choice::default()
    }
}

fn meaning(label: &str) -> Meaning {
    match label {
        "Allow once" | "Approve Once" => Meaning::AllowOnce,
        "Allow for this session" | "Add to permanent allowlist" | "Always Approve" => {
            Meaning::AllowAlways
        }
        "Deny" | "Cancel" => Meaning::Decline,
        _ => Meaning::Other,
    }
}
