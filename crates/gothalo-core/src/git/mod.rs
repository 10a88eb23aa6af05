//! The work in an agent's repository.

mod branch;
mod calls;
mod diff;
mod error;

use std::path::Path;

pub use branch::{BranchFacts, BranchInfo, DeleteBranch, DeletedBranch, Refusal};
pub use diff::{
    Base, Commit, Detail, Diff, DiffRequest, Excerpt, FileChange, FileStatus, LineRange, Operation,
    RepoState,
};
pub use error::GitError;

/// Reads git repositories and deletes their branches.
///
/// Every method blocks, so call it off the async threads. Repositories are written by agents and
/// are not trusted: an implementation runs no program that one names, leaves the index alone, and
/// follows no link out of the work tree.
pub trait Git: Send + Sync {
    /// The branch checked out at or above `dir`, or `None` outside a work tree and on a detached
    /// `HEAD`. This is cheap enough to poll.
    fn branch(&self, dir: &Path) -> Option<String>;

    /// The changes in the work tree around `dir`. Outside a work tree this is `Diff::default()`.
    fn diff(&self, dir: &Path, request: &DiffRequest) -> Result<Diff, GitError>;

    /// The state of the work tree around `dir`, without any patch.
    fn state(&self, dir: &Path) -> Result<RepoState, GitError> {
        let request = DiffRequest {
            detail: Detail::State,
            ..DiffRequest::default()
        };
        Ok(self.diff(dir, &request)?.git)
    }

    /// Lines of a file as it is now. `path` is relative to the top of the work tree around `dir`.
    fn excerpt(&self, dir: &Path, path: &str, range: LineRange) -> Result<Excerpt, GitError>;

    /// What decides whether the local branch `name` may be deleted.
    fn branch_facts(&self, repo_root: &Path, name: &str) -> Result<BranchFacts, GitError>;

    /// Deletes a local branch at the tip on which [`BranchFacts::refusal`] found no objection.
    fn delete_branch(&self, request: &DeleteBranch) -> Result<DeletedBranch, GitError>;
}

pub(crate) const FEATURES: &[&str] = &["branch_tip", "diff_base", "diff_files_only", "diff_path"];
