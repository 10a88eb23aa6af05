//! Push registration, the alert log and the timeline.

use axum::extract::State;
use axum::{Extension, Json};
use gothalo_core::alerts::{LogEntry, Rules, TestAlert};
use gothalo_core::push::{Action, Subscription};
use gothalo_core::timeline::Timeline;
use gothalo_core::{Bridge, Caller, PaneRef, Secret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::agents::Verdict;
use super::{Access, Route};
use crate::auth::Writer;
use crate::extract::{JsonBody, Params, Shape};
use crate::problem::{Done, Problem, Reply, done};

/// Entries in a listing whose request names no limit.
const DEFAULT_LIMIT: u32 = 100;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post("/register-token", Access::Device, register_token)
            .any_method()
            .about("Set where Firebase reaches the caller"),
        Route::post("/testpush", Access::Writer, test)
            .any_method()
            .about("Send everyone a sample alert"),
        Route::get("/firebase-config", Access::Open, firebase_config)
            .any_method()
            .about("The public Firebase settings for a web client"),
        Route::get("/webpush/key", Access::Device, key)
            .about("The key to subscribe to Web Push with"),
        Route::post("/webpush/subscribe", Access::Device, subscribe)
            .about("Set the caller's Web Push subscription"),
        Route::post("/webpush/unsubscribe", Access::Device, unsubscribe)
            .about("Drop that subscription"),
        Route::get("/alerts", Access::Device, log)
            .about("What was decided about each alert, newest first"),
        Route::get("/alerts/rules", Access::Device, rules).about("When the caller is alerted"),
        Route::post("/alerts/rules", Access::Device, set_rules).about("Replace those rules"),
        Route::post("/alerts/ack", Access::Device, acknowledge)
            .about("Report that an alert arrived"),
        Route::post("/alerts/receipt", Access::Open, receipt)
            .about("The same, with the receipt in a Web Push message"),
        Route::post("/alerts/answer", Access::Open, answer)
            .about("Answer a prompt with the token in a Web Push message"),
        Route::get("/timeline", Access::Device, timeline).about("Changes of status, newest first"),
    ]
}

#[derive(Deserialize, JsonSchema)]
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
) -> Reply<Json<Done>> {
    done(bridge.register_fcm_token(&caller, &body.token).await?)
}

#[derive(Serialize, JsonSchema)]
struct Tested {
    /// Always true, as the Flutter app expects. The other fields say what happened.
    sent: bool,
    #[serde(flatten)]
    alert: TestAlert,
}

async fn test(writer: Writer) -> Reply<Json<Done<Tested>>> {
    let alert = writer.act("", async |bridge| bridge.test_alert().await);
    let alert = alert.await?;
    done(Tested { sent: true, alert })
}

async fn firebase_config(State(bridge): State<Bridge>) -> Reply<Json<Map<String, Value>>> {
    Ok(Json(bridge.firebase_config().await?))
}

#[derive(Serialize, JsonSchema)]
struct WebPushKey {
    /// In base64url.
    key: String,
}

async fn key(State(bridge): State<Bridge>) -> Reply<Json<WebPushKey>> {
    let key = bridge.web_push_key()?;
    Ok(Json(WebPushKey { key }))
}

impl Shape for Subscription {
    const WANT: &'static str = "{endpoint,keys:{p256dh,auth}}";
}

async fn subscribe(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
    JsonBody(subscription): JsonBody<Subscription>,
) -> Reply<Json<Done>> {
    done(bridge.subscribe(&caller, subscription).await?)
}

async fn unsubscribe(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
) -> Reply<Json<Done>> {
    done(bridge.unsubscribe(&caller).await?)
}

#[derive(Deserialize, JsonSchema)]
struct Owner {
    /// `ntfy`, or for the admin token any device's id. Without it, the caller.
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

#[derive(Deserialize, JsonSchema)]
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
) -> Reply<Json<Done>> {
    done(bridge.acknowledge_alert(&caller, body.id).await?)
}

#[derive(Deserialize, JsonSchema)]
struct Receipt {
    receipt: Secret,
}

impl Shape for Receipt {
    const WANT: &'static str = "{receipt}";
}

async fn receipt(
    State(bridge): State<Bridge>,
    JsonBody(body): JsonBody<Receipt>,
) -> Reply<Json<Done>> {
    done(bridge.acknowledge_receipt(&body.receipt).await?)
}

#[derive(Deserialize, JsonSchema)]
struct Tap {
    token: Secret,
    action: Action,
}

impl Shape for Tap {
    const WANT: &'static str = "{token,action}";
}

async fn answer(
    State(bridge): State<Bridge>,
    JsonBody(tap): JsonBody<Tap>,
) -> Reply<Json<Done<Verdict>>> {
    done(bridge.answer_alert(&tap.token, tap.action).await?.into())
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    /// How many entries: 100 by default, and at most 500.
    #[serde(default)]
    limit: String,
    /// Only this pane's.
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

#[derive(Serialize, JsonSchema)]
struct AlertLog {
    alerts: Vec<LogEntry>,
}

async fn log(
    State(bridge): State<Bridge>,
    Params(query): Params<Listing>,
) -> Reply<Json<AlertLog>> {
    let alerts = bridge.alert_log(query.pane(), query.limit()?).await?;
    Ok(Json(AlertLog { alerts }))
}

async fn timeline(
    State(bridge): State<Bridge>,
    Params(query): Params<Listing>,
) -> Reply<Json<Timeline>> {
    Ok(Json(bridge.timeline(query.pane(), query.limit()?).await?))
}
