//! The command, diff or plan that a dialog shows.

use unicode_width::UnicodeWidthStr;

use crate::screen::line::Line;
use crate::screen::text;

/// What is being decided.
#[derive(Default)]
pub(super) struct Body<'a> {
    /// The text for a person, with wraps mended where that is certain.
    pub(super) text: String,
    /// The rows without gutters, for the fingerprint.
    pub(super) rows: Vec<&'a str>,
}

/// The rows without the bar that is drawn beside text of several lines, if they all have it.
pub(super) fn without_bar<'a>(lines: &[Line<'a>]) -> Option<Vec<&'a str>> {
    let strip = |line: &Line<'a>| {
        let rest = line.text.trim_start().strip_prefix('│')?;
        Some(rest.strip_prefix(' ').unwrap_or(rest))
    };
    lines.iter().map(strip).collect()
}

/// A command between fences. A wrap carries its space to the next row.
pub(super) fn command<'a>(lines: &[Line<'a>], width: usize) -> Body<'a> {
    let Some(rows) = without_bar(lines) else {
        let rows: Vec<_> = lines.iter().map(|line| line.after(1)).collect();
        return mend(rows, width.saturating_sub(2), true);
    };
    // Beside the bar, a wrap between words looks like a new line. The break is kept, since joining
    // two commands would make the second look like a harmless argument.
    mend(rows, width.saturating_sub(4), false)
}

fn mend(rows: Vec<&str>, width: usize, one_line: bool) -> Body<'_> {
    let mut text = rows.first().copied().unwrap_or_default().to_owned();
    for pair in rows.windows(2) {
        let tail = pair[0].rsplit(' ').next().unwrap_or_default().width();
        let head = pair[1].split(' ').next().unwrap_or_default().width();
        let cut = pair[0].width() >= width && head > 0 && tail + head > width;
        if !(cut || one_line && pair[1].starts_with(' ')) {
            text.push('\n');
        }
        text.push_str(pair[1]);
    }
    Body { text, rows }
}

/// Numbered lines of a file, or with `signed` of a diff. A wrapped line goes on without a number.
pub(super) fn listing<'a>(lines: &[Line<'a>], width: usize, signed: bool) -> Body<'a> {
    let mut body = Body::default();
    let mut gutter = None;
    let mut full = false;
    for line in lines {
        let digits = line
            .text
            .trim_start_matches(' ')
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        let wrapped = gutter.filter(|&gutter| line.indent() > gutter);
        if let Some(gutter) = wrapped {
            let rest = line.after(gutter + 1);
            let rest = rest
                .strip_prefix(|c| signed && "+- ".contains(c))
                .unwrap_or(rest);
            body.text.push_str(if full { "" } else { " " });
            body.text.push_str(rest);
            body.rows.push(rest);
        } else {
            gutter = (digits > 0).then(|| line.indent() + digits);
            body.text
                .push_str(if body.rows.is_empty() { "" } else { "\n" });
            body.text.push_str(line.after(1));
            body.rows.push(line.text);
        }
        full = line.text.width() >= width;
    }
    body
}

/// Rows as they stand, less their common indent and the box that older versions draw around them.
pub(super) fn verbatim<'a>(lines: &[Line<'a>]) -> Body<'a> {
    let inside = |line: &Line<'a>| {
        let row = line.text.trim_start();
        let boxed = row.strip_prefix('│').and_then(|row| row.strip_suffix('│'));
        let border = row.starts_with("╭─") || row.starts_with("╰─");
        (!border).then(|| boxed.map_or(line.text, str::trim_end))
    };
    let rows: Vec<_> = Line::trimmed(lines).iter().filter_map(inside).collect();
    let margin = rows
        .iter()
        .filter(|row| !row.is_empty())
        .map(|row| text::indent(row))
        .min();
    let bare = rows
        .iter()
        .map(|row| row.get(margin.unwrap_or(0)..).unwrap_or_default());
    Body {
        text: bare.collect::<Vec<_>>().join("\n"),
        rows,
    }
}

/// Whether a row says that more is hidden, as in `… +12 lines`.
pub(super) fn is_fold(line: &Line) -> bool {
    let row = line.text.trim_start_matches([' ', '│']);
    row.starts_with(['…', '↑', '↓']) && (row.contains(" line") || row.contains(" more"))
}
