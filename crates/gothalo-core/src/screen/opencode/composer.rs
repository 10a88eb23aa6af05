//! The message box.
//!
//! A paste of three lines or more, or of over 150 characters, is trimmed and shown as
//! `[Pasted ~N lines]`, and is sent whole. Enter straight after a paste submits it. A paste that is
//! only the path of an image becomes an attachment. A pasted `!` is text, whereas a typed one turns
//! the box into a shell prompt. Text that starts with `/` or ends in `@word` opens a list of
//! completions, and Enter then takes the highlighted one instead of sending.

use super::layout::Layout;
use crate::screen::line::Line;
use crate::screen::{Focus, text};

/// The fewest rows at which the composer or a dialog's field scrolls.
const SCROLLS_AT: usize = 6;
const PLACEHOLDERS: [&str; 2] = ["Ask anything… \"", "Ask anything... \""];

pub(super) fn read(layout: &Layout) -> Focus {
    let lines = Line::all(&layout.panel);
    // Completions have a border on both sides, and may lie over the panel of an old message.
    let is_offer = |row: &Line| row.text.ends_with('┃');
    let end = lines.iter().rposition(is_offer).map_or(0, |last| last + 1);
    let (covered, lines) = lines.split_at(end);
    let top_offer = covered.iter().rev().take_while(|row| is_offer(row)).last();
    // What is left is a blank row, the draft, a blank row, then the agent and model.
    let first = lines.iter().position(Line::is_blank);
    let last = lines.iter().rposition(Line::is_blank);
    let Some((first, last)) = first.zip(last).filter(|(first, last)| first < last) else {
        return Focus::Unknown;
    };
    let rows = Line::trimmed(&lines[first..last]);
    let margin = lines.get(last + 1).map_or(0, Line::indent);
    let rows: Vec<_> = rows.iter().map(|row| row.after(margin)).collect();
    let mut draft = rows.join("\n");
    if PLACEHOLDERS.iter().any(|start| draft.starts_with(start)) {
        draft.clear();
    }
    let runs_shell = lines
        .get(last + 1)
        .is_none_or(|row| row.text.trim() == "Shell");
    let offered = top_offer.and_then(|row| row.text.split_whitespace().next());
    let completes = offered.is_some_and(|word| word != draft || !draft.starts_with('/'));
    if runs_shell || completes {
        return Focus::Unknown;
    }
    Focus::Composer { draft }
}

pub(super) fn is_busy(layout: &Layout) -> bool {
    layout.below.rows.iter().any(|row| {
        row.text.contains(['■', '⬝'])
            || row.text.contains("esc interrupt")
            || row.text.contains("again to interrupt")
    })
}

pub(super) fn holds(draft: &str, text: &str) -> bool {
    let lines = text::line_count(text.trim());
    shows(draft, text)
        || (lines >= 3 || text.trim().encode_utf16().count() > 150)
            && draft == format!("[Pasted ~{lines} lines]")
        || draft == "[Image 1]" && text::is_picture(text)
}

/// Whether a text field that reads `shown` holds `text`. A full one shows only the end.
pub(super) fn shows(shown: &str, text: &str) -> bool {
    let ink = |text| text::ink(text).collect::<String>();
    text::same_ink(shown, text)
        || shown.lines().count() >= SCROLLS_AT && ink(text).ends_with(&ink(shown))
}
