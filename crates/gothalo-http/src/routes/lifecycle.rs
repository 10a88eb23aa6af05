//! Starting and stopping agents and panes, and the proxy.

use axum::Json;
use axum::extract::State;
use gothalo_core::lifecycle::{
    Available, NewPane, PaneMade, PaneRequest, RestartRequest, Restarted, StartRequest, Started,
};
use gothalo_core::{Bridge, PaneRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Access, Route};
use crate::auth::Writer;
use crate::extract::{JsonBody, Pane, Shape};
use crate::problem::Reply;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/agents/available", Access::Device, available)
            .about("The kinds of agent that can be started"),
        Route::post("/agent/start", Access::Writer, start).about("Start an agent"),
        Route::post("/agent/stop", Access::Writer, stop).about("Stop an agent and keep its pane"),
        Route::post("/agent/restart", Access::Writer, restart)
            .about("Stop an agent and start its kind again"),
        Route::post("/pane/new", Access::Writer, new_pane).about("Open a shell"),
        Route::post("/pane/close", Access::Writer, close_pane).about("Close a pane"),
        Route::post("/herdr", Access::Device, proxy)
            .about("One allowed call to Herdr; a read-only device may only read"),
    ]
}

async fn available(State(bridge): State<Bridge>) -> Reply<Json<Available>> {
    Ok(Json(bridge.available_agents().await?))
}

impl Shape for StartRequest {
    const WANT: &'static str = "{kind, pane_id|split_from|workspace_id}";
}

async fn start(writer: Writer, JsonBody(request): JsonBody<StartRequest>) -> Reply<Json<Started>> {
    let pane = request.pane_id.clone().filter(|id| !id.is_empty());
    let target = pane.unwrap_or_else(|| beside(&request.place));
    let started = writer.act(target, async move |bridge| {
        bridge.start_agent(request).await
    });
    Ok(Json(started.await?))
}

/// Where a pane was asked for. The audit log has this in place of the pane, if none was made.
fn beside(place: &NewPane) -> String {
    let pane = place.split_from.clone().filter(|id| !id.is_empty());
    pane.or(place.workspace_id.clone()).unwrap_or_default()
}

#[derive(Deserialize, JsonSchema)]
struct Target {
    pane_id: Pane,
}

impl Shape for Target {
    const WANT: &'static str = "{pane_id}";
}

#[derive(Serialize, JsonSchema)]
struct Stopped {
    /// Always true.
    stopped: bool,
    pane_id: PaneRef,
    kind: String,
}

async fn stop(writer: Writer, JsonBody(target): JsonBody<Target>) -> Reply<Json<Stopped>> {
    let (pane_id, pane) = (target.pane_id.0.clone(), target.pane_id.0);
    let kind = writer.act(&pane_id, async move |bridge| bridge.stop_agent(&pane).await);
    Ok(Json(Stopped {
        stopped: true,
        kind: kind.await?,
        pane_id,
    }))
}

#[derive(Deserialize, JsonSchema)]
struct Restart {
    pane_id: Pane,
    #[serde(flatten)]
    request: RestartRequest,
}

impl Shape for Restart {
    const WANT: &'static str = "{pane_id, prompt?, resume?}";
}

#[derive(Serialize, JsonSchema)]
struct RestartReply {
    restarted: bool,
    #[serde(flatten)]
    agent: Restarted,
}

async fn restart(writer: Writer, JsonBody(body): JsonBody<Restart>) -> Reply<Json<RestartReply>> {
    let (pane, request) = (body.pane_id.0, body.request);
    let agent = writer.act(pane.clone(), async move |bridge| {
        bridge.restart_agent(&pane, request).await
    });
    Ok(Json(RestartReply {
        restarted: true,
        agent: agent.await?,
    }))
}

impl Shape for PaneRequest {
    const WANT: &'static str = "{split_from|workspace_id}";
}

async fn new_pane(
    writer: Writer,
    JsonBody(request): JsonBody<PaneRequest>,
) -> Reply<Json<PaneMade>> {
    let target = beside(&request.place);
    let made = writer.act(target, async move |bridge| bridge.new_pane(request).await);
    Ok(Json(made.await?))
}

#[derive(Serialize, JsonSchema)]
struct Closed {
    /// Always true.
    closed: bool,
    pane_id: PaneRef,
}

async fn close_pane(writer: Writer, JsonBody(target): JsonBody<Target>) -> Reply<Json<Closed>> {
    let (pane_id, pane) = (target.pane_id.0.clone(), target.pane_id.0);
    let closed = writer.act(&pane_id, async move |bridge| bridge.close_pane(&pane).await);
    closed.await?;
    Ok(Json(Closed {
        closed: true,
        pane_id,
    }))
}

#[derive(Deserialize, JsonSchema)]
struct Proxied {
    /// Such as `tab.create`.
    method: String,
    /// As herdr-api.json has them.
    #[serde(default)]
    params: Value,
    /// For a call whose ids name no session.
    session: Option<String>,
}

impl Shape for Proxied {
    const WANT: &'static str = "{method, params?, session?}";
}

#[derive(Serialize, JsonSchema)]
struct HerdrReply {
    /// Herdr's own, with the prefix of its session on every id.
    result: Value,
}

async fn proxy(writer: Writer, JsonBody(call): JsonBody<Proxied>) -> Reply<Json<HerdrReply>> {
    if call.method.is_empty() {
        return Err(Proxied::wanted());
    }
    let Writer { bridge, caller, .. } = writer;
    let result = bridge
        .herdr_for(&caller, call.method, call.params, call.session)
        .await?;
    Ok(Json(HerdrReply { result }))
}
