//! The way of every request, from its connection to a route and back.
//!
//! The steps are plain functions and not tower layers, each of which would box and clone the rest.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use gothalo_core::Bridge;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

use crate::auth::Gate;
use crate::compact::LatestSnapshot;
use crate::hosts::Hosts;
use crate::metrics::Meters;
use crate::{HttpConfig, app, auth, cors, hosts, metrics, problem, routes};

/// What all requests share. Handlers find it among a request's extensions.
pub(crate) struct Front {
    pub(crate) config: HttpConfig,
    pub(crate) meters: Meters,
    pub(crate) latest: LatestSnapshot,
    /// A WebSocket leaves its connection's task, and is counted here instead.
    pub(crate) sockets: TaskTracker,
    hosts: Hosts,
    router: Router,
}

impl Front {
    pub(crate) fn new(bridge: &Bridge, config: HttpConfig) -> Arc<Self> {
        let table = routes::table();
        let meters = Meters::new(table.iter().map(|route| route.path));
        let mut router = Router::new();
        for route in table {
            // This wraps the 405 too, so the token is checked before the method.
            let gate = from_fn_with_state(Arc::new(Gate::new(bridge, &route)), auth::apply);
            router = router.route(route.path, route.handler.layer(gate));
        }
        let web_dir = config.web_dir.clone();
        let router = router.fallback(move |request| app::serve(web_dir, request));
        Arc::new(Self {
            hosts: Hosts::new(bridge.public_url(), &config.allowed_hosts),
            router: router.with_state(bridge.clone()),
            latest: LatestSnapshot::default(),
            sockets: TaskTracker::new(),
            meters,
            config,
        })
    }

    /// These steps go around the router and not on each route, where a 405 does not have its `Allow`
    /// yet. The host is checked inside CORS, so that a web app can show the refusal.
    pub(crate) async fn answer(self: Arc<Self>, mut request: Request) -> Response {
        request.extensions_mut().insert(Arc::clone(&self));
        let routed = |request| self.route(request);
        let shaped = |request| problem::shape(request, routed);
        let allowed = |request| cors::apply(&self.config, request, shaped);
        metrics::apply(&self.meters, request, allowed).await
    }

    async fn route(&self, request: Request) -> Response {
        match hosts::check(&self.hosts, &request) {
            Ok(()) => self.router.clone().oneshot(request).await.into_response(),
            Err(refusal) => refusal.into_response(),
        }
    }
}
