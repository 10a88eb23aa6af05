//! The lines of a patch.
//!
//! gix finds the changed lines. They are written here because its own writer leaves out the name of
//! the enclosing function, and cannot stop at a size while it goes on counting.

use std::ops::Range;

use gix::bstr::ByteSlice;
use gix::diff::blob::{Algorithm, Hunk, InternedInput, Token, diff_with_slider_heuristics};

use crate::patch::Patch;

/// Unchanged lines on each side of a change.
const CONTEXT: u32 = 3;

/// The most bytes of the enclosing function's line that git puts after a hunk's numbers.
const HEADING: usize = 80;

impl Patch {
    /// Adds the differences between two texts, each given with its label.
    pub(crate) fn hunks(&mut self, old: (&str, &[u8]), new: (&str, &[u8])) {
        if old.1 == new.1 {
            return;
        }
        for (sign, label) in [("---", old.0), ("+++", new.0)] {
            // The tab tells `patch` where a name with spaces ends.
            let end = if label.contains(' ') { "\t" } else { "" };
            self.line(format_args!("{sign} {label}{end}"));
        }
        let input = InternedInput::new(old.1, new.1);
        let diff = diff_with_slider_heuristics(Algorithm::Myers, &input);
        self.additions += diff.count_additions() as usize;
        self.deletions += diff.count_removals() as usize;

        let old = |range| lines(&input, &input.before, range);
        let new = |range| lines(&input, &input.after, range);
        let changes: Vec<Hunk> = diff.hunks().collect();
        let (mut heading, mut searched) = ("".into(), 0);
        for group in changes.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
            if self.cut {
                return;
            }
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let lead = CONTEXT.min(first.before.start);
            let trail = CONTEXT.min(input.before.len() as u32 - last.before.end);
            let before = first.before.start - lead..last.before.end + trail;
            let after = first.after.start - lead..last.after.end + trail;

            let mut above = old(searched..before.start).rev();
            heading = above.find_map(as_heading).unwrap_or(heading);
            searched = before.start;
            self.line(format_args!(
                "@@ -{} +{} @@{heading}",
                span(&before),
                span(&after)
            ));

            let mut next = before.start;
            for change in group {
                self.lines(b" ", old(next..change.before.start));
                self.lines(b"-", old(change.before.clone()));
                self.lines(b"+", new(change.after.clone()));
                next = change.before.end;
            }
            self.lines(b" ", old(next..before.end));
        }
    }

    fn lines<'a>(&mut self, sign: &[u8], lines: impl Iterator<Item = &'a [u8]>) {
        for line in lines {
            let end: &[u8] = match line.last() {
                Some(b'\n') => b"",
                _ => b"\n\\ No newline at end of file\n",
            };
            self.push(&[sign, line, end]);
        }
    }
}

fn lines<'a>(
    input: &'a InternedInput<&[u8]>,
    side: &'a [Token],
    range: Range<u32>,
) -> impl DoubleEndedIterator<Item = &'a [u8]> {
    let tokens = &side[range.start as usize..range.end as usize];
    tokens.iter().map(|token| input.interner[*token])
}

fn span(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// Git's default rule for a line that begins a function: it starts as an identifier does.
fn as_heading(line: &[u8]) -> Option<String> {
    let first = *line.first()?;
    if !first.is_ascii_alphabetic() && first != b'_' && first != b'$' {
        return None;
    }
    let start = line[..line.len().min(HEADING)].trim_end_with(|it| " \t\r\n".contains(it));
    Some(format!(
        " {}",
        ByteSlice::utf8_chunks(start).next()?.valid()
    ))
}
