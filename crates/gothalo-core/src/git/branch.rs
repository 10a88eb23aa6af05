//! The rules under which a branch may be deleted.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is known of a local branch.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BranchFacts {
    /// Its short name.
    pub name: String,
    /// The full id of its tip, or `None` when there is no such branch.
    pub tip: Option<String>,
    /// The repository's default branch, if that can be told.
    pub default_branch: Option<String>,
    /// The work trees that have it checked out, or are rebasing or bisecting it.
    pub checked_out: Vec<PathBuf>,
    /// The local or remote default branch that contains its tip.
    pub merged_into: Option<String>,
    /// The commits that the default branch lacks.
    pub unmerged_commits: usize,
    /// The short name of the reference that it tracks.
    pub upstream: Option<String>,
}

impl BranchFacts {
    /// Whether this is the default branch.
    pub fn is_default(&self) -> bool {
        self.default_branch.as_ref() == Some(&self.name)
    }

    /// The first safety rule that forbids deletion. `force` lifts only the rule on unmerged commits.
    pub fn refusal(&self, force: bool) -> Option<Refusal> {
        let branch = self.name.clone();
        if self.tip.is_none() {
            Some(Refusal::NoSuchBranch { branch })
        } else if self.default_branch.is_none() {
            Some(Refusal::DefaultUnknown)
        } else if self.is_default() {
            Some(Refusal::IsDefault { branch })
        } else if !self.checked_out.is_empty() {
            let paths = self.checked_out_paths();
            Some(Refusal::CheckedOut { branch, paths })
        } else if self.merged_into.is_none() && !force {
            let commits = self.unmerged_commits;
            Some(Refusal::Unmerged { branch, commits })
        } else {
            None
        }
    }

    fn checked_out_paths(&self) -> Vec<String> {
        let paths = self.checked_out.iter();
        paths.map(|path| path.display().to_string()).collect()
    }
}

/// Why a branch is kept. Each message is a lower-case clause with no full stop.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It does not exist.
    #[error("there is no local branch named {branch}")]
    NoSuchBranch {
        /// The name asked for.
        branch: String,
    },
    /// Any branch might be the default one.
    #[error("the repository's default branch is unknown, so no branch is deleted")]
    DefaultUnknown,
    /// It is the default branch.
    #[error("{branch} is the default branch")]
    IsDefault {
        /// The name asked for.
        branch: String,
    },
    /// A work tree is using it.
    #[error("{branch} is checked out in {}", paths.join(", "))]
    CheckedOut {
        /// The name asked for.
        branch: String,
        /// The work trees.
        paths: Vec<String>,
    },
    /// Deleting it would drop commits.
    #[error("{branch} has {commits} unmerged commit{}", if *commits == 1 { "" } else { "s" })]
    Unmerged {
        /// The name asked for.
        branch: String,
        /// How many.
        commits: usize,
    },
    /// Its tip is not the one that was checked.
    #[error("{branch} has moved since it was checked")]
    Moved {
        /// The name asked for.
        branch: String,
    },
    /// Git is, or was, in the middle of changing references.
    #[error("{branch} could not be deleted: {reason}")]
    Locked {
        /// The name asked for.
        branch: String,
        /// What was in the way.
        reason: String,
    },
}

/// Whether a workspace's branch can be deleted along with its worktree. What is unknown is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BranchInfo {
    /// As it was asked for.
    pub workspace_id: String,
    /// The repository's main checkout.
    pub repo_root: String,
    /// The workspace's worktree.
    pub checkout_path: String,
    /// The branch that the worktree is on.
    pub branch: String,
    /// The full id of its tip, for [`DeleteBranch::tip`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tip: Option<String>,
    /// The repository's default branch.
    pub default_branch: String,
    /// `branch` is the default branch.
    pub is_default: bool,
    /// The other worktrees that use the branch.
    pub checked_out_elsewhere: Vec<String>,
    /// The default branch contains its tip.
    pub merged: bool,
    /// The short name of the reference that contains its tip.
    pub merged_into: String,
    /// The commits that deleting it would drop.
    pub unmerged_commits: usize,
    /// The short name of the reference that it tracks.
    pub upstream: String,
    /// It can be deleted, though only by force if it is not merged.
    pub deletable: bool,
    /// Why not, as a lower-case clause with no full stop.
    pub blocked_reason: String,
}

impl BranchInfo {
    pub(super) fn blocked(self, reason: impl ToString) -> Self {
        Self {
            blocked_reason: reason.to_string(),
            ..self
        }
    }

    pub(super) fn judged_by(self, facts: BranchFacts) -> Self {
        let refusal = facts.refusal(true);
        Self {
            deletable: refusal.is_none(),
            blocked_reason: refusal.map(|it| it.to_string()).unwrap_or_default(),
            is_default: facts.is_default(),
            checked_out_elsewhere: facts.checked_out_paths(),
            tip: facts.tip,
            default_branch: facts.default_branch.unwrap_or_default(),
            merged: facts.merged_into.is_some(),
            merged_into: facts.merged_into.unwrap_or_default(),
            unmerged_commits: facts.unmerged_commits,
            upstream: facts.upstream.unwrap_or_default(),
            ..self
        }
    }
}

/// A request to delete a local branch.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeleteBranch {
    /// The repository's main checkout, as an absolute path.
    pub repo_root: PathBuf,
    /// The branch's short name.
    pub branch: String,
    /// Delete it even if that drops commits.
    #[serde(default)]
    pub force: bool,
    /// The full id of the tip that the user was shown. The branch is kept if it has moved since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tip: Option<String>,
}

/// A branch that was deleted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeletedBranch {
    /// Its short name.
    pub branch: String,
    /// Always true.
    pub deleted: bool,
    /// Commits were dropped.
    pub forced: bool,
    /// The default branch contains its tip.
    pub merged: bool,
    /// The short name of the reference that contains its tip, or empty.
    pub merged_into: String,
    /// Its abbreviated tip, from which `git branch NAME SHA` brings it back.
    pub sha: String,
    /// The short name of the reference that it tracked, or empty.
    pub upstream: String,
    /// Always false: no remote is contacted.
    pub remote_deleted: bool,
}
