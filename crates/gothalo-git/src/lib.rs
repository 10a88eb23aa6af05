//! Status, diffs, branch facts and branch deletion, without the git program.
//!
//! This crate implements [`gothalo_core::git::Git`] on gix. It must not know of Herdr or HTTP.
//!
//! Agents write the repositories that it reads, so it trusts none of them. It starts no process,
//! reads the index without locking or refreshing it, and opens work-tree files one path component
//! at a time, refusing links.
//!
//! ```
//! use gothalo_core::Environment;
//! use gothalo_core::git::{DiffRequest, Git};
//! use gothalo_git::Gix;
//!
//! let dir = tempfile::tempdir()?;
//! gix::ThreadSafeRepository::init_opts(
//!     dir.path(),
//!     gix::create::Kind::WithWorktree,
//!     Default::default(),
//!     gix::open::Options::isolated(),
//! )?;
//! std::fs::write(dir.path().join("notes.txt"), "hello\n")?;
//!
//! let git = Gix::new(&Environment::default());
//! let diff = git.diff(dir.path(), &DiffRequest::default())?;
//! assert_eq!(diff.files[0].path, "notes.txt");
//! assert!(diff.files[0].diff.ends_with("+hello"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod branch;
mod changes;
mod checkout;
mod config;
mod content;
mod disk;
mod excerpt;
mod failure;
mod history;
mod hunks;
mod index;
mod parallel;
mod patch;
mod renames;
mod report;
mod scan;
mod submodule;
mod untracked;

use std::path::Path;
use std::sync::Arc;

use gothalo_core::Environment;
use gothalo_core::git::{
    BranchFacts, DeleteBranch, DeletedBranch, Diff, DiffRequest, Excerpt, Git, GitError, LineRange,
};
use parking_lot::Mutex;

use crate::checkout::Checkout;
use crate::config::UserFiles;

type Result<T, E = GitError> = std::result::Result<T, E>;

/// Reads under way at once. Each holds an index in memory, and one on a dead network disk never
/// ends. A phone asks for one for each pane that it shows.
const MOST_READS: usize = 32;

/// Git repositories, read and changed in this process.
#[derive(Debug)]
pub struct Gix {
    user: UserFiles,
    /// Deletions take turns, so that two of them never fail on each other's lock files.
    deleting: Mutex<()>,
    /// Each read under way holds a clone.
    reading: Arc<()>,
}

impl Gix {
    /// Finds the user's configuration, ignore and attribute files from `environment`, as git would.
    /// They are read afresh at each call.
    pub fn new(environment: &Environment) -> Self {
        Self {
            user: UserFiles::new(environment),
            deleting: Mutex::new(()),
            reading: Arc::new(()),
        }
    }

    fn start_read(&self) -> Result<Arc<()>> {
        let place = Arc::clone(&self.reading);
        let reads = Arc::strong_count(&place) - 1;
        (reads <= MOST_READS).then_some(place).ok_or(GitError::Busy)
    }
}

impl Git for Gix {
    fn branch(&self, dir: &Path) -> Option<String> {
        checkout::branch_at(&checkout::top_of(dir)?)
    }

    fn diff(&self, dir: &Path, request: &DiffRequest) -> Result<Diff> {
        let _place = self.start_read()?;
        let only = request.path.as_deref().map(disk::relative).transpose()?;
        match checkout::top_of(dir) {
            Some(top) => report::diff(&Checkout::open(top, &self.user)?, request, only.as_deref()),
            None => Ok(Diff::default()),
        }
    }

    fn excerpt(&self, dir: &Path, path: &str, range: LineRange) -> Result<Excerpt> {
        let _place = self.start_read()?;
        let relative = disk::relative(path)?;
        let top = checkout::top_of(dir)
            .ok_or_else(|| GitError::NotFound(format!("{path} is not in a git work tree")))?;
        let text = excerpt::text(&Checkout::open(top, &self.user)?, &relative)?;
        Ok(range.of(path, &text))
    }

    fn branch_facts(&self, repo_root: &Path, name: &str) -> Result<BranchFacts> {
        let _place = self.start_read()?;
        let name = branch::full_name(name)?;
        branch::facts(&self.user.open(repo_root)?, name.as_ref())
    }

    fn delete_branch(&self, request: &DeleteBranch) -> Result<DeletedBranch> {
        let name = branch::full_name(&request.branch)?;
        let _turn = self.deleting.lock();
        branch::delete(self.user.open(&request.repo_root)?, name, request)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_read_too_many_is_refused_until_another_ends() {
        let (git, dir) = (
            Gix::new(&Environment::default()),
            tempfile::tempdir().unwrap(),
        );
        let mut reads: Vec<_> = (0..MOST_READS).map(|_| git.start_read().unwrap()).collect();
        assert!(matches!(git.state(dir.path()), Err(GitError::Busy)));
        reads.pop();
        assert!(git.state(dir.path()).is_ok());
    }
}
