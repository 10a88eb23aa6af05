//! One reading of a pane's screen, and what in it identifies a prompt.

use std::sync::{Arc, LazyLock};

use herdr_client::Client;
use herdr_proto::{PaneInfo, PaneReadParams, ReadFormat, ReadSource, call};
use regex::Regex;

use crate::screen::{Fingerprint, Focus, Prompt, Reading, Screen, reader};

/// How much of an unparsed screen counts as its dialog. Agents ask at the bottom.
const UNPARSED_ROWS: usize = 40;

/// A pane's screen, and what its agent's reader made of it.
#[derive(Debug, Default)]
pub(crate) struct Seen {
    pub(crate) screen: Screen,
    pub(crate) reading: Reading,
}

impl Seen {
    /// Reads the screen without disturbing it: only the `recent` text sources make Herdr scroll.
    pub(super) async fn read(
        client: &Client,
        pane: &PaneInfo,
    ) -> Result<Self, herdr_client::Error> {
        // `visible` follows the desk's scrollbar and could show a dialog of long ago. `detection`
        // is always the live end, but has no colours.
        let params = PaneReadParams {
            pane_id: pane.pane_id.clone(),
            source: if is_scrolled(pane) {
                ReadSource::Detection
            } else {
                ReadSource::Visible
            },
            format: ReadFormat::Ansi,
            strip_ansi: false,
            ..Default::default()
        };
        let text = client.call(call::PaneRead(params)).await?.read.text;
        Ok(Self::of(pane.agent.as_deref().unwrap_or_default(), &text))
    }

    pub(crate) fn of(kind: &str, text: &str) -> Self {
        let screen = Screen::parse(text);
        let reading = reader(kind)
            .map(|reader| reader.read(&screen))
            .unwrap_or_default();
        Self { screen, reading }
    }

    pub(crate) fn prompt(&self) -> Option<&Prompt> {
        match &self.reading.focus {
            Focus::Prompt(prompt) => Some(prompt),
            _ => None,
        }
    }

    /// Identifies a dialog that no reader understands by its words. Borders, spinners, highlight
    /// marks and running timers are left out.
    pub(crate) fn unparsed_fingerprint(&self) -> Fingerprint {
        static MOVING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[^\p{Alphabetic}\p{N}\x00-\x7f]|^\s*>|\((\d+h )?(\d+m )?[\d.]+s\b[^)]*\)|[-=_]{4,}")
                .expect("the pattern is valid")
        });
        let rows = &self.screen.rows[self.screen.rows.len().saturating_sub(UNPARSED_ROWS)..];
        Fingerprint::of(rows.iter().map(|row| MOVING.replace_all(&row.text, " ")))
    }
}

/// Whether the desk has scrolled back from the pane's live end.
pub(super) fn is_scrolled(pane: &PaneInfo) -> bool {
    let scroll = pane.scroll.as_ref();
    scroll.is_some_and(|scroll| scroll.offset_from_bottom > 0)
}

/// What an agent is asking, as far as its screen tells.
#[derive(Debug, Clone, Default)]
pub(super) enum Sight {
    #[default]
    Nothing,
    Prompt(Arc<Prompt>),
    /// Herdr says that it is blocked, at something that was not understood.
    Unparsed(Fingerprint),
}

impl Sight {
    pub(super) fn of(seen: &Seen, blocked: bool) -> Self {
        match &seen.reading.focus {
            Focus::Prompt(prompt) => Self::Prompt(Arc::new(Prompt::clone(prompt))),
            Focus::UnknownDialog | Focus::Unknown if blocked => {
                Self::Unparsed(seen.unparsed_fingerprint())
            }
            _ => Self::Nothing,
        }
    }

    pub(super) fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nothing, Self::Nothing) => true,
            (Self::Prompt(a), Self::Prompt(b)) => a.fingerprint.matches(&b.fingerprint),
            (Self::Unparsed(a), Self::Unparsed(b)) => a.matches(b),
            _ => false,
        }
    }

    pub(super) fn prompt(&self) -> Option<Arc<Prompt>> {
        match self {
            Self::Prompt(prompt) => Some(Arc::clone(prompt)),
            _ => None,
        }
    }
}
