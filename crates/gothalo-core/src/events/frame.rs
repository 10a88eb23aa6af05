//! One frame of the stream.

use std::sync::{Arc, OnceLock};

use crate::Snapshot;
use crate::clock::unix_ms;

/// One frame of the stream, as JSON text that all clients share.
#[derive(Debug, Clone)]
pub struct Frame {
    /// All of a delta, or what comes before a snapshot.
    start: Arc<str>,
    snapshot: Option<Arc<Snapshot>>,
    joined: OnceLock<String>,
}

impl Frame {
    /// The JSON text.
    pub fn as_str(&self) -> &str {
        match self.snapshot {
            Some(_) => self.joined.get_or_init(|| self.pieces().concat()),
            None => &self.start,
        }
    }

    /// The same text in pieces, some perhaps empty. This spares each client a copy of a snapshot.
    pub fn pieces(&self) -> [&str; 3] {
        match &self.snapshot {
            Some(snapshot) => [&self.start, snapshot.json(), "}"],
            None => [&self.start, "", ""],
        }
    }

    pub(super) fn new(text: String) -> Self {
        Self {
            start: text.into(),
            snapshot: None,
            joined: OnceLock::new(),
        }
    }

    pub(super) fn heartbeat() -> Self {
        Self::new(format!(r#"{{"type":"heartbeat","ts":{}}}"#, unix_ms()))
    }

    /// A snapshot that holds every delta up to `seq`.
    pub(super) fn snapshot(seq: u64, snapshot: Arc<Snapshot>) -> Self {
        let ts = unix_ms();
        let start =
            format!(r#"{{"type":"snapshot","source":"gothalo","seq":{seq},"ts":{ts},"snapshot":"#);
        Self {
            snapshot: Some(snapshot),
            ..Self::new(start)
        }
    }
}
