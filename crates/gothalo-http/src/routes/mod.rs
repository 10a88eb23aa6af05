//! Every route, and who may call it. The router and the OpenAPI document are both made from this table.

mod agents;
mod alerts;
mod attach;
mod git;
mod lifecycle;
mod machine;
mod operator;
mod pairing;
mod route;
mod state;
mod transcript;

use std::sync::Arc;

use axum::middleware::{from_fn, from_fn_with_state};
use axum::{Extension, Router};
use gothalo_core::Bridge;
use http::Method;
use tower::ServiceBuilder;

pub(crate) use route::{Access, Route};

use crate::auth::Gate;
use crate::compact::LatestSnapshot;
use crate::hosts::Hosts;
use crate::metrics::Meters;
use crate::{HttpConfig, auth, compact, cors, hosts, idempotency, metrics, problem};

pub(crate) fn table() -> Vec<Route> {
    let subjects = [
        pairing::routes(),
        state::routes(),
        agents::routes(),
        attach::routes(),
        lifecycle::routes(),
        transcript::routes(),
        alerts::routes(),
        git::routes(),
        machine::routes(),
        operator::routes(),
    ];
    subjects.into_iter().flatten().collect()
}

pub(crate) fn all(bridge: &Bridge, config: Arc<HttpConfig>) -> Router {
    let table = table();
    let meters = Arc::new(Meters::new(table.iter().map(|route| route.path)));
    let mut router = Router::new();
    for route in table {
        let gate = Arc::new(Gate::new(bridge, &route));
        let mut handler = route.handler;
        if route.method == Method::GET {
            handler = handler.layer(from_fn(compact::apply));
        }
        if !route.streams_body {
            handler = handler.layer(from_fn_with_state(bridge.clone(), idempotency::apply));
        }
        // This wraps the 405 too, so the token is checked before the method.
        handler = handler.layer(from_fn_with_state(gate, auth::apply));
        router = router.route(route.path, handler);
    }
    let web_dir = config.web_dir.clone();
    let router = router
        .fallback(move |request| crate::app::serve(web_dir, request))
        .with_state(bridge.clone());
    let hosts = Arc::new(Hosts::new(bridge.public_url(), &config.allowed_hosts));
    // These go around the router and not on each route, where a 405 does not have its `Allow` yet.
    // The host is checked inside CORS, so that a web app can show the refusal.
    let layers = ServiceBuilder::new()
        .layer(from_fn_with_state(Arc::clone(&meters), metrics::apply))
        .layer(from_fn_with_state(config, cors::apply))
        .layer(from_fn(problem::shape))
        .layer(from_fn_with_state(hosts, hosts::apply))
        .layer(Extension(meters))
        .layer(Extension(Arc::new(LatestSnapshot::default())));
    Router::new().fallback_service(layers.service(router))
}
