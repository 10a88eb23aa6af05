//! Shows once a message that an agent may record in either of two ways, or in both.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};

/// How many messages may await their second record. The two are written within one step of a
/// turn, and nobody types this many messages in that time.
const WAITING: usize = 32;

/// The two ways.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Twin {
    /// As the model was given it.
    Context,
    /// As the agent noted it for its own display.
    Event,
}

/// The messages seen in one way only.
#[derive(Clone, Default)]
pub(super) struct Twins(VecDeque<(Twin, u64)>);

impl Twins {
    /// Whether this record is the first of its message.
    pub(super) fn is_first(&mut self, twin: Twin, text: &str) -> bool {
        let digest = digest(text);
        if self.take(twin, digest) {
            return false;
        }
        if self.0.len() == WAITING {
            self.0.pop_front();
        }
        self.0.push_back((twin, digest));
        true
    }

    /// Whether this record repeats a message. If not, no second record is expected of it.
    pub(super) fn is_second(&mut self, twin: Twin, text: &str) -> bool {
        self.take(twin, digest(text))
    }

    fn take(&mut self, twin: Twin, digest: u64) -> bool {
        let earlier = self
            .0
            .iter()
            .position(|seen| seen.0 != twin && seen.1 == digest);
        earlier.and_then(|index| self.0.remove(index)).is_some()
    }
}

/// Names a text whatever its white space, which differs with how its blocks were joined.
pub(super) fn digest(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.split_whitespace()
        .for_each(|word| hasher.write(word.as_bytes()));
    hasher.finish()
}
