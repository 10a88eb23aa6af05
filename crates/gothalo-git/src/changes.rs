//! Joins a commit, the index and the work tree into a list of changed files.

use std::collections::BTreeSet;

use gix::bstr::{BString, ByteSlice};
use gix::index::entry::Flags;
use gothalo_core::git::FileStatus;

use crate::Result;
use crate::content::{Place, Reader, Version};
use crate::index::{self, Differences};
use crate::renames::{self, Candidate};

/// One tracked file that differs.
#[derive(Debug, Clone)]
pub(crate) struct Change {
    pub(crate) path: BString,
    pub(crate) status: FileStatus,
    pub(crate) conflicted: bool,
    /// In the commit, at `old_path` if there is one.
    pub(crate) old: Option<Version>,
    /// In the work tree.
    pub(crate) new: Option<Version>,
    pub(crate) old_path: Option<BString>,
    /// Of `old` and `new`, in percent, if finding the rename has already measured it.
    pub(crate) similarity: Option<u8>,
    staged: Option<Version>,
    intended: bool,
}

/// What `git status` lists, given where `HEAD` and the work tree differ from the index.
pub(crate) fn uncommitted(
    reader: &mut Reader<'_>,
    head: &Differences,
    disk: &Differences,
) -> Result<Vec<Change>> {
    let mut changes = join(&reader.rules.checkout.index, head, disk);
    // A rename is between the commit and the index, whatever has happened on disk since.
    rename(
        reader,
        &mut changes,
        |it| it.old.filter(|_| it.staged.is_none() && !it.intended),
        |it| it.staged.filter(|_| it.old.is_none()),
    )?;
    // After `git add -N`, it can also be between the index and the work tree. Unlike git, this
    // leaves a file with a staged change unpaired: one patch from `HEAD` could not show both.
    rename(
        reader,
        &mut changes,
        |it| it.old.filter(|_| it.new.is_none() && it.staged == it.old),
        |it| it.new.filter(|_| it.intended && it.old.is_none()),
    )?;
    Ok(changes)
}

/// What `git diff BASE` lists, given where the base and the work tree differ from the index.
pub(crate) fn since(
    reader: &mut Reader<'_>,
    base: &Differences,
    disk: &Differences,
) -> Result<Vec<Change>> {
    let mut changes = join(&reader.rules.checkout.index, base, disk);
    changes.retain_mut(|change| {
        change.status = match (change.old, change.new) {
            (None, Some(_)) => FileStatus::Added,
            (Some(_), None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        match (
            change.old.and_then(|old| Some((old.mode, old.id()?))),
            change.new,
        ) {
            (Some((mode, id)), Some(new)) if new.place == Place::Disk && new.mode == mode => {
                !matches!(reader.is(change.path.as_bstr(), mode, id), Ok(true))
            }
            _ => change.old != change.new,
        }
    });
    rename(
        reader,
        &mut changes,
        |it| it.old.filter(|_| it.new.is_none()),
        |it| it.new.filter(|_| it.old.is_none()),
    )?;
    Ok(changes)
}

fn join(index: &gix::index::State, commit: &Differences, disk: &Differences) -> Vec<Change> {
    let paths: BTreeSet<_> = commit.keys().chain(disk.keys()).collect();
    let change = |path: &BString| {
        let entries = &index.entries()[index.entry_range(path.as_bstr()).unwrap_or_default()];
        let has_stage = |stage| entries.iter().any(|entry| entry.stage_raw() == stage);
        let conflicted = !entries.is_empty() && !has_stage(0);
        let intended = entries
            .iter()
            .any(|it| it.flags.contains(Flags::INTENT_TO_ADD));
        let staged = entries.first().and_then(index::staged);
        let old = commit.get(path).copied().unwrap_or(staged);
        let new = disk.get(path).copied().unwrap_or(staged);
        let status = match (conflicted, has_stage(1), has_stage(2) && has_stage(3)) {
            (true, false, _) => FileStatus::Added,
            (true, true, false) => FileStatus::Deleted,
            (true, true, true) => FileStatus::Modified,
            _ if intended && new.is_some() => FileStatus::Added,
            _ if old.is_none() && staged.is_some() => FileStatus::Added,
            _ if new.is_none() => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        Change {
            path: path.clone(),
            status,
            conflicted,
            old,
            new,
            old_path: None,
            similarity: None,
            staged,
            intended,
        }
    };
    paths.into_iter().map(change).collect()
}

/// Folds each change that `removed` picks into the like one that `added` picks, if there is one.
fn rename(
    reader: &mut Reader<'_>,
    changes: &mut Vec<Change>,
    removed: fn(&Change) -> Option<Version>,
    added: fn(&Change) -> Option<Version>,
) -> Result<()> {
    let candidates = |pick: fn(&Change) -> Option<Version>| -> Vec<_> {
        let all = changes.iter().enumerate();
        all.filter(|(_, change)| !change.conflicted && change.old_path.is_none())
            .filter_map(|(key, change)| {
                let (path, version) = (change.path.as_bstr(), pick(change)?);
                Some(Candidate { key, path, version })
            })
            .collect()
    };
    let pairs = renames::find(reader, &candidates(removed), &candidates(added))?;
    let mut sources = BTreeSet::new();
    for pair in pairs {
        let (old, old_path) = (changes[pair.from].old, changes[pair.from].path.clone());
        let change = &mut changes[pair.to];
        change.similarity = (added(change) == change.new).then_some(pair.similarity);
        change.status = FileStatus::Renamed;
        change.old = old;
        change.old_path = Some(old_path.clone());
        sources.insert(old_path);
    }
    changes.retain(|change| !sources.contains(&change.path));
    Ok(())
}
