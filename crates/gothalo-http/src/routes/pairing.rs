//! Pairing, and the operator's view of devices.

use axum::extract::State;
use axum::{Extension, Json};
use gothalo_core::auth::{PairRequest, Paired, PairingCode, Terms};
use gothalo_core::{Bridge, Caller, Device, DeviceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Access, Route};
use crate::auth::Writer;
use crate::extract::{JsonBody, Shape};
use crate::problem::Reply;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post("/pair", Access::Open, pair).about("Trade a code for a bearer"),
        Route::post("/unpair", Access::Device, unpair).about("Revoke the calling device"),
        Route::post("/admin/pairing", Access::Admin, code)
            .about("Make a code that pairs one device"),
        Route::get("/admin/devices", Access::Admin, devices).about("List the paired devices"),
        Route::post("/admin/devices/revoke", Access::Admin, revoke).about("Revoke a device"),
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

impl Shape for Terms {
    const WANT: &'static str = "{read_only?,expires_in_s?}";
    const OPTIONAL: bool = true;
}

async fn code(writer: Writer, JsonBody(terms): JsonBody<Terms>) -> Reply<Json<PairingCode>> {
    let code = writer.act("", async move |bridge| bridge.pairing_code_on(terms));
    Ok(Json(code.await?))
}

#[derive(Serialize, JsonSchema)]
struct DeviceList {
    /// Newest first.
    devices: Vec<Device>,
}

async fn devices(State(bridge): State<Bridge>) -> Json<DeviceList> {
    let devices = bridge.devices();
    Json(DeviceList { devices })
}

#[derive(Deserialize, JsonSchema)]
struct Revoke {
    id: DeviceId,
}

impl Shape for Revoke {
    const WANT: &'static str = "{id}";
}

#[derive(Serialize, JsonSchema)]
struct Revoked {
    /// Always true.
    revoked: bool,
    name: String,
}

fn revoked(Device { name, .. }: Device) -> Reply<Json<Revoked>> {
    let revoked = true;
    Ok(Json(Revoked { revoked, name }))
}

async fn revoke(writer: Writer, JsonBody(Revoke { id }): JsonBody<Revoke>) -> Reply<Json<Revoked>> {
    if id.as_str().is_empty() {
        return Err(Revoke::wanted());
    }
    let device = writer.act(id.clone(), async move |bridge| bridge.revoke(&id).await);
    revoked(device.await?)
}

async fn unpair(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
) -> Reply<Json<Revoked>> {
    revoked(bridge.unpair(&caller).await?)
}
