//! The screens of Hermes, in its classic interface.
//!
//! The input line is always at the bottom, and its icon says what has the keyboard. A dialog is a
//! box above it, so a box with no such icon under it is only text.

mod dialog;
mod input;
mod keys;
mod panel;

use super::line::Line;
use super::{Answer, Focus, Prompt, Reader, Reading, Screen, Step, Unanswerable, process};
use input::{Input, Mode};

/// How far a message is indented in its box.
const PROSE_MARGIN: usize = 4;

pub(super) struct Hermes;

impl Reader for Hermes {
    fn kind(&self) -> &'static str {
        "hermes"
    }

    fn runs_as(&self, argv: &[String]) -> bool {
        process::runs(argv, &["hermes", "hermes-agent"], &["hermes_cli.main"])
    }

    fn read(&self, screen: &Screen) -> Reading {
        let lines = Line::all(screen);
        let input = Input::find(&lines);
        let above = &lines[..input.as_ref().map_or(lines.len(), |input| input.top)];
        let busy = input
            .as_ref()
            .is_some_and(|input| matches!(input.mode, Mode::Working | Mode::Command));
        Reading {
            focus: focus(above, input),
            busy,
            permission_mode: None,
            prose: prose(above),
        }
    }

    fn step(&self, prompt: &Prompt, answer: &Answer) -> Result<Step, Unanswerable> {
        keys::step(prompt, answer)
    }

    fn holds(&self, draft: &str, text: &str) -> bool {
        input::holds(draft, text)
    }
}

fn focus(above: &[Line], input: Option<Input>) -> Focus {
    let prompt = |prompt: Prompt| Focus::Prompt(Box::new(prompt));
    let Some(Input { mode, text, .. }) = input else {
        // A plain copy of a screen may stop at the box. On a live one, that is a frame half drawn.
        let is_copy = above
            .iter()
            .all(|row| row.last_style().unwrap_or_default().foreground.is_none());
        let found = (is_copy && panel::ends(above))
            .then(|| dialog::permission(above).or_else(|| dialog::question(above, None)));
        return found.flatten().map_or(Focus::Unknown, prompt);
    };
    let found = match mode {
        Mode::Idle | Mode::Working if dialog::is_picker(above) => None,
        Mode::Idle | Mode::Working => return Focus::Composer { draft: text },
        Mode::Command => return Focus::Unknown,
        Mode::Permission => dialog::permission(above),
        Mode::Choice => dialog::question(above, None),
        Mode::Field => dialog::question(above, Some(text)),
        Mode::Secret => None,
    };
    found.map_or(Focus::UnknownDialog, prompt)
}

/// The text of each box that has Hermes's name in its top edge.
fn prose(lines: &[Line]) -> Vec<String> {
    let message = |rows: &[Line]| {
        let title = rows[0].text.strip_prefix("╭─ ")?.split('─').next()?;
        if !title.trim_end().ends_with("Hermes") {
            return None;
        }
        // After a resize, the rest of the top edge has a row of its own.
        let rows = rows[1..].iter().skip_while(|row| row.text.starts_with('─'));
        let rows: Vec<_> = rows
            .take_while(|row| !row.text.starts_with(['╰', '─']) && !input::is_status(row))
            .map(|row| row.after(PROSE_MARGIN).trim_matches('│'))
            .collect();
        Some(rows.join("\n").trim().to_owned()).filter(|text| !text.is_empty())
    };
    let boxes = lines.chunk_by(|_, row| !row.text.starts_with('╭'));
    boxes.filter_map(message).collect()
}
