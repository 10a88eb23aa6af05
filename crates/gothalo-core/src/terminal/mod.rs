//! Live terminals: any pane's screen as bytes for an emulator, and keys and sizes the other way.
//!
//! All viewers of a pane share one stream from the backend. Each has a task of its own for its
//! input, so a key that waits for the guard delays no output.

mod film;
mod seed;
mod typist;
mod upstream;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use self::film::Film;
use self::typist::{Order, Typist};
pub(crate) use self::upstream::Terminals;
use self::upstream::Upstream;
use crate::{Bridge, PaneRef, Result};

/// The longest side of a terminal, in cells: more than any display shows.
const LONGEST_SIDE: u16 = 1000;
/// How long a pane that has left the model may still deliver its last screen and its own reason.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// A terminal's columns and rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    cols: u16,
    rows: u16,
}

impl Size {
    /// A size, if both sides are from 1 to 1000.
    pub fn new(cols: u16, rows: u16) -> Option<Self> {
        let fits = |side| (1..=LONGEST_SIDE).contains(&side);
        (fits(cols) && fits(rows)).then_some(Self { cols, rows })
    }

    /// The width.
    pub fn cols(self) -> u16 {
        self.cols
    }

    /// The height.
    pub fn rows(self) -> u16 {
        self.rows
    }
}

/// What a viewer is to do next.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// Feed the emulator a plain pane's recent lines, which end up in its scrollback.
    Seed(Bytes),
    /// Feed the emulator these bytes.
    Screen(Bytes),
    /// The following bytes draw a screen of this size.
    Size(Size),
    /// Reset the emulator, because the pane has another occupant.
    Mode {
        /// Whether that is an agent.
        agent: bool,
    },
}

/// Why a viewer is over.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum End {
    /// The backend would not stream the pane.
    #[error("attach failed: {0}")]
    NotOpened(String),
    /// The pane or its server is gone, or another client took the stream over.
    #[error("{0}")]
    Closed(String),
    /// Some input did not reach the pane, and so nothing after it was typed.
    #[error("input stopped: {0}")]
    InputLost(String),
}

/// One client's view of one pane. Once it is dropped, and its input typed, its size is given back.
pub struct Viewer {
    bridge: Bridge,
    pane: PaneRef,
    upstream: Arc<Upstream>,
    typist: Typist,
    film: watch::Receiver<Film>,
    model: watch::Receiver<()>,
    /// The kind of agent that the client was last told of.
    occupant: Option<String>,
    /// Since when the model has not listed the pane.
    missed: Option<Instant>,
    needs_seed: bool,
    /// The number of the first frame that the client lacks; `None` while its screen is unknown.
    next_frame: Option<u64>,
    size: Option<Size>,
}

impl Bridge {
    /// Starts to watch a pane, which changes nothing in it.
    pub async fn attach(&self, pane: &PaneRef) -> Result<Viewer> {
        let mut model = self.0.model.watch_arrangement();
        model.mark_changed();
        self.pane(pane).await?;
        let upstream = self.upstream(pane)?;
        let occupant = self.agent_kind_in(pane);
        Ok(Viewer {
            bridge: self.internal(),
            pane: pane.clone(),
            typist: Typist::start(self, pane, &upstream)?,
            film: upstream.film(),
            upstream,
            model,
            needs_seed: occupant.is_none(),
            occupant,
            missed: None,
            next_frame: None,
            size: None,
        })
    }

    fn agent_kind_in(&self, pane: &PaneRef) -> Option<String> {
        let agent = self.0.model.agent(pane)?;
        Some(agent.kind().to_owned()).filter(|kind| !kind.is_empty())
    }
}

impl Viewer {
    /// The next output. A caller that is slow skips screens, and dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<Output, End> {
        loop {
            if self.needs_seed {
                let seed = seed::read(&self.bridge, &self.pane).await;
                self.needs_seed = false;
                if let Some(seed) = seed {
                    return Ok(Output::Seed(seed));
                }
            }
            if self.model.has_changed().unwrap_or(false)
                && let Some(mode) = self.follow_model()
            {
                return Ok(mode);
            }
            self.typist.check()?;
            if let Some(output) = self.follow_film()? {
                return Ok(output);
            }
            let given_up = self.missed.map(|missed| missed + LAST_WORDS);
            tokio::select! {
                Ok(()) = self.film.changed() => {}
                Ok(()) = self.model.changed() => self.model.mark_changed(),
                () = self.typist.failed() => {}
                () = sleep_until(given_up.unwrap_or_else(Instant::now)), if given_up.is_some() => {
                    return Err(End::Closed("the pane was closed or moved".to_owned()));
                }
            }
        }
    }

    /// Queues what the client's terminal sent. A key or a paste may be split between calls.
    pub fn send(&self, bytes: Bytes) -> Result<(), End> {
        self.typist.order(Order::Input(bytes))
    }

    /// Gives the pane this size, or with `None` stops doing so. Among viewers, the latest size wins.
    pub fn resize(&self, size: Option<Size>) -> Result<(), End> {
        self.typist.order(Order::Resize(size))
    }

    fn follow_model(&mut self) -> Option<Output> {
        self.model.mark_unchanged();
        // A session that is down says nothing about its panes, and their streams end by themselves.
        let session = self.bridge.0.model.session(self.pane.session())?;
        let id = self.pane.pane_id();
        if !session.panes.iter().any(|pane| pane.pane_id == id) {
            self.missed.get_or_insert_with(Instant::now);
            return None;
        }
        self.missed = None;
        let occupant = self.bridge.agent_kind_in(&self.pane);
        if occupant == self.occupant {
            return None;
        }
        let agent = occupant.is_some();
        (self.occupant, self.needs_seed) = (occupant, !agent);
        (self.next_frame, self.size) = (None, None);
        Some(Output::Mode { agent })
    }

    fn follow_film(&mut self) -> Result<Option<Output>, End> {
        let film = self.film.borrow_and_update();
        if film.size() != self.size {
            self.size = film.size();
            return Ok(self.size.map(Output::Size));
        }
        match film.since(self.next_frame) {
            Some(bytes) if bytes.is_empty() => {}
            Some(bytes) => {
                self.next_frame = Some(film.next_number());
                return Ok(Some(Output::Screen(bytes)));
            }
            None => self.upstream.ask_for_full_frame(),
        }
        film.end.clone().map_or(Ok(None), Err)
    }
}
