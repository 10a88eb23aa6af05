//! Every route, and who may call it.

mod agents;
mod alerts;
mod attach;
mod git;
mod lifecycle;
mod machine;
mod pairing;
mod state;
mod transcript;

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::MethodRouter;
use gothalo_core::Bridge;
use tower::ServiceBuilder;

use crate::problem;
use crate::{HttpConfig, auth, cors, idempotency};

/// Who may call a route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Anyone. The route checks a secret of its own, or holds no data.
    Open,
    /// A paired device or the admin token.
    Device,
    /// The same, on a route that streams its body and so calls [`idempotency::once`] itself.
    Upload,
    /// Only the admin token.
    Admin,
}

/// One route.
pub(crate) type Route = (&'static str, Access, MethodRouter<Bridge>);

pub(crate) fn all(bridge: &Bridge, config: Arc<HttpConfig>) -> Router {
    let routes = [
        pairing::routes(),
        state::routes(),
        agents::routes(),
        attach::routes(),
        lifecycle::routes(),
        transcript::routes(),
        alerts::routes(),
        git::routes(),
        machine::routes(),
    ];
    let mut router = Router::new();
    for (path, access, mut handler) in routes.into_iter().flatten() {
        if access != Access::Upload {
            handler = handler.layer(from_fn_with_state(bridge.clone(), idempotency::apply));
        }
        // These wrap the 405 too, so the token is checked before the method.
        handler = match access {
            Access::Open => handler,
            Access::Device | Access::Upload => {
                handler.layer(from_fn_with_state(bridge.clone(), auth::any_token))
            }
            Access::Admin => handler.layer(from_fn_with_state(bridge.clone(), auth::admin_token)),
        };
        router = router.route(path, handler);
    }
    let web_dir = config.web_dir.clone();
    let router = router
        .fallback(move |request| crate::app::serve(web_dir, request))
        .with_state(bridge.clone());
    // These go around the router and not on each route, where a 405 does not have its `Allow` yet.
    let layers = ServiceBuilder::new()
        .layer(from_fn_with_state(config, cors::apply))
        .layer(from_fn(problem::shape));
    Router::new().fallback_service(layers.service(router))
}
