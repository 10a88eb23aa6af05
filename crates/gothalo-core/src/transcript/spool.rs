//! The entries taken from a store whose records change in place.
//!
//! Reading such a record twice may give two answers, and an entry is never revised. So each entry
//! is copied here once it is final, and pages are served from the copy.

use std::collections::HashSet;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;

use super::entry::Entry;
use super::store::Head;
use super::text;

/// Past this the copy moves to a temporary file that has no name, so that many long conversations
/// cost no memory.
const IN_MEMORY: usize = 32 << 10;

pub(super) struct Spool {
    file: SpooledTempFile,
    /// Where each entry ends.
    ends: Vec<u64>,
    epoch: u64,
    last_activity: Option<i64>,
}

impl Default for Spool {
    fn default() -> Self {
        Self {
            file: SpooledTempFile::new(IN_MEMORY),
            ends: Vec::new(),
            epoch: 0,
            last_activity: None,
        }
    }
}

impl Spool {
    /// Gives the entry the next `seq`.
    pub(super) fn push(&mut self, mut entry: Entry) -> io::Result<()> {
        entry.seq = self.ends.len() as u64 + 1;
        let (start, bytes) = (self.start_of(entry.seq), serde_json::to_vec(&entry)?);
        self.file.seek(SeekFrom::Start(start))?;
        self.file.write_all(&bytes)?;
        self.ends.push(start + bytes.len() as u64);
        self.last_activity = self.last_activity.max(text::milliseconds(&entry.ts));
        Ok(())
    }

    /// Copies those of a record's entries whose ids are not yet in `copied`, and adds the ids.
    pub(super) fn push_new(
        &mut self,
        entries: Vec<Entry>,
        copied: &mut HashSet<String>,
    ) -> io::Result<()> {
        for entry in entries {
            if !copied.contains(&entry.id) {
                let id = entry.id.clone();
                self.push(entry)?;
                copied.insert(id);
            }
        }
        Ok(())
    }

    /// Starts again, because the store no longer holds what was copied.
    pub(super) fn restart(&mut self) {
        *self = Self {
            epoch: self.epoch + u64::from(!self.ends.is_empty()),
            ..Self::default()
        };
    }

    pub(super) fn head(&self) -> Head {
        Head {
            epoch: self.epoch,
            total: self.ends.len() as u64,
            last_activity: self.last_activity,
            ..Head::default()
        }
    }

    pub(super) fn read(&mut self, range: Range<u64>) -> io::Result<Vec<Entry>> {
        let start = self.start_of(range.start);
        let mut bytes = vec![0; (self.start_of(range.end) - start) as usize];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut bytes)?;
        Ok(serde_json::Deserializer::from_slice(&bytes)
            .into_iter()
            .collect::<Result<_, _>>()?)
    }

    fn start_of(&self, seq: u64) -> u64 {
        self.ends[..seq as usize - 1].last().copied().unwrap_or(0)
    }
}
