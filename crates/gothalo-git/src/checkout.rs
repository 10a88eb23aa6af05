//! One work tree, with its repository and its index as they were when it was opened.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gix::refs::{Category, FullNameRef};
use gix::{Repository, ThreadSafeRepository};
use gothalo_core::git::GitError;

use crate::config::UserFiles;
use crate::disk::Disk;
use crate::failure::Doing;
use crate::{Result, index};

/// A work tree that threads can share.
pub(crate) struct Checkout<'user> {
    /// The top directory, with links resolved.
    pub(crate) top: PathBuf,
    pub(crate) disk: Disk,
    pub(crate) index: gix::index::State,
    pub(crate) user: &'user UserFiles,
    /// How many submodules lie between this and the work tree that was asked about.
    pub(crate) depth: usize,
    shared: ThreadSafeRepository,
}

impl<'user> Checkout<'user> {
    pub(crate) fn open(top: PathBuf, user: &'user UserFiles) -> Result<Self> {
        let repo = user.open(&top)?;
        // Obeying `core.worktree` would let a repository have any directory served.
        let work_dir = repo.workdir().and_then(|dir| dir.canonicalize().ok());
        if work_dir.as_ref() != Some(&top) {
            return Err(GitError::Unanswerable(format!(
                "core.worktree or core.bare says that {} is not this repository's work tree",
                top.display()
            )));
        }
        Ok(Self {
            disk: Disk::open(&top).doing("open the work tree")?,
            index: index::load(&repo)?,
            top,
            user,
            depth: 0,
            shared: repo.into_sync(),
        })
    }

    /// The repository, for the use of one thread.
    pub(crate) fn repo(&self) -> Repository {
        self.shared.to_thread_local()
    }
}

/// The top of the work tree that holds `dir`. Like git, this stays on one file system.
pub(crate) fn top_of(dir: &Path) -> Option<PathBuf> {
    let dir = dir.is_absolute().then(|| dir.canonicalize().ok())??;
    let device = |dir: &Path| dir.metadata().map(|metadata| metadata.dev()).ok();
    let start = device(&dir);
    dir.ancestors()
        .take_while(|dir| !dir.ends_with(".git") && device(dir) == start)
        .find(|dir| is_top(dir))
        .map(Path::to_owned)
}

/// Whether `dir` has a repository of its own.
pub(crate) fn is_top(dir: &Path) -> bool {
    gix::discover::is_git(&dir.join(".git")).is_ok()
}

/// The branch checked out at `top`, from `HEAD` alone: no configuration or object is read.
pub(crate) fn branch_at(top: &Path) -> Option<String> {
    let mut git_dir = top.join(".git");
    if git_dir.is_file() {
        git_dir = gix::discover::path::from_gitdir_file(&git_dir).ok()?;
    }
    let refs = gix::refs::file::Store::at(git_dir, Default::default());
    branch_name(refs.find_loose("HEAD").ok()?.target.try_name()?)
}

/// The short name of a local branch.
pub(crate) fn branch_name(name: &FullNameRef) -> Option<String> {
    let (category, short) = name.category_and_short_name()?;
    (category == Category::LocalBranch).then(|| short.to_string())
}
