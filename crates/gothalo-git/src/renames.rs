//! Pairs removed files with added ones, by gix's copy of git's measure of likeness.

use std::cell::RefCell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::ops::ControlFlow;

use gix::bstr::BStr;
use gix::diff::rewrites::Tracker;
use gix::diff::rewrites::tracker::{self, ChangeKind};
use gix::diff::{Rewrites, blob};
use gix::objs::tree::{EntryKind, EntryMode};
use gix::objs::{Data, Header, Kind};
use gix::worktree::stack::state::attributes::Source;
use gix::{ObjectId, oid};

use crate::Result;
use crate::content::{LARGEST_COMPARED, Place, Reader, Version};
use crate::failure::Doing;

/// A removed or added file.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    /// The caller's name for it.
    pub(crate) key: usize,
    pub(crate) path: &'a BStr,
    pub(crate) version: Version,
}

/// A rename, between two candidates' keys.
pub(crate) struct Pair {
    pub(crate) from: usize,
    pub(crate) to: usize,
    /// In percent.
    pub(crate) similarity: u8,
}

/// The renames that git finds by default: half the content kept, among up to 1,000 by 1,000 files.
pub(crate) fn find(
    reader: &mut Reader<'_>,
    removed: &[Candidate<'_>],
    added: &[Candidate<'_>],
) -> Result<Vec<Pair>> {
    pairs(reader, removed, added, 0.5).doing("look for renames")
}

/// How alike two files are, in percent.
pub(crate) fn similarity(reader: &mut Reader<'_>, old: Candidate<'_>, new: Candidate<'_>) -> u8 {
    let pairs = pairs(reader, &[old], &[new], 0.01).unwrap_or_default();
    pairs.first().map_or(0, |pair| pair.similarity)
}

fn pairs(
    reader: &mut Reader<'_>,
    removed: &[Candidate<'_>],
    added: &[Candidate<'_>],
    least: f32,
) -> gix::Result<Vec<Pair>> {
    if removed.is_empty() || added.is_empty() {
        return Ok(Vec::new());
    }
    let mut tracker = Tracker::new(Rewrites {
        percentage: Some(least),
        track_empty: true,
        ..Rewrites::default()
    });
    let mut on_disk = HashMap::new();
    for (kind, candidates) in [
        (ChangeKind::Deletion, removed),
        (ChangeKind::Addition, added),
    ] {
        for &candidate in candidates {
            let Candidate { key, path, version } = candidate;
            let id = version.id().or_else(|| {
                let content = reader.load(path, version).ok()?;
                let id = reader.hash(&content).ok()?;
                on_disk.insert(id, (candidate, content.len() as u64));
                Some(id)
            });
            let mode = version.mode.to_tree_entry_mode();
            let mode = mode.unwrap_or(EntryKind::Blob.into());
            if let Some(id) = id {
                tracker.try_push_change(
                    Item {
                        key,
                        id,
                        kind,
                        mode,
                    },
                    path,
                );
            }
        }
    }

    // With no roots it reads only from `Contents`, and with no drivers it can start no process.
    let repo = reader.repo.clone();
    let filters = gix::filter::plumbing::Pipeline::new(
        Default::default(),
        repo.object_hash(),
        Default::default(),
    );
    let attributes = repo.attributes_only(&reader.rules.checkout.index, Source::IdMapping)?;
    let mut platform = blob::Platform::new(
        Default::default(),
        blob::Pipeline::new(Default::default(), filters, Vec::new(), Default::default()),
        blob::pipeline::Mode::ToGit,
        attributes.detach(),
    );
    let reader = RefCell::new(reader);
    let mut pairs = Vec::new();
    tracker.emit(
        |to, from| {
            pairs.extend(from.map(|from| Pair {
                from: from.change.key,
                to: to.change.key,
                similarity: from.similarity.map_or(100, |it| it.percentage()),
            }));
            ControlFlow::Continue(())
        },
        &mut platform,
        &Contents { reader, on_disk },
        |_| Ok::<_, Infallible>(()),
        Default::default(),
    )?;
    Ok(pairs)
}

#[derive(Clone)]
struct Item {
    key: usize,
    id: ObjectId,
    kind: ChangeKind,
    mode: EntryMode,
}

impl tracker::Change for Item {
    fn id(&self) -> Option<&oid> {
        Some(&self.id)
    }

    fn kind(&self) -> ChangeKind {
        self.kind
    }

    fn entry_mode(&self) -> EntryMode {
        self.mode
    }
}

/// The stored blobs and the work tree's files, as one store.
///
/// What cannot be read looks empty, and so is like nothing: it can be renamed only unchanged.
struct Contents<'a, 'reader> {
    reader: RefCell<&'a mut Reader<'reader>>,
    on_disk: HashMap<ObjectId, (Candidate<'a>, u64)>,
}

impl gix::objs::Find for Contents<'_, '_> {
    fn try_find<'a>(&self, id: &oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        let (mode, place) = (gix::index::entry::Mode::FILE, Place::Stored(id.to_owned()));
        let (path, version) = match self.on_disk.get(id) {
            Some((candidate, _)) => (candidate.path, candidate.version),
            None => (BStr::new(""), Version { mode, place }),
        };
        *buffer = self
            .reader
            .borrow_mut()
            .load(path, version)
            .unwrap_or_default();
        Ok(Some(Data {
            kind: Kind::Blob,
            object_hash: id.kind(),
            data: buffer,
        }))
    }
}

impl gix::objs::FindHeader for Contents<'_, '_> {
    fn try_header(&self, id: &oid) -> gix::Result<Option<Header>> {
        let size = match self.on_disk.get(id) {
            Some((_, size)) => Some(*size),
            None => self
                .reader
                .borrow()
                .repo
                .try_find_header(id)?
                .map(|it| it.size()),
        };
        Ok(Some(Header {
            kind: Kind::Blob,
            size: size.filter(|size| *size <= LARGEST_COMPARED).unwrap_or(0),
        }))
    }
}
