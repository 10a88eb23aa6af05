//! The box around a dialog.
//!
//! Hermes cuts a dialog's text into pieces as wide as the box and puts a border either side of each.
//! It leaves a command's line breaks in, so one piece may run over several rows with no border
//! between them, and a command can draw what looks like a menu or another box.

use crate::screen::Style;
use crate::screen::line::Line;

const SIDE: char = '│';
/// The rows of hints that may follow the box in a copy of a screen that has no input line.
const MOST_ROWS_BELOW: usize = 3;

/// The text between one left border and the next right one.
pub(super) struct Piece {
    /// The text without its padding.
    pub(super) text: String,
    /// Whether it reaches the right border, as a word does that was cut there.
    pub(super) is_full: bool,
}

impl AsRef<str> for Piece {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// The pieces of the box that `lines` starts with, unless its bottom is missing.
pub(super) fn pieces(lines: &[Line]) -> Option<Vec<Piece>> {
    let (top, rows) = lines.split_first()?;
    // A command cannot colour its text, so only real borders have the style of the corner.
    let border = top.inked().next()?.style;
    let is_border = |style: Option<Style>| style == Some(border);
    let mut pieces = Vec::new();
    let mut open: Option<String> = None;
    for row in rows {
        let starts_real = is_border(row.inked().next().map(|span| span.style));
        let (mut text, rest) = match open.take() {
            Some(text) => (text + "\n", row.text),
            None if !starts_real => return None,
            None if row.text.starts_with('╰') => return Some(pieces),
            None => {
                let rest = row.text.strip_prefix(SIDE)?;
                (String::new(), rest.strip_prefix(' ').unwrap_or(rest))
            }
        };
        match rest
            .strip_suffix(SIDE)
            .filter(|_| is_border(row.last_style()))
        {
            Some(rest) => {
                text.push_str(rest.trim_end_matches(' '));
                let is_full = !rest.ends_with("  ");
                pieces.push(Piece { text, is_full });
            }
            None => open = Some(text + rest),
        }
    }
    None
}

/// Whether the bottom of a box is at or near the end of `lines`.
pub(super) fn ends(lines: &[Line]) -> bool {
    let filled = lines.iter().rev().filter(|row| !row.is_blank());
    filled
        .take(MOST_ROWS_BELOW + 1)
        .any(|row| row.text.starts_with('╰'))
}

/// Puts a command back together. Its pieces keep their white space, but padding hides any at the end.
pub(super) fn rejoin(pieces: &[Piece]) -> String {
    let mut joined = String::new();
    let mut lost_space = false;
    for piece in pieces {
        if lost_space && !piece.text.starts_with(char::is_whitespace) {
            joined.push(' ');
        }
        joined.push_str(&piece.text);
        let stem = piece.text.strip_suffix('-');
        let at_hyphen = stem.is_some_and(|stem| stem.ends_with(char::is_alphabetic));
        lost_space = !piece.is_full && !at_hyphen && !piece.text.ends_with('\n');
    }
    joined.trim().to_owned()
}
