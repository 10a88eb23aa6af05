//! The content of a file as git would store it, got without running any filter program.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};

use gix::bstr::{BStr, BString, ByteSlice};
use gix::filter::plumbing::{Pipeline, pipeline::CrlfRoundTripCheck};
use gix::index::entry::Mode;
use gix::objs::{FindExt, Kind};
use gix::worktree::Stack;
use gix::worktree::stack::state::attributes::Source;
use gix::{ObjectId, Repository};

use crate::checkout::Checkout;
use crate::disk::{self, Entry};
use crate::failure::{Doing, explain};

/// The largest file whose lines are compared. Both sides are held in memory, and the largest
/// generated lock files are a tenth of this.
pub(crate) const LARGEST_COMPARED: u64 = 32 << 20;

/// The largest file that is hashed to see whether it changed: a few seconds' work.
const LARGEST_HASHED: u64 = 1 << 30;

/// How far into a file git looks for a NUL before calling it text.
const SNIFFED: usize = 8000;

const LFS_VERSION: &str = "version https://git-lfs.github.com/spec/v1\n";

/// Git LFS takes nothing this long for a pointer.
const LFS_POINTER_BOUND: u64 = 1024;

/// One side of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Version {
    pub(crate) mode: Mode,
    pub(crate) place: Place,
}

/// Where a version's content is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// A blob, or the commit of a submodule.
    Stored(ObjectId),
    /// The work tree. It has not been hashed.
    Disk,
    /// A submodule at this commit, with changes to its tracked files.
    DirtySubmodule(ObjectId),
}

impl Version {
    pub(crate) fn stored(mode: Mode, id: ObjectId) -> Self {
        let place = Place::Stored(id);
        Self { mode, place }
    }

    /// Its id, if that is known without reading it.
    pub(crate) fn id(self) -> Option<ObjectId> {
        match self.place {
            Place::Stored(id) | Place::DirtySubmodule(id) => Some(id),
            Place::Disk => None,
        }
    }
}

/// Why a file's content cannot be had.
#[derive(Debug)]
pub(crate) enum Unread {
    /// It is over this many bytes.
    TooLarge(u64),
    Filter(BString),
    Missing,
    Failed(String),
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(limit) => write!(f, "it is over {} MiB", limit >> 20),
            Self::Filter(name) => write!(f, "it needs the {name:?} filter, and no program is run"),
            Self::Missing => f.write_str("its content has not been fetched into this clone"),
            Self::Failed(why) => write!(f, "it could not be read: {why}"),
        }
    }
}

impl From<io::Error> for Unread {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<gix::Error> for Unread {
    fn from(error: gix::Error) -> Self {
        Self::Failed(explain(&error))
    }
}

/// The attributes and conversions of a work tree, from which each thread makes a [`Reader`].
pub(crate) struct Rules<'a> {
    pub(crate) checkout: &'a Checkout<'a>,
    attributes: Stack,
    /// Has no drivers, so it cannot start a process.
    conversions: gix::filter::plumbing::pipeline::Options,
    /// The filters for which git would run a program.
    programs: Vec<BString>,
}

impl<'a> Rules<'a> {
    pub(crate) fn new(checkout: &'a Checkout<'a>) -> crate::Result<Self> {
        let repo = checkout.repo();
        let attributes = repo.attributes_only(&checkout.index, Source::WorktreeThenIdMapping);
        let conversions = gix::filter::Pipeline::options(&repo);
        let mut conversions = conversions.doing("read git's configuration")?;
        // `core.safecrlf` guards `git add`, and stops no diff.
        conversions.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
        let programs = std::mem::take(&mut conversions.drivers)
            .into_iter()
            .filter(|driver| {
                driver
                    .clean
                    .iter()
                    .chain(&driver.process)
                    .any(|it| !it.is_empty())
            })
            .map(|driver| driver.name)
            .collect();
        Ok(Self {
            checkout,
            attributes: attributes.doing("read the attributes")?.detach(),
            conversions,
            programs,
        })
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        let repo = self.checkout.repo();
        let conversions = self.conversions.clone();
        Reader {
            rules: self,
            attributes: self.attributes.clone(),
            staged_attributes: None,
            pipeline: Pipeline::new(Default::default(), repo.object_hash(), conversions),
            repo,
        }
    }
}

/// Reads versions of files, for one thread.
pub(crate) struct Reader<'a> {
    pub(crate) rules: &'a Rules<'a>,
    pub(crate) repo: Repository,
    attributes: Stack,
    /// For a path behind a link, where looking for `.gitattributes` on disk would follow it.
    staged_attributes: Option<Stack>,
    pipeline: Pipeline,
}

impl Reader<'_> {
    /// The bytes that a patch compares.
    pub(crate) fn load(&mut self, path: &BStr, version: Version) -> Result<Vec<u8>, Unread> {
        match version.place {
            Place::DirtySubmodule(id) => Ok(format!("Subproject commit {id}-dirty\n").into()),
            Place::Stored(id) if version.mode.is_submodule() => {
                Ok(format!("Subproject commit {id}\n").into())
            }
            Place::Stored(id) => match self.repo.try_find_header(id)? {
                None => Err(Unread::Missing),
                Some(header) if header.size() > LARGEST_COMPARED => {
                    Err(Unread::TooLarge(LARGEST_COMPARED))
                }
                Some(_) => Ok(self.repo.find_blob(id)?.take_data()),
            },
            Place::Disk => match self.rules.checkout.disk.entry(path)? {
                Entry::Link(target) => Ok(target),
                Entry::File { file, size, .. } => self.clean(path, file, size),
            },
        }
    }

    /// The id that `content` has as a blob.
    pub(crate) fn hash(&self, content: &[u8]) -> Result<ObjectId, Unread> {
        let hash = self.repo.object_hash();
        Ok(gix::objs::compute_hash(hash, Kind::Blob, content)?)
    }

    /// Whether git would store the work tree's `path` as the blob `id`.
    pub(crate) fn is(&mut self, path: &BStr, mode: Mode, id: ObjectId) -> Result<bool, Unread> {
        let place = Place::Disk;
        match self.load(path, Version { mode, place }) {
            Ok(content) => Ok(self.hash(&content)? == id),
            // Bytes that are already the stored ones need no conversion to be recognised.
            Err(_) if self.hash_unconverted(path) == Some(id) => Ok(true),
            Err(unread) => Err(unread),
        }
    }

    fn hash_unconverted(&self, path: &BStr) -> Option<ObjectId> {
        match self.rules.checkout.disk.entry(path).ok()? {
            Entry::File { mut file, size, .. } if size <= LARGEST_HASHED => {
                let (hash, go_on) = (self.repo.object_hash(), Default::default());
                let quiet = &mut gix::progress::Discard;
                gix::objs::compute_stream_hash(hash, Kind::Blob, &mut file, size, quiet, &go_on)
                    .ok()
            }
            _ => None,
        }
    }

    /// Whether git would decline to show the lines of `content`.
    pub(crate) fn is_binary(&mut self, path: &BStr, content: &[u8]) -> Result<bool, Unread> {
        use gix::attrs::State;
        let declared = match self.attribute(path, "diff")? {
            State::Set => Some(false),
            State::Unset => Some(true),
            State::Unspecified => None,
            State::Value(driver) => {
                let key = format!("diff.{}.binary", driver.as_ref().as_bstr());
                self.repo.config_snapshot().boolean(key.as_str())
            }
        };
        Ok(declared.unwrap_or_else(|| has_nul(content)))
    }

    fn attribute(&mut self, path: &BStr, name: &str) -> Result<gix::attrs::State, Unread> {
        let checkout = self.rules.checkout;
        let dir = checkout.disk.dir(disk::split(path).0);
        let stack = match &mut self.staged_attributes {
            _ if !dir.is_err_and(|error| disk::is_blocked(&error)) => &mut self.attributes,
            Some(stack) => stack,
            none => {
                let stack = self
                    .repo
                    .attributes_only(&checkout.index, Source::IdMapping)?;
                none.insert(stack.detach())
            }
        };
        let mut found = stack.selected_attribute_matches([name]);
        let entry = stack.at_entry(path, None, &self.repo.objects)?;
        entry.matching_attributes(&mut found);
        let state = found.iter_selected().next().map(|it| it.assignment.state);
        Ok(state.map_or(gix::attrs::State::Unspecified, |it| it.to_owned()))
    }

    /// Applies what `git add` would: line endings, encodings, `$Id$`, and Git LFS.
    fn clean(&mut self, path: &BStr, file: File, size: u64) -> Result<Vec<u8>, Unread> {
        let filter = self.attribute(path, "filter")?;
        let filter = filter.as_ref();
        match filter.as_bstr() {
            Some(name) if !self.rules.programs.iter().any(|it| it == name) => {}
            Some(name) if name == "lfs" => return lfs_pointer(file, size),
            Some(name) => return Err(Unread::Filter(name.to_owned())),
            None => {}
        }
        if size > LARGEST_COMPARED {
            return Err(Unread::TooLarge(LARGEST_COMPARED));
        }
        let (objects, index) = (&self.repo.objects, &self.rules.checkout.index);
        let attributes = self.attributes.at_entry(path, None, objects)?;
        let mut converted = self.pipeline.convert_to_git(
            file.take(size),
            &gix::path::from_bstr(path)?,
            &mut |_, found| {
                attributes.matching_attributes(found);
            },
            &mut |buffer| {
                let entry = index.entry_by_path(path);
                Ok(entry.and_then(|it| objects.find_blob(&it.id, buffer).ok().map(drop)))
            },
        )?;
        let mut content = Vec::with_capacity(size as usize);
        converted.read_to_end(&mut content)?;
        Ok(content)
    }
}

/// Git's test for binary content.
pub(crate) fn has_nul(content: &[u8]) -> bool {
    content[..content.len().min(SNIFFED)].contains(&0)
}

/// What Git LFS stores for a file. Its format is fixed, so its program is not needed.
fn lfs_pointer(file: File, size: u64) -> Result<Vec<u8>, Unread> {
    if size > LARGEST_HASHED {
        return Err(Unread::TooLarge(LARGEST_HASHED));
    }
    let mut start = Vec::new();
    (&file).take(LFS_POINTER_BOUND).read_to_end(&mut start)?;
    // An empty file is its own pointer, and a file that was never downloaded is one already.
    if size == 0 || (size < LFS_POINTER_BOUND && start.starts_with_str(LFS_VERSION)) {
        return Ok(start);
    }
    let (sha256, go_on) = (gix::hash::Kind::Sha256, Default::default());
    let mut whole = start.as_slice().chain(file);
    let oid = gix::hash::bytes(
        &mut whole,
        size,
        sha256,
        &mut gix::progress::Discard,
        &go_on,
    )?;
    Ok(format!("{LFS_VERSION}oid sha256:{oid}\nsize {size}\n").into())
}
