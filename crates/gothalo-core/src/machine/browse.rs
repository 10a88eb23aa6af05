//! Picking a directory to open as a workspace.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Bridge, ErrorKind, Result, ids};

/// Which directory to list.
#[derive(Debug, Clone, Default)]
pub struct BrowseRequest {
    /// An absolute path, or nothing for the first root.
    pub path: Option<PathBuf>,
    /// List directories whose names begin with a dot too.
    pub hidden: bool,
}

/// The directories in one directory.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Listing {
    /// The directory, with links resolved.
    pub path: String,
    /// The directory above, or empty if that is outside the roots.
    pub parent: String,
    /// It holds a `.git`.
    pub is_repo: bool,
    /// The workspace that is open in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_workspace_id: Option<String>,
    /// Where browsing may go: home, then the rest by path.
    pub roots: Vec<Root>,
    /// By name, in byte order.
    pub entries: Vec<DirectoryEntry>,
    /// There are more than `limit`.
    pub truncated: bool,
    /// The most entries in a listing.
    pub limit: usize,
}

/// A directory under which browsing is allowed.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Root {
    /// With links resolved.
    pub path: String,
    /// `Home`, or the directory's name.
    pub label: String,
    /// Why it is a root.
    pub kind: RootKind,
}

/// Why a directory is a root.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RootKind {
    /// It is the user's home.
    Home,
    /// It holds an open workspace, or that workspace's repository.
    Project,
}

/// One directory in a listing.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct DirectoryEntry {
    /// Its name.
    pub name: String,
    /// Its own path, even if it is a link.
    pub path: String,
    /// It holds a `.git`.
    pub is_repo: bool,
    /// It is a link, and the other facts are about its target.
    pub is_symlink: bool,
    /// The workspace that is open in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_workspace_id: Option<String>,
}

/// Where an open workspace is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Space {
    /// Its id as clients see it.
    pub id: String,
    /// Its checkout, or else the directory of its first pane.
    pub directory: PathBuf,
    /// The main checkout, if it is a worktree.
    pub repo_root: Option<PathBuf>,
}

impl Bridge {
    /// Lists the directories in one directory. It works while no session answers.
    pub async fn browse(&self, request: BrowseRequest) -> Result<Listing> {
        let usable = |path: &PathBuf| {
            path.is_absolute() && !path.as_os_str().as_encoded_bytes().contains(&0)
        };
        if !request.path.as_ref().is_none_or(usable) {
            return Err(ErrorKind::Invalid.because("path must be an absolute path"));
        }
        let home = self.0.config.environment.home().map(PathBuf::from);
        let spaces = self.spaces();
        self.read_files(move |files| files.browse(home.as_deref(), &spaces, &request))
            .await?
    }

    fn spaces(&self) -> Vec<Space> {
        let absolute = |path: &String| Some(PathBuf::from(path)).filter(|it| it.is_absolute());
        let mut spaces = Vec::new();
        for (session, snapshot) in self.0.model.sessions() {
            spaces.extend(snapshot.workspaces.iter().filter_map(|workspace| {
                let (id, worktree) = (&workspace.workspace_id, workspace.worktree.as_ref());
                let panes = snapshot.panes.iter().filter(|it| it.workspace_id == *id);
                let checkout = worktree.map(|it| &it.checkout_path).into_iter();
                Some(Space {
                    id: ids::qualify(&session, id.as_str()),
                    directory: checkout
                        .chain(panes.flat_map(|pane| &pane.cwd))
                        .find_map(absolute)?,
                    repo_root: worktree.and_then(|it| absolute(&it.repo_root)),
                })
            }));
        }
        spaces
    }
}
