//! Approvals, the offer to implement a plan, folder trust, and other menus.

use super::layout::{self, unwrap};
use crate::screen::line::Line;
use crate::screen::{Fingerprint, Meaning, Prompt, PromptKind, menu};

const TITLES: &[&str] = &[
    "Would you like to ",
    "Do you want to approve ",
    "Implement this plan?",
    "Folder access",
    "Do you trust the ",
];
const ALLOW_ONCE: &[&str] = &[
    "yes, proceed",
    "yes, just this once",
    "yes, implement this plan",
];
/// A yes that holds one of these reaches past the action on screen.
const LASTING: &[&str] = &[
    "ask again",
    "always",
    "session",
    "conversation",
    "in the future",
    "this turn",
];

/// Reads the dialog that ends `lines`, and says where it starts.
pub(super) fn read(lines: &[Line], footer: &str) -> Option<(Prompt, usize)> {
    let (start, items) = layout::menu(lines, 0)?;
    let head = &lines[..start];
    let is_title = |row: &str| TITLES.iter().any(|title| row.starts_with(title));
    // A message may start like a title, but the options of another menu do not start like these.
    let approves = ["Yes", "Trust"]
        .iter()
        .any(|word| items[0].label[0].starts_with(word));
    let known = layout::title(head, is_title, |style| style.bold).filter(|_| approves);
    let top = known.or_else(|| menu_title(head).filter(|_| !approves))?;
    let (title, body) = split_title(&head[top..]);
    let mut prompt = Prompt {
        question: unwrap(title),
        ..Prompt::default()
    };
    prompt.kind = known.map_or(PromptKind::Menu, |_| kind(&prompt.question));
    let mut shown = Vec::new();
    match prompt.kind {
        PromptKind::Shell => prompt.detail = command(body)?,
        PromptKind::Edit | PromptKind::Plan => {
            let listed = |line: &Line| {
                line.text
                    .trim_start()
                    .starts_with(|c: char| c.is_ascii_digit())
            };
            // Older versions list the diff in the dialog, and what is above is an earlier edit.
            if !body.iter().any(listed) {
                shown = proposal(&head[..top], prompt.kind);
                prompt.detail_cut = shown.is_empty();
            }
            if shown.first().is_some_and(|row| row.starts_with("Added ")) {
                prompt.kind = PromptKind::Write;
            }
            prompt.detail_cut |= shown.pop_if(|row| row.trim() == "+ Show details").is_some();
            let rows = shown
                .iter()
                .copied()
                .chain([""])
                .chain(body.iter().map(|line| line.after(2)));
            prompt.detail = rows.collect::<Vec<_>>().join("\n").trim().to_owned();
        }
        _ => {
            prompt.detail = Line::paragraphs(body)
                .map(unwrap)
                .collect::<Vec<_>>()
                .join("\n\n")
        }
    }
    if prompt.question.starts_with("Folder access") {
        let folder = title[1..]
            .iter()
            .map(|line| line.after(2))
            .collect::<String>();
        let (question, rest) = prompt.detail.split_once("? ")?;
        (prompt.question, prompt.detail) = (format!("{question}?"), format!("{folder}\n\n{rest}"));
    }
    prompt.detail_cut |= body.iter().any(|line| line.after(2).starts_with("[… "));
    for item in &items {
        let mut choice = item.choice();
        choice.meaning = meaning(prompt.kind, &choice.label);
        prompt.choices.push(choice);
    }
    let refusable = prompt
        .choices
        .iter()
        .any(|choice| choice.meaning == Meaning::Decline);
    if !refusable
        && ["esc back", "esc to "]
            .iter()
            .any(|hint| footer.contains(hint))
    {
        prompt.choices.push(menu::escape("Cancel"));
    }
    // Descriptions are left out, because a narrow pane drops them.
    let labels = items
        .iter()
        .flat_map(|item| ["•"].into_iter().chain(item.label.iter().copied()));
    let rows = head[top..].iter().map(|line| line.text);
    prompt.fingerprint = Fingerprint::of(shown.into_iter().chain(rows).chain(labels));
    Some((prompt, top))
}

/// The title of a menu that is not known: the nearest bold row, or else the nearest paragraph.
fn menu_title(head: &[Line]) -> Option<usize> {
    let end = head.iter().rposition(|line| !line.is_blank())?;
    let start = head
        .iter()
        .rposition(layout::starts_block)
        .map_or(0, |at| at + 1);
    let is_bold =
        |at: &usize| !head[*at].is_blank() && head[*at].inked().all(|span| span.style.bold);
    let within = (start..=end)
        .rfind(is_bold)
        .or((start <= end).then_some(end))?;
    let blank = head[start..within].iter().rposition(Line::is_blank);
    Some(blank.map_or(start, |at| start + at + 1))
}

/// A title runs to its question mark or the end of its paragraph.
fn split_title<'a>(head: &'a [Line<'a>]) -> (&'a [Line<'a>], &'a [Line<'a>]) {
    let rows = head.iter().take_while(|line| !line.is_blank()).count();
    let asks = head[..rows]
        .iter()
        .position(|line| line.text.ends_with('?'));
    let (title, body) = head.split_at(asks.map_or(rows, |at| at + 1));
    (title, Line::trimmed(body))
}

fn kind(title: &str) -> PromptKind {
    match title {
        "Would you like to run the following command?" => PromptKind::Shell,
        "Would you like to make the following edits?" => PromptKind::Edit,
        "Implement this plan?" => PromptKind::Plan,
        _ if title.starts_with("Folder access") || title.starts_with("Do you trust") => {
            PromptKind::Trust
        }
        _ => PromptKind::Permission,
    }
}

/// The command, then the fields above it. Its wraps look like its own line ends and are kept, since
/// joining two commands would make the second look like a harmless argument.
fn command(body: &[Line]) -> Option<String> {
    let (fields, rows) = body.split_at(body.iter().position(|line| line.text.starts_with("  $ "))?);
    let mut detail = String::new();
    for line in rows {
        if !detail.is_empty() && !layout::is_hyphenated(&detail) {
            detail.push('\n');
        }
        detail.push_str(line.after(2));
    }
    let fields: Vec<_> = Line::paragraphs(fields).map(unwrap).collect();
    Some(
        format!("{}\n\n{}", detail.strip_prefix("$ ")?, fields.join("\n"))
            .trim_end()
            .to_owned(),
    )
}

/// The diff or plan that a dialog is about, which is the last thing in the conversation.
fn proposal<'a>(above: &[Line<'a>], kind: PromptKind) -> Vec<&'a str> {
    let Some((first, rest)) = above[layout::last_block(above)..].split_first() else {
        return Vec::new();
    };
    let heading = first.text.strip_prefix("• ").unwrap_or_default();
    let mut rows = Line::trimmed(rest);
    if let [plan @ .., last] = rows
        && last.after(2).starts_with("Worked for ")
    {
        rows = Line::trimmed(plan);
    }
    let rows = rows.iter().map(|line| line.after(2));
    match (kind, heading.split(' ').next()) {
        (PromptKind::Plan, _) if heading == "Proposed Plan" => rows.collect(),
        (PromptKind::Edit, Some("Edited" | "Added" | "Deleted")) => {
            [heading].into_iter().chain(rows).collect()
        }
        _ => Vec::new(),
    }
}

fn meaning(kind: PromptKind, label: &str) -> Meaning {
    let label = label.to_lowercase();
    let label = label.strip_suffix(" (y)").unwrap_or(&label);
    match label.split([',', ' ']).next() {
        _ if kind == PromptKind::Menu => Meaning::Other,
        Some("no") => Meaning::Decline,
        Some("yes" | "trust") if kind == PromptKind::Trust => Meaning::AllowAlways,
        Some("back" | "quit") if kind == PromptKind::Trust => Meaning::Decline,
        Some("yes") if LASTING.iter().any(|word| label.contains(word)) => Meaning::AllowAlways,
        _ if ALLOW_ONCE.contains(&label) => Meaning::AllowOnce,
        _ => Meaning::Other,
    }
}
