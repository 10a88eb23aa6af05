//! The `worktree.*` methods, which run git off the writer.

mod git;
mod workspaces;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use herdr_proto::{
    ErrorCode, Method, WorkspaceId, WorktreeCreateParams, WorktreeInfo, WorktreeListParams,
    WorktreeOpenParams, WorktreeRemoveParams,
};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use self::{
    git::{Git, Repository, real},
    workspaces::Showing,
};
use crate::{
    answer::{Outcome, unknown},
    state::check_label,
    writer::Handle,
};

/// Requests that run git at one time. Others wait, so that a burst cannot exhaust processes.
const PARALLEL: usize = 16;

pub(crate) struct Worktrees {
    handle: Handle,
    turns: Semaphore,
    /// The checkouts that are being made or removed.
    busy: Mutex<HashSet<PathBuf>>,
}

/// Keeps other requests off a checkout.
struct Claim<'a>(&'a Worktrees, PathBuf);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.busy.lock().remove(&self.1);
    }
}

impl Worktrees {
    pub(crate) fn new(handle: Handle) -> Self {
        Self {
            handle,
            turns: Semaphore::new(PARALLEL),
            busy: Mutex::default(),
        }
    }

    /// Answers a `worktree.*` method. It runs to its end even when the client leaves.
    pub(crate) async fn call(&self, method: Method) -> Outcome {
        let _turn = self.turns.acquire().await;
        match method {
            Method::WorktreeList(params) => self.list(params).await,
            Method::WorktreeCreate(params) => self.create(params).await,
            Method::WorktreeOpen(params) => self.open(params).await,
            Method::WorktreeRemove(params) => self.remove(params).await,
            other => Err(unknown("method", other.name())),
        }
    }

    async fn list(&self, params: WorktreeListParams) -> Outcome {
        let git = self.git(params.trust_repository, ErrorCode::WorktreeListFailed);
        let (mut repository, source) = self.source(&git, params.workspace_id, params.cwd).await?;
        let checkouts = self
            .handle
            .run(|state| Ok(workspaces::checkouts(state)))
            .await?;
        for tree in &mut repository.worktrees {
            tree.open_workspace_id = workspaces::open_on(&checkouts, &tree.path, None);
        }
        reply!(WorktreeListReply {
            source: wire!(WorktreeSourceInfo {
                source_workspace_id: workspaces::open_on(
                    &checkouts,
                    &repository.root,
                    source.as_ref()
                ),
                repo_key: repository.key,
                repo_name: repository.name,
                repo_root: repository.root.clone(),
                source_checkout_path: repository.root,
            }),
            worktrees: repository.worktrees,
        })
    }

    async fn create(&self, params: WorktreeCreateParams) -> Outcome {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let branch = params
            .branch
            .unwrap_or_else(|| format!("worktree/{:08x}", now.as_micros() as u32));
        let (branch, base) = (
            branch.trim(),
            params.base.as_deref().unwrap_or("HEAD").trim(),
        );
        ensure!(!branch.is_empty(), InvalidRequest, "branch is required");
        check_label(&params.label)?;
        let git = self.git(params.trust_repository, ErrorCode::WorktreeCreateFailed);
        let (repository, source) = self.source(&git, params.workspace_id, params.cwd).await?;
        require_main(&repository)?;
        let usual = || format!("~/.herdr/worktrees/{}/{}", repository.name, slug(branch));
        let path = self.absolute(&params.path.unwrap_or_else(usual))?;
        // Git hands both on to `git branch`, where no `--` of ours protects them.
        for name in [branch, base] {
            ensure!(
                !name.starts_with('-'),
                WorktreeCreateFailed,
                "{name:?} is not a valid branch or revision"
            );
        }
        let target = path
            .to_str()
            .filter(|path| !path.contains(char::is_control));
        let target =
            target.ok_or_else(|| refusal!(InvalidRequest, "{path:?} is not a usable path"))?;
        let _claim = self.claim(&path)?;

        // Git would make the branch before it notices this, and leave it behind.
        let taken = path
            .read_dir()
            .map_or(path.exists(), |mut entries| entries.next().is_some());
        ensure!(!taken, WorktreeCreateFailed, "'{target}' already exists");
        let (root, reference) = (Path::new(&repository.root), format!("refs/heads/{branch}"));
        let add: &[&str] = match git
            .run(root, &["show-ref", "--verify", "--quiet", "--", &reference])
            .await
        {
            Ok(_) => &["worktree", "add", "--", target, branch],
            Err(_) => &["worktree", "add", "-b", branch, "--", target, base],
        };
        git.run(root, add).await?;

        let repository = git.repository(root).await?;
        let tree = repository.at(&path).cloned();
        let mut worktree =
            tree.ok_or_else(|| refusal!(WorktreeCreateFailed, "git does not list {target}"))?;
        let showing = Showing {
            source,
            label: params.label,
            focus: params.focus,
        };
        self.handle
            .run(move |state| {
                let (place, _) = workspaces::open(state, &repository, &mut worktree, showing)
                    .map_err(|error| {
                        refusal!(
                            WorktreeOpenFailed,
                            "{} was made, but has no workspace: {}",
                            worktree.path,
                            error.message
                        )
                    })?;
                let workspace = state.workspace_info(place.workspace);
                state.emit(wire!(EventData::WorktreeCreated {
                    workspace: workspace.clone(),
                    worktree: worktree.clone()
                }));
                reply!(WorktreeCreatedReply {
                    workspace,
                    tab: state.tab_info(place),
                    root_pane: state.pane_info(place),
                    worktree,
                })
            })
            .await
    }

    async fn open(&self, params: WorktreeOpenParams) -> Outcome {
        ensure!(
            params.path.is_some() != params.branch.is_some(),
            InvalidRequest,
            "give either path or branch"
        );
        check_label(&params.label)?;
        let git = self.git(params.trust_repository, ErrorCode::WorktreeListFailed);
        let (repository, source) = self.source(&git, params.workspace_id, params.cwd).await?;
        require_main(&repository)?;
        let mut found: Vec<_> = match &params.path {
            Some(path) => repository.at(&self.absolute(path)?).into_iter().collect(),
            None => repository
                .worktrees
                .iter()
                .filter(|tree| tree.branch == params.branch)
                .collect(),
        };
        found.retain(|tree| !tree.is_bare && !tree.is_prunable);
        let mut worktree = match found[..] {
            [tree] => tree.clone(),
            [] => {
                return Err(refusal!(
                    WorktreeNotFound,
                    "{} has no such worktree",
                    repository.name
                ));
            }
            _ => {
                return Err(refusal!(
                    AmbiguousWorktreeBranch,
                    "several worktrees have this branch; give a path"
                ));
            }
        };
        let showing = Showing {
            source,
            label: params.label,
            focus: params.focus,
        };
        self.handle
            .run(move |state| {
                let (place, already_open) =
                    workspaces::open(state, &repository, &mut worktree, showing)
                        .map_err(|error| refusal!(WorktreeOpenFailed, "{}", error.message))?;
                let workspace = state.workspace_info(place.workspace);
                state.emit(wire!(EventData::WorktreeOpened {
                    already_open,
                    workspace: workspace.clone(),
                    worktree: worktree.clone()
                }));
                reply!(WorktreeOpenedReply {
                    already_open,
                    workspace,
                    tab: state.tab_info(place),
                    root_pane: state.pane_info(place),
                    worktree,
                })
            })
            .await
    }

    async fn remove(&self, params: WorktreeRemoveParams) -> Outcome {
        let (id, forced) = (params.workspace_id, params.force);
        let workspace = self
            .handle
            .run(move |state| Ok(state.workspace_info(state.find_workspace(&id)?)))
            .await?;
        let workspace_id = workspace.workspace_id.clone();
        let Some(member) = workspace
            .worktree
            .clone()
            .filter(|tree| tree.is_linked_worktree)
        else {
            return Err(refusal!(
                NotLinkedWorktree,
                "workspace {workspace_id} was not opened as a linked worktree"
            ));
        };
        let (root, path) = (Path::new(&member.repo_root), member.checkout_path);
        let _claim = self.claim(Path::new(&path))?;
        let git = self.git(params.trust_repository, ErrorCode::WorktreeRemoveFailed);

        let listed = git.repository(root).await?.at(Path::new(&path)).cloned();
        // A checkout that was removed by hand has only its workspace left to close.
        if listed.is_some() || Path::new(&path).exists() {
            // The user's settings could hide untracked files from git's own check for unsaved work.
            let mut remove = vec![
                "-c",
                "status.showUntrackedFiles=normal",
                "worktree",
                "remove",
            ];
            remove.extend(forced.then_some("--force").into_iter().chain(["--", &path]));
            git.run(root, &remove).await.map_err(|mut error| {
                if error
                    .message
                    .contains("contains modified or untracked files")
                {
                    error.code = ErrorCode::DirtyWorktreeRequiresForce;
                }
                error
            })?;
        }
        let worktree = listed.unwrap_or_else(|| WorktreeInfo {
            path: path.clone(),
            label: member.repo_name,
            is_linked_worktree: true,
            ..Default::default()
        });
        self.handle
            .run(move |state| {
                if let Ok(index) = state.find_workspace(&workspace_id) {
                    state.close_workspace(index);
                }
                state.emit(wire!(EventData::WorktreeRemoved {
                    workspace_id: workspace_id.clone(),
                    forced,
                    worktree,
                    workspace: Some(workspace)
                }));
                reply!(WorktreeRemovedReply {
                    workspace_id,
                    forced,
                    path
                })
            })
            .await
    }

    fn git(&self, trust: bool, failure: ErrorCode) -> Git<'_> {
        Git {
            config: &self.handle.config,
            trust,
            failure,
        }
    }

    /// The repository that a request is about, and the workspace through which it was found.
    async fn source(
        &self,
        git: &Git<'_>,
        id: Option<WorkspaceId>,
        cwd: Option<String>,
    ) -> Outcome<(Repository, Option<WorkspaceId>)> {
        if let Some(cwd) = cwd {
            ensure!(
                id.is_none(),
                InvalidRequest,
                "give workspace_id or cwd, not both"
            );
            return Ok((git.repository(&self.absolute(&cwd)?).await?, None));
        }
        let (dir, id) = self
            .handle
            .run(move |state| {
                ensure!(
                    id.is_some() || state.focus().is_some(),
                    InvalidRequest,
                    "with no workspace open, give cwd"
                );
                let index = state.find_workspace_or_active(id.as_ref())?;
                Ok((
                    workspaces::directory(state, index),
                    state.workspace_info(index).workspace_id,
                ))
            })
            .await?;
        Ok((git.repository(&dir).await?, Some(id)))
    }

    fn absolute(&self, path: &str) -> Outcome<PathBuf> {
        let path = match (Path::new(path).strip_prefix("~"), self.handle.config.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.into(),
        };
        ensure!(
            path.is_absolute(),
            InvalidRequest,
            "{path:?} is not an absolute path"
        );
        Ok(real(&path))
    }

    fn claim(&self, path: &Path) -> Outcome<Claim<'_>> {
        let free = self.busy.lock().insert(path.to_owned());
        ensure!(
            free,
            WorktreeOperationInProgress,
            "{} is already being made or removed",
            path.display()
        );
        Ok(Claim(self, path.to_owned()))
    }
}

fn require_main(repository: &Repository) -> Outcome<()> {
    ensure!(
        !repository.through_link,
        LinkedWorktreeSource,
        "this is a linked worktree; start from the main checkout, {}",
        repository.root
    );
    Ok(())
}

/// A branch's name as one directory's, as in Herdr: `feat/Api` is `feat-api`.
fn slug(branch: &str) -> String {
    let words = branch.split(|c: char| !c.is_ascii_alphanumeric());
    match words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
    {
        slug if slug.is_empty() => "worktree".into(),
        slug => slug.to_ascii_lowercase(),
    }
}
