//! Push registration, the alert log and the timeline.

use axum::extract::State;
use axum::routing::{any, get, post};
use axum::{Extension, Json};
use gothalo_core::alerts::Rules;
use gothalo_core::push::{Action, Subscription};
use gothalo_core::timeline::Timeline;
use gothalo_core::{Bridge, Caller, PaneRef, Secret};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Access, Route};
use crate::extract::{JsonBody, Params, Shape};
use crate::problem::{Problem, Reply};

/// Entries in a listing whose request names no limit.
const DEFAULT_LIMIT: u32 = 100;

pub(super) fn routes() -> Vec<Route> {
    vec![
        ("/register-token", Access::Device, any(register_token)),
        ("/testpush", Access::Device, any(test)),
        ("/firebase-config", Access::Open, any(firebase_config)),
        ("/webpush/key", Access::Device, get(key)),
        ("/webpush/subscribe", Access::Device, post(subscribe)),
        ("/webpush/unsubscribe", Access::Device, post(unsubscribe)),
        ("/alerts", Access::Device, get(log)),
        ("/alerts/rules", Access::Device, get(rules).post(set_rules)),
        ("/alerts/ack", Access::Device, post(acknowledge)),
        ("/alerts/receipt", Access::Open, post(receipt)),
        ("/alerts/answer", Access::Open, post(answer)),
        ("/timeline", Access::Device, get(timeline)),
    ]
}

fn ok(done: gothalo_core::Result<()>) -> Reply<Json<Value>> {
    done?;
    Ok(Json(json!({ "ok": true })))
}

#[derive(Deserialize)]
struct Registration {
    token: Secret,
}

impl Shape for Registration {
    const WANT: &'static str = "{token}";
}

async fn register_token(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
    JsonBody(body): JsonBody<Registration>,
) -> Reply<Json<Value>> {
    ok(bridge.register_fcm_token(&caller, &body.token).await)
}

/// `sent` is always true, as the app expects. The other fields say what happened.
async fn test(State(bridge): State<Bridge>) -> Reply<Json<Value>> {
    let mut reply = json!(bridge.test_alert().await?);
    (reply["ok"], reply["sent"]) = (true.into(), true.into());
    Ok(Json(reply))
}

async fn firebase_config(State(bridge): State<Bridge>) -> Reply<Json<Value>> {
    Ok(Json(bridge.firebase_config().await?.into()))
}

async fn key(State(bridge): State<Bridge>) -> Reply<Json<Value>> {
    Ok(Json(json!({ "key": bridge.web_push_key()? })))
}

impl Shape for Subscription {
    const WANT: &'static str = "{endpoint,keys:{p256dh,auth}}";
}

async fn subscribe(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
    JsonBody(subscription): JsonBody<Subscription>,
) -> Reply<Json<Value>> {
    ok(bridge.subscribe(&caller, subscription).await)
}

async fn unsubscribe(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
) -> Reply<Json<Value>> {
    ok(bridge.unsubscribe(&caller).await)
}

#[derive(Deserialize)]
struct Owner {
    device: Option<String>,
}

impl Shape for Owner {
    const WANT: &'static str = "?device=<id>";
}

impl Shape for Rules {
    const WANT: &'static str =
        "{kinds,muted_workspaces,quiet_hours,snooze_until,remind_after_s,private}";
}

async fn rules(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
    Params(owner): Params<Owner>,
) -> Reply<Json<Rules>> {
    Ok(Json(
        bridge.alert_rules(&caller, owner.device.as_deref()).await?,
    ))
}

async fn set_rules(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
    Params(owner): Params<Owner>,
    JsonBody(rules): JsonBody<Rules>,
) -> Reply<Json<Rules>> {
    Ok(Json(
        bridge
            .set_alert_rules(&caller, owner.device.as_deref(), rules)
            .await?,
    ))
}

#[derive(Deserialize)]
struct Acknowledgement {
    id: i64,
}

impl Shape for Acknowledgement {
    const WANT: &'static str = "{id}";
}

async fn acknowledge(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
    JsonBody(body): JsonBody<Acknowledgement>,
) -> Reply<Json<Value>> {
    ok(bridge.acknowledge_alert(&caller, body.id).await)
}

#[derive(Deserialize)]
struct Receipt {
    receipt: Secret,
}

impl Shape for Receipt {
    const WANT: &'static str = "{receipt}";
}

async fn receipt(
    State(bridge): State<Bridge>,
    JsonBody(body): JsonBody<Receipt>,
) -> Reply<Json<Value>> {
    ok(bridge.acknowledge_receipt(&body.receipt).await)
}

#[derive(Deserialize)]
struct Tap {
    token: Secret,
    action: Action,
}

impl Shape for Tap {
    const WANT: &'static str = "{token,action}";
}

async fn answer(State(bridge): State<Bridge>, JsonBody(tap): JsonBody<Tap>) -> Reply<Json<Value>> {
    Ok(Json(
        match bridge.answer_alert(&tap.token, tap.action).await?.reason() {
            None => json!({ "ok": true, "applied": true }),
            Some(reason) => json!({ "ok": true, "applied": false, "reason": reason }),
        },
    ))
}

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    limit: String,
    #[serde(default)]
    pane: String,
}

impl Shape for Listing {
    const WANT: &'static str = "?limit=<n>&pane=<pane_id>";
}

impl Listing {
    fn pane(&self) -> Option<PaneRef> {
        (!self.pane.is_empty()).then(|| self.pane.as_str().into())
    }

    fn limit(&self) -> Reply<u32> {
        match self.limit.parse() {
            Ok(limit @ 1..) => Ok(limit),
            _ if self.limit.is_empty() => Ok(DEFAULT_LIMIT),
            Err(error)
                if *error.kind() == std::num::IntErrorKind::PosOverflow
                    && self.limit.bytes().all(|b| b.is_ascii_digit()) =>
            {
                Ok(u32::MAX)
            }
            _ => Err(Problem::bad_request("limit must be a positive integer")),
        }
    }
}

async fn log(State(bridge): State<Bridge>, Params(query): Params<Listing>) -> Reply<Json<Value>> {
    Ok(Json(
        json!({ "alerts": bridge.alert_log(query.pane(), query.limit()?).await? }),
    ))
}

async fn timeline(
    State(bridge): State<Bridge>,
    Params(query): Params<Listing>,
) -> Reply<Json<Timeline>> {
    Ok(Json(bridge.timeline(query.pane(), query.limit()?).await?))
}
