//! The diff in an edit permission, which is one column up to 120 columns and two beyond.

use unicode_width::UnicodeWidthStr;

use super::layout::crop;
use crate::screen::line::Line;
use crate::screen::{Row, text};

/// The narrowest panel that is split in two.
const SPLITS_FROM: usize = 70;
/// How far from the middle of the panel the second column may start.
const SLACK: usize = 4;

/// One line of a diff.
#[derive(PartialEq, Eq)]
pub(super) struct Change {
    pub(super) number: u32,
    /// `+`, `-`, or a blank for context.
    pub(super) sign: char,
    /// The line as it is wrapped.
    pub(super) rows: Vec<String>,
}

/// Reads the rows of a panel that is `width` columns wide as a unified diff.
pub(super) fn read(lines: &[Line], width: usize, is_cut: bool) -> Option<Vec<Change>> {
    let rows: Vec<Row> = lines
        .iter()
        .map(|line| without_scrollbar(line, is_cut))
        .collect();
    let middles = (width / 2).saturating_sub(SLACK)..=width / 2 + SLACK;
    let halves = middles
        .filter(|_| width >= SPLITS_FROM)
        .find_map(|middle| halves(&rows, middle));
    let changes = match halves {
        Some((old, new)) => unify(old, new),
        None => side(rows.iter().map(|row| row.text.as_str()))?,
    };
    (!changes.is_empty()).then_some(changes)
}

fn without_scrollbar(line: &Line, is_cut: bool) -> Row {
    let kept = line.text.strip_suffix(['█', '▀', '▄']).filter(|_| is_cut);
    crop(line.row, 0..kept.map_or(usize::MAX, UnicodeWidthStr::width))
}

fn halves(rows: &[Row], middle: usize) -> Option<(Vec<Change>, Vec<Change>)> {
    let half = |columns: std::ops::Range<usize>| {
        let texts: Vec<_> = rows
            .iter()
            .map(|row| crop(row, columns.clone()).text)
            .collect();
        side(texts.iter().map(String::as_str))
    };
    let (old, new) = (half(0..middle)?, half(middle..usize::MAX)?);
    let lacks = |side: &[Change], sign| side.iter().all(|change| change.sign != sign);
    (!new.is_empty() && lacks(&old, '+') && lacks(&new, '-')).then_some((old, new))
}

/// Reads one column: a number, a sign and the text, or under it the rest of a wrapped line.
fn side<'a>(rows: impl Iterator<Item = &'a str>) -> Option<Vec<Change>> {
    let mut changes: Vec<Change> = Vec::new();
    let mut gutter = usize::MAX;
    for row in rows.filter(|row| !row.is_empty()) {
        if text::indent(row) >= gutter {
            changes.last_mut()?.rows.push(row[gutter..].to_owned());
            continue;
        }
        let start = row.trim_start_matches(' ');
        let (number, rest) = start.split_once(' ').unwrap_or((start, ""));
        let (sign, line) = rest.split_at_checked(rest.len().min(2))?;
        gutter = text::indent(row) + number.len() + 3;
        changes.push(Change {
            number: number.parse().ok()?,
            sign: match sign.trim_end() {
                "+" => '+',
                "-" => '-',
                "" => ' ',
                _ => return None,
            },
            rows: vec![line.to_owned()],
        });
    }
    Some(changes)
}

/// Both columns show each line of context, so those lines keep the two in step.
fn unify(old: Vec<Change>, new: Vec<Change>) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut new = new.into_iter().peekable();
    for change in old {
        if change.sign == ' ' {
            while let Some(added) = new.next_if(|next| next.sign == '+') {
                changes.push(added);
            }
            new.next_if(|next| text::same_ink(&next.rows.concat(), &change.rows.concat()));
        }
        changes.push(change);
    }
    changes.extend(new);
    changes
}
