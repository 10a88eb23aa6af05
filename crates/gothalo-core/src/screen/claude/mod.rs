//! The screens of Claude Code.

use super::{Answer, Prompt, Reader, Reading, Screen, Step, Unanswerable, menu, process, text};

pub(super) struct Claude;

impl Reader for Claude {
    fn kind(&self) -> &'static str {
        "claude"
    }

    fn runs_as(&self, argv: &[String]) -> bool {
        process::runs(argv, &["claude"], &[])
    }

    fn read(&self, _screen: &Screen) -> Reading {
        Reading::default()
    }

    fn step(&self, _prompt: &Prompt, _answer: &Answer) -> Result<Step, Unanswerable> {
        menu::refuse("This prompt cannot be answered from here.")
    }

    fn holds(&self, draft: &str, text: &str) -> bool {
        text::same_ink(draft, text)
    }
}
