//! Telling when a pane's shell takes commands.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::foreground::{POLL, age};
use crate::guard::Hand;
use crate::live::Look;
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// How long an agent's start waits for the shell of its pane.
pub(super) const SHELL_START: Duration = Duration::from_secs(15);
/// A shell this young may still be reading its start-up files.
const YOUNG: Duration = Duration::from_secs(15);
/// An older shell gets this long to finish what it runs for its prompt, before the pane counts as busy.
const PROMPT_HOOKS: Duration = Duration::from_millis(500);

/// A line that every shell runs the same, and whose output differs from its echo. It overwrites that
/// echo, and its leading space keeps it out of most histories.
const PROBE: &str = r" printf '\033[A\033[2K%s ready\n' shell";
const PROBE_OUTPUT: &str = "shell ready";
/// How long a probe may go unanswered before it counts as swallowed.
const PROBE_AGAIN: Duration = Duration::from_secs(2);

impl Bridge {
    /// Waits until a line typed into the pane will be run by its shell.
    ///
    /// Start-up files can read or flush the terminal, and nothing outside shows when they are done.
    /// So a young shell is sent a harmless command until it runs one.
    pub(super) async fn await_shell(&self, pane: &PaneRef, limit: Duration) -> Result<()> {
        let began = Instant::now();
        let young = match self.foreground(pane).await?.shell {
            Some(pid) => tokio::task::spawn_blocking(move || age(pid))
                .await?
                .is_none_or(|age| age < YOUNG),
            None => false,
        };
        let limit = if young { limit } else { PROMPT_HOOKS };
        let answers = |look: &Look| look.seen.screen.text().matches(PROBE_OUTPUT).count();
        let mut answered_before = None;
        loop {
            let running = self.foreground(pane).await?.running;
            if running.is_none() {
                if !young {
                    return Ok(());
                }
                let hand = self.hand(pane).await?;
                let look = hand.look().await?;
                // A shell that has printed nothing has no prompt yet, unless its prompt is empty.
                if !look.seen.screen.rows.is_empty() || began.elapsed() > PROBE_AGAIN {
                    let before = *answered_before.get_or_insert(answers(&look));
                    if answers(&look) > before {
                        return Ok(());
                    }
                    hand.run_line(PROBE).await?;
                    if answers(
                        &hand
                            .watch(PROBE_AGAIN, |look| answers(look) > before)
                            .await?,
                    ) > before
                    {
                        return Ok(());
                    }
                }
            }
            if began.elapsed() > limit {
                let what = running.map_or("its shell is still starting".to_owned(), |line| {
                    format!("it is running `{line}`")
                });
                return Err(
                    ErrorKind::Conflict.because(format_args!("pane {pane} is busy: {what}"))
                );
            }
            sleep(POLL).await;
        }
    }
}

impl Hand {
    /// Removes whatever was half typed at the prompt, which a command must not be appended to.
    /// These are Ctrl+E and Ctrl+U, and Ctrl+Y brings the text back.
    pub(super) async fn clear_line(&self) -> Result<()> {
        self.write("\x05\x15").await
    }

    pub(super) async fn run_line(&self, line: &str) -> Result<()> {
        self.clear_line().await?;
        self.paste(line).await?;
        self.press("enter").await
    }
}
