//! What scripts attach to panes and workspaces for display: tokens and captions, which may expire.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use crate::{
    answer::Outcome,
    limits::{SOURCES, TOKENS, TOKENS_PER_REPORT},
};

/// Characters of a source's name, a token's value or a caption, as in Herdr.
const TEXT_CHARS: usize = 80;
/// Bytes of a token's key, as in Herdr.
const KEY_BYTES: usize = 32;
/// Longest life that a report can ask for, as in Herdr: a day.
const TTL_MS: u64 = 86_400_000;

/// Tokens to set, or with `None` to clear.
pub(super) type Patch = BTreeMap<String, Option<String>>;

/// The newest `seq` of each source. Hooks are separate processes, so their reports can overtake.
#[derive(Default)]
pub(super) struct Sequences(BTreeMap<String, u64>);

impl Sequences {
    pub(super) fn knows(&self, source: &str) -> bool {
        self.0.contains_key(source)
    }

    /// Says whether a report is newer than its source's last, and if so remembers it.
    pub(super) fn accept(&mut self, source: &str, seq: Option<u64>) -> Outcome<bool> {
        let Some(seq) = seq else { return Ok(true) };
        if self.0.get(source).is_some_and(|last| seq <= *last) {
            return Ok(false);
        }
        let room = self.knows(source) || self.0.len() < SOURCES;
        ensure!(
            room,
            MetadataSequenceSourceLimit,
            "at most {SOURCES} sources may use seq here"
        );
        self.0.insert(source.to_owned(), seq);
        Ok(true)
    }
}

#[derive(Default)]
pub(super) struct Tokens {
    entries: BTreeMap<String, (String, Option<Instant>)>,
    pub(super) sequences: Sequences,
}

impl Tokens {
    pub(super) fn values(&self) -> BTreeMap<String, String> {
        let entries = self.entries.iter();
        entries
            .map(|(key, (value, _))| (key.clone(), value.clone()))
            .collect()
    }

    pub(super) fn check_room(&self, patch: &Patch) -> Outcome<()> {
        let kept = self
            .entries
            .keys()
            .filter(|key| !patch.contains_key(*key))
            .count();
        let fits = kept + patch.values().flatten().count() <= TOKENS;
        ensure!(
            fits,
            MetadataTokenLimit,
            "a pane or workspace holds at most {TOKENS} tokens"
        );
        Ok(())
    }

    pub(super) fn apply(&mut self, patch: Patch, expires: Option<Instant>) {
        for (key, value) in patch {
            match value {
                Some(value) => self.entries.insert(key, (value, expires)),
                None => self.entries.remove(&key),
            };
        }
    }

    pub(super) fn expire(&mut self) {
        self.entries.retain(|_, (_, expires)| is_live(*expires));
    }

    /// Runs `change`, and gives whether the values differ afterwards and when one next expires.
    pub(super) fn change(&mut self, change: impl FnOnce(&mut Self)) -> (bool, Option<Instant>) {
        let before = self.values();
        change(self);
        (
            self.values() != before,
            self.entries.values().filter_map(|entry| entry.1).min(),
        )
    }
}

/// Words to show in place of an agent's own.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Caption {
    pub(super) title: Option<String>,
    pub(super) display_agent: Option<String>,
    pub(super) state_labels: BTreeMap<String, String>,
}

impl Caption {
    /// Takes over whatever `newer` sets.
    pub(super) fn overlay(&mut self, newer: Self) {
        self.title = newer.title.or(self.title.take());
        self.display_agent = newer.display_agent.or(self.display_agent.take());
        self.state_labels.extend(newer.state_labels);
    }
}

/// One source's caption, and the conditions under which it shows.
#[derive(Default)]
pub(super) struct CaptionReport {
    pub(super) source: String,
    pub(super) caption: Caption,
    pub(super) agent: Option<String>,
    pub(super) applies_to_source: Option<String>,
    pub(super) expires: Option<Instant>,
}

/// The captions of a pane, oldest first.
#[derive(Default)]
pub(super) struct Captions(Vec<CaptionReport>);

impl Captions {
    pub(super) fn take(&mut self, source: &str) -> Option<CaptionReport> {
        let index = self.0.iter().position(|report| report.source == source)?;
        Some(self.0.remove(index))
    }

    /// Adds the newest report. Past the limit, the oldest gives way.
    pub(super) fn push(&mut self, report: CaptionReport) {
        self.0.push(report);
        self.0.drain(..self.0.len().saturating_sub(SOURCES));
    }

    pub(super) fn shown(&self, agent: Option<&str>, authority: Option<&str>) -> Caption {
        let holds =
            |wanted: &Option<String>, actual| wanted.is_none() || wanted.as_deref() == actual;
        let mut shown = Caption::default();
        for report in &self.0 {
            if holds(&report.agent, agent) && holds(&report.applies_to_source, authority) {
                shown.overlay(report.caption.clone());
            }
        }
        shown
    }

    pub(super) fn forget_agent(&mut self, kind: &str) {
        self.0
            .retain(|report| report.agent.as_deref() != Some(kind));
    }

    pub(super) fn expire(&mut self) {
        self.0.retain(|report| is_live(report.expires));
    }

    pub(super) fn next_expiry(&self) -> Option<Instant> {
        self.0.iter().filter_map(|report| report.expires).min()
    }
}

fn is_live(expires: Option<Instant>) -> bool {
    expires.is_none_or(|expires| expires > Instant::now())
}

/// Whether `text` is 1 to `limit` ASCII letters, digits and `marks`.
pub(crate) fn is_name(text: &str, limit: usize, marks: &str) -> bool {
    (1..=limit).contains(&text.len())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

pub(super) fn source(text: &str) -> Outcome<String> {
    ensure!(
        is_name(text.trim(), TEXT_CHARS, ":._-"),
        InvalidMetadataSource,
        "a metadata source is 1 to {TEXT_CHARS} ASCII letters, digits, ':', '.', '_' and '-'"
    );
    Ok(text.trim().to_owned())
}

pub(super) fn expiry(ttl_ms: Option<u64>) -> Outcome<Option<Instant>> {
    let valid = ttl_ms.is_none_or(|ttl| (1..=TTL_MS).contains(&ttl));
    ensure!(
        valid,
        InvalidMetadataTtl,
        "ttl_ms must be from 1 to {TTL_MS}"
    );
    Ok(ttl_ms.map(|ttl| Instant::now() + Duration::from_millis(ttl)))
}

/// Text fit for one line of a display, unless nothing is left of it.
pub(super) fn display_text(text: &str) -> Option<String> {
    let text: String = text
        .trim()
        .chars()
        .filter(|c| !c.is_control())
        .take(TEXT_CHARS)
        .collect();
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub(super) fn is_token_key(key: &str) -> bool {
    is_name(key, KEY_BYTES, "_-")
}

pub(super) fn patch(mut tokens: Patch) -> Outcome<Patch> {
    let few = tokens.len() <= TOKENS_PER_REPORT;
    ensure!(
        few,
        InvalidMetadataToken,
        "a report may change at most {TOKENS_PER_REPORT} tokens"
    );
    for (key, value) in &mut tokens {
        ensure!(
            is_token_key(key),
            InvalidMetadataToken,
            "invalid metadata token key: {key}; want 1 to {KEY_BYTES} ASCII letters, digits, '_' and '-'"
        );
        *value = value.as_deref().and_then(display_text);
    }
    Ok(tokens)
}
