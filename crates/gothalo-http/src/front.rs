//! The way of every request, from its connection to a route and back.
//!
//! The steps are plain functions and not tower layers, each of which would box and clone the rest.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use gothalo_core::Bridge;
use http::Method;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

use crate::auth::Gate;
use crate::compact::{LatestSnapshot, json_head};
use crate::hosts::Hosts;
use crate::metrics::Meters;
use crate::problem::Reply;
use crate::server::LocalAddr;
use crate::turnstile::Turnstile;
use crate::{HttpConfig, app, auth, cors, hosts, metrics, problem, routes};

/// What all requests share. Handlers find it among a request's extensions.
pub(crate) struct Front {
    pub(crate) config: HttpConfig,
    pub(crate) meters: Meters,
    pub(crate) latest: LatestSnapshot,
    /// A WebSocket leaves its connection's task, and is counted here instead.
    pub(crate) sockets: TaskTracker,
    pub(crate) turnstile: Turnstile,
    pub(crate) bridge: Bridge,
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
            bridge: bridge.clone(),
            latest: LatestSnapshot::default(),
            sockets: TaskTracker::new(),
            turnstile: Turnstile::new(),
            meters,
            config,
        })
    }

    /// These steps go around the router and not on each route, where a 405 does not have its `Allow`
    /// yet. The host is checked inside CORS, so that a web app can show the refusal.
    pub(crate) async fn answer(
        self: Arc<Self>,
        request: Request,
        local: Option<LocalAddr>,
    ) -> Response {
        let routed = |request| self.route(request, local).map(IntoResponse::into_response);
        let shaped = |request| problem::shape(request, routed);
        let allowed = |request| cors::apply(&self.config, request, shaped);
        metrics::apply(&self.meters, request, allowed).await
    }

    async fn route(self: &Arc<Self>, mut request: Request, local: Option<LocalAddr>) -> Reply {
        hosts::check(&self.hosts, &request, local)?;
        // Every phone asks this after every change, and the router would be a third of its cost. It
        // must do what that route and its gate do, which still serve the other methods.
        if request.method() == Method::GET && request.uri().path() == "/snapshot" {
            auth::caller(&self.bridge, &request)?;
            let prepared = self.latest.prepare(self.bridge.snapshot().await?);
            let (asked, _) = request.into_parts();
            return prepared.answer(json_head(), &asked.headers).await;
        }
        request.extensions_mut().insert(Arc::clone(self));
        if let Some(local) = local {
            request.extensions_mut().insert(local);
        }
        let Ok(response) = Box::pin(self.router.clone().oneshot(request)).await;
        Ok(response)
    }
}
