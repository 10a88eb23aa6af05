//! The bridge's calls on repositories.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use herdr_proto::{ErrorCode, WorktreeListParams, call};

use super::{
    BranchInfo, DeleteBranch, DeletedBranch, Diff, DiffRequest, Excerpt, Git, GitError, LineRange,
    Refusal, RepoState,
};
use crate::directory::check_directory;
use crate::{Bridge, Error, ErrorKind, PaneRef, Result, ids};

/// For one read. The app has given up long before, but a script may wait for a cold disk.
const READ_TIME: Duration = Duration::from_secs(30);

impl Bridge {
    /// The changes in the work tree of the agent in `pane`.
    pub async fn diff(&self, pane: &PaneRef, request: DiffRequest) -> Result<Diff> {
        let dir = self.agent_directory(pane).await?;
        Ok(self.read_git(move |git| git.diff(&dir, &request)).await??)
    }

    /// The state of the work tree around `dir`, as [`Bridge::diff`] reports it.
    pub async fn repo_state(&self, dir: PathBuf) -> Result<RepoState> {
        Ok(self.read_git(move |git| git.state(&dir)).await??)
    }

    /// Lines of a file in the work tree of the agent in `pane`.
    pub async fn excerpt(&self, pane: &PaneRef, path: String, range: LineRange) -> Result<Excerpt> {
        let dir = self.agent_directory(pane).await?;
        Ok(self
            .read_git(move |git| git.excerpt(&dir, &path, range))
            .await??)
    }

    /// Whether the branch of a workspace's worktree could be deleted once that worktree is removed.
    pub async fn branch_info(&self, workspace_id: &str) -> Result<BranchInfo> {
        let mut info = BranchInfo {
            workspace_id: workspace_id.to_owned(),
            ..BranchInfo::default()
        };
        let (session, workspace) = ids::split(workspace_id);
        if workspace.is_empty() {
            // Herdr could take an empty id for the focused workspace.
            return Err(ErrorKind::Invalid.because("the workspace id is empty"));
        }
        let params = WorktreeListParams {
            workspace_id: Some(workspace.into()),
            ..WorktreeListParams::default()
        };
        let list = match self.client(session)?.call(call::WorktreeList(params)).await {
            Err(error) if error.code() == Some(&ErrorCode::NotGitWorktree) => {
                return Ok(info.blocked("this workspace is not in a git repository"));
            }
            list => list?,
        };
        info.repo_root = list.source.repo_root;
        let mut worktrees = list.worktrees.into_iter();
        let open_here = Some(workspace.into());
        let Some(worktree) = worktrees.find(|it| it.open_workspace_id == open_here) else {
            return Ok(info.blocked("this workspace has no worktree of its own"));
        };
        info.checkout_path = worktree.path;
        let Some(branch) = worktree
            .branch
            .filter(|it| !it.is_empty() && !worktree.is_detached)
        else {
            return Ok(info.blocked("this worktree is not on a branch"));
        };
        info.branch.clone_from(&branch);
        if !worktree.is_linked_worktree {
            return Ok(info.blocked("this is the repository's main checkout"));
        }
        if !Path::new(&info.repo_root).is_absolute() {
            return Ok(info.blocked("the repository's location is unknown"));
        }

        let (root, own) = (
            PathBuf::from(&info.repo_root),
            PathBuf::from(&info.checkout_path),
        );
        let facts = self.read_git(move |git| {
            let mut facts = git.branch_facts(&root, &branch)?;
            let own = own.canonicalize().unwrap_or(own);
            facts.checked_out.retain(|path| *path != own);
            Ok::<_, GitError>(facts)
        });
        Ok(match facts.await? {
            Ok(facts) => info.judged_by(facts),
            Err(error) => info.blocked(error),
        })
    }

    /// Deletes a local branch, if every safety rule allows it now.
    pub async fn delete_branch(&self, request: DeleteBranch) -> Result<DeletedBranch> {
        let git = self.git()?;
        check_directory("repo_root", Some(&request.repo_root.to_string_lossy())).await?;
        // There is no time limit: a deletion cannot be called back, so its outcome must be told.
        self.finish(async move |_| {
            Ok(tokio::task::spawn_blocking(move || git.delete_branch(&request)).await??)
        })
        .await
    }

    async fn agent_directory(&self, pane: &PaneRef) -> Result<PathBuf> {
        let agent = self.agent(pane).await?;
        let unknown =
            || ErrorKind::NotFound.because(format_args!("the directory of {pane} is unknown"));
        agent
            .start_directory()
            .map(Path::to_owned)
            .ok_or_else(unknown)
    }

    fn git(&self) -> Result<Arc<dyn Git>> {
        let git = self.0.config.git.clone();
        git.ok_or_else(|| ErrorKind::Unavailable.because("this bridge was built without git"))
    }

    async fn read_git<T: Send + 'static>(
        &self,
        read: impl FnOnce(&dyn Git) -> T + Send + 'static,
    ) -> Result<T> {
        let git = self.git()?;
        let reading = tokio::task::spawn_blocking(move || read(&*git));
        let slow = |_| {
            ErrorKind::Backend.because(format_args!(
                "reading the repository took over {READ_TIME:?}"
            ))
        };
        Ok(tokio::time::timeout(READ_TIME, reading)
            .await
            .map_err(slow)??)
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        let kind = match &error {
            GitError::NotARepository(_) | GitError::Invalid(_) => ErrorKind::Invalid,
            GitError::NotFound(_) | GitError::Refused(Refusal::NoSuchBranch { .. }) => {
                ErrorKind::NotFound
            }
            GitError::NotText(_) => ErrorKind::UnsupportedType,
            GitError::Unanswerable(_) | GitError::Refused(_) => ErrorKind::Conflict,
            GitError::Busy => ErrorKind::Busy,
            GitError::Failed { .. } => ErrorKind::Backend,
        };
        kind.because(error)
    }
}
