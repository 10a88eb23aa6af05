//! Sorts Herdr's events into news, noise and replays. No I/O.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use herdr_proto::{EventKind, SessionSnapshot};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::feed::Notice;

/// Herdr replays its history to a new subscriber, undated, one event of each kind every 100 ms. A
/// silence this long means that it has caught up.
const CAUGHT_UP: Duration = Duration::from_secs(1);
/// Its history of 512 events is through by then, however noisy the session.
const LONGEST_REPLAY: Duration = Duration::from_secs(60);

/// Fields that move with every frame of a spinner or line of output.
const RESTLESS: [&str; 3] = ["terminal_title", "revision", "scroll"];
/// Fields that matter, but not within a second.
const UNHURRIED: [&str; 3] = ["terminal_title_stripped", "title", "tokens"];

/// How much an event matters.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Urgency {
    /// Nothing that a client shows has changed.
    None,
    /// It can wait, and a later one for the same pane replaces it.
    Noise,
    /// Look at once.
    News,
}

/// A session's workspaces, tabs, panes and layouts, without their restless fields.
#[derive(Default, PartialEq)]
pub(super) struct Things(HashMap<(&'static str, String), Value>, Value);

impl Things {
    pub(super) fn of(snapshot: &SessionSnapshot) -> Self {
        let mut whole = json!(snapshot);
        let mut things = HashMap::new();
        let lists = [
            ("workspace", "workspaces", "workspace_id"),
            ("tab", "tabs", "tab_id"),
            ("pane", "panes", "pane_id"),
            ("agent", "agents", "pane_id"),
            ("layout", "layouts", "tab_id"),
        ];
        for (sort, list, id) in lists {
            let Value::Array(items) = whole[list].take() else {
                continue;
            };
            for item in items {
                let key = (sort, item[id].as_str().unwrap_or_default().to_owned());
                things.insert(key, without(item, &RESTLESS));
            }
        }
        Self(things, whole)
    }

    pub(super) fn has_pane(&self, id: &str) -> bool {
        self.0.contains_key(&("pane", id.to_owned()))
    }

    /// The panes whose titles differ from those in `earlier`.
    pub(super) fn retitled<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = String> + 'a {
        self.0.iter().filter_map(|(key, now)| {
            let then = earlier.0.get(key).filter(|_| key.0 == "pane")?;
            let differs = UNHURRIED.iter().any(|field| then[field] != now[field]);
            differs.then(|| key.1.clone())
        })
    }

    /// Compares an event with the state that the bridge already has.
    pub(super) fn urgency(&self, notice: &Notice) -> Urgency {
        let known = subject(notice).and_then(|key| self.0.get(&key));
        match known {
            Some(known)
                if notice.is_status() && known["agent_status"] == notice.data["agent_status"] =>
            {
                Urgency::Noise
            }
            Some(known) if notice.kind == "pane_updated" => {
                let told = without(notice.data["pane"].clone(), &RESTLESS);
                if told == *known {
                    Urgency::None
                } else if without(told, &UNHURRIED) == without(known.clone(), &UNHURRIED) {
                    Urgency::Noise
                } else {
                    Urgency::News
                }
            }
            _ => Urgency::News,
        }
    }
}

/// While Herdr may still be replaying, lets through only events that the snapshots bear out.
pub(super) struct ReplayFilter {
    at_start: Things,
    ever_seen: HashSet<(&'static str, String)>,
    started: Instant,
    latest: Instant,
}

impl ReplayFilter {
    pub(super) fn new(at_start: Things, now: Instant) -> Self {
        Self {
            ever_seen: at_start.0.keys().cloned().collect(),
            at_start,
            started: now,
            latest: now,
        }
    }

    /// Notes that an event arrived, and says whether the replay was over before it did.
    pub(super) fn is_over(&mut self, now: Instant) -> bool {
        let silence = now - std::mem::replace(&mut self.latest, now);
        silence >= CAUGHT_UP || now - self.started >= LONGEST_REPLAY
    }

    pub(super) fn note(&mut self, things: &Things) {
        self.ever_seen.extend(things.0.keys().cloned());
    }

    /// Whether this happened after the bridge subscribed, going by a snapshot taken after it arrived.
    pub(super) fn admits(&self, notice: &Notice, things: &Things) -> bool {
        let known_kind = !matches!(EventKind::from(notice.kind.as_str()), EventKind::Other(_));
        let Some(key) = subject(notice).filter(|_| known_kind) else {
            return true;
        };
        let (then, now) = (self.at_start.0.get(&key), things.0.get(&key));
        match notice.kind.rsplit('_').next() {
            Some("created") => then.is_none() && now.is_some(),
            Some("closed" | "removed") => self.ever_seen.contains(&key) && now.is_none(),
            Some("exited") => self.ever_seen.contains(&key),
            _ => now.is_some() && now != then,
        }
    }
}

/// The thing that an event is about.
pub(super) fn subject(notice: &Notice) -> Option<(&'static str, String)> {
    let (sort, id) = match notice.kind.split(['_', '.']).next()? {
        "workspace" | "worktree" => ("workspace", "workspace_id"),
        "tab" => ("tab", "tab_id"),
        "pane" => ("pane", "pane_id"),
        "layout" => ("layout", "tab_id"),
        _ => return None,
    };
    let id = notice.data[id]
        .as_str()
        .or(notice.data[sort][id].as_str())?;
    Some((sort, id.to_owned()))
}

fn without(mut object: Value, keys: &[&str]) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
    object
}
