//! Diffs and branches.

use std::num::IntErrorKind;

use axum::Json;
use axum::extract::State;
use gothalo_core::Bridge;
use gothalo_core::git::{
    Base, BranchInfo, DeleteBranch, DeletedBranch, Detail, Diff, DiffRequest, Excerpt, LineRange,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Access, Route};
use crate::auth::Writer;
use crate::extract::{JsonBody, Pane, Params, Shape, is_on};
use crate::problem::Reply;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/diff", Access::Device, diff)
            .any_method()
            .about("The changes in an agent's repository"),
        Route::get("/diff/expand", Access::Device, expand)
            .any_method()
            .about("Lines of one file in that repository"),
        Route::get("/branch-info", Access::Device, branch_info)
            .about("Whether a worktree's branch could be deleted"),
        Route::post("/branch-delete", Access::Writer, delete_branch).about("Delete a local branch"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct DiffQuery {
    pane: Pane,
    /// `branch` for the whole branch, or a commit. Without it, the uncommitted changes.
    #[serde(default)]
    base: String,
    /// Only this file.
    path: Option<String>,
    /// `1` gives only the state of the repository.
    context: Option<String>,
    /// `1` leaves the patches out.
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

#[derive(Deserialize, JsonSchema)]
struct ExpandQuery {
    pane: Pane,
    path: String,
    /// The first line, from 1.
    #[serde(default)]
    start: String,
    /// How many lines.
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

#[derive(Deserialize, JsonSchema)]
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
    writer: Writer,
    JsonBody(request): JsonBody<DeleteBranch>,
) -> Reply<Json<DeletedBranch>> {
    let target = format!("{} in {}", request.branch, request.repo_root.display());
    let deleted = writer.act(target, async move |bridge| {
        bridge.delete_branch(request).await
    });
    Ok(Json(deleted.await?))
}
