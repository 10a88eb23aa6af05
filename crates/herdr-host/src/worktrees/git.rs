//! Running git, and reading what it says about a repository's checkouts.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use herdr_proto::{ErrorBody, ErrorCode, WorkspaceWorktreeInfo, WorktreeInfo};
use tokio::{process::Command, time::timeout};

use crate::{HostConfig, answer::Outcome};

/// How long one run of git may take: enough to check out a very large repository.
const GIT_TIME: Duration = Duration::from_secs(600);
/// Longest path that Linux opens. A longer one is not looked up piece by piece.
const PATH_BYTES: usize = 4096;
/// Set when the host was started from a git hook or alias. They would redirect every command.
const REDIRECTIONS: [&str; 4] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
];

/// Git, for one request.
pub(super) struct Git<'a> {
    pub(super) config: &'a HostConfig,
    /// Whether to work in a repository that another user owns.
    pub(super) trust: bool,
    /// The code of this request's failures.
    pub(super) failure: ErrorCode,
}

/// A repository with its checkouts, the main one first.
#[derive(Clone)]
pub(super) struct Repository {
    pub(super) key: String,
    pub(super) name: String,
    pub(super) root: String,
    pub(super) worktrees: Vec<WorktreeInfo>,
    /// Whether it was found through a linked worktree.
    pub(super) through_link: bool,
}

impl Repository {
    /// What a workspace that stands for this checkout says about it.
    pub(super) fn membership(&self, checkout: &str) -> WorkspaceWorktreeInfo {
        wire!(WorkspaceWorktreeInfo {
            repo_key: self.key.clone(),
            repo_name: self.name.clone(),
            repo_root: self.root.clone(),
            checkout_path: checkout.into(),
            is_linked_worktree: checkout != self.root,
        })
    }

    pub(super) fn at(&self, path: &Path) -> Option<&WorktreeInfo> {
        let path = real(path);
        self.worktrees
            .iter()
            .find(|tree| Path::new(&tree.path) == path)
    }
}

impl Git<'_> {
    /// What git prints, or else its complaint.
    pub(super) async fn run(&self, dir: &Path, args: &[&str]) -> Outcome<String> {
        let failed = |message: String| ErrorBody::new(self.failure.clone(), message);
        let mut git = Command::new("git");
        git.env_clear().envs(&self.config.env);
        for name in REDIRECTIONS {
            git.env_remove(name);
        }
        // Its complaints are told apart by their English words.
        git.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
        if self.trust {
            git.args(["-c", "safe.directory=*"]);
        }
        git.arg("-C")
            .arg(dir)
            .args(args)
            .stdin(Stdio::null())
            .kill_on_drop(true);
        let output = timeout(GIT_TIME, git.output())
            .await
            .map_err(|_| failed(format!("git took over {} s", GIT_TIME.as_secs())))?
            .map_err(|error| failed(format!("cannot run git: {error}")))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into()),
            false => Err(failed(
                String::from_utf8_lossy(&output.stderr).trim().into(),
            )),
        }
    }

    /// The repository that holds this absolute path.
    pub(super) async fn repository(&self, dir: &Path) -> Outcome<Repository> {
        let ask = async |what| {
            let line = self
                .run(dir, &["rev-parse", what])
                .await
                .map_err(|mut error| {
                    if ["not a git repository", "cannot change to"]
                        .iter()
                        .any(|words| error.message.contains(words))
                    {
                        error.code = ErrorCode::NotGitWorktree;
                    }
                    error
                })?;
            Outcome::Ok(real(&dir.join(line.strip_suffix('\n').unwrap_or(&line))))
        };
        let (common, own) = (ask("--git-common-dir").await?, ask("--git-dir").await?);
        let listing = self.run(dir, &["worktree", "list", "--porcelain"]).await?;
        let mut worktrees = parse(&listing);
        let main = worktrees.first_mut();
        let main =
            main.ok_or_else(|| ErrorBody::new(self.failure.clone(), "git lists no checkout"))?;
        // For a submodule or a separate git directory, git lists that directory as the checkout.
        if common == own && !main.is_bare && Path::new(&main.path) == common {
            main.path = ask("--show-toplevel").await?.to_string_lossy().into();
        }
        let root = main.path.clone();
        let name = Path::new(&root)
            .file_name()
            .map_or("repo".into(), |name| name.to_string_lossy().into_owned());
        for tree in &mut worktrees {
            tree.label.clone_from(&name);
        }
        Ok(Repository {
            key: common.to_string_lossy().into(),
            name,
            root,
            worktrees,
            through_link: common != own,
        })
    }
}

fn parse(listing: &str) -> Vec<WorktreeInfo> {
    let mut trees: Vec<WorktreeInfo> = Vec::new();
    for line in listing.lines() {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        match (word, trees.last_mut()) {
            ("worktree", last) => {
                let is_linked_worktree = last.is_some();
                let path = real(Path::new(rest)).to_string_lossy().into();
                trees.push(WorktreeInfo {
                    path,
                    is_linked_worktree,
                    ..Default::default()
                });
            }
            ("branch", Some(tree)) => {
                tree.branch = Some(rest.strip_prefix("refs/heads/").unwrap_or(rest).into())
            }
            ("bare", Some(tree)) => tree.is_bare = true,
            ("detached", Some(tree)) => tree.is_detached = true,
            ("prunable", Some(tree)) => tree.is_prunable = true,
            _ => {}
        }
    }
    trees
}

/// The path with its links resolved, as far as it exists.
pub(super) fn real(path: &Path) -> PathBuf {
    let resolve = |known: &Path| {
        let mut real = known.canonicalize().ok()?;
        real.extend(path.strip_prefix(known).ok()?);
        Some(real)
    };
    let possible = path.as_os_str().len() <= PATH_BYTES;
    let real = path.ancestors().take_while(|_| possible).find_map(resolve);
    real.unwrap_or_else(|| path.to_owned())
}
