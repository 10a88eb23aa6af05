//! The screen without a dialog: messages, the status row, the message box and the footer.

use super::layout::{split_footer, starts_block};
use crate::screen::line::Line;
use crate::screen::{Focus, Reading, text};

/// What the bullets of tool calls and notices start with, as opposed to those of messages.
const ACTIVITIES: &[&str] = &[
    "Added",
    "Called",
    "Calling",
    "Completed",
    "Deleted",
    "Edited",
    "Explored",
    "Exploring",
    "Questions",
    "Queued",
    "Ran",
    "Running",
    "Started",
    "Updated",
    "Waited",
    "Waiting",
];
/// A status row may be followed by this many bullets, which list queued messages.
const AFTER_STATUS: usize = 2;
/// The status line and the key hints.
const FOOTER_ROWS: usize = 2;

pub(super) fn read(lines: &[Line]) -> Option<Reading> {
    let (above, rows, footer) = parts(lines)?;
    let (first, rest) = rows.split_first()?;
    let (lead, typed) = match first.text.strip_prefix('!') {
        Some(typed) => ("!", typed),
        None => ("", first.text.strip_prefix('›')?),
    };
    // An arrow at the right edge says that the first rows have scrolled out of the box.
    let (lead, typed) = match typed.strip_suffix(" ↑") {
        Some(typed) if !rest.is_empty() => (text::SCROLLED, typed.trim_end()),
        _ => (lead, typed),
    };
    let typed = typed.strip_prefix(' ').unwrap_or(typed);
    let faint = first.inked().count() > 1 && first.inked().skip(1).all(|span| span.style.dim);
    let placeholder = faint || first.row.spans.len() == 1 && typed == "Ask Codex to do anything";
    let rows: Vec<_> = [typed]
        .into_iter()
        .chain(rest.iter().map(|line| line.after(2)))
        .collect();
    let draft = format!(
        "{lead}{}",
        if placeholder {
            String::new()
        } else {
            rows.join("\n")
        }
    );
    // Under a list of completions, Enter would insert one and not send the message.
    let hints = Line::paragraphs(above)
        .next_back()
        .map(text::join)
        .unwrap_or_default();
    let completing = !draft.is_empty() && hints.starts_with("enter") && hints.contains("insert · ");
    let mut blocks = above
        .iter()
        .rev()
        .filter(|line| starts_block(line))
        .take(AFTER_STATUS + 1);
    Some(Reading {
        focus: if completing {
            Focus::Unknown
        } else {
            Focus::Composer { draft }
        },
        busy: blocks.any(is_status),
        permission_mode: text::join(footer)
            .contains("Plan mode")
            .then(|| "plan".to_owned()),
        prose: prose(above),
    })
}

/// Before it asks about the folder, Codex shows its banner and a box with no status line under it.
pub(super) fn is_starting(lines: &[Line]) -> bool {
    parts(lines).is_some_and(|(above, _, footer)| {
        let banner = above
            .iter()
            .rposition(|line| line.text.starts_with("  >_ OpenAI Codex"));
        banner.is_some_and(|at| !above[at..].iter().any(starts_block))
            && text::join(footer) == "? for shortcuts"
    })
}

/// The conversation, the rows of the message box, and the footer.
type Parts<'a> = (&'a [Line<'a>], &'a [Line<'a>], &'a [Line<'a>]);

fn parts<'a>(lines: &'a [Line<'a>]) -> Option<Parts<'a>> {
    ruled(lines)
        .or_else(|| shaded(lines))
        .or_else(|| bare(lines))
}

/// In a terminal that tells its background colour, the box is a shade of that and has no rules. A
/// message already sent is shaded too, with a faint marker, and a menu's highlight is coloured.
fn shaded<'a>(lines: &'a [Line<'a>]) -> Option<Parts<'a>> {
    let first = lines.iter().rposition(starts_block)?;
    let marker = lines[first].inked().next()?;
    let shade = |line: &Line| line.inked().next()?.style.background;
    let inside = |line: &&Line| line.is_blank() || shade(line) == marker.style.background;
    let (rows, footer) = lines[first..].split_at(lines[first..].iter().take_while(inside).count());
    let is_box = marker.style.background.is_some()
        && !marker.style.dim
        && (marker.style.foreground.is_none() || marker.text.starts_with('!'))
        && footer.len() <= FOOTER_ROWS
        && footer.iter().all(|line| shade(line).is_none())
        && split_footer(footer).is_none();
    is_box.then(|| (&lines[..first], Line::trimmed(rows), footer))
}

fn ruled<'a>(lines: &'a [Line<'a>]) -> Option<Parts<'a>> {
    let mut blocks = (0..lines.len())
        .rev()
        .filter(|&at| starts_block(&lines[at]));
    let (bottom, first, top) = (blocks.next()?, blocks.next()?, blocks.next()?);
    let is_rule = |at: usize| text::is_rule(lines[at].text, '─');
    (is_rule(top) && is_rule(bottom) && first == top + 1)
        .then(|| (&lines[..top], &lines[first..bottom], &lines[bottom + 1..]))
}

/// With neither rules nor colours, only the footer tells the box from a message already sent.
fn bare<'a>(lines: &'a [Line<'a>]) -> Option<Parts<'a>> {
    let first = lines.iter().rposition(starts_block)?;
    let gap = lines[first..].iter().rposition(Line::is_blank);
    let (rows, footer) = lines[first..].split_at(gap.map_or(lines.len() - first - 1, |at| at + 1));
    let is_known = |line: &Line| {
        line.text.ends_with("% context left")
            || line.after(2).starts_with("? for shortcuts")
            || line.text.contains(" · ~")
            || line.text.contains(" · /")
    };
    (footer.len() <= FOOTER_ROWS && footer.iter().any(is_known) && split_footer(footer).is_none())
        .then(|| (&lines[..first], Line::trimmed(rows), footer))
}

/// Whether a row is like `• Working (8s • esc to interrupt)`, however much of it fits.
fn is_status(line: &Line) -> bool {
    let timer = line.text.rsplit_once(" (").map_or("", |(_, timer)| timer);
    line.text.starts_with(['•', '◦'])
        && timer.starts_with(|c: char| c.is_ascii_digit())
        && timer.contains("s • e")
}

/// The agent's messages. Tool calls have the same bullet, and a verb that is bold in colour.
pub(super) fn prose(lines: &[Line]) -> Vec<String> {
    let is_message = |first: &Line| {
        let verb = first.text.split(' ').nth(1).unwrap_or_default();
        let bold = first.row.spans.len() == 1
            || first.inked().any(|s| s.style.bold && s.text.contains(verb));
        let notice = is_status(first) || first.text.starts_with("• Model changed to ");
        first.text.starts_with("• ") && !notice && !(bold && ACTIVITIES.contains(&verb))
    };
    let is_trailer = |line: &Line| {
        let row = line.text.trim_start();
        row.starts_with("▸ ") || row.starts_with("└ Tip: ") || row.starts_with("Worked for ")
    };
    let blocks = lines.chunk_by(|_, next| !starts_block(next));
    blocks
        .filter(|block| is_message(&block[0]))
        .map(|block| {
            let rows = block
                .iter()
                .take_while(|line| !is_trailer(line))
                .map(|line| line.after(2));
            rows.collect::<Vec<_>>()
                .join("\n")
                .trim_start_matches('•')
                .trim()
                .to_owned()
        })
        .collect()
}

pub(super) fn holds(draft: &str, pasted: &str) -> bool {
    let characters = pasted.replace("\r\n", "\n").chars().count();
    text::shows(draft, pasted)
        || text::same_ink(draft, &format!("[Pasted Content {characters} chars]"))
        || text::is_picture(pasted)
            && text::after_picture(draft).is_some_and(|rest| rest.trim().is_empty())
}
