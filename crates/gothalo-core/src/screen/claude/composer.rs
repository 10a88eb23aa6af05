//! The screen without a dialog: messages, the spinner, the message box and the footer.

use super::layout::is_edge;
use crate::screen::line::Line;
use crate::screen::{Focus, Reading, text};

const MODES: &[(&str, &str)] = &[
    ("bypass permissions on", "bypassPermissions"),
    ("bypasspermissions mode on", "bypassPermissions"),
    ("accept edits on", "acceptEdits"),
    ("acceptedits mode on", "acceptEdits"),
    ("plan mode on", "plan"),
    ("auto mode on", "auto"),
    ("don't ask on", "dontAsk"),
    ("manual mode on", "default"),
    ("default mode on", "default"),
];
const SPINNER: &[char] = &['·', '✢', '✳', '✶', '✻', '✽', '*'];
/// A paste on one line is shown in full up to this many characters.
const LONGEST_SHOWN: usize = 800;

pub(super) fn read(lines: &[Line]) -> Reading {
    let (above, focus, footer) = match find(lines) {
        Some((top, bottom, draft)) => (
            &lines[..top],
            Focus::Composer { draft },
            &lines[bottom + 1..],
        ),
        // The transcript view hides a dialog, and says so in its footer.
        None if lines
            .iter()
            .rev()
            .take(2)
            .any(|line| line.text.to_lowercase().contains("dialog waiting")) =>
        {
            (lines, Focus::UnknownDialog, &[][..])
        }
        None => (lines, Focus::Unknown, &[][..]),
    };
    let footer: Vec<_> = footer.iter().map(|line| line.text.to_lowercase()).collect();
    let mode = |row: &String| MODES.iter().find(|(phrase, _)| row.contains(phrase));
    Reading {
        focus,
        busy: spins(above) || footer.iter().any(|row| row.contains("esc to interrupt")),
        permission_mode: footer
            .iter()
            .rev()
            .find_map(mode)
            .map(|(_, mode)| (*mode).to_owned()),
        prose: prose(above),
    }
}

/// The rows of the message box's two rules, and its draft.
fn find(lines: &[Line]) -> Option<(usize, usize, String)> {
    let bottom = lines.iter().rposition(is_edge)?;
    let top = lines[..bottom].iter().rposition(is_edge)?;
    let (first, rest) = lines[top + 1..bottom].split_first()?;
    // A dialog's text starts in the second column, and the footer's in the third.
    let is_dialog = |line: &Line| line.indent() == 1 || line.text.starts_with(['●', '⏺', '╌']);
    if rest
        .iter()
        .any(|line| !line.is_blank() && line.indent() < 2)
        || lines[bottom..].iter().any(is_dialog)
    {
        return None;
    }
    let (lead, typed) = match first
        .text
        .split_at_checked(first.text.chars().next().map_or(0, char::len_utf8))?
    {
        _ if lines[top].text.contains(" ↑ ") => (text::SCROLLED, first.after(2)),
        ("❯" | ">", typed) => ("", typed),
        ("!", typed) => ("!", typed),
        _ => return None,
    };
    let typed = typed.strip_prefix(' ').unwrap_or(typed);
    let mut draft = lead.to_owned();
    if !is_placeholder(first, typed) {
        let rows: Vec<_> = [typed]
            .into_iter()
            .chain(rest.iter().map(|line| line.after(2)))
            .collect();
        draft.push_str(&rows.join("\n"));
    }
    Some((top, bottom, draft))
}

/// A placeholder or suggestion is faint, but for the cursor on its first letter. Plain text leaves
/// only its wording to go by.
fn is_placeholder(line: &Line, typed: &str) -> bool {
    if line.row.spans.len() == 1 {
        let example = typed.starts_with("Try \"") && typed.ends_with(['"', '…']);
        return example || typed == "Press up to edit queued messages";
    }
    let (faint, plain): (Vec<_>, Vec<_>) = line.inked().partition(|span| span.style.dim);
    let plain = plain.iter().filter(|span| !span.style.inverse);
    !faint.is_empty()
        && plain
            .flat_map(|span| text::ink(&span.text))
            .all(|c| "❯>!│".contains(c))
}

/// Whether the last thing in the conversation is the spinner, as in `✻ Frosting… (8s)`. A finished
/// turn leaves the same glyph without the ellipsis.
fn spins(lines: &[Line]) -> bool {
    let last = lines
        .iter()
        .rfind(|line| !line.is_blank() && line.indent() == 0 && !line.text.starts_with(['❯', '>']));
    let status = last.and_then(|line| line.text.strip_prefix(SPINNER));
    status.is_some_and(|status| status.contains('…') || status.contains("esc to interrupt"))
}

/// The agent's messages. Tool calls have the same bullet, but a result under them or arguments.
pub(super) fn prose(lines: &[Line]) -> Vec<String> {
    let is_tool = |rows: &[Line]| {
        let first = rows[0].text.trim_start_matches(['●', '⏺', ' ']);
        let call = first.split_once('(').is_some_and(|(name, _)| {
            name.starts_with(|c: char| c.is_ascii_uppercase())
                && name.chars().all(char::is_alphanumeric)
        });
        let mut words = first.split(' ');
        let tally = matches!(words.next(), Some("Read" | "Ran"))
            && words.next().is_some_and(|n| n.parse::<u32>().is_ok());
        call || tally && rows.len() == 1
            || rows
                .iter()
                .any(|line| line.text.trim_start().starts_with('⎿'))
    };
    // Notices stand at the right edge, further in than any list or code.
    let is_notice = |rows: &[Line]| {
        rows.len() == 1
            && (rows[0].text.ends_with("/effort") || rows[0].text.contains("ctrl+g to edit"))
    };
    let blocks = lines.chunk_by(|_, next| next.is_blank() || next.indent() > 0);
    blocks
        .filter(|block| block[0].text.starts_with(['●', '⏺']))
        .filter_map(|block| {
            let paragraphs =
                Line::paragraphs(block).take_while(|rows| !is_tool(rows) && !is_notice(rows));
            let paragraphs = paragraphs.map(|rows| {
                rows.iter()
                    .map(|line| line.after(2))
                    .collect::<Vec<_>>()
                    .join("\n")
            });
            let message = paragraphs.collect::<Vec<_>>().join("\n\n");
            let message = message.trim_start_matches(['●', '⏺']).trim();
            (!message.is_empty()).then(|| message.to_owned())
        })
        .collect()
}

pub(super) fn holds(draft: &str, pasted: &str) -> bool {
    holds_text(draft, pasted) || holds_pictures(draft, pasted)
}

/// Each line that is a picture's path becomes a label at the start, and the other lines follow.
fn holds_pictures(draft: &str, pasted: &str) -> bool {
    let (pictures, mut others): (Vec<_>, Vec<_>) = pasted
        .lines()
        .partition(|line| line.trim_start().starts_with('/') && text::is_picture(line));
    others.retain(|line| !line.trim().is_empty());
    let rest = (pictures.iter()).try_fold(draft, |rest, _| text::after_picture(rest));
    !pictures.is_empty() && rest.is_some_and(|rest| holds_text(rest, &others.join("\n")))
}

fn holds_text(draft: &str, pasted: &str) -> bool {
    if text::shows(draft, pasted) {
        return true;
    }
    let draft = text::join([draft]);
    let Some(label) = draft
        .strip_prefix("[Pasted text #")
        .and_then(|rest| rest.strip_suffix(']'))
    else {
        return false;
    };
    let breaks = text::line_count(pasted) - 1;
    match label.trim_start_matches(|c: char| c.is_ascii_digit()) {
        "" => breaks == 0 && pasted.encode_utf16().count() > LONGEST_SHOWN,
        count => count.trim_end_matches('s') == format!(" +{breaks} line"),
    }
}
