//! Writes an upload into a project, and prunes the older ones.
//!
//! A repository can hold a link named `.gothalo`, and an agent can make one at any moment. So each
//! step works from the descriptor of a directory that was opened without following links.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::OwnedFd;
use std::path::Path;

use gothalo_core::machine::Uploaded;
use gothalo_core::{ErrorKind, Result};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rustix::fs::{self, AtFlags, Dir, Mode, OFlags};
use rustix::io::Errno;

use crate::file_types;

const TOP: &str = ".gothalo";
const IGNORE: &str = ".gitignore";
/// Uploads kept in one folder, and for how long.
const KEPT: usize = 40;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Ends the name of a file that is being written. A bridge that is killed then leaves one, for the
/// next pruning to remove.
const PARTIAL: &str = ".part";
const PARTIAL_FOR: SignedDuration = SignedDuration::from_hours(1);

const DIRECTORY: OFlags = OFlags::RDONLY
    .union(OFlags::DIRECTORY)
    .union(OFlags::CLOEXEC);

/// What an upload has made so far. It is all removed again unless the upload succeeds.
#[derive(Default)]
struct Made(Vec<(OwnedFd, String, AtFlags)>);

pub(crate) fn keep(content: &File, dir: &Path, folder: &str, name: &str) -> Result<()> {
    let opened = write(content, dir, folder, name).map_err(|error| {
        let place = dir.join(TOP).join(folder);
        ErrorKind::Internal.because(format_args!("cannot write to {}: {error}", place.display()))
    })?;
    if let Err(error) = prune(&opened, name) {
        tracing::warn!(%error, "could not prune old uploads");
    }
    Ok(())
}

fn write(mut content: &File, dir: &Path, folder: &str, name: &str) -> io::Result<OwnedFd> {
    let mut made = Made::default();
    let top = made.directory(&fs::open(dir, DIRECTORY, Mode::empty())?, TOP)?;
    let folder = made.directory(&top, folder)?;
    match made.file(&top, IGNORE, &b"*\n"[..]) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        written => written?,
    }
    let partial = format!(".{name}.{}{PARTIAL}", gothalo_core::random_hex::<4>());
    content.rewind()?;
    made.file(&folder, &partial, content)?;
    fs::renameat(&folder, &partial, &folder, name)?;
    made.0.clear();
    Ok(folder)
}

impl Made {
    fn directory(&mut self, parent: &OwnedFd, name: &str) -> io::Result<OwnedFd> {
        match fs::mkdirat(parent, name, Mode::from_raw_mode(0o755)) {
            Ok(()) => self
                .0
                .push((parent.try_clone()?, name.to_owned(), AtFlags::REMOVEDIR)),
            Err(Errno::EXIST) => {}
            Err(error) => return Err(error.into()),
        }
        match fs::openat(parent, name, DIRECTORY | OFlags::NOFOLLOW, Mode::empty()) {
            Err(Errno::LOOP | Errno::NOTDIR) => Err(io::Error::other(format!(
                "{name} is a link or a file, and not a directory"
            ))),
            opened => Ok(opened?),
        }
    }

    fn file(&mut self, parent: &OwnedFd, name: &str, mut content: impl Read) -> io::Result<()> {
        let new = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(fs::openat(parent, name, new, Mode::from_raw_mode(0o644))?);
        self.0
            .push((parent.try_clone()?, name.to_owned(), AtFlags::empty()));
        io::copy(&mut content, &mut file)?;
        // Some file systems tell of a full disk only here.
        file.sync_data()
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        for (parent, name, flags) in self.0.drain(..).rev() {
            // The failure that led here is the one to report.
            let _ = fs::unlinkat(parent, name, flags);
        }
    }
}

/// `newest` stays whatever the clock says of the others.
fn prune(folder: &OwnedFd, newest: &str) -> io::Result<()> {
    let now = Timestamp::now();
    let (mut recent, mut doomed) = (Vec::new(), Vec::new());
    for entry in Dir::read_from(folder)? {
        let entry = entry?;
        let Ok(name) = entry.file_name().to_str() else {
            continue;
        };
        if name == newest || entry.file_type() == fs::FileType::Directory {
            continue;
        }
        let age = |name| stamp(name).map(|stamp| now.duration_since(stamp));
        let partial = name
            .strip_prefix('.')
            .and_then(|it| it.strip_suffix(PARTIAL)?.rsplit_once('.'));
        match (age(name), partial.and_then(|(name, _)| age(name))) {
            (Some(age), _) if age <= KEPT_FOR => recent.push(name.to_owned()),
            (Some(_), _) => doomed.push(name.to_owned()),
            (_, Some(age)) if age > PARTIAL_FOR => doomed.push(name.to_owned()),
            _ => {}
        }
    }
    recent.sort();
    doomed.extend(recent.into_iter().rev().skip(KEPT - 1));
    let removals = doomed
        .iter()
        .map(|name| fs::unlinkat(folder, name, AtFlags::empty()));
    Ok(removals.fold(Ok(()), std::result::Result::and)?)
}

/// When a file was uploaded, if its name is that of an upload.
fn stamp(name: &str) -> Option<Timestamp> {
    let (time, rest) = name.split_at_checked("YYYYMMDD-HHMMSS".len())?;
    let (_, extension) = rest.strip_prefix('-')?.rsplit_once('.')?;
    file_types::ALL
        .iter()
        .find(|it| it.extension == extension)?;
    TimeZone::UTC
        .to_timestamp(DateTime::strptime(Uploaded::STAMP, time).ok()?)
        .ok()
}
