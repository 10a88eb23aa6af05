//! What stands before each route. It finds the request's token, holds it to the route's [`Access`], and
//! lets the handler know the [`Caller`].

use std::sync::Arc;

use axum::extract::{FromRequestParts, Query, Request, State};
use axum::middleware::Next;
use axum::response::IntoResponse;
use gothalo_core::audit::Audited;
use gothalo_core::auth::Ration;
use gothalo_core::{Bridge, Caller, Secret};
use http::header::{AUTHORIZATION, RETRY_AFTER};
use http::request::Parts;
use http::{Method, StatusCode};
use serde::Deserialize;

use crate::problem::{Problem, Reply};
use crate::routes::{Access, Route};
use crate::{compact, idempotency};

/// What stands before one route.
pub(crate) struct Gate {
    bridge: Bridge,
    access: Access,
    writes: bool,
    streams_body: bool,
    strangers: Ration,
}

impl Gate {
    pub(crate) fn new(bridge: &Bridge, route: &Route) -> Self {
        Self {
            bridge: bridge.clone(),
            access: route.access,
            writes: route.method == Method::POST,
            streams_body: route.streams_body,
            strangers: bridge.strangers_ration(),
        }
    }
}

pub(crate) async fn apply(
    State(gate): State<Arc<Gate>>,
    mut request: Request,
    next: Next,
) -> Reply {
    let caller = match gate.access {
        Access::Open => None,
        _ => Some(caller(&gate.bridge, &request)?),
    };
    match (gate.access, &caller) {
        (Access::Admin, Some(caller)) if !caller.is_admin() => return Err(unauthorized()),
        (Access::Writer, Some(caller)) => gate.bridge.permit(caller, action(request.uri()), "")?,
        _ => {}
    }
    // A POST to a route that only reads counts too, since its idempotency key would be stored.
    let writes = gate.writes || request.method() == Method::POST;
    if writes {
        let counted = match &caller {
            Some(caller) => caller.count_write(),
            None => gate.strangers.take(),
        };
        if let Err(busy) = counted {
            return Ok(([(RETRY_AFTER, "1")], Problem::from(busy)).into_response());
        }
    }
    if let Some(caller) = caller {
        request.extensions_mut().insert(caller);
    }
    if !writes {
        compact::apply(request, |request| next.run(request)).await
    } else if gate.streams_body {
        Ok(next.run(request).await)
    } else {
        idempotency::apply(&gate.bridge, request, |request| next.run(request)).await
    }
}

/// The header wins. The query is there for WebSockets, on which a browser cannot set one.
pub(crate) fn caller(bridge: &Bridge, request: &Request) -> gothalo_core::Result<Caller> {
    #[derive(Deserialize)]
    struct InQuery {
        token: Secret,
    }
    match request.headers().get(AUTHORIZATION) {
        Some(header) => bridge.authenticate(
            header
                .to_str()
                .ok()
                .and_then(|h| h.strip_prefix("Bearer "))
                .unwrap_or_default(),
        ),
        None => {
            let query = Query::<InQuery>::try_from_uri(request.uri());
            bridge.authenticate(query.as_ref().map_or("", |query| query.token.expose()))
        }
    }
}

pub(crate) fn unauthorized() -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "unauthorized")
}

/// What the audit log calls a route.
fn action(uri: &http::Uri) -> &str {
    uri.path().trim_start_matches('/')
}

/// A caller at a route that writes.
pub(crate) struct Writer {
    pub(crate) bridge: Bridge,
    pub(crate) caller: Caller,
    action: String,
}

impl FromRequestParts<Bridge> for Writer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, bridge: &Bridge) -> Reply<Self> {
        Ok(Self {
            bridge: bridge.clone(),
            caller: parts.extensions.get().cloned().ok_or_else(unauthorized)?,
            action: action(&parts.uri).to_owned(),
        })
    }
}

impl Writer {
    /// Does the write, and has it audited under the route's name.
    pub(crate) async fn act<T, F>(
        &self,
        target: impl ToString + Send,
        write: impl FnOnce(Bridge) -> F,
    ) -> Reply<T>
    where
        T: Audited + Send + 'static,
        F: Future<Output = gothalo_core::Result<T>> + Send + 'static,
    {
        let (bridge, target) = (&self.bridge, target.to_string());
        let done = bridge.audited(&self.caller, &self.action, &target, write);
        Ok(done.await?)
    }
}
