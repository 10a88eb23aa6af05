//! Puts a whole diff together, within the bounds of one reply.

use gix::bstr::{BStr, BString, ByteSlice};
use gothalo_core::git::{Base, Detail, Diff, DiffRequest, FileChange, FileStatus};

use crate::changes::{self, Change};
use crate::checkout::Checkout;
use crate::content::Rules;
use crate::patch::Patch;
use crate::{Result, history, index, parallel, scan, untracked};

/// The most files listed. More than this is a build directory that nobody ignored.
const MOST_FILES: usize = 3000;

/// The most bytes of one file's patch: about ten thousand lines.
const FILE_PATCH: usize = 512 << 10;

/// The most bytes shown of an untracked file, which is often a log or a build product.
const UNTRACKED_CONTENT: usize = 64 << 10;

/// The most bytes of all patches together, and of one whose file is asked for by name. The app
/// gives a reply eight seconds to arrive.
const ALL_PATCHES: usize = 4 << 20;

/// Files compared between two looks at the room left, which bounds what is held in memory.
const BATCH: usize = 128;

/// Patches that repay the start of a thread.
const PATCHES_PER_THREAD: usize = 8;

/// The last line of a patch that was cut.
const CUT_MARK: &str = "… (truncated)";

/// Answers `request`, for the files at or under `only` if that is given.
pub(crate) fn diff(
    checkout: &Checkout<'_>,
    request: &DiffRequest,
    only: Option<&str>,
) -> Result<Diff> {
    let repo = checkout.repo();
    let head = history::head(&repo)?;
    let (rules, on_disk, untracked, state) = std::thread::scope(|scope| -> Result<_> {
        let untracked = scope.spawn(|| untracked::paths(checkout));
        let state = scope.spawn(|| history::state(&checkout.repo(), head));
        let rules = Rules::new(checkout)?;
        let on_disk = scan::differences(&rules)?;
        Ok((
            rules,
            on_disk,
            parallel::join(untracked)?,
            parallel::join(state)?,
        ))
    })?;
    let mut reader = rules.reader();
    let in_head = index::differences(&repo, &checkout.index, head)?;
    let mut tracked = changes::uncommitted(&mut reader, &in_head, &on_disk)?;

    let mut diff = Diff {
        branch: state.branch.clone(),
        git: state,
        ..Diff::default()
    };
    diff.git.root = checkout.top.to_string_lossy().into_owned();
    diff.git.changed = tracked.len() + untracked.len();
    diff.git.dirty = diff.git.changed > 0;

    if request.base != Base::Head {
        let base = match (&request.base, head) {
            (Base::Commit(revision), _) => Some(history::resolve(&repo, revision)?),
            (_, Some(head)) => Some(history::fork_point(&repo, head, &diff.git)?),
            (_, None) => None,
        };
        let commits = head
            .zip(base)
            .map(|(head, base)| history::commits(&repo, head, base));
        let (commits, more) = commits.transpose()?.unwrap_or_default();
        (diff.commits, diff.commits_truncated) = (Some(commits), more);
        diff.base = base.map(|id| id.to_string());
        if request.detail != Detail::State {
            let in_base = index::differences(&repo, &checkout.index, base)?;
            tracked = changes::since(&mut reader, &in_base, &on_disk)?;
        }
    }
    if request.detail == Detail::State {
        return Ok(diff);
    }

    let tracked = tracked.iter().map(File::Tracked);
    let all = tracked.chain(untracked.iter().map(File::Untracked));
    let mut files: Vec<_> = all
        .filter(|file| only.is_none_or(|it| file.is_under(it)))
        .collect();
    diff.files_omitted = files
        .len()
        .checked_sub(MOST_FILES)
        .filter(|count| *count > 0);
    files.truncate(MOST_FILES);
    let by_name = matches!(files[..], [file] if only.is_some_and(|it| file.path() == it));
    diff.files = compare(&rules, &files, request.detail, by_name);
    diff.truncated = diff.files_omitted.is_some() || diff.files.iter().any(|it| it.truncated);
    Ok(diff)
}

fn compare(
    rules: &Rules<'_>,
    files: &[File<'_>],
    detail: Detail,
    by_name: bool,
) -> Vec<FileChange> {
    let (tracked_most, untracked_most) = match by_name {
        true => (ALL_PATCHES, ALL_PATCHES / 2),
        false => (FILE_PATCH, UNTRACKED_CONTENT),
    };
    let mut room = if by_name { usize::MAX } else { ALL_PATCHES };
    let mut described = Vec::with_capacity(files.len());
    for batch in files.chunks(BATCH) {
        let tracked_most = if detail == Detail::Patches {
            tracked_most
        } else {
            0
        };
        let patches = parallel::map(
            batch,
            PATCHES_PER_THREAD,
            || rules.reader(),
            |reader, file| match file {
                File::Tracked(change) => Patch::of(reader, change, tracked_most),
                File::Untracked(path) => {
                    untracked::patch(&rules.checkout.disk, path.as_bstr(), untracked_most)
                }
            },
        );
        for (file, mut patch) in batch.iter().zip(patches) {
            if detail != Detail::Patches {
                (patch.text, patch.cut) = (Vec::new(), false);
            } else if patch.text.len() > room {
                (patch.text, patch.cut) = (Vec::new(), true);
            }
            room -= patch.text.len();
            described.push(file.describe(patch));
        }
    }
    described
}

#[derive(Clone, Copy)]
enum File<'a> {
    Tracked(&'a Change),
    Untracked(&'a BString),
}

impl<'a> File<'a> {
    fn path(self) -> &'a BStr {
        match self {
            Self::Tracked(change) => change.path.as_bstr(),
            Self::Untracked(path) => path.as_bstr(),
        }
    }

    fn change(self) -> Option<&'a Change> {
        match self {
            Self::Tracked(change) => Some(change),
            Self::Untracked(_) => None,
        }
    }

    fn old_path(self) -> Option<&'a BStr> {
        Some(self.change()?.old_path.as_ref()?.as_bstr())
    }

    /// Whether either of its names is `prefix`, or lies in that directory.
    fn is_under(self, prefix: &str) -> bool {
        let mut names = std::iter::once(self.path()).chain(self.old_path());
        prefix.is_empty()
            || names.any(|name| {
                // Clients know a name that is not UTF-8 only as it was sent to them.
                let name = name.to_str_lossy();
                let rest = name.strip_prefix(prefix);
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            })
    }

    fn describe(self, mut patch: Patch) -> FileChange {
        let mut text = String::from_utf8(patch.text).unwrap_or_else(|error| {
            patch.note = Some("it is not UTF-8, so some bytes are shown as \u{fffd}".to_owned());
            String::from_utf8_lossy(error.as_bytes()).into_owned()
        });
        if patch.cut && text.is_empty() {
            // The app would skip the mark before a first hunk, and say there is nothing to show.
            text.push_str("Binary file not shown: this diff is too large to send whole");
        } else if patch.cut {
            text.push_str(CUT_MARK);
        } else {
            text.pop();
        }
        FileChange {
            path: self.path().to_string(),
            old_path: self.old_path().map(ToString::to_string),
            status: self.change().map_or(FileStatus::Untracked, |it| it.status),
            additions: patch.additions,
            deletions: patch.deletions,
            diff: text,
            truncated: patch.cut,
            conflicted: self.change().is_some_and(|it| it.conflicted),
            note: patch.note,
        }
    }
}
