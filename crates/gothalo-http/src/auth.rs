//! Finds a request's token, and lets the handler know the [`Caller`].

use axum::extract::{Query, Request, State};
use axum::middleware::Next;
use gothalo_core::{Bridge, Caller, ErrorKind, Secret};
use http::header::AUTHORIZATION;
use serde::Deserialize;

use crate::problem::Reply;

/// Lets in a paired device or the admin token.
pub(crate) async fn any_token(
    State(bridge): State<Bridge>,
    mut request: Request,
    next: Next,
) -> Reply {
    let caller = caller(&bridge, &request)?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// Lets in only the admin token.
pub(crate) async fn admin_token(
    State(bridge): State<Bridge>,
    mut request: Request,
    next: Next,
) -> Reply {
    let caller = caller(&bridge, &request)?;
    if !caller.is_admin() {
        return Err(ErrorKind::Unauthorized.because("unauthorized").into());
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// The header wins. The query is there for WebSockets, on which a browser cannot set one.
fn caller(bridge: &Bridge, request: &Request) -> gothalo_core::Result<Caller> {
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
