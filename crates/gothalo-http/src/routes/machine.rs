//! Uploads, browsing, commands, quota, suggestions and ports.

use std::time::Duration;

use axum::extract::{Request, State};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json};
use gothalo_core::machine::{
    BrowseRequest, Listing, PortList, Reach, SlashCommands, Suggestions, UploadKind, Usage,
};
use gothalo_core::{Bridge, Caller, PaneRef};
use http::request::Parts;
use http::{StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};

use super::{Access, Route};
use crate::extract::{Params, Shape, is_on};
use crate::idempotency;
use crate::problem::{Problem, Reply};
use crate::server::LocalAddr;

/// For the next piece of an upload.
const PIECE_TIME: Duration = Duration::from_secs(30);
/// For the whole of one: 25 MiB at a quarter of a megabit a second.
const UPLOAD_TIME: Duration = Duration::from_secs(15 * 60);

pub(super) fn routes() -> Vec<Route> {
    vec![
        ("/image", Access::Upload, post(image)),
        ("/file", Access::Upload, post(file)),
        ("/browse", Access::Device, get(browse)),
        ("/commands", Access::Device, get(commands)),
        ("/usage", Access::Device, get(usage)),
        ("/suggestions", Access::Device, get(suggestions)),
        ("/ports", Access::Device, get(ports)),
    ]
}

/// Names a pane.
#[derive(Deserialize, JsonSchema)]
struct AboutPane {
    /// Its id, which a reply repeats as it is written here.
    pane: String,
}

impl Shape for AboutPane {
    const WANT: &'static str = "?pane=<pane_id>";
}

impl AboutPane {
    fn pane(&self) -> Reply<&str> {
        if self.pane.is_empty() {
            Err(Self::wanted())
        } else {
            Ok(&self.pane)
        }
    }
}

async fn image(
    State(bridge): State<Bridge>,
    Params(query): Params<AboutPane>,
    request: Request,
) -> Reply {
    upload(bridge, query.pane()?.into(), UploadKind::Image, request).await
}

async fn file(
    State(bridge): State<Bridge>,
    Params(query): Params<AboutPane>,
    request: Request,
) -> Reply {
    upload(bridge, query.pane()?.into(), UploadKind::Document, request).await
}

async fn upload(bridge: Bridge, pane: PaneRef, kind: UploadKind, request: Request) -> Reply {
    let (head, mut body) = request.into_parts();
    let mut receiving = bridge.begin_upload(kind, body.size_hint().lower()).await?;
    let end = Instant::now() + UPLOAD_TIME;
    let late = |_| {
        Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            "the upload stalled; nothing was kept",
        )
    };
    let cut = |_| Problem::bad_request("the upload was cut off; nothing was kept");
    while let Some(frame) = timeout_at(end.min(Instant::now() + PIECE_TIME), body.frame())
        .await
        .map_err(late)?
    {
        if let Some(piece) = frame.map_err(cut)?.data_ref() {
            receiving.write(piece).await?;
        }
    }
    let received = receiving.finish().await?;
    let (digest, placing) = (received.digest().to_vec(), bridge.clone());
    let place = async move {
        let placed = placing.place_upload(&pane, received).await;
        placed.map(Json).map_err(Problem::from).into_response()
    };
    idempotency::once(&bridge, &head, &digest, place).await
}

/// Which directory to list.
#[derive(Deserialize, JsonSchema)]
struct BrowseQuery {
    /// An absolute path. Without it, the first root.
    path: Option<String>,
    /// `1` lists directories whose names begin with a dot too.
    hidden: Option<String>,
}

impl Shape for BrowseQuery {
    const WANT: &'static str = "?path=<absolute path>&hidden=1";
}

async fn browse(
    State(bridge): State<Bridge>,
    Params(query): Params<BrowseQuery>,
) -> Reply<Json<Listing>> {
    let request = BrowseRequest {
        path: query.path.filter(|it| !it.is_empty()).map(Into::into),
        hidden: is_on(query.hidden.as_deref()),
    };
    Ok(Json(bridge.browse(request).await?))
}

async fn commands(
    State(bridge): State<Bridge>,
    Params(query): Params<AboutPane>,
) -> Reply<Json<SlashCommands>> {
    Ok(Json(bridge.commands(query.pane()?).await?))
}

async fn usage(State(bridge): State<Bridge>) -> Reply<Json<Usage>> {
    Ok(Json(bridge.usage().await?))
}

async fn suggestions(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
    Params(query): Params<AboutPane>,
    head: Parts,
) -> Reply<Json<Suggestions>> {
    Ok(Json(
        bridge
            .suggestions(query.pane()?, &caller, &reach(&head))
            .await?,
    ))
}

/// Which servers to list.
#[derive(Deserialize, JsonSchema)]
struct PortsQuery {
    /// Only those that this pane started.
    pane: Option<String>,
}

impl Shape for PortsQuery {
    const WANT: &'static str = "?pane=<pane_id>";
}

async fn ports(
    State(bridge): State<Bridge>,
    Params(query): Params<PortsQuery>,
    head: Parts,
) -> Reply<Json<PortList>> {
    let pane = query.pane.filter(|it| !it.is_empty()).map(PaneRef::from);
    Ok(Json(bridge.ports(pane.as_ref(), &reach(&head)).await?))
}

/// How a request got here. No proxy's header counts.
fn reach(head: &Parts) -> Reach {
    let host = head
        .headers
        .get(header::HOST)
        .and_then(|it| it.to_str().ok());
    Reach {
        host: host.map(str::to_owned),
        local: head.extensions.get().map(|LocalAddr(addr)| addr.ip()),
    }
}
