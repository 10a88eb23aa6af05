//! Starting and stopping agents and panes, and the proxy.

use axum::Json;
use axum::extract::State;
use axum::routing::{get, post};
use gothalo_core::Bridge;
use gothalo_core::lifecycle::{
    Available, PaneMade, PaneRequest, RestartRequest, Restarted, StartRequest, Started,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Access, Route};
use crate::extract::{JsonBody, Pane, Shape};
use crate::problem::Reply;

pub(super) fn routes() -> Vec<Route> {
    vec![
        ("/agents/available", Access::Device, get(available)),
        ("/agent/start", Access::Device, post(start)),
        ("/agent/stop", Access::Device, post(stop)),
        ("/agent/restart", Access::Device, post(restart)),
        ("/pane/new", Access::Device, post(new_pane)),
        ("/pane/close", Access::Device, post(close_pane)),
        ("/herdr", Access::Device, post(proxy)),
    ]
}

async fn available(State(bridge): State<Bridge>) -> Reply<Json<Available>> {
    Ok(Json(bridge.available_agents().await?))
}

impl Shape for StartRequest {
    const WANT: &'static str = "{kind, pane_id|split_from|workspace_id}";
}

async fn start(
    State(bridge): State<Bridge>,
    JsonBody(request): JsonBody<StartRequest>,
) -> Reply<Json<Started>> {
    Ok(Json(bridge.start_agent(request).await?))
}

#[derive(Deserialize)]
struct Target {
    pane_id: Pane,
}

impl Shape for Target {
    const WANT: &'static str = "{pane_id}";
}

async fn stop(
    State(bridge): State<Bridge>,
    JsonBody(target): JsonBody<Target>,
) -> Reply<Json<Value>> {
    let kind = bridge.stop_agent(&target.pane_id.0).await?;
    Ok(Json(
        json!({ "stopped": true, "pane_id": target.pane_id.0, "kind": kind }),
    ))
}

#[derive(Deserialize)]
struct Restart {
    pane_id: Pane,
    #[serde(flatten)]
    request: RestartRequest,
}

impl Shape for Restart {
    const WANT: &'static str = "{pane_id, prompt?, resume?}";
}

#[derive(Serialize)]
struct RestartReply {
    restarted: bool,
    #[serde(flatten)]
    agent: Restarted,
}

async fn restart(
    State(bridge): State<Bridge>,
    JsonBody(body): JsonBody<Restart>,
) -> Reply<Json<RestartReply>> {
    Ok(Json(RestartReply {
        restarted: true,
        agent: bridge.restart_agent(&body.pane_id.0, body.request).await?,
    }))
}

impl Shape for PaneRequest {
    const WANT: &'static str = "{split_from|workspace_id}";
}

async fn new_pane(
    State(bridge): State<Bridge>,
    JsonBody(request): JsonBody<PaneRequest>,
) -> Reply<Json<PaneMade>> {
    Ok(Json(bridge.new_pane(request).await?))
}

async fn close_pane(
    State(bridge): State<Bridge>,
    JsonBody(target): JsonBody<Target>,
) -> Reply<Json<Value>> {
    bridge.close_pane(&target.pane_id.0).await?;
    Ok(Json(json!({ "closed": true, "pane_id": target.pane_id.0 })))
}

#[derive(Deserialize)]
struct Proxied {
    method: String,
    #[serde(default)]
    params: Value,
    session: Option<String>,
}

impl Shape for Proxied {
    const WANT: &'static str = "{method, params?, session?}";
}

async fn proxy(
    State(bridge): State<Bridge>,
    JsonBody(call): JsonBody<Proxied>,
) -> Reply<Json<Value>> {
    if call.method.is_empty() {
        return Err(Proxied::wanted());
    }
    Ok(Json(
        json!({ "result": bridge.herdr(&call.method, call.params, call.session.as_deref()).await? }),
    ))
}
