//! Which workspace stands for which checkout. All of this runs on the writer.

use std::path::{Path, PathBuf};

use herdr_proto::{Method, WorkspaceId, WorktreeInfo};

use super::git::Repository;
use crate::{
    answer::Outcome,
    state::{Launch, Place, State},
};

/// A workspace's first pane, whose directory says what the workspace is about.
fn first_pane(state: &State, index: usize) -> Place {
    let first = state
        .places()
        .into_iter()
        .find(|place| place.workspace == index);
    first.unwrap_or_else(|| state.workspace_focus(index))
}

/// The directory from which to look for a workspace's repository.
pub(super) fn directory(state: &State, index: usize) -> PathBuf {
    match state.workspace_info(index).worktree {
        Some(tree) => tree.checkout_path.into(),
        None => state.cwd(first_pane(state, index)),
    }
}

/// The checkout of each workspace, in order.
pub(super) fn checkouts(state: &State) -> Vec<(WorkspaceId, PathBuf)> {
    let mut firsts = state.places();
    firsts.dedup_by_key(|place| place.workspace);
    let checkout = |place: Place| {
        let workspace = state.workspace_info(place.workspace);
        let path = workspace
            .worktree
            .map(|tree| tree.checkout_path.into())
            .unwrap_or_else(|| {
                let cwd = state.cwd(place);
                cwd.ancestors()
                    .find(|dir| dir.join(".git").exists())
                    .unwrap_or(&cwd)
                    .to_owned()
            });
        (workspace.workspace_id, path)
    };
    firsts.into_iter().map(checkout).collect()
}

/// The workspace that is open on a checkout: `preferred` if it is, or else the first.
pub(super) fn open_on(
    checkouts: &[(WorkspaceId, PathBuf)],
    path: &str,
    preferred: Option<&WorkspaceId>,
) -> Option<WorkspaceId> {
    let open = checkouts
        .iter()
        .filter(|(_, checkout)| checkout == Path::new(path));
    open.map(|(id, _)| id)
        .min_by_key(|id| Some(*id) != preferred)
        .cloned()
}

/// How a checkout's workspace is to be shown.
#[derive(Default)]
pub(super) struct Showing {
    /// The workspace that the request named.
    pub(super) source: Option<WorkspaceId>,
    pub(super) label: Option<String>,
    pub(super) focus: bool,
}

/// Finds or makes the workspace of a checkout, after that of the main one, which heads the group.
/// Returns its first pane, and whether it was open already.
pub(super) fn open(
    state: &mut State,
    repository: &Repository,
    tree: &mut WorktreeInfo,
    showing: Showing,
) -> Outcome<(Place, bool)> {
    if tree.is_linked_worktree {
        let source = showing.source.clone();
        adopt(
            state,
            repository,
            &repository.root,
            Showing {
                source,
                ..Showing::default()
            },
        )?;
    }
    let (index, already_open) = adopt(state, repository, &tree.path, showing)?;
    tree.open_workspace_id = Some(state.workspace_info(index).workspace_id);
    let tab = state.workspace_focus(index);
    let mut places = state.places().into_iter();
    let root = places.find(|place| (place.workspace, place.tab) == (index, tab.tab));
    Ok((root.unwrap_or(tab), already_open))
}

fn adopt(
    state: &mut State,
    repository: &Repository,
    path: &str,
    showing: Showing,
) -> Outcome<(usize, bool)> {
    let membership = Some(repository.membership(path));
    let Some(workspace_id) = open_on(&checkouts(state), path, showing.source.as_ref()) else {
        let launch = Launch::shell(Some(path.into()), Default::default());
        let place = state.open_workspace(launch, showing.label, membership, showing.focus)?;
        return Ok((place.workspace, false));
    };
    let index = state.find_workspace(&workspace_id)?;
    if let Some(label) = showing.label {
        state.call(Method::WorkspaceRename(wire!(WorkspaceRenameParams {
            workspace_id,
            label
        })))?;
    }
    state.set_worktree(index, membership);
    if showing.focus {
        state.show(state.workspace_focus(index));
    }
    Ok((index, true))
}
