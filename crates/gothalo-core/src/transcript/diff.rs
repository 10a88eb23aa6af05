//! Diffs as entries carry them: unified hunks, with no file headers and no final line end.

use super::text;

/// A longer change is for the review page, not the chat.
const LINES: usize = 400;
/// The same for a change with very long lines.
const CHARACTERS: usize = 12_000;
/// Unchanged lines shown on each side of an edit.
const CONTEXT: usize = 3;

#[derive(Debug, Clone, Default)]
pub(super) struct Diff {
    pub(super) text: String,
    pub(super) truncated: bool,
}

impl Diff {
    pub(super) fn from_lines<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> Self {
        let mut lines = lines.into_iter();
        let mut whole = String::new();
        for line in lines.by_ref().take(LINES) {
            whole.push_str(line.as_ref());
            whole.push('\n');
        }
        whole.pop();
        let kept = text::cut(&whole, CHARACTERS);
        Self {
            truncated: lines.next().is_some() || kept.len() < whole.len(),
            text: kept.to_owned(),
        }
    }

    /// The hunks of a diff that may start with file headers.
    pub(super) fn unified(diff: &str) -> Self {
        let headers = diff.lines().position(|line| line.starts_with("@@"));
        Self::from_lines(diff.lines().skip(headers.unwrap_or(0)))
    }

    /// The changes to several files, one after another.
    pub(super) fn joined(diffs: impl IntoIterator<Item = Self>) -> Self {
        let diffs: Vec<_> = diffs.into_iter().collect();
        let mut joined = Self::from_lines(diffs.iter().flat_map(|diff| diff.text.lines()));
        joined.truncated |= diffs.iter().any(|diff| diff.truncated);
        joined
    }

    /// A file that is written whole.
    pub(super) fn written(content: &str) -> Self {
        let count = content.lines().count();
        let header = (count > 0).then(|| format!("@@ -0,0 +1,{count} @@"));
        Self::from_lines(header.into_iter().chain(marked('+', content.lines())))
    }

    /// One piece of text replaced by another. Lines are numbered within the piece.
    pub(super) fn replaced(old: &str, new: &str) -> Self {
        if old == new {
            return Self::default();
        }
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let same = |pair: &(&&str, &&str)| pair.0 == pair.1;
        let head = old.iter().zip(&new).take_while(same).count();
        let tail = old[head..]
            .iter()
            .rev()
            .zip(new[head..].iter().rev())
            .take_while(same)
            .count();
        let (first, end) = (head.saturating_sub(CONTEXT), old.len() - tail);
        let lines = std::iter::once(format!("@@ -{0} +{0} @@", first + 1))
            .chain(marked(' ', &old[first..head]))
            .chain(marked('-', &old[head..end]))
            .chain(marked('+', &new[head..new.len() - tail]))
            .chain(marked(' ', old[end..].iter().take(CONTEXT)));
        Self::from_lines(lines)
    }
}

pub(super) fn marked(
    sign: char,
    lines: impl IntoIterator<Item = impl std::fmt::Display>,
) -> impl Iterator<Item = String> {
    lines.into_iter().map(move |line| format!("{sign}{line}"))
}
