//! Codex's screen.
//!
//! A dialog has no frame. It takes the place of the message box, so it is known by key hints on the
//! last row and, above them, a menu whose highlight stands in the first column, where no message,
//! command or draft can put one. The model's own questions are the exception, and have a header.
//!
//! The message box takes a bracketed paste whole, and an Enter straight after it submits, even
//! after a backslash. A paste of over 1,000 characters shows as `[Pasted Content 1250 chars]`.
//! Even in a paste, a leading `!` turns on shell mode and a leading `/` names a command. A last
//! word that starts with `@` or `$` opens a list of completions, where Enter inserts one; a space
//! after the word closes it.

mod composer;
mod dialog;
mod keys;
mod layout;
mod question;

use super::line::Line;
use super::{Answer, Focus, Prompt, Reader, Reading, Screen, Step, Unanswerable, process};

pub(super) struct Codex;

impl Reader for Codex {
    fn kind(&self) -> &'static str {
        "codex"
    }

    fn runs_as(&self, argv: &[String]) -> bool {
        process::runs(argv, &["codex"], &[])
    }

    fn read(&self, screen: &Screen) -> Reading {
        let lines = Line::all(screen);
        if let Some(reading) = composer::read(&lines) {
            return reading;
        }
        let Some((above, footer)) = layout::split_footer(&lines) else {
            return Reading {
                prose: composer::prose(&lines),
                ..Reading::default()
            };
        };
        let found = question::read(above, &footer).or_else(|| dialog::read(above, &footer));
        let (focus, top) = match found {
            Some((prompt, top)) => (Focus::Prompt(Box::new(prompt)), top),
            None => (Focus::UnknownDialog, layout::last_block(above)),
        };
        Reading {
            focus,
            prose: composer::prose(&lines[..top]),
            ..Reading::default()
        }
    }

    fn is_starting(&self, screen: &Screen) -> bool {
        composer::is_starting(&Line::all(screen))
    }

    fn step(&self, prompt: &Prompt, answer: &Answer) -> Result<Step, Unanswerable> {
        keys::step(prompt, answer)
    }

    fn holds(&self, draft: &str, text: &str) -> bool {
        composer::holds(draft, text)
    }
}
