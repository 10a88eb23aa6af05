//! The screens of pi.

use super::{Answer, Prompt, Reader, Reading, Screen, Step, Unanswerable, menu, process, text};

pub(super) struct Pi;

impl Reader for Pi {
    fn kind(&self) -> &'static str {
        "pi"
    }

    fn runs_as(&self, argv: &[String]) -> bool {
        process::runs(argv, &["pi"], &[])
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
