//! Waits on a terminal's output. Output is too frequent for the hub, so these follow the
//! terminal's own revision.

use std::sync::Arc;

use herdr_proto::{
    ErrorBody, EventEnvelope, OutputMatch, PaneId, PaneReadResult, PaneWaitForOutputParams,
    ReadFormat, ReadSource,
};
use regex::Regex;
use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};

use super::{Server, patterns::Patterns, waits::Deadline};
use crate::{
    answer::{Outcome, unknown},
    limits::LOOK_INTERVAL,
    state::Source,
    writer::Handle,
};

/// Characters of the last line that a timeout quotes.
const QUOTED_CHARS: usize = 200;

/// What to look for, and where.
pub(super) struct Search {
    pattern: Pattern,
    source: ReadSource,
    lines: Option<u32>,
}

enum Pattern {
    Text(String),
    Regex(Arc<Regex>),
}

impl Search {
    pub(super) fn new(
        wanted: OutputMatch,
        source: ReadSource,
        lines: Option<u32>,
        patterns: &mut Patterns,
    ) -> Outcome<Self> {
        let pattern = match wanted {
            OutputMatch::Substring { value, .. } => Pattern::Text(value),
            OutputMatch::Regex { value, .. } => Pattern::Regex(patterns.compile(value)?),
            other => return Err(unknown("match", other.tag())),
        };
        let source = match source {
            // A match must not depend on where the terminal happened to wrap.
            ReadSource::Recent => ReadSource::RecentUnwrapped,
            ReadSource::Other(other) => return Err(unknown("source", other)),
            source => source,
        };
        Ok(Self {
            pattern,
            source,
            lines,
        })
    }

    /// Reads the pane, and gives the first line that matches.
    pub(super) fn run(&self, pane: &Source) -> Outcome<(PaneReadResult, Option<String>)> {
        let read = pane.read(self.source.clone(), ReadFormat::Text, self.lines)?;
        let line = read.text.lines().find(|line| match &self.pattern {
            Pattern::Text(text) => line.contains(text),
            Pattern::Regex(regex) => regex.is_match(line),
        });
        let line = line.map(str::to_owned);
        Ok((read, line))
    }
}

/// Says when a terminal is worth another look.
pub(super) struct Looks {
    pub(super) pane: Source,
    changes: watch::Receiver<u64>,
    next: Instant,
    ended: bool,
}

impl Looks {
    /// Notes the revision, so it must come before the first look.
    pub(super) fn new(pane: Source) -> Self {
        let changes = pane.terminal.changes();
        Self {
            ended: pane.terminal.ending().is_some(),
            pane,
            changes,
            next: Instant::now(),
        }
    }

    /// Sleeps until the screen has changed. An ended terminal gets one look at its last words,
    /// and then this fails.
    pub(super) async fn again(&mut self) -> Outcome<()> {
        if self.ended {
            return Err(self.gone());
        }
        let _ = self.changes.changed().await;
        if self.next > Instant::now() {
            sleep_until(self.next).await;
        }
        self.next = Instant::now() + LOOK_INTERVAL;
        self.changes.mark_unchanged();
        self.ended = self.pane.terminal.ending().is_some();
        Ok(())
    }

    fn gone(&self) -> ErrorBody {
        refusal!(PaneNotFound, "pane {} has gone", self.pane.pane_id)
    }

    /// Learns the pane's present names, since it may have been moved.
    pub(super) async fn refresh(&mut self, handle: &Handle) -> &Source {
        let key = self.pane.key;
        if let Ok(Some(pane)) = handle
            .run(move |state| Ok(state.locate(key).map(|place| state.source(place))))
            .await
        {
            self.pane = pane;
        }
        &self.pane
    }
}

impl Server {
    pub(super) async fn wait_for_output(&self, params: PaneWaitForOutputParams) -> Outcome {
        let deadline = Deadline::after_ms(params.timeout_ms);
        let patterns = &mut Patterns::default();
        let search = Search::new(params.r#match, params.source, params.lines, patterns)?;
        let mut looks = Looks::new(self.source(params.pane_id).await?);
        let mut late = false;
        loop {
            let (mut read, matched_line) = search.run(&looks.pane)?;
            if matched_line.is_some() {
                looks.refresh(&self.handle).await.rename(&mut read);
                return reply!(OutputMatchedReply {
                    pane_id: read.pane_id.clone(),
                    revision: read.revision,
                    matched_line,
                    read
                });
            }
            if late || deadline.has_passed() {
                let line: String = read
                    .text
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .chars()
                    .take(QUOTED_CHARS)
                    .collect();
                return Err(refusal!(
                    Timeout,
                    "timed out waiting for output match; last saw {line:?} at revision {}",
                    read.revision
                ));
            }
            late = deadline.allows(looks.again()).await.transpose()?.is_none();
        }
    }

    /// Waits until the screen's revision is at least `wanted`, or without it for the next change.
    pub(super) async fn wait_for_revision(
        &self,
        pane_id: PaneId,
        wanted: Option<u64>,
        deadline: Deadline,
    ) -> Outcome<EventEnvelope> {
        let mut looks = Looks::new(self.source(pane_id).await?);
        let terminal = looks.pane.terminal.clone();
        let wanted = wanted.unwrap_or(terminal.revision() + 1);
        while terminal.revision() < wanted {
            let woken = !deadline.has_passed()
                && deadline.allows(looks.again()).await.transpose()?.is_some();
            ensure!(
                woken,
                Timeout,
                "timed out waiting for event match; last saw revision {}",
                terminal.revision()
            );
        }
        let Source {
            pane_id,
            workspace_id,
            ..
        } = looks.refresh(&self.handle).await.clone();
        Ok(wire!(EventData::PaneOutputChanged {
            pane_id,
            workspace_id,
            revision: terminal.revision()
        })
        .into())
    }
}
