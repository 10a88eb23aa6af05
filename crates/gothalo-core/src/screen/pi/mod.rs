//! The screens of pi, as seen in 0.73.1.
//!
//! pi asks for no permissions. Its editor lies between two rules, above a footer that shows how much
//! of the context is used, and a selector takes the editor's place.
//!
//! A paste of over 10 lines is shown as `[paste #N +L lines]` and one of over 1,000 characters as
//! `[paste #N C chars]`. Both are sent whole. Enter straight after a paste submits it. Text that
//! starts with `/` is a command, and text that starts with `!` runs in the shell.

use super::line::Line;
use super::{
    Answer, Focus, Prompt, Reader, Reading, Screen, Step, Unanswerable, menu, process, text,
};

/// The footer is two rows, and extensions add a few.
const MOST_FOOTER_ROWS: usize = 6;
/// The spinner is the last row above the editor but for those of extensions.
const MOST_ROWS_TO_SPINNER: usize = 6;

pub(super) struct Pi;

impl Reader for Pi {
    fn kind(&self) -> &'static str {
        "pi"
    }

    fn runs_as(&self, argv: &[String]) -> bool {
        process::runs(argv, &["pi"], &["pi-coding-agent"])
    }

    fn read(&self, screen: &Screen) -> Reading {
        read(&Line::all(screen)).unwrap_or_default()
    }

    fn step(&self, _prompt: &Prompt, _answer: &Answer) -> Result<Step, Unanswerable> {
        menu::refuse("pi's menus cannot be answered from here.")
    }

    fn holds(&self, draft: &str, text: &str) -> bool {
        let stored = text.replace("\r\n", "\n").replace('\t', "    ");
        let lines = text::line_count(text);
        let size = if lines > 10 {
            format!("+{lines} lines]")
        } else {
            format!("{} chars]", stored.encode_utf16().count())
        };
        let folded = draft
            .strip_prefix("[paste #")
            .and_then(|rest| rest.split_once(' '));
        text::shows(draft, text) || folded.is_some_and(|(_number, shown)| shown == size)
    }
}

fn read(lines: &[Line]) -> Option<Reading> {
    let bottom = lines.iter().rposition(is_rule)?;
    let below = &lines[bottom + 1..];
    let is_usage = |row: &Line| row.text.contains("%/") || row.text.contains("?/");
    let mut footer = below.iter().rev().take(MOST_FOOTER_ROWS);
    // A narrow terminal cuts the usage off, but not the count of tokens before it.
    footer.find(|row| is_usage(row) || row.text.starts_with('↑'))?;
    let Some(top) = lines[..bottom].iter().rposition(is_rule) else {
        return Some(Reading {
            focus: Focus::UnknownDialog,
            ..Reading::default()
        });
    };
    let rows = &lines[top + 1..bottom];
    // The editor's text is never coloured, and a selector marks its choice with an arrow.
    let is_selector = rows.iter().any(|row| {
        row.inked().any(|span| span.style.foreground.is_some())
            || lines[top]
                .last_style()
                .is_some_and(|style| style.foreground.is_none())
                && row.text.trim_start().starts_with("→ ")
    });
    let focus = if is_selector {
        Focus::UnknownDialog
    } else if below[0].text.starts_with("→ ") {
        // Enter would take the highlighted completion.
        Focus::Unknown
    } else {
        let more = |rule: &Line| {
            if rule.text.contains("more") {
                text::SCROLLED
            } else {
                ""
            }
        };
        let rows: Vec<_> = Line::trimmed(rows).iter().map(|row| row.text).collect();
        let draft = [more(&lines[top]), &rows.join("\n"), more(&lines[bottom])].concat();
        Focus::Composer { draft }
    };
    let above = lines[..top].iter().rev().filter(|row| !row.is_blank());
    let busy = above.take(MOST_ROWS_TO_SPINNER).any(|row| {
        let rest = row.after(1).strip_prefix(|c| ('⠁'..='⣿').contains(&c));
        rest.is_some_and(|rest| rest.starts_with(' ') && rest.contains("..."))
    });
    Some(Reading {
        focus,
        busy,
        ..Reading::default()
    })
}

/// A rule of the editor, which says how many rows are hidden when the draft scrolls.
fn is_rule(row: &Line) -> bool {
    row.indent() == 0 && text::is_rule(row.text, '─')
        || row.text.starts_with("─── ↑ ")
        || row.text.starts_with("─── ↓ ")
}
