//! What every kind of store offers. All of it blocks.

use std::fs::Metadata;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::TranscriptError;
use super::entry::{Entry, Subagent};

/// One conversation in an agent's store, with an index of it.
pub(super) trait Store: Send {
    /// Takes in what was written since the last call.
    fn refresh(&mut self) -> Result<(), TranscriptError>;

    /// How things stood at the last refresh.
    fn head(&self) -> Head;

    /// The entries whose `seq` is in the range, which lies within the head's total.
    fn read(&mut self, range: Range<u64>) -> Result<Vec<Entry>, TranscriptError>;

    /// The files and directories in which a change may show. They need not exist.
    fn paths(&self) -> Vec<PathBuf>;

    /// Whether more may come shortly with no further change to those paths.
    fn is_unsettled(&self) -> bool {
        false
    }

    /// The file of a subagent on the roster.
    fn subagent_file(&self, _agent_id: &str) -> Option<PathBuf> {
        None
    }
}

/// The extent of a conversation.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Head {
    /// Goes up when the store was rewritten, after which a `seq` may name another entry.
    pub(super) epoch: u64,
    pub(super) total: u64,
    /// In Unix milliseconds.
    pub(super) last_activity: Option<i64>,
    pub(super) subagents: Arc<[Subagent]>,
}

/// Enough about a file to tell that it has not changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    pub(super) inode: u64,
    pub(super) len: u64,
    pub(super) modified: (i64, i64),
}

impl Stamp {
    /// The stamp of the file at `path`, if there is one. Anything else there is an error: opening
    /// a named pipe would never return.
    pub(super) fn at(path: &Path) -> io::Result<Option<Self>> {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_file() => Ok(Some(Self::of(&metadata))),
            Ok(_) => Err(io::Error::other("it is not a regular file")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            len: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        }
    }
}

/// What a directory holds, in order of name. One that cannot be read holds nothing.
pub(super) fn list(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_unstable();
    paths
}

/// The last part of a path, or nothing if that is not text.
pub(super) fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}
