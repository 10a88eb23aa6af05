//! For each prompt, what the phones asked for and what its agent's terminal received.

use std::sync::{Arc, Mutex, MutexGuard};

/// The agents' threads write to it as keys arrive.
#[derive(Clone, Default)]
pub(super) struct Ledger(Arc<Mutex<Vec<Prompt>>>);

#[derive(Debug, Clone, Default)]
pub(super) struct Prompt {
    pub(super) session: usize,
    /// Whether phones hold their answers back.
    pub(super) held: bool,
    /// Whether its pane was killed under it, which may have swallowed a key.
    pub(super) killed: bool,
    pub(super) asks: Vec<Ask>,
    /// All that arrived from when it was about to be drawn until the next was.
    pub(super) keys: Vec<String>,
}

/// One request to answer a prompt. It is noted before it is sent.
#[derive(Debug, Clone)]
pub(super) struct Ask {
    pub(super) seq: u64,
    /// The key that gives the answer which the phone chose.
    pub(super) key: &'static str,
    /// What the bridge replied, if it did.
    pub(super) applied: Option<bool>,
}

impl Ledger {
    /// A prompt's number is its place here.
    pub(super) fn prompts(&self) -> MutexGuard<'_, Vec<Prompt>> {
        self.0.lock().unwrap()
    }

    /// How many prompts have had a key, in one session or in all.
    pub(super) fn answered(&self, session: Option<usize>) -> usize {
        let counts = |it: &&Prompt| !it.keys.is_empty() && session.is_none_or(|n| n == it.session);
        self.prompts().iter().filter(counts).count()
    }

    pub(super) fn summary(&self) -> String {
        let (answered, prompts) = (self.answered(None), self.prompts());
        let asks = prompts.iter().flat_map(|prompt| &prompt.asks);
        let count = |applied| asks.clone().filter(|ask| ask.applied == applied).count();
        let [applied, refused, unknown] = [Some(true), Some(false), None].map(count);
        format!(
            "{} prompts, {answered} answered; requests: {applied} applied, {refused} refused, {unknown} failed",
            prompts.len()
        )
    }
}

/// The command that a prompt asks leave to run.
pub(super) fn command(prompt: usize) -> String {
    format!("make job-{prompt}-now")
}

/// The prompt whose command is in a screen, card or alert.
pub(super) fn prompt_in(text: &str) -> Option<usize> {
    let (_, rest) = text.split_once("make job-")?;
    rest.split_once("-now")?.0.parse().ok()
}
