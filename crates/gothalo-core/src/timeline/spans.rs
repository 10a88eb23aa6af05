//! Which status each agent is in, and since when. No I/O.

use std::collections::HashMap;

use super::Entry;
use crate::PaneRef;

const GONE: &str = "gone";

#[derive(Default)]
pub(super) struct Spans(HashMap<PaneRef, Span>);

struct Span {
    status: String,
    /// `None` if it began out of sight.
    since: Option<i64>,
}

impl Spans {
    /// The spans that stored entries, newest first, leave open.
    pub(super) fn after(entries: Vec<Entry>) -> Self {
        let span = |entry: Entry| {
            (
                entry.pane,
                Span {
                    status: entry.to,
                    since: Some(entry.ts),
                },
            )
        };
        let mut spans: HashMap<_, _> = entries.into_iter().rev().map(span).collect();
        spans.retain(|_, span| span.status != GONE);
        Self(spans)
    }

    /// Takes in what is found after a gap. Nobody knows when it changed, so there is no entry.
    pub(super) fn find(&mut self, pane: &PaneRef, status: Option<&str>) {
        match status {
            Some(status) if self.is_in(pane, status) => {}
            Some(status) => drop(self.0.insert(
                pane.clone(),
                Span {
                    status: status.into(),
                    since: None,
                },
            )),
            None => drop(self.0.remove(pane)),
        }
    }

    /// Takes in a change as it happens. No status means that the agent has gone.
    pub(super) fn enter(
        &mut self,
        pane: &PaneRef,
        status: Option<&str>,
        now: i64,
    ) -> Option<Entry> {
        let ended = match status {
            Some(status) if self.is_in(pane, status) => return None,
            Some(status) => self.0.insert(
                pane.clone(),
                Span {
                    status: status.into(),
                    since: Some(now),
                },
            ),
            None => Some(self.0.remove(pane)?),
        };
        Some(Entry {
            ts: now,
            pane: pane.clone(),
            agent: String::new(),
            session: pane.session().into(),
            workspace: String::new(),
            title: String::new(),
            // A clock that was set back gives no duration rather than a wrong one.
            prev_ms: ended
                .as_ref()
                .and_then(|span| Some(now - span.since?))
                .filter(|ms| *ms >= 0),
            from: ended.map(|span| span.status),
            to: status.unwrap_or(GONE).into(),
        })
    }

    /// `idle` and `done` differ only in whether someone has looked, so they are one state.
    fn is_in(&self, pane: &PaneRef, status: &str) -> bool {
        let rests = |status: &str| matches!(status, "idle" | "done");
        self.0
            .get(pane)
            .is_some_and(|span| span.status == status || (rests(&span.status) && rests(status)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(
        spans: &mut Spans,
        status: Option<&str>,
        now: i64,
    ) -> Option<(Option<String>, Option<i64>)> {
        spans
            .enter(&"w1:p1".into(), status, now)
            .map(|entry| (entry.from, entry.prev_ms))
    }

    #[test]
    fn idle_and_done_are_one_span_and_gone_is_told_once() {
        let spans = &mut Spans::default();
        assert_eq!(step(spans, Some("done"), 10), Some((None, None)));
        assert_eq!(step(spans, Some("idle"), 20), None);
        assert_eq!(
            step(spans, Some("working"), 50),
            Some((Some("done".into()), Some(40)))
        );
        assert_eq!(step(spans, Some("working"), 50), None);
        assert_eq!(
            step(spans, None, 50),
            Some((Some("working".into()), Some(0)))
        );
        assert_eq!(step(spans, None, 60), None);
    }

    #[test]
    fn after_a_gap_a_duration_is_given_only_if_the_status_is_the_same() {
        let pane = "w1:p1".into();
        for (found, prev_ms) in [("working", Some(90)), ("blocked", None)] {
            let stored = [("working", 10), ("idle", 5)]
                .map(|(to, ts)| Spans::default().enter(&pane, Some(to), ts).unwrap());
            let spans = &mut Spans::after(stored.into());
            spans.find(&pane, Some(found));
            assert_eq!(
                step(spans, Some("idle"), 100),
                Some((Some(found.into()), prev_ms))
            );
        }
    }
}
