//! The model's own questions. Each takes one option, with notes that may stand for free text.

use super::layout::{self, Item, unwrap};
use crate::screen::line::Line;
use crate::screen::{Fingerprint, FormStep, Prompt, PromptKind, menu, text};

/// The option that Codex adds to every question.
const NONE: &str = "None of the above";

/// Reads the question that ends `lines`, and says where it starts.
pub(super) fn read(lines: &[Line], footer: &str) -> Option<(Prompt, usize)> {
    let (lines, typed) = if footer.contains("clear notes") {
        split_notes(lines).map(|(above, notes)| (above, Some(notes)))?
    } else {
        (lines, None)
    };
    let (start, items) = layout::menu(lines, 2)?;
    let head = &lines[..start];
    let mut prompt = Prompt {
        choices: items.iter().map(Item::choice).collect(),
        ..Prompt::default()
    };
    let (top, mut print);
    if footer.contains("enter to submit") {
        top = layout::title(head, |row| place(row).is_some(), |style| style.dim)?;
        let step = place(head[top].after(2))?;
        prompt.kind = PromptKind::SingleChoice;
        prompt.question = unwrap(&head[top + 1..]);
        prompt.form = (step.questions > 1).then_some(step);
        prompt.takes_text = prompt.choices.last()?.label == NONE;
        prompt.typed = typed;
        prompt.choices.push(menu::escape("Cancel"));
        print = vec![format!("{}/{}", step.page, step.questions)];
    } else {
        top = layout::title(
            head,
            |row| row.starts_with("Submit with unanswered"),
            |style| style.bold,
        )?;
        prompt.kind = PromptKind::Review;
        prompt.question = unwrap(&head[top..=top]);
        prompt.detail = unwrap(&head[top + 1..]);
        prompt.choices.push(menu::escape("Go back"));
        print = vec![prompt.question.clone()];
    }
    print.extend(head[top + 1..].iter().map(|line| line.text.to_owned()));
    for item in &items {
        let rows = [&["•"], &item.label[..], &["·"], &item.description[..]].concat();
        print.extend(rows.into_iter().map(str::to_owned));
    }
    prompt.fingerprint = Fingerprint::of(print);
    Some((prompt, top))
}

/// Reads `Question 2/3 (2 unanswered)`.
fn place(row: &str) -> Option<FormStep> {
    let (page, questions) = row
        .strip_prefix("Question ")?
        .split(' ')
        .next()?
        .split_once('/')?;
    Some(FormStep {
        page: page.parse().ok()?,
        questions: questions.parse().ok()?,
    })
}

/// Takes the field for notes off the end. It stands between rules, unless it is shaded.
fn split_notes<'a>(lines: &'a [Line<'a>]) -> Option<(&'a [Line<'a>], String)> {
    let is_rule = |line: &Line| line.indent() == 2 && text::is_rule(line.text, '─');
    let (above, field) = match lines.split_last()? {
        (last, lines) if is_rule(last) => {
            let top = lines.iter().rposition(is_rule)?;
            (&lines[..top], &lines[top + 1..])
        }
        _ => lines.split_at(
            lines
                .iter()
                .rposition(|line| line.text.starts_with("  ›"))?,
        ),
    };
    let (first, rest) = field.split_first()?;
    let typed = first.text.strip_prefix("  ›")?.trim_start();
    let faint = first.last_style().is_some_and(|style| style.dim) || first.row.spans.len() == 1;
    let rows = [typed].into_iter().chain(rest.iter().map(|line| line.text));
    let notes = if faint && typed == "Add notes" {
        String::new()
    } else {
        text::join(rows)
    };
    Some((above, notes))
}
