//! The `Idempotency-Key` header: a retried write acts once and gets the first reply.

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use gothalo_core::{Bridge, Caller, KeyedWrite, WriteReply};
use http::request::Parts;
use http::{Method, StatusCode, header};
use serde::{Deserialize, Serialize};

use crate::extract::whole_body;
use crate::problem::{Problem, Reply};

const HEADER: &str = "idempotency-key";

/// A reply as it is kept. Every write answers with JSON or one line of text.
#[derive(Serialize, Deserialize)]
struct Kept {
    status: u16,
    content_type: String,
    body: String,
}

/// Honours the header on a route whose body is small enough to hold.
pub(crate) async fn apply<F>(
    bridge: &Bridge,
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Reply
where
    F: Future<Output = Response> + Send + 'static,
{
    if request.method() != Method::POST || !request.headers().contains_key(HEADER) {
        return Ok(next(request).await);
    }
    // Boxed, so that requests without a key do not carry its weight.
    Box::pin(async {
        let (head, body) = request.into_parts();
        let body = whole_body(body).await?;
        let work = next(Request::from_parts(head.clone(), Body::from(body.clone())));
        once(bridge, &head, &body, work).await
    })
    .await
}

/// Runs `work`, at most once if the request has a key. `body` is the request's body, or its digest.
pub(crate) async fn once(
    bridge: &Bridge,
    head: &Parts,
    body: &[u8],
    work: impl Future<Output = Response> + Send + 'static,
) -> Reply {
    let Some(key) = head.headers.get(HEADER) else {
        return Ok(work.await);
    };
    let key = key
        .to_str()
        .map_err(|_| Problem::bad_request("Idempotency-Key must be ASCII"))?;
    let caller = head.extensions.get::<Caller>();
    let query = head
        .uri
        .query()
        .unwrap_or_default()
        .split('&')
        .filter(|pair| !pair.starts_with("token="));
    let target = format!(
        "{}?{}\n",
        head.uri.path(),
        query.collect::<Vec<_>>().join("&")
    );
    let write = KeyedWrite::new(caller, key, &[target.as_bytes(), body].concat())?;
    let anonymous = caller.is_none();
    let work = async move {
        let response = work.await;
        let status = response.status();
        let kept = keep(response).await;
        // A stranger's failed attempts must not fill the store, and 429 promises that a retry may work.
        if status == StatusCode::TOO_MANY_REQUESTS || (anonymous && !status.is_success()) {
            WriteReply::NotRun(kept)
        } else {
            WriteReply::Final(kept)
        }
    };
    let kept = serde_json::from_slice(&bridge.once(write, work).await?);
    let Kept {
        status,
        content_type,
        body,
    } = kept.map_err(Problem::internal)?;
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    Ok((status, [(header::CONTENT_TYPE, content_type)], body).into_response())
}

async fn keep(response: Response) -> Vec<u8> {
    let (head, body) = response.into_parts();
    let content_type = head
        .headers
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok());
    let body = axum::body::to_bytes(body, usize::MAX)
        .await
        .unwrap_or_default();
    let kept = Kept {
        status: head.status.as_u16(),
        content_type: content_type
            .unwrap_or("text/plain; charset=utf-8")
            .to_owned(),
        body: String::from_utf8_lossy(&body).into_owned(),
    };
    serde_json::to_vec(&kept).unwrap_or_default()
}
