//! Claude Code's screen.
//!
//! Only Claude Code's own furniture starts in the first column: messages, commands, diffs and
//! drafts are all indented. So a dialog is whatever stands under the last rule in that column and
//! reaches the bottom of the screen, and nothing that the model writes can pass for one.
//!
//! The message box takes a bracketed paste whole, and an Enter straight after it submits. A paste
//! of over 800 characters, or of several lines, shows as `[Pasted text #1 +5 lines]`. Even in a
//! paste, a leading `!` turns on shell mode and a leading `/` names a command. After a trailing
//! backslash, Enter adds a line and does not submit. `#`, `?` and `@` are harmless.

mod body;
mod composer;
mod dialog;
mod keys;
mod layout;
mod question;

use super::{Answer, Focus, Prompt, Reader, Reading, Screen, Step, Unanswerable, process};

pub(super) struct Claude;

impl Reader for Claude {
    fn kind(&self) -> &'static str {
        "claude"
    }

    fn runs_as(&self, argv: &[String]) -> bool {
        // The native installer names each program after its version, in `claude/versions`.
        let packages = ["@anthropic-ai/claude-code", "claude/versions"];
        process::runs(argv, &["claude"], &packages)
    }

    fn read(&self, screen: &Screen) -> Reading {
        let lines = layout::lines(screen);
        let prompt = layout::Dialog::find(&lines).and_then(|found| {
            let prompt = if question::is_question(&found) {
                question::read(&found)
            } else {
                dialog::read(&found)
            };
            Some((prompt?, found.top))
        });
        if let Some((prompt, top)) = prompt {
            return Reading {
                focus: Focus::Prompt(Box::new(prompt)),
                prose: composer::prose(&lines[..top]),
                ..Reading::default()
            };
        }
        if let Some(top) = layout::unknown_dialog(&lines) {
            return Reading {
                focus: Focus::UnknownDialog,
                prose: composer::prose(&lines[..top]),
                ..Reading::default()
            };
        }
        composer::read(&lines)
    }

    fn step(&self, prompt: &Prompt, answer: &Answer) -> Result<Step, Unanswerable> {
        keys::step(prompt, answer)
    }

    fn holds(&self, draft: &str, text: &str) -> bool {
        composer::holds(draft, text)
    }
}
