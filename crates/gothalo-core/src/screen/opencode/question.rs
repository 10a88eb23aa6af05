//! The question tool: one question, or a form with a tab for each and a review page.

use unicode_width::UnicodeWidthStr;

use super::layout::{Layout, mend};
use crate::screen::line::Line;
use crate::screen::{Choice, Colour, Fingerprint, FormStep, Prompt, PromptKind, Style, menu};

/// The label of the last option, and the placeholder of its field.
const OWN: &str = "Type your own answer";
/// The title that version 2 puts above the tool's questions.
const TITLE: &str = "Questions";
/// The words of the key hints, which a narrow terminal spreads over two rows in any order.
const HINTS: [&str; 13] = [
    "⇆", "tab", "↑↓", "select", "enter", "submit", "confirm", "toggle", "done", "esc", "dismiss",
    "cancel", "close",
];
/// Rows indented this far belong to the option above them.
const UNDER_OPTION: usize = 3;

/// Whether a row holds the hint that comes last.
pub(super) fn ends_hints(line: &Line) -> bool {
    is_hints(line)
        && ["dismiss", "cancel", "close"]
            .iter()
            .any(|end| line.text.ends_with(end))
}

fn is_hints(line: &Line) -> bool {
    !line.is_blank()
        && line
            .text
            .split_whitespace()
            .all(|word| HINTS.contains(&word))
}

/// What is known about a page before its options are read.
struct Page {
    /// Version 2 has a title, and types a custom answer in place of its option's label.
    is_version_2: bool,
    /// Version 2 says in its hints that the text field is open.
    is_editing: bool,
    /// The colour of descriptions, and of every number but the highlighted one.
    muted: Option<Colour>,
    width: usize,
}

pub(super) fn read(layout: &Layout, lines: &[Line]) -> Option<Prompt> {
    let hint_rows = lines.iter().rev().take_while(|line| is_hints(line)).count();
    let (body, hints) = lines.split_at(lines.len() - hint_rows);
    let says = |word| {
        hints
            .iter()
            .any(|row| row.text.split(' ').any(|w| w == word))
    };
    // The panel's first row is padding, so text there means that its top is off the screen.
    let is_topless = layout.above.rows.is_empty() && !layout.panel.rows[0].text.is_empty();
    if !hints.iter().any(ends_hints) || !says("esc") || is_topless && layout.accent.is_some() {
        return None;
    }
    let muted = hints.last()?.last_style()?.foreground;
    let mut body = Line::trimmed(body);
    let is_titled = muted.is_some() && colour(body.first()?) == muted && !says("⇆");
    let is_version_2 = body.first()?.text == TITLE;
    if is_version_2 {
        body = Line::trimmed(&body[1..]);
    } else if is_titled {
        // Version 2 draws other forms this way too, and their fields take other keys.
        return None;
    }
    let mut form = None;
    if says("⇆") {
        let (tabs, rest) = body.split_at(body.iter().position(Line::is_blank)?);
        if let Some(step) = place(tabs, !says("↑↓") && !says("close")) {
            (form, body) = (step, Line::trimmed(rest));
        } else if muted.is_some() {
            return None;
        }
    }
    let mut prompt = if says("⇆") && says("dismiss") && !says("↑↓") {
        review(body, muted.is_some())
    } else {
        let page = Page {
            is_version_2,
            is_editing: says("close"),
            muted,
            width: lines.iter().map(|line| line.text.width()).max()?,
        };
        question(body, &page)?
    };
    prompt.form = form;
    prompt.choices.push(menu::escape("Dismiss"));
    Some(prompt)
}

/// Reads the row of tabs, or the counter that version 2 shows when they do not fit. The inner value
/// is `None` when only colour would tell the page.
fn place(tabs: &[Line], is_review: bool) -> Option<Option<FormStep>> {
    let row = tabs.first()?;
    let words: Vec<_> = row.text.split_whitespace().collect();
    let counter = match words[..] {
        ["Field", page, "of", all, ..] => Some((page.parse().ok()?, all.parse().ok()?)),
        ["Review", "·", done, ..] => {
            let all: u32 = done.split_once('/')?.1.parse().ok()?;
            Some((all.checked_add(1)?, all))
        }
        _ => None,
    };
    if let Some((page, questions)) = counter {
        return Some(Some(FormStep { page, questions }));
    }
    let styles = tab_styles(row);
    let last = words.last()?;
    if styles.len() < 2 || !"Confirm".starts_with(last) && !"Submit".starts_with(last) {
        return None;
    }
    // The open tab is bold in version 2, and has a background of its own in version 1.
    let questions = styles.len() - 1;
    let panel = styles[questions].background;
    let open = styles
        .iter()
        .position(|style| style.bold || style.background != panel);
    let page = match (is_review, questions) {
        (true, _) => Some(questions),
        (false, 1) => Some(0),
        (false, _) => open,
    };
    // Without colours, tabs that a narrow terminal has squeezed together cannot be counted.
    let is_counted = tabs.len() == 1 || styles[0].foreground.is_some();
    Some(page.filter(|_| is_counted).map(|page| FormStep {
        page: page as u32 + 1,
        questions: questions as u32,
    }))
}

/// The style at the start of each tab. Tabs are two blanks apart, or one of another style when
/// squeezed, and a squeezed tab may also change style in the middle of a word.
fn tab_styles(row: &Line) -> Vec<Style> {
    let mut styles = Vec::new();
    let mut gap = 2;
    for span in &row.row.spans {
        for (at, c) in span.text.char_indices() {
            if c != ' ' && (gap >= 2 || gap == 1 && at == 0) {
                styles.push(span.style);
            }
            gap = if c == ' ' { gap + 1 } else { 0 };
        }
    }
    styles
}

fn review(body: &[Line], has_colour: bool) -> Prompt {
    let answers = body
        .iter()
        .map(|row| row.text)
        .filter(|row| !row.is_empty());
    let answers: Vec<_> = answers.skip_while(|row| *row == "Review").collect();
    Prompt {
        kind: PromptKind::Review,
        question: "Review".to_owned(),
        detail: answers.join("\n"),
        choices: vec![Choice {
            index: 1,
            label: "Submit".to_owned(),
            selected: has_colour,
            ..Choice::default()
        }],
        fingerprint: Fingerprint::of(["Review"].into_iter().chain(answers)),
        ..Prompt::default()
    }
}

fn question(body: &[Line], page: &Page) -> Option<Prompt> {
    let entry = |row: &Line<'_>| {
        let entry = menu::entry(row.text, &['❯'])?;
        (row.indent() < UNDER_OPTION).then_some(entry.number)
    };
    // A list in the question comes earlier, and one in a description is indented.
    let (asked, menu) = body.split_at(body.iter().rposition(|row| entry(row) == Some(1))?);
    let asked = Line::trimmed(asked);
    let mut prompt = Prompt {
        question: mend(asked),
        ..Prompt::default()
    };
    let mut rows: Vec<_> = asked.iter().map(|row| row.text).collect();
    let options: Vec<_> = menu
        .chunk_by(|_, row| row.is_blank() || row.indent() >= UNDER_OPTION)
        .map(Line::trimmed)
        .collect();
    for (option, index) in options.iter().zip(1..) {
        let (first, under) = option.split_first()?;
        let entry = menu::entry(first.text, &['❯']).filter(|entry| entry.number == index)?;
        let (checked, label) = checkbox(entry.rows[0]);
        let mut choice = Choice {
            index,
            selected: entry.selected || page.muted.is_some() && colour(first) != page.muted,
            checked,
            ..Choice::default()
        };
        let (wrapped, description) = under.split_at(label_rows(first, under, page));
        let labels = [label]
            .into_iter()
            .chain(wrapped.iter().map(|row| row.text));
        let labels: Vec<_> = labels.map(|row| row.trim_end_matches(" ✓")).collect();
        let is_last = index as usize == options.len();
        if is_last && (page.is_version_2 || label.starts_with(OWN)) {
            prompt.typed = own(&mut choice, label, under, page);
            prompt.takes_text = true;
            rows.push(OWN);
        } else {
            choice.label = mend(&labels);
            choice.description = Some(mend(description)).filter(|text| !text.is_empty());
            rows.extend(
                labels
                    .into_iter()
                    .chain(description.iter().map(|row| row.text)),
            );
        }
        prompt.choices.push(choice);
    }
    let highlights = prompt.choices.iter().filter(|c| c.selected).count();
    if asked.is_empty() || highlights > 1 || highlights == 0 && page.muted.is_some() {
        return None;
    }
    prompt.kind = match &prompt.choices[..] {
        choices if choices.iter().all(|c| c.checked.is_some()) => PromptKind::MultipleChoice,
        [only] if only.opens_text => PromptKind::FreeText,
        // The question tool always offers a field, so only OpenCode itself can ask this.
        _ if !prompt.takes_text && prompt.question.starts_with("Plan at ") => PromptKind::Plan,
        _ => PromptKind::SingleChoice,
    };
    prompt.fingerprint = Fingerprint::of(rows);
    Some(prompt)
}

/// Fills in the option that takes text, and gives the contents of its field if that is open. Text
/// that was entered earlier becomes the description.
fn own(choice: &mut Choice, label: &str, under: &[Line], page: &Page) -> Option<String> {
    choice.label = OWN.to_owned();
    choice.opens_text = true;
    let first = page.is_version_2.then_some(label);
    let rows: Vec<_> = first
        .into_iter()
        .chain(under.iter().map(|row| row.text.trim()))
        .collect();
    let text = rows.join("\n");
    let is_placeholder = mend(&rows) == OWN;
    let is_open = if page.is_version_2 {
        page.is_editing
    } else {
        // Only colour tells an open field from a closed one, and an open one is the safer guess.
        let is_live = |row: &Line| page.muted.is_none() || colour(row) != page.muted;
        is_placeholder || under.first().is_some_and(is_live)
    };
    let text = if is_placeholder { String::new() } else { text };
    if is_open {
        return Some(text);
    }
    let text = text.trim_end_matches(" ✓");
    choice.description = (!text.is_empty()).then(|| text.to_owned());
    None
}

/// How many of the rows under an option are the rest of its label, and not its description.
fn label_rows(first: &Line, under: &[Line], page: &Page) -> usize {
    let above = std::iter::once(first).chain(under);
    let continues = |(above, row): &(&Line, &Line)| match page.muted {
        Some(_) => colour(row) != page.muted,
        None => above.wraps_to(row, page.width) && row.text.trim().starts_with(char::is_lowercase),
    };
    above.zip(under).take_while(continues).count()
}

fn checkbox(label: &str) -> (Option<bool>, &str) {
    match (label.strip_prefix("[✓] "), label.strip_prefix("[ ] ")) {
        (Some(label), _) => (Some(true), label),
        (_, Some(label)) => (Some(false), label),
        _ => (None, label),
    }
}

/// The colour of a row's first visible character.
fn colour(line: &Line) -> Option<Colour> {
    line.inked().next().and_then(|span| span.style.foreground)
}
