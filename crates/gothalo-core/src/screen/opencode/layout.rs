//! Cuts a screen into the conversation, the bottom panel and the footer, without the sidebar.

use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::screen::line::Line;
use crate::screen::{Colour, Row, Screen, Span, text};

const BORDER: char = '┃';
/// The left end of the line under the composer. Dialogs have none.
const FOOT: char = '╹';
/// The rows of text that may follow a dialog. More means that the panel is an old message.
const MOST_ROWS_BELOW: usize = 2;
/// The sidebar is 42 columns of a terminal wider than 120, so it never starts before this one.
const SIDEBAR_FROM: usize = 78;
/// What the row of a tool call, or the one that ends a turn, starts with.
const TOOL_MARKS: &str = "▣$→←✱⚙%◈◇↳~✓✗";

/// The parts of one screen.
pub(super) struct Layout {
    /// The rows above the panel.
    pub(super) above: Screen,
    /// The inside of the last panel, without its border and margin.
    pub(super) panel: Screen,
    /// The rows below the panel.
    pub(super) below: Screen,
    pub(super) is_composer: bool,
    /// Whether a window, such as the command palette, is in front and has the keyboard.
    pub(super) is_covered: bool,
    /// The colour of the border, on a screen that has colours.
    pub(super) accent: Option<Colour>,
    /// The column at which the text of a message starts.
    pub(super) margin: usize,
}

impl Layout {
    pub(super) fn of(screen: &Screen) -> Option<Self> {
        let rows = &screen.rows;
        let end = rows.iter().rposition(|row| starts(row, BORDER))? + 1;
        let column = text::indent(&rows[end - 1].text);
        let bordered = |row: &&Row| starts(row, BORDER) && text::indent(&row.text) == column;
        let start = end - rows[..end].iter().rev().take_while(bordered).count();
        let foot = rows.get(end).filter(|row| starts(row, FOOT));
        let edge = match foot {
            Some(row) => column + row.text.split_whitespace().next()?.width(),
            None => sidebar(&rows[end - 1]).unwrap_or(usize::MAX),
        };
        let part = |rows: &[Row], from: usize| Screen {
            rows: rows.iter().map(|row| crop(row, from..edge)).collect(),
        };
        // Version 2 halves the composer's margin in a narrow terminal.
        let inside = part(&rows[start..end], column + 1);
        let filled = inside.rows.iter().filter(|row| !row.text.is_empty());
        let margin = filled.map(|row| text::indent(&row.text)).min().unwrap_or(0);
        let panel = part(&inside.rows, margin.min(2));
        let below = part(&rows[end..], 0);
        let followed = below.rows.iter().filter(|row| !row.text.is_empty());
        if foot.is_none() && followed.count() > MOST_ROWS_BELOW {
            return None;
        }
        let mut spans = rows[end - 1].spans.iter();
        let accent = spans
            .find(|span| span.text.contains(BORDER))?
            .style
            .foreground;
        Some(Self {
            is_composer: foot.is_some(),
            is_covered: match accent {
                Some(_) => rows.iter().any(is_styled_window_title),
                None => rows[..start].iter().any(is_plain_window_title),
            },
            above: part(&rows[..start], 0),
            panel,
            below,
            accent,
            margin: column + 3,
        })
    }

    /// The agent's messages above the panel.
    pub(super) fn prose(&self) -> Vec<String> {
        let lines = Line::all(&self.above);
        // A block starts at a row on or before the margin that follows a blank one.
        let blocks = lines.chunk_by(|above, row| {
            !above.is_blank() || row.is_blank() || row.indent() > self.margin
        });
        let blocks: Vec<_> = blocks
            .filter(|rows| !Line::trimmed(rows).is_empty())
            .collect();
        let is_prose = |rows: &[Line]| {
            let is_inside = |row: &Line| row.is_blank() || row.indent() >= self.margin;
            rows[0].indent() == self.margin
                && !is_chrome(rows[0].text.trim())
                && rows.iter().all(is_inside)
        };
        let message = |blocks: &[&[Line]]| {
            let rows = blocks.iter().copied().flatten();
            let rows: Vec<_> = rows.map(|row| row.after(self.margin)).collect();
            rows.join("\n").trim_end().to_owned()
        };
        let messages = blocks.split(|rows| !is_prose(rows));
        messages
            .filter(|blocks| !blocks.is_empty())
            .map(message)
            .collect()
    }
}

/// The part of a row that lies in these columns.
pub(super) fn crop(row: &Row, columns: Range<usize>) -> Row {
    let mut column = 0;
    let mut inside = |c: &char| {
        let width = c.width().unwrap_or(0);
        // A combining mark belongs to the cell before it.
        let at = if width == 0 {
            column.max(1) - 1
        } else {
            column
        };
        column += width;
        columns.contains(&at)
    };
    let mut spans = Vec::new();
    for span in &row.spans {
        let text: String = span.text.chars().filter(&mut inside).collect();
        let style = span.style;
        spans.extend((!text.is_empty()).then_some(Span { text, style }));
    }
    let mut text: String = spans.iter().map(|span| span.text.as_str()).collect();
    text.truncate(text.trim_end().len());
    Row { text, spans }
}

/// Joins a wrapped paragraph. OpenCode also breaks a row after a slash or a hyphen.
pub(super) fn mend<S: AsRef<str>>(rows: impl IntoIterator<Item = S>) -> String {
    let mut joined = String::new();
    for row in rows {
        let row = row.as_ref().trim();
        let stem = joined.strip_suffix(['/', '-']);
        let broken = stem.is_some_and(|stem| !stem.ends_with(' '));
        if !broken && !joined.is_empty() && !row.is_empty() {
            joined.push(' ');
        }
        joined.push_str(row);
    }
    joined
}

fn starts(row: &Row, mark: char) -> bool {
    row.text.trim_start_matches(' ').starts_with(mark)
}

/// The column where the sidebar starts. A dialog's last row is padding, so any text there is its.
fn sidebar(last: &Row) -> Option<usize> {
    let (left, right) = last.text.split_once(BORDER)?;
    let column = left.len() + 1 + text::indent(right);
    (column >= SIDEBAR_FROM).then(|| column - 2)
}

/// Every window has a bold title, and `esc` at the other end of that row.
fn is_styled_window_title(row: &Row) -> bool {
    let inked = row.spans.iter().filter(|span| !span.text.trim().is_empty());
    let closes = |span: &Span| matches!(span.text.trim(), "esc" | "esc/enter" | "esc close");
    let mut pairs = inked.clone().zip(inked.skip(1));
    row.text.contains("  esc") && pairs.any(|(title, next)| title.style.bold && closes(next))
}

fn is_plain_window_title(row: &Row) -> bool {
    row.text.ends_with("    esc") || row.text.contains("    esc    ")
}

fn is_chrome(row: &str) -> bool {
    let spinner = |c: char| ('⠀'..='⣿').contains(&c);
    let marked = row.strip_prefix(|c| TOOL_MARKS.contains(c) || spinner(c));
    marked.is_some_and(|rest| rest.starts_with(' '))
        || row.starts_with(['█', '▀', '▄'])
        // Version 2 ends a turn with its agent, model and duration, and no mark.
        || row.matches(" · ").count() >= 2
        || ["ctrl+", "Press ctrl+", "Thinking:", "Thought:", "+ Thought"]
            .iter()
            .any(|start| row.starts_with(start))
}
