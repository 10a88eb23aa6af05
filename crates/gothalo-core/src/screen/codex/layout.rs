//! Cuts the bottom of the screen into a dialog's title, menu and footer.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::screen::line::Line;
use crate::screen::{Choice, Style, menu, text};

/// What marks the highlighted option.
const MARKERS: &[char] = &['›', '>'];
/// One of these is in the key hints of every dialog, and in none of the message box's.
const HINTS: &[&str] = &[
    "enter to confirm",
    "enter to continue",
    "enter to select",
    "enter to submit",
    "enter confirm",
    "enter continue",
    "enter select",
    "enter/esc confirm",
    "esc to cancel",
    "esc to go back",
    "esc to close",
    "esc back",
];
/// A question's key hints take four rows at 40 columns.
const FOOTER_ROWS: usize = 5;

/// Takes the key hints off the end of the screen, as one lower-case line.
pub(super) fn split_footer<'a>(lines: &'a [Line<'a>]) -> Option<(&'a [Line<'a>], String)> {
    let is_hint = |line: &&Line| {
        line.indent() == 2
            && menu::entry(line.text, MARKERS).is_none()
            && !text::is_rule(line.text, '─')
    };
    let rows = lines
        .iter()
        .rev()
        .take(FOOTER_ROWS)
        .take_while(is_hint)
        .count();
    let (above, footer) = lines.split_at(lines.len() - rows);
    let footer = text::join(footer).to_lowercase();
    HINTS
        .iter()
        .any(|hint| footer.contains(hint))
        .then_some((above, footer))
}

/// The row of the last bullet in the conversation. A dialog starts somewhere after it.
pub(super) fn last_block(lines: &[Line]) -> usize {
    lines.iter().rposition(starts_block).unwrap_or(0)
}

pub(super) fn starts_block(line: &Line) -> bool {
    !line.is_blank() && line.indent() == 0
}

/// The row of a dialog's title. A command may quote the title, and so may the message before it.
/// Its style settles which is real. In plain text the first is taken, which hides nothing.
pub(super) fn title(
    head: &[Line],
    is_title: fn(&str) -> bool,
    styled: fn(&Style) -> bool,
) -> Option<usize> {
    let start = head.iter().rposition(starts_block).map_or(0, |at| at + 1);
    let titles =
        || (start..head.len()).filter(|&at| head[at].indent() == 2 && is_title(head[at].after(2)));
    let is_styled = |at: &usize| head[*at].inked().all(|span| styled(&span.style));
    titles().rfind(is_styled).or_else(|| titles().next())
}

/// An option's rows, cut where the column of descriptions starts.
pub(super) struct Item<'a> {
    pub(super) number: u32,
    pub(super) selected: bool,
    pub(super) label: Vec<&'a str>,
    pub(super) description: Vec<&'a str>,
}

impl Item<'_> {
    pub(super) fn choice(&self) -> Choice {
        Choice {
            index: self.number,
            label: unwrap(&self.label),
            selected: self.selected,
            description: Some(unwrap(&self.description)).filter(|text| !text.is_empty()),
            ..Choice::default()
        }
    }
}

/// The menu that `lines` end with, whose one highlight is `margin` columns in, and its first row.
pub(super) fn menu<'a>(lines: &[Line<'a>], margin: usize) -> Option<(usize, Vec<Item<'a>>)> {
    let column = margin + "> 1. ".len();
    let is_first = |line: &Line| {
        menu::entry(line.text, MARKERS).is_some_and(|e| e.number == 1 && e.column == column)
    };
    let start = lines.iter().rposition(is_first)?;
    let rows = Line::trimmed(&lines[start..]);
    let entries = menu::entries(rows.iter().map(|line| line.text), MARKERS)?;
    let aligned = entries
        .iter()
        .all(|entry| entry.column == column + usize::from(entry.number > 9));
    if !aligned
        || rows.iter().any(Line::is_blank)
        || entries.iter().filter(|e| e.selected).count() != 1
    {
        return None;
    }
    // A command in a label may hold a gap too, but is never in the last option.
    let last = entries.last()?;
    let split = last.rows[0].split_once("  ").map(|(_, description)| {
        last.column
            + last.rows[0]
                .width()
                .saturating_sub(description.trim_start().width())
    });
    let mut rows = rows.iter();
    let items = entries.iter().map(|entry| {
        let cells = rows.by_ref().take(entry.rows.len()).map(|line| {
            let (left, right) = split_at_column(line.text, split.unwrap_or(usize::MAX));
            (split_at_column(left, entry.column).1.trim(), right.trim())
        });
        let (label, description) = cells.unzip();
        Item {
            number: entry.number,
            selected: entry.selected,
            label,
            description,
        }
    });
    Some((start, items.collect()))
}

fn split_at_column(row: &str, column: usize) -> (&str, &str) {
    let mut width = 0;
    let past = row.find(|c: char| {
        width += c.width().unwrap_or(0);
        width > column
    });
    row.split_at(past.unwrap_or(row.len()))
}

/// Whether a row ends in the hyphen of a compound word, where Codex also wraps.
pub(super) fn is_hyphenated(row: &str) -> bool {
    row.strip_suffix('-')
        .is_some_and(|word| word.ends_with(char::is_alphanumeric))
}

/// Joins the rows of one paragraph.
pub(super) fn unwrap<S: AsRef<str>>(rows: &[S]) -> String {
    let mut joined = String::new();
    for row in rows
        .iter()
        .map(|row| row.as_ref().trim())
        .filter(|row| !row.is_empty())
    {
        if !joined.is_empty() && !is_hyphenated(&joined) {
            joined.push(' ');
        }
        joined.push_str(row);
    }
    joined
}
