//! The screens of OpenCode 1 and 2.
//!
//! Both draw the composer, or the dialog that takes its place, as a panel at the bottom with `┃`
//! down its left side. Messages and tool output have the same border, so only the last panel
//! counts. Highlights are colour alone.

mod composer;
mod diff;
mod keys;
mod layout;
mod permission;
mod question;

use super::line::Line;
use super::{Answer, Focus, Prompt, Reader, Reading, Screen, Step, Unanswerable, process};
use layout::Layout;

pub(super) struct OpenCode;

impl Reader for OpenCode {
    fn kind(&self) -> &'static str {
        "opencode"
    }

    fn runs_as(&self, argv: &[String]) -> bool {
        // Version 2 starts its background service as a child of the interface.
        process::runs(argv, &["opencode", ".opencode", "opencode2"], &[])
            && !argv.iter().any(|argument| argument == "--service")
    }

    fn read(&self, screen: &Screen) -> Reading {
        let Some(layout) = Layout::of(screen) else {
            return Reading::default();
        };
        let busy = layout.is_composer && composer::is_busy(&layout);
        if layout.is_covered {
            return Reading {
                focus: Focus::UnknownDialog,
                busy,
                ..Reading::default()
            };
        }
        Reading {
            focus: if layout.is_composer {
                composer::read(&layout)
            } else {
                dialog(&layout)
            },
            busy,
            permission_mode: None,
            prose: layout.prose(),
        }
    }

    fn step(&self, prompt: &Prompt, answer: &Answer) -> Result<Step, Unanswerable> {
        keys::step(prompt, answer)
    }

    fn holds(&self, draft: &str, text: &str) -> bool {
        composer::holds(draft, text)
    }
}

fn dialog(layout: &Layout) -> Focus {
    let panel = Line::all(&layout.panel);
    let lines = Line::trimmed(&panel);
    let prompt = permission::read(layout, lines).or_else(|| question::read(layout, lines));
    let waits = |line: &Line| line.text.trim_start().starts_with(['△', '⇆', '↑']);
    // A dialog ends in a row of padding. Until that is drawn, the sidebar cannot be told from it.
    let is_whole = layout.accent.is_none() || panel.last().is_some_and(Line::is_blank);
    match prompt.filter(|_| is_whole) {
        Some(prompt) => Focus::Prompt(Box::new(prompt)),
        None if lines.iter().any(waits) || lines.iter().any(question::ends_hints) => {
            Focus::UnknownDialog
        }
        None => Focus::Unknown,
    }
}
