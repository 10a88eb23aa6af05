//! The grid as text, plain or with its colours, for each source that a read can name.

use std::fmt::Write;

use alacritty_terminal::{
    Grid,
    grid::Dimensions,
    index::Line,
    term::cell::{Cell, Flags},
    vte::ansi::Color,
};

use crate::limits::READ_ROWS;

/// Rows of a recent read that names no number, as in Herdr.
const RECENT_ROWS: usize = 80;

const ATTRIBUTES: [(Flags, &str); 7] = [
    (Flags::BOLD, "1"),
    (Flags::DIM, "2"),
    (Flags::ITALIC, "3"),
    (Flags::ALL_UNDERLINES, "4"),
    (Flags::INVERSE, "7"),
    (Flags::HIDDEN, "8"),
    (Flags::STRIKEOUT, "9"),
];

/// Which rows a read covers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Span {
    Screen,
    /// The last rows of the scrollback and the screen together.
    Recent,
    /// The same, with rows that the terminal wrapped joined again.
    Unwrapped,
}

/// What a read asks for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View {
    pub(crate) span: Span,
    pub(crate) ansi: bool,
    pub(crate) lines: Option<u32>,
}

impl View {
    /// What a detector is shown.
    pub(crate) const SCREEN_ANSI: Self = Self {
        span: Span::Screen,
        ansi: true,
        lines: None,
    };
}

/// The text of a view, and whether older rows were left out.
pub(super) fn read(grid: &Grid<Cell>, view: View) -> (String, bool) {
    let limit = view.lines.map(|lines| READ_ROWS.min(lines as usize));
    let rows = match view.span {
        Span::Screen => grid.screen_lines(),
        Span::Recent | Span::Unwrapped => limit.unwrap_or(RECENT_ROWS).min(grid.total_lines()),
    };
    let end = grid.screen_lines() as i32;

    let ink = if view.ansi { Ink::Indexed } else { Ink::Plain };
    let mut lines = Vec::new();
    let mut line = String::new();
    for index in end - rows as i32..end {
        let cells = &grid[Line(index)][..];
        let wraps = cells
            .last()
            .is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE));
        if wraps && view.span == Span::Unwrapped && index + 1 < end {
            write_cells(&mut line, cells, ink);
        } else {
            write_cells(&mut line, trimmed(cells, view.ansi), ink);
            lines.push(std::mem::take(&mut line));
        }
    }
    while lines.last().is_some_and(String::is_empty) {
        lines.pop();
    }

    let (skipped, truncated) = match (view.span, limit) {
        (Span::Screen, None) => (0, false),
        (Span::Screen, Some(limit)) => (lines.len().saturating_sub(limit), lines.len() > limit),
        _ => (0, grid.total_lines() > rows),
    };
    // Line endings are Herdr's, which differ by format and by source.
    let mut text = lines[skipped..].join(if view.ansi { "\r\n" } else { "\n" });
    if !view.ansi && view.span != Span::Unwrapped && !text.is_empty() {
        text.push('\n');
    }
    (text, truncated)
}

/// One row of the screen with its colours. It begins and ends in the default style.
pub(super) fn row(grid: &Grid<Cell>, index: usize) -> String {
    let mut text = String::new();
    write_cells(
        &mut text,
        trimmed(&grid[Line(index as i32)][..], true),
        Ink::Exact,
    );
    text
}

/// How styles are written.
#[derive(PartialEq, Clone, Copy)]
enum Ink {
    Plain,
    /// The 16 basic colours go by their number in the palette, as in Herdr's reads.
    Indexed,
    /// They keep their own codes, which a client's terminal may draw differently.
    Exact,
}

#[derive(PartialEq, Clone, Copy)]
struct Style(Color, Color, Flags);

impl Style {
    fn of(cell: &Cell) -> Self {
        const LAYOUT: Flags = Flags::WRAPLINE
            .union(Flags::WIDE_CHAR)
            .union(Flags::WIDE_CHAR_SPACER)
            .union(Flags::LEADING_WIDE_CHAR_SPACER);
        Self(cell.fg, cell.bg, cell.flags.difference(LAYOUT))
    }

    fn write(self, out: &mut String, ink: Ink) {
        let Self(foreground, background, flags) = self;
        out.push_str("\x1b[0m");
        for (_, code) in ATTRIBUTES
            .iter()
            .filter(|(flag, _)| flags.intersects(*flag))
        {
            let _ = write!(out, "\x1b[{code}m");
        }
        for (color, base) in [(foreground, 30), (background, 40)] {
            let _ = match color {
                Color::Spec(c) => write!(out, "\x1b[{};2;{};{};{}m", base + 8, c.r, c.g, c.b),
                Color::Indexed(index) => write!(out, "\x1b[{};5;{index}m", base + 8),
                Color::Named(name) => match name as usize {
                    index @ 0..16 if ink == Ink::Indexed => {
                        write!(out, "\x1b[{};5;{index}m", base + 8)
                    }
                    index @ 0..8 => write!(out, "\x1b[{}m", base + index),
                    index @ 8..16 => write!(out, "\x1b[{}m", base + 52 + index),
                    _ => Ok(()),
                },
            };
        }
    }
}

/// Drops the blanks that end a row. With colours, a styled blank stays: it may be a cursor or a
/// highlight.
fn trimmed(cells: &[Cell], ansi: bool) -> &[Cell] {
    let plain = Style::of(&Cell::default());
    let last = cells.iter().rposition(|cell| {
        !matches!(cell.c, ' ' | '\t')
            || cell.zerowidth().is_some_and(|marks| !marks.is_empty())
            || (ansi && Style::of(cell) != plain)
    });
    &cells[..last.map_or(0, |last| last + 1)]
}

fn write_cells(out: &mut String, cells: &[Cell], ink: Ink) {
    let plain = Style::of(&Cell::default());
    let mut style = plain;
    for cell in cells {
        if cell
            .flags
            .intersects(Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER)
        {
            continue;
        }
        if ink != Ink::Plain && Style::of(cell) != style {
            style = Style::of(cell);
            style.write(out, ink);
        }
        // The emulator leaves a tab in the cell at which one began.
        out.push(if cell.c.is_control() { ' ' } else { cell.c });
        out.extend(cell.zerowidth().unwrap_or_default());
    }
    if style != plain {
        plain.write(out, ink);
    }
}
