//! A row of the screen, or the part of it that is left inside a border.

use unicode_width::UnicodeWidthStr;

use super::{Row, Screen, Span, Style, text};

/// Some text, and the row that it stands in.
#[derive(Debug, Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    pub(super) row: &'a Row,
}

impl<'a> Line<'a> {
    pub(super) fn all(screen: &'a Screen) -> Vec<Self> {
        let line = |row: &'a Row| Self {
            text: &row.text,
            row,
        };
        screen.rows.iter().map(line).collect()
    }

    /// `lines` without the blank ones at either end.
    pub(super) fn trimmed(lines: &[Self]) -> &[Self] {
        let start = lines.iter().take_while(|line| line.is_blank()).count();
        let end = lines.iter().rposition(|line| !line.is_blank());
        end.map_or(&[], |end| &lines[start..=end])
    }

    /// The runs of rows between blank ones.
    pub(super) fn paragraphs(lines: &[Self]) -> impl DoubleEndedIterator<Item = &[Self]> {
        lines.split(Self::is_blank).filter(|rows| !rows.is_empty())
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    pub(super) fn indent(&self) -> usize {
        text::indent(self.text)
    }

    /// The text after at most `margin` blanks.
    pub(super) fn after(&self, margin: usize) -> &'a str {
        &self.text[self.indent().min(margin)..]
    }

    /// The runs that are not blank.
    pub(super) fn inked(&self) -> impl DoubleEndedIterator<Item = &'a Span> + use<'a> {
        self.row
            .spans
            .iter()
            .filter(|span| !span.text.trim().is_empty())
    }

    /// How the last visible character is drawn.
    pub(super) fn last_style(&self) -> Option<Style> {
        self.inked().next_back().map(|span| span.style)
    }

    /// Whether `next` may be the rest of this line, because its first word did not fit in `width`.
    pub(super) fn wraps_to(&self, next: &Self, width: usize) -> bool {
        let word = next.text.split_whitespace().next().unwrap_or_default();
        self.text.width() + 1 + word.width() > width
    }
}

impl AsRef<str> for Line<'_> {
    fn as_ref(&self) -> &str {
        self.text
    }
}
