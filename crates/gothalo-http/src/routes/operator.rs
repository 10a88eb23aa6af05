//! What runs the bridge and what builds on it: health, metrics, the audit log and the API's description.

use std::sync::{Arc, LazyLock};

use axum::extract::State;
use axum::{Extension, Json};
use gothalo_core::Bridge;
use gothalo_core::audit::{Entry, Filter};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Access, Route};
use crate::compact::Prepared;
use crate::extract::{Params, Shape};
use crate::front::Front;
use crate::metrics::Report;
use crate::openapi::Holding;
use crate::problem::{Done, Reply, done};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/healthz", Access::Open, health)
            .about("Whether the bridge answers, whatever its backend does"),
        Route::get("/openapi.json", Access::Open, openapi).about("This document"),
        Route::get("/metrics", Access::Admin, metrics).about("Counts for Prometheus"),
        Route::get("/admin/audit", Access::Admin, audit).about("Who did what, newest first"),
    ]
}

async fn health() -> Reply<Json<Done>> {
    done(())
}

async fn openapi() -> Holding<Map<String, Value>> {
    static DOCUMENT: LazyLock<Arc<Prepared>> =
        LazyLock::new(|| Prepared::new(crate::openapi().to_string().into()));
    Arc::clone(&DOCUMENT).response().into()
}

async fn metrics(
    State(bridge): State<Bridge>,
    Extension(front): Extension<Arc<Front>>,
) -> Reply<Report> {
    front.meters.report(&bridge.census(), front.sockets.len())
}

impl Shape for Filter {
    const WANT: &'static str = "?limit=<n>&pane=<pane_id>&device=<id>";
}

#[derive(Serialize, JsonSchema)]
struct AuditLog {
    entries: Vec<Entry>,
}

async fn audit(
    State(bridge): State<Bridge>,
    Params(filter): Params<Filter>,
) -> Reply<Json<AuditLog>> {
    let entries = bridge.audit_log(filter).await?;
    Ok(Json(AuditLog { entries }))
}
