//! A permission with its row of buttons, and the two pages that can follow it.

use unicode_width::UnicodeWidthStr;

use super::diff::{self, Change};
use super::layout::{Layout, mend};
use crate::screen::line::Line;
use crate::screen::{Choice, Fingerprint, Meaning, Prompt, PromptKind, menu, text};

/// The panel grows to this many rows, then hides the rest of a command without any sign.
const FULL_HEIGHT: usize = 15;
/// The blank rows between a body that fills the panel and the buttons.
const PADDING: usize = 2;
const FEEDBACK: &str = "Tell OpenCode what to do differently";

type Buttons = &'static [(&'static str, Meaning)];

const VERSION_1: Buttons = &[
    ("Allow once", Meaning::AllowOnce),
    ("Allow always", Meaning::AllowAlways),
    ("Reject", Meaning::Decline),
];
const VERSION_2: Buttons = &[
    ("Allow once", Meaning::AllowOnce),
    ("Always allow", Meaning::AllowAlways),
    ("Reject", Meaning::Decline),
];
const CONFIRMATION: Buttons = &[
    ("Confirm", Meaning::AllowAlways),
    ("Cancel", Meaning::Decline),
];

pub(super) fn read(layout: &Layout, lines: &[Line]) -> Option<Prompt> {
    let (first, rest) = lines.split_first()?;
    let heading = first.text.trim_start().strip_prefix("△ ")?;
    let layouts: &[Buttons] = match heading {
        "Permission required" => &[VERSION_1, VERSION_2],
        "Always allow" => &[CONFIRMATION],
        "Reject permission" => return rejection(layout, rest),
        _ => return None,
    };
    // The hints share the buttons' row, or under 80 columns have the last row to themselves.
    let hints = rest.last().filter(|row| row.text.contains('⇆'))?;
    let filled = rest.iter().enumerate().filter(|(_, row)| !row.is_blank());
    let (at, buttons) = filled.rev().take(2).find_map(|(at, row)| {
        let buttons = layouts.iter().find(|buttons| shows(row, buttons))?;
        Some((at, *buttons))
    })?;
    let selected = highlight(layout, &rest[at], buttons);
    if layout.accent.is_some() && selected.is_none() {
        return None;
    }

    let gap = rest[..at].iter().position(Line::is_blank).unwrap_or(0);
    let (title, space) = rest[..at].split_at(gap);
    let body = Line::trimmed(space);
    let named = mend(title);
    let name = named.split_once(' ').map_or("", |(_icon, name)| name);
    let is_full = layout.panel.rows.len() >= FULL_HEIGHT || layout.above.rows.len() <= 1;
    let spare = space.iter().rev().take_while(|row| row.is_blank()).count();
    // Even the empty lines of a diff have a number, so blank rows after it prove that it has ended.
    let is_cut = is_full && spare <= PADDING;
    let changes = name
        .starts_with("Edit ")
        .then(|| diff::read(body, hints.text.width(), is_cut));
    let subject = match changes.flatten() {
        Some(changes) => edit(&changes, is_cut),
        None => subject(layout, name, body, is_full),
    };

    let choices = buttons
        .iter()
        .zip(0..)
        .map(|(&(label, meaning), at)| Choice {
            index: at as u32 + 1,
            label: label.to_owned(),
            selected: selected == Some(at),
            meaning,
            ..Choice::default()
        });
    let rows = std::iter::once(heading)
        .chain(title.iter().map(|row| row.text))
        .chain(subject.rows.iter().map(String::as_str))
        .chain(buttons.iter().map(|(label, _)| *label));
    Some(Prompt {
        kind: subject.kind,
        question: match name {
            "" => heading.to_owned(),
            name => format!("{heading}: {name}"),
        },
        fingerprint: Fingerprint::of(rows),
        detail: subject.detail,
        // While its second button is highlighted, version 2 shows patterns in place of the request.
        detail_cut: subject.cut || buttons == VERSION_2 && selected == Some(1),
        choices: choices.collect(),
        ..Prompt::default()
    })
}

/// What leave is asked for.
struct Subject {
    kind: PromptKind,
    detail: String,
    /// `detail` as it is wrapped on screen.
    rows: Vec<String>,
    cut: bool,
}

fn subject(layout: &Layout, name: &str, body: &[Line], is_full: bool) -> Subject {
    let mut rows: Vec<_> = body.iter().map(|row| row.text.to_owned()).collect();
    let mut cut = is_full;
    let kind = match name.split(' ').next().unwrap_or_default() {
        "Edit" => PromptKind::Edit,
        "Read" | "List" | "Glob" | "Grep" | "Access" => PromptKind::Read,
        _ if rows.first().is_some_and(|row| row.starts_with("$ ")) => {
            rows[0].drain(..2);
            if let Some(whole) = is_full.then(|| waiting_call(layout, &rows)).flatten() {
                (rows, cut) = (whole, false);
            }
            PromptKind::Shell
        }
        _ => PromptKind::Permission,
    };
    Subject {
        kind,
        // A wrap cannot be told from a line break, and joining could make a second command look
        // like the arguments of the first.
        detail: rows.join("\n"),
        rows,
        cut,
    }
}

fn edit(changes: &[Change], cut: bool) -> Subject {
    let mut numbered = changes.iter().zip(1..);
    let is_new = numbered.all(|(change, number)| change.sign == '+' && change.number == number);
    let line = |change: &Change| format!("{}{}", change.sign, change.rows.join("\n "));
    let rows = changes.iter().flat_map(|change| {
        std::iter::once(change.sign.to_string()).chain(change.rows.iter().cloned())
    });
    Subject {
        kind: if is_new {
            PromptKind::Write
        } else {
            PromptKind::Edit
        },
        detail: changes.iter().map(line).collect::<Vec<_>>().join("\n"),
        rows: rows.collect(),
        cut,
    }
}

/// The whole of a command that the panel cuts short. Version 1 also lists it in the conversation,
/// in the colour of the dialog's border.
fn waiting_call(layout: &Layout, start: &[String]) -> Option<Vec<String>> {
    let lines = Line::all(&layout.above);
    let (end, lines) = Line::trimmed(&lines).split_last()?;
    let start: String = start.iter().flat_map(|row| text::ink(row)).collect();
    let is_waiting = |row: &Line| {
        let mut styles = row.inked().map(|span| span.style);
        styles.all(|style| style.foreground == layout.accent && !style.bold)
    };
    let continues = |_: &Line, row: &Line| row.is_blank() || row.indent() > layout.margin;
    let mut calls = lines.chunk_by(continues).filter_map(|call| {
        let (first, rest) = Line::trimmed(call).split_first()?;
        let first = first.after(layout.margin).strip_prefix("$ ")?;
        let rest = rest.iter().map(|row| row.after(layout.margin + 2));
        let rows: Vec<_> = std::iter::once(first)
            .chain(rest)
            .map(str::to_owned)
            .collect();
        let ink: String = rows.iter().flat_map(|row| text::ink(row)).collect();
        (call.iter().all(is_waiting) && ink.starts_with(&start)).then_some(rows)
    });
    // Without the row that ends the turn, the conversation may be scrolled to mid-command.
    let is_whole = end.after(layout.margin).starts_with('▣');
    calls.next().filter(|_| is_whole && calls.next().is_none())
}

fn shows(row: &Line, buttons: Buttons) -> bool {
    let labels = buttons.iter().flat_map(|(label, _)| label.split(' '));
    let mut words = row.text.split_whitespace();
    labels.into_iter().all(|word| words.next() == Some(word))
}

/// Of three buttons, the highlighted one has a background of its own. Of two, it has the border's.
fn highlight(layout: &Layout, row: &Line, buttons: Buttons) -> Option<usize> {
    let background = |(label, _): &(&str, Meaning)| {
        let span = row.inked().find(|span| span.text.contains(label))?;
        Some(span.style.background)
    };
    match buttons.iter().map(background).collect::<Option<Vec<_>>>()?[..] {
        [a, b, c] if a != b && b == c => Some(0),
        [a, b, c] if a != b && a == c => Some(1),
        [a, b, c] if a != c && a == b => Some(2),
        [a, b] if a != b => [a, b].iter().position(|colour| *colour == layout.accent),
        _ => None,
    }
}

/// The page that follows Reject when a subagent asked. It is a text field, which may stay empty.
fn rejection(layout: &Layout, lines: &[Line]) -> Option<Prompt> {
    const HINTS: &str = "enter confirm  esc cancel";
    let lines = Line::trimmed(lines);
    let (question, field) = lines.split_at(lines.iter().position(Line::is_blank)?);
    if mend(question) != FEEDBACK || !field.iter().any(|row| row.text.ends_with(HINTS)) {
        return None;
    }
    let typed = field
        .iter()
        .map(|row| row.text.trim_end_matches(HINTS).trim_end());
    let confirm = Choice {
        index: 1,
        label: "Confirm".to_owned(),
        selected: layout.accent.is_some(),
        meaning: Meaning::Decline,
        ..Choice::default()
    };
    let back = Choice {
        meaning: Meaning::Other,
        ..menu::escape("Cancel")
    };
    Some(Prompt {
        kind: PromptKind::FreeText,
        question: format!("Reject permission: {FEEDBACK}"),
        choices: vec![confirm, back],
        typed: Some(typed.collect::<Vec<_>>().join("\n").trim().to_owned()),
        takes_text: true,
        fingerprint: Fingerprint::of(["Reject permission", FEEDBACK]),
        ..Prompt::default()
    })
}
