//! Finds the tracked files whose work-tree copy differs from the index.
//!
//! gix has such a scan, but it would run filter programs, and it fails as a whole on one unreadable
//! file. This one also looks each file up within its open directory, not by its whole path, which
//! is most of the cost on a large tree.

use std::io;

use gix::bstr::{BStr, BString};
use gix::index::Entry;
use gix::index::entry::{Flags, Mode, Stat, stat};
use rustix::fs::FileType;

use crate::content::{Place, Reader, Rules, Unread, Version};
use crate::disk::{self, Disk};
use crate::failure::Doing;
use crate::index::{self, Differences};
use crate::{Result, parallel, submodule};

/// Entries in one job: enough to be worth a thread, and few enough to share the work evenly.
const BATCH: usize = 512;

/// What the work tree has wherever it differs from the index.
pub(crate) fn differences(rules: &Rules<'_>) -> Result<Differences> {
    let checkout = rules.checkout;
    let settings = Settings::of(&checkout.repo())?;
    let batches: Vec<_> = checkout.index.entries().chunks(BATCH).collect();
    let found = parallel::map(
        &batches,
        1,
        || rules.reader(),
        |reader, batch| settings.batch(reader, batch),
    );
    let found: Vec<_> = found.into_iter().collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().collect())
}

enum Finding {
    Same,
    Gone,
    Now(Version),
}

/// What the configuration says of the file system.
struct Settings {
    stat: stat::Options,
    executable_bit: bool,
    symlinks: bool,
    /// In a sparse checkout, a file that should be absent but is present is compared after all.
    look_at_skipped: bool,
}

impl Settings {
    fn of(repo: &gix::Repository) -> Result<Self> {
        let config = repo.config_snapshot();
        let flag = |key: &str, default| config.boolean(key).unwrap_or(default);
        Ok(Self {
            stat: stat::Options {
                // Whole seconds would leave every file of a fresh checkout in doubt, to be hashed.
                use_nsec: true,
                ..repo.stat_options().doing("read git's configuration")?
            },
            executable_bit: flag("core.fileMode", true),
            symlinks: flag("core.symlinks", true),
            look_at_skipped: flag("core.sparseCheckout", false)
                && !flag("sparse.expectFilesOutsideOfPatterns", false),
        })
    }

    fn batch(
        &self,
        reader: &mut Reader<'_>,
        entries: &[Entry],
    ) -> Result<Vec<(BString, Option<Version>)>> {
        let checkout = reader.rules.checkout;
        let path_of = |entry: &Entry| entry.path(&checkout.index);
        let dir_of = |entry: &Entry| disk::split(path_of(entry)).0;
        let mut found = Vec::new();
        for siblings in entries.chunk_by(|a, b| dir_of(a) == dir_of(b)) {
            let dir = checkout.disk.dir(dir_of(&siblings[0]));
            for entry in siblings {
                let path = path_of(entry);
                match self.entry(reader, dir.as_ref(), entry, path)? {
                    Finding::Same => {}
                    Finding::Gone => found.push((path.to_owned(), None)),
                    Finding::Now(version) => found.push((path.to_owned(), Some(version))),
                }
            }
        }
        Ok(found)
    }

    fn entry(
        &self,
        reader: &mut Reader<'_>,
        dir: Result<&Disk, &io::Error>,
        entry: &Entry,
        path: &BStr,
    ) -> Result<Finding> {
        let skipped = entry.flags.contains(Flags::SKIP_WORKTREE);
        if entry.flags.contains(Flags::ASSUME_VALID) || (skipped && !self.look_at_skipped) {
            return Ok(Finding::Same);
        }
        let unseen = |error: &io::Error| match error.kind() {
            _ if disk::is_gone(error) && !skipped => Ok(Finding::Gone),
            _ if disk::is_gone(error) => Ok(Finding::Same),
            // Git, too, passes over what it may not look at.
            io::ErrorKind::PermissionDenied => Ok(Finding::Same),
            kind => Err(io::Error::new(kind, format!("{path}: {error}"))).doing("look at a file"),
        };
        let facts = match dir.map(|dir| dir.stat(disk::split(path).1)) {
            Ok(Ok(facts)) => facts,
            Ok(Err(error)) => return unseen(&error),
            Err(error) => return unseen(error),
        };

        let mode = match FileType::from_raw_mode(facts.st_mode) {
            FileType::Directory if entry.mode.is_submodule() => {
                let now = submodule::difference(reader, path, entry)?;
                return Ok(now.map_or(Finding::Same, Finding::Now));
            }
            FileType::Directory => return Ok(Finding::Gone),
            FileType::Symlink => Mode::SYMLINK,
            _ => self.file_mode(entry.mode, facts.st_mode & 0o100 != 0),
        };
        let same = index::staged(entry).is_some()
            && mode == entry.mode
            && self.same_content(reader, entry, path, as_indexed(&facts));
        let place = Place::Disk;
        Ok(if same {
            Finding::Same
        } else {
            Finding::Now(Version { mode, place })
        })
    }

    /// The mode that git would record for a regular file.
    fn file_mode(&self, recorded: Mode, executable: bool) -> Mode {
        match recorded {
            Mode::SYMLINK if !self.symlinks => recorded,
            Mode::FILE | Mode::FILE_EXECUTABLE if !self.executable_bit => recorded,
            _ if executable && self.executable_bit => Mode::FILE_EXECUTABLE,
            _ => Mode::FILE,
        }
    }

    fn same_content(&self, reader: &mut Reader<'_>, entry: &Entry, path: &BStr, now: Stat) -> bool {
        // Git records a size of zero to say that it does not know the size.
        let sized = entry.stat.size != 0 || entry.id.is_empty_blob();
        let untouched = sized && now.matches(&entry.stat, self.stat);
        // A file written in the same tick as the index could change again and keep its time.
        if untouched && !now.is_racy(reader.rules.checkout.index.timestamp(), self.stat) {
            return true;
        }
        if entry.stat.size != 0 && entry.stat.size != now.size {
            return false;
        }
        match reader.is(path, entry.mode, entry.id) {
            Ok(same) => same,
            Err(Unread::Filter(_) | Unread::TooLarge(_)) => untouched,
            Err(Unread::Missing | Unread::Failed(_)) => false,
        }
    }
}

/// A file's facts, cut to the 32 bits that the index keeps.
#[allow(
    clippy::unnecessary_cast,
    reason = "the fields' types differ by platform"
)]
fn as_indexed(facts: &rustix::fs::Stat) -> Stat {
    Stat {
        mtime: stat::Time {
            secs: facts.st_mtime as u32,
            nsecs: facts.st_mtime_nsec as u32,
        },
        ctime: stat::Time {
            secs: facts.st_ctime as u32,
            nsecs: facts.st_ctime_nsec as u32,
        },
        dev: facts.st_dev as u32,
        ino: facts.st_ino as u32,
        uid: facts.st_uid,
        gid: facts.st_gid,
        size: facts.st_size as u32,
    }
}
