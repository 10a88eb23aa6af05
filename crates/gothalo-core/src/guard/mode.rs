//! Cycles Claude Code's permission mode.

use super::REACTION;
use crate::events::BridgeEvent;
use crate::live::{Look, no_such_agent};
use crate::screen::Focus;
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// Written as bytes, because Herdr's `shift+tab` key name does not reach every build of Claude Code.
const SHIFT_TAB: &str = "\x1b[Z";

impl Bridge {
    /// Moves a Claude Code pane to its next permission mode, and gives that mode if it was seen.
    pub async fn cycle_mode(&self, pane: &PaneRef) -> Result<Option<String>> {
        let pane = pane.clone();
        self.finish(|bridge| async move {
            let (hand, look) = bridge
                .hand_and_look(&pane)
                .await?
                .ok_or_else(no_such_agent)?;
            let agent = look.agent.as_ref().ok_or_else(no_such_agent)?;
            if agent.kind() != "claude" {
                let reason = format_args!(
                    "mode switching not supported for this agent kind: {}",
                    agent.kind()
                );
                return Err(ErrorKind::Conflict.because(reason));
            }
            // In an edit dialog the same key means "allow all edits".
            let open = match look.seen.reading.focus {
                Focus::Composer { .. } => false,
                Focus::Unknown => agent.is_blocked(),
                _ => true,
            };
            if open {
                return Err(ErrorKind::Conflict.because(
                    "a dialog is open, and Shift+Tab would answer it; nothing was pressed",
                ));
            }
            hand.write(SHIFT_TAB).await?;
            let before = &look.seen.reading.permission_mode;
            let new_mode = |look: &Look| {
                look.seen
                    .reading
                    .permission_mode
                    .clone()
                    .filter(|mode| Some(mode) != before.as_ref())
            };
            let mode = hand
                .watch(REACTION, |look| new_mode(look).is_some())
                .await
                .ok()
                .and_then(|look| new_mode(&look));
            bridge.0.events.publish(&BridgeEvent::ModeCycled {
                pane,
                permission_mode: mode.clone().unwrap_or_default(),
            });
            Ok(mode)
        })
        .await
    }
}
