//! Dialogs that ask for leave: to use a tool, to carry out a plan, or to trust a folder.

use super::body::{self, Body};
use super::layout::{Dialog, Item, is_fence};
use crate::screen::line::Line;
use crate::screen::{Choice, Fingerprint, Meaning, Prompt, PromptKind, menu, text};

const ALLOW_ONCE: &[&str] = &[
    "yes",
    "yes, manually approve edits",
    "yes, and manually approve edits",
];
/// A yes that holds one of these reaches past the action on screen.
const LASTING: &[&str] = &[
    "always",
    "ask again",
    "session",
    "auto mode",
    "auto-accept",
    "accept edits",
    "allow all",
    "allow reading",
    "bypass",
    "from this project",
];
/// The refusals that end a menu, and so show that all of it has been drawn.
const LAST_OPTIONS: &[&str] = &[
    "No",
    "No (esc)",
    "No, exit",
    "No, keep planning",
    "No, and tell Claude what to do differently",
    "No, and tell Claude what to do differently (esc)",
];
/// The row that stands for a diff until it has been worked out. The menu is already there, but
/// nobody could tell what a yes would allow.
const LOADING: &str = "…";
const QUESTIONS: &[&str] = &["Do you want to", "Would you like to"];
const PLAN_FIELD: &str = "Tell Claude what to change";
const PLAN_FIELD_HINT: &str = "shift+tab to approve with this feedback";

pub(super) fn read(dialog: &Dialog) -> Option<Prompt> {
    let label = |item: &Item| {
        let width = dialog.width.saturating_sub(item.entry.column + 1);
        text::unwrap(&item.entry.rows, width)
    };
    let labels: Vec<String> = dialog.items.iter().map(label).collect();
    let ended = dialog.numbered && LAST_OPTIONS.contains(&labels.last()?.as_str());
    let is_loading = dialog.head.iter().any(|line| line.text == LOADING);
    if dialog.footer.is_empty() && !ended || dialog.on_button || is_loading {
        return None;
    }
    let trust = labels
        .iter()
        .any(|label| label.contains("I trust this folder"))
        || dialog.head[0].text.contains("trust the files");
    let (mut prompt, mut print) = if trust {
        notice(dialog, PromptKind::Trust)?
    } else if dialog.numbered && labels[0].starts_with("Yes") && !dialog.hints("to select") {
        request(dialog).or_else(|| notice(dialog, PromptKind::Menu))?
    } else {
        notice(dialog, PromptKind::Menu)?
    };
    let is_tool = !matches!(
        prompt.kind,
        PromptKind::Trust | PromptKind::Menu | PromptKind::Plan
    );
    let amendable = is_tool && is_amendable(dialog);
    for (item, label) in dialog.items.iter().zip(labels) {
        let mut choice = Choice {
            index: item.entry.number,
            selected: item.entry.selected,
            meaning: meaning(prompt.kind, &label),
            label,
            ..Choice::default()
        };
        let field = match prompt.kind {
            PromptKind::Plan => plan_field(&mut choice),
            _ if amendable => amendment(&mut choice, dialog),
            _ => None,
        };
        if let Some(typed) = field {
            print.push(format!("{}. {}", choice.index, choice.label));
            choice.description = Some(typed.clone()).filter(|typed| !typed.is_empty());
            if choice.selected {
                prompt.typed = Some(typed);
            }
        } else {
            print.push(format!("{}. {}", choice.index, item.entry.rows.join("\n")));
        }
        prompt.choices.push(choice);
    }
    let refusable = prompt.choices.iter().any(|c| c.meaning == Meaning::Decline);
    prompt.takes_text = amendable && refusable || prompt.choices.iter().any(|c| c.opens_text);
    if !refusable && (prompt.kind.is_permission() || dialog.hints("esc to")) {
        let label = if prompt.kind.is_permission() {
            "No"
        } else {
            "Cancel"
        };
        prompt.choices.push(menu::escape(label));
    }
    prompt.fingerprint = Fingerprint::of(print.iter().flat_map(|rows| rows.lines()));
    Some(prompt)
}

/// A title and some paragraphs. Returns the prompt so far, and the rows of its fingerprint.
fn notice(dialog: &Dialog, kind: PromptKind) -> Option<(Prompt, Vec<String>)> {
    if !dialog.whole || dialog.head.iter().any(|line| text::is_rule(line.text, '╌')) {
        return None;
    }
    // A narrow pane drops the address of this link, so it is left out.
    let mut head = dialog.head.to_vec();
    for line in &mut head {
        line.text = line
            .text
            .split("Learn more")
            .next()
            .unwrap_or_default()
            .trim_end();
    }
    let paragraphs: Vec<_> = Line::paragraphs(&head).collect();
    let width = dialog.width.saturating_sub(2);
    let mut texts: Vec<_> = paragraphs
        .iter()
        .map(|rows| text::unwrap(*rows, width))
        .collect();
    let asks = texts.iter().position(|text| text.contains('?'));
    let prompt = Prompt {
        kind,
        question: (!texts.is_empty()).then(|| texts.remove(asks.unwrap_or(0)))?,
        detail: texts.join("\n\n"),
        ..Prompt::default()
    };
    Some((
        prompt,
        paragraphs
            .concat()
            .iter()
            .map(|line| line.text.to_owned())
            .collect(),
    ))
}

/// A title, a command, diff or plan, any warnings, and the question.
fn request(dialog: &Dialog) -> Option<(Prompt, Vec<String>)> {
    let (context, asked) = split_question(dialog.head)?;
    let question = text::unwrap(asked, dialog.width.saturating_sub(2));
    let (title, context) = if dialog.whole {
        split_title(context)
    } else {
        (String::new(), context)
    };
    let kind = kind(&title, &question);
    let (intro, inside, notes) = split_fences(context, dialog.whole, kind);
    let fenced = inside.is_some();
    let mut inside = inside.unwrap_or_default().to_vec();
    let mut cut = title.is_empty() || inside.iter().chain(notes).any(body::is_fold);
    if kind == PromptKind::Plan {
        for line in &mut inside {
            // The arrow of a plan that scrolls stands alone at the right edge.
            if let Some(rest) = line
                .text
                .strip_suffix(['↑', '↓'])
                .filter(|rest| rest.ends_with(' '))
            {
                (line.text, cut) = (rest.trim_end(), true);
            }
        }
    }
    let body = match kind {
        _ if !fenced => Body::default(),
        PromptKind::Plan => body::verbatim(&inside),
        PromptKind::Edit | PromptKind::Write => {
            body::listing(&inside, dialog.width, !title.starts_with("Create"))
        }
        _ => body::command(&inside, dialog.width),
    };
    let paragraph = |rows: &[Line]| text::unwrap(rows, dialog.width.saturating_sub(2));
    let (subtitle, origin) = (paragraph(intro), title.split_once(" · "));
    let origin = origin.map_or(String::new(), |(_, origin)| format!("({origin})"));
    let parts = match kind {
        _ if !fenced => {
            cut |= intro.iter().any(body::is_fold);
            vec![body::verbatim(intro).text, origin]
        }
        PromptKind::Plan => vec![body.text],
        PromptKind::Shell => vec![body.text, text::join([subtitle, origin]), paragraph(notes)],
        PromptKind::Permission => vec![title.clone(), subtitle, body.text, paragraph(notes)],
        _ => vec![text::join([subtitle, origin]), body.text, paragraph(notes)],
    };
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    let rows = [
        body::verbatim(intro).rows,
        body.rows,
        body::verbatim(notes).rows,
    ];
    let print = [title.as_str()]
        .into_iter()
        .chain(rows.concat())
        .chain(asked.iter().map(|line| line.text));
    let prompt = Prompt {
        kind,
        question,
        detail: parts.join("\n\n"),
        detail_cut: cut,
        ..Prompt::default()
    };
    Some((prompt, print.map(str::to_owned).collect()))
}

/// Takes the title off the start of a dialog's head.
fn split_title<'a>(head: &'a [Line<'a>]) -> (String, &'a [Line<'a>]) {
    /// The first words of the titles of two words.
    const WRAPS: &[&str] = &["Bash", "Create", "Edit", "Overwrite", "Read", "Tool"];
    // In a narrow pane, the title and the name of the subagent that asks wrap side by side.
    if let [first, second, rest @ ..] = head
        && let Some((word, origin)) = first.text.split_once('·')
        && WRAPS.contains(&word.trim())
        && let Some((next, more)) = second.text.trim_start().split_once(' ')
    {
        return (text::join([word, next, "·", origin, more]), rest);
    }
    let (title, rest) = head.split_at(head.len().min(1));
    (text::join(title), rest)
}

/// Takes the question off the end of a dialog's head.
fn split_question<'a>(head: &'a [Line<'a>]) -> Option<(&'a [Line<'a>], &'a [Line<'a>])> {
    let margin = head.last()?.indent();
    let is_text = |line: &&Line| {
        let ruled = text::is_rule(line.text, '╌') || text::is_rule(line.text, '─');
        !line.is_blank() && !ruled && line.indent() == margin
    };
    let start = head.len() - head.iter().rev().take_while(is_text).count();
    let opens = |line: &Line| {
        QUESTIONS
            .iter()
            .any(|q| line.text.trim_start().starts_with(q))
    };
    let opening = head[start..].iter().rposition(opens).map(|at| start + at);
    let asks = head
        .last()?
        .text
        .ends_with('?')
        .then_some(start.max(1).min(head.len() - 1));
    Some(head.split_at(opening.or(asks)?))
}

/// The rows above, between and below the fences. Older versions draw none.
fn split_fences<'a>(
    context: &'a [Line<'a>],
    whole: bool,
    kind: PromptKind,
) -> (&'a [Line<'a>], Option<&'a [Line<'a>]>, &'a [Line<'a>]) {
    // A plan has a rule of its own above the question, and in full-screen mode both are inset.
    let is_rule = |line: &Line| kind == PromptKind::Plan && text::is_rule(line.text, '─');
    let (context, margin) = match context.split_last() {
        Some((rule, above)) if is_rule(rule) => (above, rule.indent()),
        _ => (context, 0),
    };
    let fence = |line: &Line| is_fence(line, margin);
    let (Some(first), Some(last)) = (
        context.iter().position(fence),
        context.iter().rposition(fence),
    ) else {
        return (context, None, &[]);
    };
    match (first < last, whole) {
        (true, _) => (
            &context[..first],
            Some(&context[first + 1..last]),
            &context[last + 1..],
        ),
        (false, true) => (&context[..first], Some(&context[first + 1..]), &[]),
        (false, false) => (&[], Some(&context[..last]), &context[last + 1..]),
    }
}

fn kind(title: &str, question: &str) -> PromptKind {
    let titled = |titles: &[&str]| titles.iter().any(|start| title.starts_with(start));
    if titled(&["Bash command", "PowerShell command"]) {
        PromptKind::Shell
    } else if titled(&["Edit file", "Edit notebook"]) || question.contains("make this edit") {
        PromptKind::Edit
    } else if titled(&["Create file", "Overwrite file", "Write file"])
        || question.starts_with("Do you want to create")
        || question.starts_with("Do you want to overwrite")
    {
        PromptKind::Write
    } else if titled(&["Read file"]) {
        PromptKind::Read
    } else if titled(&["Ready to code", "Exit plan mode"])
        || question.ends_with("Would you like to proceed?")
    {
        PromptKind::Plan
    } else {
        PromptKind::Permission
    }
}

fn meaning(kind: PromptKind, label: &str) -> Meaning {
    let label = label.to_lowercase();
    match label.split([',', ' ']).next() {
        Some("no") => Meaning::Decline,
        Some("yes") if kind == PromptKind::Trust => Meaning::AllowAlways,
        Some("yes") if LASTING.iter().any(|word| label.contains(word)) => Meaning::AllowAlways,
        _ if kind.is_permission() && ALLOW_ONCE.contains(&label.as_str()) => Meaning::AllowOnce,
        _ => Meaning::Other,
    }
}

/// Whether Tab turns Yes and No into text fields. The hint for it shows only while one of the two
/// is highlighted and not yet a field; otherwise a cursor, or the bare hint for Esc, tells.
fn is_amendable(dialog: &Dialog) -> bool {
    let bare = dialog.footer.ends_with("esc to cancel") && !dialog.hints("enter to");
    dialog.hints("to amend")
        || bare && dialog.head.iter().any(|line| is_fence(line, 0))
        || dialog.items.iter().any(has_cursor)
}

fn has_cursor(item: &Item) -> bool {
    let mut spans = item.lines.iter().flat_map(|line| &line.row.spans);
    spans.any(|span| span.style.inverse)
}

/// If this Yes or No has become a text field, restores its label and returns what it holds.
fn amendment(choice: &mut Choice, dialog: &Dialog) -> Option<String> {
    let (word, rest) = choice.label.split_once(',')?;
    let placeholder = match word {
        "Yes"
            if choice.index == 1
                && (choice.meaning != Meaning::AllowAlways || has_cursor(&dialog.items[0])) =>
        {
            "and tell Claude what to do next"
        }
        "No" if choice.index as usize == dialog.items.len() => {
            "and tell Claude what to do differently"
        }
        _ => return None,
    };
    let typed = Some(rest.trim()).filter(|rest| !rest.starts_with(placeholder));
    if typed.is_none() && !choice.selected || choice.selected && dialog.hints("to amend") {
        return None;
    }
    let typed = typed.unwrap_or_default().to_owned();
    if word == "Yes" {
        // With text from the desk, it would tell the agent more than yes.
        choice.meaning = if typed.is_empty() {
            Meaning::AllowOnce
        } else {
            Meaning::Other
        };
    }
    choice.label = word.to_owned();
    Some(typed)
}

/// If this is the plan's field for feedback, restores its label and returns what it holds.
fn plan_field(choice: &mut Choice) -> Option<String> {
    let hinted = choice
        .label
        .strip_suffix(PLAN_FIELD_HINT)
        .map(str::trim_end);
    let shown = hinted.unwrap_or(&choice.label);
    let empty = [PLAN_FIELD, "Type here to tell Claude what to change"].contains(&shown);
    let typed = if empty { "" } else { hinted? }.to_owned();
    (choice.label, choice.meaning, choice.opens_text) =
        (PLAN_FIELD.to_owned(), Meaning::Other, true);
    Some(typed)
}
