//! The input line, which is both the composer and the text field of a question.
//!
//! A paste with five line breaks or more, or of 2,000 characters, is saved to a file and shown as
//! `[Pasted text #N: L lines → path]`. The composer sends it whole. Enter straight after a paste
//! submits it, and does not take a completion. Text that starts with `/` is a command, and text that
//! starts with a file's path attaches that file. By default, a message sent during a turn
//! interrupts it.

use unicode_width::UnicodeWidthStr;

use crate::screen::line::Line;
use crate::screen::{Colour, Span, text};

/// The input grows to this many rows, then scrolls its icon out of view.
const MOST_ROWS: usize = 8;
/// From this width there is a rule under the input as well as one above it.
const TWO_RULES_FROM: usize = 64;
/// The icons that text scrolled to the start of the input is unlikely to be mistaken for.
const RARE_ICONS: [char; 4] = ['❯', '⚕', '⚠', '✎'];
/// The grey of a suggestion from the history, at each colour depth.
const SUGGESTION: [Colour; 3] = [
    Colour::Rgb(0x66, 0x66, 0x66),
    Colour::Indexed(241),
    Colour::Indexed(8),
];
/// What an empty input shows, as far as the narrowest terminal has room for it.
const PLACEHOLDERS: [&str; 2] = ["msg=interrupt · /queue", "type your answer here and"];

/// What the input line is for at the moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Idle,
    Working,
    /// A slash command is running, and the input is locked.
    Command,
    Permission,
    Choice,
    Field,
    Secret,
}

/// The input line.
pub(super) struct Input {
    /// The row of the rule above it.
    pub(super) top: usize,
    pub(super) mode: Mode,
    pub(super) text: String,
}

impl Input {
    pub(super) fn find(lines: &[Line]) -> Option<Self> {
        let is_rule = |row: &Line| row.indent() == 0 && text::is_rule(row.text, '─');
        let last = lines.iter().rposition(is_rule)?;
        let width = lines[last].text.width();
        let before = lines[..last].iter().rposition(is_rule);
        let between = before
            .filter(|top| last - top <= MOST_ROWS + 1 && lines[*top].text.width() == width)
            .and_then(|top| Self::read(lines, top, &lines[top + 1..last], width));
        // The completions under a lone rule are told from the draft by their background.
        let is_typed = |row: &&Line| row.inked().all(|span| span.style.background.is_none());
        let rows = lines[last + 1..].iter().take_while(is_typed).count();
        let below = || Self::read(lines, last, &lines[last + 1..][..rows], width);
        if width >= TWO_RULES_FROM {
            between
        } else {
            below().or(between.filter(|_| rows == 0))
        }
    }

    fn read(lines: &[Line], top: usize, rows: &[Line], width: usize) -> Option<Self> {
        let mut shown = String::new();
        for row in rows {
            let is_typed = |span: &&Span| {
                !span
                    .style
                    .foreground
                    .is_some_and(|colour| SUGGESTION.contains(&colour))
            };
            let spans = row.row.spans.iter().filter(is_typed);
            let typed: String = spans.map(|span| span.text.as_str()).collect();
            shown.push_str(typed.trim_end());
            shown.extend((row.text.width() < width).then_some('\n'));
        }
        let mut chrome = lines[..top].iter().rev();
        let has_status = chrome.next().is_some_and(is_status);
        let hint = chrome.next().map_or("", |row| row.text.trim_start());
        let (mode, text) = match icon(&shown) {
            _ if rows.len() > MOST_ROWS => return None,
            Some(found) if rows.len() < MOST_ROWS || shown.starts_with(RARE_ICONS) => {
                (found.0, found.1.to_owned())
            }
            _ if rows.len() == MOST_ROWS && has_status => {
                (scrolled_mode(hint), text::SCROLLED.to_owned() + &shown)
            }
            _ => return None,
        };
        let is_empty = mode != Mode::Idle && PLACEHOLDERS.iter().any(|p| text.starts_with(p));
        let text = if is_empty { "" } else { text.trim_end() };
        Some(Self {
            top,
            mode,
            text: text.to_owned(),
        })
    }
}

/// Whether a row is the bar that names the model.
pub(super) fn is_status(row: &Line) -> bool {
    row.text.starts_with(" ⚕ ")
}

/// Splits the input into what its icon means and the text after it.
fn icon(shown: &str) -> Option<(Mode, &str)> {
    let (first, rest) = shown.split_once([' ', '\n']).unwrap_or((shown, ""));
    let after_arrow = rest
        .strip_prefix('❯')
        .map(|text| text.strip_prefix(' ').unwrap_or(text));
    let mode = match first.chars().next()? {
        '❯' => return Some((Mode::Idle, rest)),
        '⚕' => Mode::Working,
        '⚠' => Mode::Permission,
        '?' => Mode::Choice,
        '✎' => Mode::Field,
        // The icon is masked along with the password.
        '*' | '🔐' | '🔑' => Mode::Secret,
        '⠀'..='⣿' => Mode::Command,
        // A profile puts its name before the arrow.
        _ => return Some((Mode::Idle, after_arrow?)),
    };
    Some((mode, after_arrow.unwrap_or(rest)))
}

/// With the icon out of view, the hint above the status bar still says whether a dialog is open.
fn scrolled_mode(hint: &str) -> Mode {
    if hint.starts_with("type your answer and") {
        Mode::Field
    } else if hint.starts_with("↑/↓ to select") || hint.starts_with("type 1/2/3") {
        Mode::Permission
    } else if hint.contains(" hidden · ") {
        Mode::Secret
    } else {
        Mode::Idle
    }
}

/// Whether Hermes would show a file's name in place of this paste.
pub(super) fn is_folded(text: &str) -> bool {
    text::line_count(text) > 5 || text.chars().count() >= 2000
}

pub(super) fn holds(draft: &str, text: &str) -> bool {
    let shown: String = text::ink(draft).collect();
    let folded = shown.strip_prefix("[Pastedtext#").and_then(|rest| {
        let (lines, path) = rest.split_once(':')?.1.split_once("lines→")?;
        (path.find(".txt]") == Some(path.len().checked_sub(5)?)).then_some(lines)
    });
    text::shows(draft, &text.replace('\t', "^I"))
        || folded.is_some_and(|lines| lines == text::line_count(text).to_string())
}
