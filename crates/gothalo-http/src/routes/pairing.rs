//! Pairing, and the operator's view of devices.

use axum::Json;
use axum::extract::State;
use axum::routing::{get, post};
use gothalo_core::auth::{PairRequest, Paired, PairingCode};
use gothalo_core::{Bridge, DeviceId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Access, Route};
use crate::extract::{JsonBody, Shape};
use crate::problem::Reply;

pub(super) fn routes() -> Vec<Route> {
    vec![
        ("/pair", Access::Open, post(pair)),
        ("/admin/pairing", Access::Admin, post(code)),
        ("/admin/devices", Access::Admin, get(devices)),
        ("/admin/devices/revoke", Access::Admin, post(revoke)),
    ]
}

impl Shape for PairRequest {
    const WANT: &'static str = "{code,device_name?,fcm_token?}";
}

async fn pair(
    State(bridge): State<Bridge>,
    JsonBody(request): JsonBody<PairRequest>,
) -> Reply<Json<Paired>> {
    if request.code.expose().is_empty() {
        return Err(PairRequest::wanted());
    }
    Ok(Json(bridge.pair(request).await?))
}

async fn code(State(bridge): State<Bridge>) -> Json<PairingCode> {
    Json(bridge.pairing_code())
}

async fn devices(State(bridge): State<Bridge>) -> Json<Value> {
    Json(json!({ "devices": bridge.devices() }))
}

#[derive(Deserialize)]
struct Revoke {
    id: DeviceId,
}

impl Shape for Revoke {
    const WANT: &'static str = "{id}";
}

async fn revoke(
    State(bridge): State<Bridge>,
    JsonBody(Revoke { id }): JsonBody<Revoke>,
) -> Reply<Json<Value>> {
    if id.as_str().is_empty() {
        return Err(Revoke::wanted());
    }
    Ok(Json(
        json!({ "revoked": true, "name": bridge.revoke(&id).await?.name }),
    ))
}
