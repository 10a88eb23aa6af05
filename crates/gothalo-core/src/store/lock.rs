//! Gives a data directory to one bridge at a time, and says which.

use std::fmt;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{cannot_open, private_file};
use crate::{Error, ErrorKind, Result};

const LOCK_FILE: &str = "gothalo.lock";
/// [`Holder::of`] holds the lock for an instant, which must not keep a bridge from starting.
const ATTEMPTS: u32 = 25;
const PAUSE: Duration = Duration::from_millis(20);

/// The process whose bridge uses a data directory.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Holder {
    /// Its id, or 0 in the instant before it has given its name.
    pub pid: u32,
    /// Its program.
    pub program: String,
    /// When it took the directory.
    pub since: Timestamp,
}

impl Holder {
    /// Who uses `dir` now. A bridge that was killed holds nothing, whatever it left behind.
    pub fn of(dir: &Path) -> Option<Self> {
        let file = File::open(dir.join(LOCK_FILE)).ok()?;
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
            .then(|| serde_json::from_reader(&file).unwrap_or_default())
    }

    /// What a second bridge is told.
    pub fn refusal(&self, dir: &Path) -> Error {
        ErrorKind::Conflict.because(format_args!(
            "another gothalo bridge is using {}: {self}",
            dir.display()
        ))
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pid {
            0 => f.write_str("a process that is just starting"),
            pid => write!(f, "pid {pid} ({}), since {:.0}", self.program, self.since),
        }
    }
}

/// Takes the directory for as long as the file stays open. This blocks.
pub(super) fn take(dir: &Path) -> Result<File> {
    let path = dir.join(LOCK_FILE);
    let mut file = private_file(&path)?;
    for _ in 0..ATTEMPTS {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
            Err(TryLockError::Error(error)) => return Err(cannot_open(&path)(error)),
            Ok(()) => {
                let program = std::env::current_exe().unwrap_or_default();
                let holder = serde_json::json!(Holder {
                    pid: std::process::id(),
                    program: program.display().to_string(),
                    since: Timestamp::now(),
                });
                file.set_len(0)
                    .and_then(|()| file.write_all(holder.to_string().as_bytes()))
                    .map_err(cannot_open(&path))?;
                return Ok(file);
            }
        }
    }
    Err(Holder::of(dir).unwrap_or_default().refusal(dir))
}
