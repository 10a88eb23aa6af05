//! The files of a work tree, reached without following any link.
//!
//! Each directory is opened relative to the one before it, so a link that is swapped in during a
//! read cannot redirect it either.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use gix::bstr::{BStr, ByteSlice};
use gothalo_core::git::GitError;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

const READ: OFlags = OFlags::RDONLY
    .union(OFlags::NOFOLLOW)
    .union(OFlags::CLOEXEC);

/// A directory of a work tree.
pub(crate) struct Disk(OwnedFd);

impl Disk {
    pub(crate) fn open(top: &Path) -> io::Result<Self> {
        let top = rustix::fs::open(top, READ | OFlags::DIRECTORY, Mode::empty())?;
        Ok(Self(top))
    }

    /// The directory at `path`, which is empty for this one.
    pub(crate) fn dir(&self, path: &BStr) -> io::Result<Self> {
        let mut reached: Option<OwnedFd> = None;
        for name in path.split_str("/").filter(|name| !name.is_empty()) {
            let parent = reached.as_ref().unwrap_or(&self.0);
            let flags = READ | OFlags::DIRECTORY;
            reached = Some(rustix::fs::openat(
                parent,
                plain(name)?,
                flags,
                Mode::empty(),
            )?);
        }
        reached.map_or_else(|| self.0.try_clone(), Ok).map(Self)
    }

    /// The facts of an entry in this directory.
    pub(crate) fn stat(&self, name: &BStr) -> io::Result<Stat> {
        let flags = AtFlags::SYMLINK_NOFOLLOW;
        Ok(rustix::fs::statat(&self.0, plain(name)?, flags)?)
    }

    /// Whether this directory has a `.git` entry.
    pub(crate) fn has_dot_git(&self) -> bool {
        rustix::fs::statat(&self.0, ".git", AtFlags::SYMLINK_NOFOLLOW).is_ok()
    }

    /// Opens what is at `path`.
    pub(crate) fn entry(&self, path: &BStr) -> io::Result<Entry> {
        let (dir, name) = split(path);
        let dir = self.dir(dir)?;
        match FileType::from_raw_mode(dir.stat(name)?.st_mode) {
            FileType::Symlink => {
                let target = rustix::fs::readlinkat(&dir.0, name.as_bytes(), Vec::new())?;
                return Ok(Entry::Link(target.into_bytes()));
            }
            FileType::RegularFile => {}
            _ => return Err(not_a_file()),
        }
        // The file may have become a pipe since, and opening one waits for a writer.
        let flags = READ | OFlags::NONBLOCK | OFlags::NOCTTY;
        let file = rustix::fs::openat(&dir.0, name.as_bytes(), flags, Mode::empty())?;
        let file = File::from(file);
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(not_a_file());
        }
        Ok(Entry::File {
            file,
            size: metadata.len(),
            executable: metadata.mode() & 0o100 != 0,
        })
    }
}

/// Something that git can store as a blob.
pub(crate) enum Entry {
    File {
        file: File,
        size: u64,
        executable: bool,
    },
    /// The text of a link, which is not followed.
    Link(Vec<u8>),
}

fn not_a_file() -> io::Error {
    io::Error::other("it is not a regular file")
}

/// Refuses the names that a forged index or tree could use to leave the work tree.
fn plain(name: &[u8]) -> io::Result<&[u8]> {
    if name == b".." || name.eq_ignore_ascii_case(b".git") {
        return Err(io::ErrorKind::NotFound.into());
    }
    Ok(name)
}

/// Whether `error` says that a link or a file stands where a directory was expected.
pub(crate) fn is_blocked(error: &io::Error) -> bool {
    let errno = Errno::from_io_error(error);
    matches!(errno, Some(Errno::LOOP | Errno::NOTDIR))
}

/// Whether `error` says that the work tree has nothing at the path.
pub(crate) fn is_gone(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound || is_blocked(error)
}

/// A path's directory and its last name.
pub(crate) fn split(path: &BStr) -> (&BStr, &BStr) {
    let (dir, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
    (dir.as_bstr(), name.as_bstr())
}

/// A client's path with `.`, `..` and spare slashes folded away. It is empty for the top itself.
pub(crate) fn relative(path: &str) -> Result<String, GitError> {
    let invalid = |why| GitError::Invalid(format!("path {why}"));
    if path.contains('\0') {
        return Err(invalid("holds a NUL"));
    }
    if path.starts_with('/') {
        return Err(invalid("must be relative to the top of the work tree"));
    }
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => {
                names.pop().ok_or_else(|| invalid("leaves the work tree"))?;
            }
            name => names.push(name),
        }
    }
    Ok(names.join("/"))
}
