//! The screen without a dialog: messages, the status row, the message box and the footer.

use super::layout::starts_block;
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

pub(super) fn read(lines: &[Line]) -> Option<Reading> {
    let (above, rows, footer) = ruled(lines).or_else(|| bare(lines))?;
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

/// The conversation, the rows of the message box, and the footer.
type Parts<'a> = (&'a [Line<'a>], &'a [Line<'a>], &'a [Line<'a>]);

fn ruled<'a>(lines: &'a [Line<'a>]) -> Option<Parts<'a>> {
    let mut blocks = (0..lines.len())
        .rev()
        .filter(|&at| starts_block(&lines[at]));
    let (bottom, first, top) = (blocks.next()?, blocks.next()?, blocks.next()?);
    let is_rule = |at: usize| text::is_rule(lines[at].text, '─');
    (is_rule(top) && is_rule(bottom) && first == top + 1)
        .then(|| (&lines[..top], &lines[first..bottom], &lines[bottom + 1..]))
}

/// Older versions draw no rules, and only the footer tells the box from a message already sent.
fn bare<'a>(lines: &'a [Line<'a>]) -> Option<Parts<'a>> {
    let (footer, rest) = lines.split_last()?;
    let known =
        footer.text.ends_with("% context left") || footer.after(2).starts_with("? for shortcuts");
    let first = rest.iter().rposition(starts_block).filter(|_| known)?;
    Some((
        &rest[..first],
        Line::trimmed(&rest[first..]),
        &lines[rest.len()..],
    ))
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
}
