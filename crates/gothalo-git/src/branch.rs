//! Gathers the facts of a local branch, and deletes it if they allow.

use std::path::PathBuf;

use gix::prelude::ObjectIdExt;
use gix::refs::{FullName, FullNameRef, Target};
use gix::{ObjectId, Repository};
use gothalo_core::git::{BranchFacts, DeleteBranch, DeletedBranch, GitError, Refusal};

use crate::checkout::branch_name;
use crate::failure::{Doing, explain};
use crate::{Result, history};

/// Symbolic references followed, which is as many as git follows.
const MOST_HOPS: usize = 5;

/// The reference for a branch's short name.
pub(crate) fn full_name(name: &str) -> Result<FullName> {
    if name.trim().is_empty() || name.starts_with('-') || name.contains(['\0', '\n']) {
        return Err(GitError::Invalid(format!(
            "{name:?} is not a usable branch name"
        )));
    }
    // No branch can have a name that git would refuse, such as one with `..` in it.
    let branch = name.to_owned();
    FullName::try_from(format!("refs/heads/{name}"))
        .map_err(|_| Refusal::NoSuchBranch { branch }.into())
}

pub(crate) fn facts(repo: &Repository, name: &FullNameRef) -> Result<BranchFacts> {
    Ok(inspect(repo, name)?.0)
}

pub(crate) fn delete(
    mut repo: Repository,
    name: FullName,
    request: &DeleteBranch,
) -> Result<DeletedBranch> {
    let branch = request.branch.clone();
    let (checked, found) = inspect(&repo, name.as_ref())?;
    if let Some(refusal) = checked.refusal(request.force) {
        return Err(refusal.into());
    }
    let seen = request.tip.is_none() || request.tip == checked.tip;
    let Some((target, tip)) = found.filter(|_| seen) else {
        return Err(Refusal::Moved { branch }.into());
    };
    let sha = tip.attach(&repo).shorten_or_id().to_string();

    // gix compares the reference with `target` while it holds the reference's lock.
    if let Err(error) = repo.delete_local_branches_if_unchanged([(name.clone(), target)]) {
        let only_config_left =
            error.downcast_any_ref::<gix::repository::branch::delete::CleanupError>();
        if only_config_left.is_none() {
            let now = facts(&repo, name.as_ref())?;
            let reason = explain(&error);
            return Err(GitError::Refused(match now.refusal(true) {
                Some(refusal) => refusal,
                None if now.tip != checked.tip => Refusal::Moved { branch },
                None => Refusal::Locked { branch, reason },
            }));
        }
    }
    Ok(DeletedBranch {
        branch,
        deleted: true,
        forced: checked.merged_into.is_none(),
        merged: checked.merged_into.is_some(),
        merged_into: checked.merged_into.unwrap_or_default(),
        sha,
        upstream: checked.upstream.unwrap_or_default(),
        remote_deleted: false,
    })
}

/// The facts of a branch, with the value of its reference and the commit that they are true of.
fn inspect(
    repo: &Repository,
    name: &FullNameRef,
) -> Result<(BranchFacts, Option<(Target, ObjectId)>)> {
    let default = default_branch(repo);
    let mut facts = BranchFacts {
        name: branch_name(name).unwrap_or_default(),
        default_branch: default.as_ref().map(|(branch, _)| branch.clone()),
        ..BranchFacts::default()
    };
    let Some((target, tip)) = find(repo, name).doing("read the branches")? else {
        return Ok((facts, None));
    };
    facts.tip = Some(tip.to_string());
    facts.upstream = history::upstream(repo, name);
    facts.checked_out = users(repo, name)?;

    if let Some((branch, remote)) = default {
        let local = format!("refs/heads/{branch}");
        // The default branch may be only another name for this one, and so would contain it.
        if leads_to(repo, &local, name) {
            facts.default_branch = Some(facts.name.clone());
        } else {
            let remote = remote.map(|it| {
                (
                    format!("refs/remotes/{it}/{branch}"),
                    format!("{it}/{branch}"),
                )
            });
            let mut fewest = None;
            for (full, short) in std::iter::once((local, branch)).chain(remote) {
                let Some(default_tip) = history::tip(repo, &full) else {
                    continue;
                };
                if repo.is_ancestor(tip, default_tip).doing("count commits")? {
                    (facts.merged_into, fewest) = (Some(short), None);
                    break;
                }
                let ahead = repo
                    .ahead_behind_counts(tip, default_tip)
                    .doing("count commits")?
                    .ahead;
                fewest = Some(fewest.map_or(ahead, |fewest| ahead.min(fewest)));
            }
            facts.unmerged_commits = fewest.unwrap_or(0);
        }
    }
    Ok((facts, Some((target, tip))))
}

/// Finds a branch in the list of all branches. Opening its file instead would, on macOS, take
/// `MAIN` for `main` after every rule had taken it for another branch.
fn find(repo: &Repository, name: &FullNameRef) -> gix::Result<Option<(Target, ObjectId)>> {
    let references = repo.references()?;
    let mut branches = references.local_branches()?.filter_map(Result::ok);
    let Some(mut branch) = branches.find(|branch| branch.name() == name) else {
        return Ok(None);
    };
    let target = branch.target().into_owned();
    Ok(Some((target, branch.peel_to_id()?.detach())))
}

/// The default branch's name, and the remote whose copy of it also counts.
fn default_branch(repo: &Repository) -> Option<(String, Option<String>)> {
    let exists = |full: String| history::tip(repo, &full).is_some();
    let remotes = history::remotes(repo);
    let named = remotes.iter().find_map(|remote| {
        let branch = history::remote_default(repo, remote)?;
        // A remote's `HEAD` outlives a renamed branch, and then protects nothing.
        let live = exists(format!("refs/remotes/{remote}/{branch}"))
            || exists(format!("refs/heads/{branch}"));
        live.then(|| (branch, Some(remote.clone())))
    });
    named.or_else(|| {
        let mut usual = history::USUAL_DEFAULTS.into_iter();
        let branch = usual.find(|branch| exists(format!("refs/heads/{branch}")))?;
        Some((branch.to_owned(), remotes.first().cloned()))
    })
}

/// Whether the reference `start` is `name`, or stands for it.
fn leads_to(repo: &Repository, start: &str, name: &FullNameRef) -> bool {
    let next = |current: &String| {
        let reference = history::exact(repo, current)?;
        Some(reference.target().try_name()?.as_bstr().to_string())
    };
    let chain = std::iter::successors(Some(start.to_owned()), next);
    chain.take(MOST_HOPS + 1).any(|link| link == name.as_bstr())
}

/// The work trees that are on the branch, or will return to it or move it when they finish.
fn users(repo: &Repository, name: &FullNameRef) -> Result<Vec<PathBuf>> {
    let (full, short) = (name.as_bstr().to_string(), name.shorten().to_string());
    let mut users = Vec::new();
    for tree in repo
        .worktrees_including_main()
        .doing("list the work trees")?
    {
        let tree = tree.doing("open a work tree")?;
        let Some(dir) = tree.workdir() else {
            continue;
        };
        let mut used = leads_to(&tree, "HEAD", name);
        for (file, line) in [
            ("rebase-merge/head-name", &full),
            ("rebase-apply/head-name", &full),
            ("rebase-merge/update-refs", &full),
            ("BISECT_START", &short),
        ] {
            used |= match std::fs::read(tree.git_dir().join(file)) {
                Err(error) if crate::disk::is_gone(&error) => false,
                text => {
                    let text = text.doing("read a work tree's state")?;
                    String::from_utf8_lossy(&text).lines().any(|it| it == line)
                }
            };
        }
        if used {
            users.push(dir.canonicalize().unwrap_or_else(|_| dir.to_owned()));
        }
    }
    Ok(users)
}
