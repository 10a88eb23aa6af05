//! Compiles the regular expressions of one request, within one budget for all of them.

use std::{collections::HashMap, sync::Arc};

use regex::{Error, Regex, RegexBuilder};

use crate::{
    answer::Outcome,
    limits::{PATTERN_BYTES, REGEX_BYTES, REQUEST_REGEX_BYTES, SUBSCRIPTIONS},
};

/// The library does not tell a compiled size, so a pattern counts for the first of these that it fits.
const SIZES: [usize; 4] = [
    REQUEST_REGEX_BYTES / SUBSCRIPTIONS,
    REGEX_BYTES / 32,
    REGEX_BYTES / 4,
    REGEX_BYTES,
];

/// What a request has compiled. A pattern that it repeats, as for every pane, counts once.
#[derive(Default)]
pub(super) struct Patterns {
    compiled: HashMap<String, Arc<Regex>>,
    bytes: usize,
}

impl Patterns {
    pub(super) fn compile(&mut self, pattern: String) -> Outcome<Arc<Regex>> {
        ensure!(
            pattern.len() <= PATTERN_BYTES,
            InvalidRegex,
            "a regular expression may have at most {PATTERN_BYTES} bytes"
        );
        if let Some(regex) = self.compiled.get(&pattern) {
            return Ok(regex.clone());
        }
        for size in SIZES {
            ensure!(
                self.bytes + size <= REQUEST_REGEX_BYTES,
                InvalidRegex,
                "the regular expressions of one request may compile to at most {} MiB",
                REQUEST_REGEX_BYTES >> 20
            );
            match RegexBuilder::new(&pattern).size_limit(size).build() {
                Ok(regex) => {
                    self.bytes += size;
                    return Ok(self.compiled.entry(pattern).or_insert(regex.into()).clone());
                }
                Err(Error::CompiledTooBig(_)) => {}
                Err(error) => return Err(refusal!(InvalidRegex, "{error}")),
            }
        }
        Err(refusal!(
            InvalidRegex,
            "a regular expression may compile to at most {} MiB",
            REGEX_BYTES >> 20
        ))
    }
}
