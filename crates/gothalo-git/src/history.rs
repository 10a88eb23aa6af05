//! Where a branch stands among the repository's references and commits.

use gix::bstr::ByteSlice;
use gix::refs::{FullName, FullNameRef};
use gix::remote::Direction;
use gix::revision::walk::Sorting;
use gix::{ObjectId, Repository};
use gothalo_core::git::{Commit, GitError, Operation, RepoState};

use crate::Result;
use crate::checkout::branch_name;
use crate::failure::Doing;

/// What the default branch is usually called, likeliest first.
pub(crate) const USUAL_DEFAULTS: [&str; 4] = ["main", "master", "trunk", "develop"];

/// The most commits listed. A longer branch is not reviewed commit by commit on a phone.
const MOST_COMMITS: usize = 500;

/// The most characters of a subject or an author's name. Git sets no bound on either.
const LONGEST_TEXT: usize = 500;

/// The longest revision accepted, which is longer than a file system lets a branch's name be.
const LONGEST_REVISION: usize = 1024;

/// The commit checked out, unless the branch has none yet.
pub(crate) fn head(repo: &Repository) -> Result<Option<ObjectId>> {
    let head = repo.head().and_then(|head| head.try_into_peeled_id());
    Ok(head.doing("read HEAD")?.map(|id| id.detach()))
}

/// Everything about a work tree but its top and its changes.
pub(crate) fn state(repo: &Repository, head: Option<ObjectId>) -> Result<RepoState> {
    let name = repo.head_name().doing("read HEAD")?;
    let name = name.as_ref().map(FullName::as_ref);
    let remote = remotes(repo).into_iter().next();
    let mut state = RepoState {
        repo: true,
        branch: name.and_then(branch_name).unwrap_or_default(),
        upstream: name.and_then(|it| upstream(repo, it)).unwrap_or_default(),
        operation: operation(repo),
        ..RepoState::default()
    };

    let named = remote
        .as_ref()
        .and_then(|remote| remote_default(repo, remote));
    let mut candidates = Vec::new();
    for (branch, local_too) in named
        .iter()
        .map(|it| (it.as_str(), false))
        .chain(USUAL_DEFAULTS.map(|it| (it, true)))
    {
        candidates.extend(
            remote
                .iter()
                .map(|it| (branch, format!("refs/remotes/{it}/{branch}"))),
        );
        candidates.extend(local_too.then(|| (branch, format!("refs/heads/{branch}"))));
    }
    let mut candidates = candidates.into_iter();
    let default = candidates.find_map(|(branch, full)| Some((branch, tip(repo, &full)?, full)));
    if let Some((branch, tip, full)) = default {
        (state.default_branch, state.default_ref) = (branch.to_owned(), full);
        if let Some(head) = head {
            let counts = repo.ahead_behind_counts(head, tip).doing("count commits")?;
            (state.ahead, state.behind) = (counts.ahead, counts.behind);
        }
    }
    state.remote = remote.unwrap_or_default();
    Ok(state)
}

/// The remotes' names: `origin`, then the others in order.
pub(crate) fn remotes(repo: &Repository) -> Vec<String> {
    let mut names: Vec<_> = repo
        .remote_names()
        .iter()
        .map(ToString::to_string)
        .collect();
    names.sort_by_key(|name| name != "origin");
    names
}

/// The branch that a remote's `HEAD` names.
pub(crate) fn remote_default(repo: &Repository, remote: &str) -> Option<String> {
    let prefix = format!("refs/remotes/{remote}/");
    let head = exact(repo, &format!("{prefix}HEAD"))?;
    let target = head.target().try_name()?.as_bstr().to_string();
    target.strip_prefix(&prefix).map(str::to_owned)
}

/// The commit that a fully named reference leads to.
pub(crate) fn tip(repo: &Repository, full_name: &str) -> Option<ObjectId> {
    Some(exact(repo, full_name)?.peel_to_id().ok()?.detach())
}

/// A reference by its full name, and not a tag or branch that is merely called that.
pub(crate) fn exact<'a>(repo: &'a Repository, full_name: &str) -> Option<gix::Reference<'a>> {
    let found = repo.try_find_reference(full_name).ok()?;
    found.filter(|reference| reference.name().as_bstr() == full_name)
}

/// The short name of the reference that `branch` tracks, if that still exists.
pub(crate) fn upstream(repo: &Repository, branch: &FullNameRef) -> Option<String> {
    let key = format!("branch.{}.remote", branch_name(branch)?);
    let tracked = if repo.config_snapshot().string(key.as_str())? == "." {
        repo.branch_remote_ref_name(branch, Direction::Fetch)
    } else {
        repo.branch_remote_tracking_ref_name(branch, Direction::Fetch)
    };
    let tracked = tracked?.ok()?;
    tip(repo, &tracked.to_string()).map(|_| tracked.shorten().to_string())
}

fn operation(repo: &Repository) -> Option<Operation> {
    [
        ("rebase-merge", Operation::Rebase),
        ("rebase-apply", Operation::Rebase),
        ("CHERRY_PICK_HEAD", Operation::CherryPick),
        ("REVERT_HEAD", Operation::Revert),
        ("MERGE_HEAD", Operation::Merge),
    ]
    .into_iter()
    .find(|(marker, _)| repo.git_dir().join(marker).exists())
    .map(|(_, operation)| operation)
}

/// The commit at which `head` left the default branch.
pub(crate) fn fork_point(repo: &Repository, head: ObjectId, state: &RepoState) -> Result<ObjectId> {
    let default = tip(repo, &state.default_ref).ok_or_else(|| {
        GitError::Unanswerable("the repository's default branch is unknown".to_owned())
    })?;
    let base = repo
        .merge_base(head, default)
        .doing("find the merge base")?;
    base.map(|id| id.detach()).ok_or_else(|| {
        let default = &state.default_branch;
        GitError::Unanswerable(match repo.is_shallow() {
            Ok(true) => format!("this shallow clone does not reach back to where {default} forked"),
            _ => format!("this branch has no commit in common with {default}"),
        })
    })
}

/// The commit that a client named.
pub(crate) fn resolve(repo: &Repository, revision: &str) -> Result<ObjectId> {
    // The forms with a colon or braces search messages and logs, at a cost without bound.
    if revision.len() > LONGEST_REVISION || revision.contains([':', '{', '\0']) {
        let why = "base must be `branch`, a commit's id or a reference's name";
        return Err(GitError::Invalid(why.to_owned()));
    }
    let object = repo.rev_parse_single(revision).and_then(|id| id.object());
    let commit = object.and_then(|object| object.peel_to_commit());
    let missing = |_| GitError::NotFound(format!("{revision:?} names no single commit"));
    Ok(commit.map_err(missing)?.id)
}

/// The commits in `head` and not in `base`, newest first, and whether there are more.
pub(crate) fn commits(
    repo: &Repository,
    head: ObjectId,
    base: ObjectId,
) -> Result<(Vec<Commit>, bool)> {
    let list = || {
        let newest_first = Sorting::ByCommitTime(Default::default());
        let walk = repo.rev_walk([head]).with_hidden([base]);
        let mut walk = walk.sorting(newest_first).all()?;
        let listed = walk.by_ref().take(MOST_COMMITS);
        let listed = listed.map(|info| describe(&info?.object()?));
        Ok((listed.collect::<gix::Result<_>>()?, walk.next().is_some()))
    };
    let listed: gix::Result<_> = list();
    listed.doing("list the commits")
}

fn describe(commit: &gix::Commit<'_>) -> gix::Result<Commit> {
    let text = |bytes: &[u8]| bytes.chars().take(LONGEST_TEXT).collect();
    Ok(Commit {
        sha: commit.id.to_string(),
        subject: text(&commit.message()?.summary()),
        author: text(commit.author()?.name.trim()),
        ts: commit
            .time()
            .map_or(0, |time| time.seconds.saturating_mul(1000)),
    })
}
