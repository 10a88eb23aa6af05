//! Undoes what a terminal interface does to text: indenting it, ruling it off and wrapping it.

use unicode_width::UnicodeWidthStr;

/// The number of blanks that a row starts with.
pub(super) fn indent(row: &str) -> usize {
    row.len() - row.trim_start_matches(' ').len()
}

/// Whether a row is nothing but a line drawn with `stroke`.
pub(super) fn is_rule(row: &str, stroke: char) -> bool {
    /// Shorter runs are punctuation; no agent is usable in a pane this narrow.
    const SHORTEST: usize = 8;
    let row = row.trim();
    row.len() >= SHORTEST * stroke.len_utf8() && row.chars().all(|c| c == stroke)
}

/// Joins the rows of one wrapped paragraph with single spaces.
pub(super) fn join<S: AsRef<str>>(rows: impl IntoIterator<Item = S>) -> String {
    let mut joined = String::new();
    for row in rows {
        for word in row.as_ref().split_whitespace() {
            if !joined.is_empty() {
                joined.push(' ');
            }
            joined.push_str(word);
        }
    }
    joined
}

/// Joins the rows of one paragraph that was wrapped to `width` columns, mending a long word, such
/// as a path, that the wrap cut in two.
pub(super) fn unwrap<S: AsRef<str>>(rows: impl IntoIterator<Item = S>, width: usize) -> String {
    let mut joined = String::new();
    // The width of the last word of the previous row, if that row was full.
    let mut at_edge = None;
    for row in rows {
        let row = row.as_ref().trim();
        let Some(first) = row.split_whitespace().next() else {
            continue;
        };
        // Only a word that is wider than a whole row is ever cut.
        let cut = at_edge.is_some_and(|last| last + first.width() > width);
        if !cut && !joined.is_empty() {
            joined.push(' ');
        }
        joined.push_str(row);
        let last = row.rsplit(' ').next().unwrap_or(row);
        at_edge = (row.width() >= width).then(|| last.width());
    }
    joined
}

/// Whether two texts differ only in white space, as a text and its wrapped form do.
pub(super) fn same_ink(a: &str, b: &str) -> bool {
    ink(a).eq(ink(b))
}

/// The characters of a text that are not white space.
pub(crate) fn ink(text: &str) -> impl DoubleEndedIterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace())
}

/// How many lines a paste has, whichever line ends it uses.
pub(super) fn line_count(pasted: &str) -> usize {
    pasted.replace("\r\n", "\n").split(['\n', '\r']).count()
}

/// Whether an agent may take this paste for the path of a picture, and attach that in its place.
pub(super) fn is_picture(pasted: &str) -> bool {
    const ENDS: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];
    let path = pasted.trim().to_lowercase();
    !path.contains(['\n', '\r']) && ENDS.iter().any(|end| path.ends_with(end))
}

/// What follows the `[Image #3]` that a draft starts with.
pub(super) fn after_picture(draft: &str) -> Option<&str> {
    let label = draft.trim_start().strip_prefix("[Image")?.trim_start();
    let (number, rest) = label.strip_prefix('#')?.split_once(']')?;
    number.parse::<u32>().ok().map(|_| rest)
}

/// Starts a draft whose first rows have scrolled out of its box.
pub(super) const SCROLLED: &str = "…";

/// Whether `draft` is all of `text`, wrapped, or its end after [`SCROLLED`].
pub(super) fn shows(draft: &str, text: &str) -> bool {
    let ends = |tail: &str| {
        ink(tail)
            .rev()
            .eq(ink(text).rev().take(ink(tail).count().max(1)))
    };
    same_ink(draft, text) || draft.strip_prefix(SCROLLED).is_some_and(ends)
}
