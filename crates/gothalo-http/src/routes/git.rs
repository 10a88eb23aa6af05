//! Diffs and branches.

use std::num::IntErrorKind;

use axum::Json;
use axum::extract::State;
use axum::routing::{any, get, post};
use gothalo_core::Bridge;
use gothalo_core::git::{
    Base, BranchInfo, DeleteBranch, DeletedBranch, Detail, Diff, DiffRequest, Excerpt, LineRange,
};
use serde::Deserialize;

use super::{Access, Route};
use crate::extract::{JsonBody, Pane, Params, Shape, is_on};
use crate::problem::Reply;

pub(super) fn routes() -> Vec<Route> {
    vec![
        ("/diff", Access::Device, any(diff)),
        ("/diff/expand", Access::Device, any(expand)),
        ("/branch-info", Access::Device, get(branch_info)),
        ("/branch-delete", Access::Device, post(delete_branch)),
    ]
}

#[derive(Deserialize)]
struct DiffQuery {
    pane: Pane,
    #[serde(default)]
    base: String,
    path: Option<String>,
    context: Option<String>,
    files_only: Option<String>,
}

impl Shape for DiffQuery {
    const WANT: &'static str = "?pane=<pane_id>";
}

async fn diff(State(bridge): State<Bridge>, Params(query): Params<DiffQuery>) -> Reply<Json<Diff>> {
    let base = match query.base.as_str() {
        "" => Base::Head,
        "branch" => Base::Branch,
        _ => Base::Commit(query.base),
    };
    let detail = if matches!(query.context.as_deref(), Some("1" | "true")) {
        Detail::State
    } else if is_on(query.files_only.as_deref()) {
        Detail::Files
    } else {
        Detail::Patches
    };
    let path = query.path;
    Ok(Json(
        bridge
            .diff(&query.pane.0, DiffRequest { base, path, detail })
            .await?,
    ))
}

#[derive(Deserialize)]
struct ExpandQuery {
    pane: Pane,
    path: String,
    #[serde(default)]
    start: String,
    #[serde(default)]
    count: String,
}

impl Shape for ExpandQuery {
    const WANT: &'static str = "?pane=<pane_id>&path=<file>";
}

async fn expand(
    State(bridge): State<Bridge>,
    Params(query): Params<ExpandQuery>,
) -> Reply<Json<Excerpt>> {
    if query.path.is_empty() {
        return Err(ExpandQuery::wanted());
    }
    let range = LineRange::new(number(&query.start), number(&query.count));
    Ok(Json(
        bridge.excerpt(&query.pane.0, query.path, range).await?,
    ))
}

/// What is not a number counts as the smallest, which the range then raises to 1.
fn number(text: &str) -> usize {
    match text.parse::<usize>() {
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => usize::MAX,
        other => other.unwrap_or(0),
    }
}

#[derive(Deserialize)]
struct Workspace {
    workspace_id: String,
}

impl Shape for Workspace {
    const WANT: &'static str = "?workspace_id=<id>";
}

async fn branch_info(
    State(bridge): State<Bridge>,
    Params(query): Params<Workspace>,
) -> Reply<Json<BranchInfo>> {
    Ok(Json(bridge.branch_info(&query.workspace_id).await?))
}

impl Shape for DeleteBranch {
    const WANT: &'static str = "{repo_root,branch}";
}

async fn delete_branch(
    State(bridge): State<Bridge>,
    JsonBody(request): JsonBody<DeleteBranch>,
) -> Reply<Json<DeletedBranch>> {
    Ok(Json(bridge.delete_branch(request).await?))
}
