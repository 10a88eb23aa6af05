//! Uploads, browsing, commands, quota, suggestions and ports.

use std::time::Duration;

use axum::extract::{Request, State};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use gothalo_core::machine::{
    BrowseRequest, Listing, PortList, Reach, SlashCommands, Suggestions, UploadKind, Uploaded,
    Usage,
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
use crate::auth::Writer;
use crate::extract::{Params, Shape, is_on};
use crate::idempotency;
use crate::openapi::Holding;
use crate::problem::{Problem, Reply};
use crate::server::LocalAddr;

/// For the next piece of an upload.
const PIECE_TIME: Duration = Duration::from_secs(30);
/// For the whole of one: 25 MiB at a quarter of a megabit a second.
const UPLOAD_TIME: Duration = Duration::from_secs(15 * 60);

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post("/image", Access::Writer, image)
            .streaming_body()
            .about("Put an image in a pane's directory"),
        Route::post("/file", Access::Writer, file)
            .streaming_body()
            .about("Put a document in a pane's directory"),
        Route::get("/browse", Access::Device, browse).about("The directories in a directory"),
        Route::get("/commands", Access::Device, commands)
            .about("The slash commands that an agent takes"),
        Route::get("/usage", Access::Device, usage).about("What is left of Claude's quota"),
        Route::get("/suggestions", Access::Device, suggestions)
            .about("What is worth doing in a pane now"),
        Route::get("/ports", Access::Device, ports)
            .about("The servers that listen on this machine"),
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
    writer: Writer,
    Params(query): Params<AboutPane>,
    request: Request,
) -> Reply<Holding<Uploaded>> {
    upload(writer, query.pane()?.into(), UploadKind::Image, request).await
}

async fn file(
    writer: Writer,
    Params(query): Params<AboutPane>,
    request: Request,
) -> Reply<Holding<Uploaded>> {
    upload(writer, query.pane()?.into(), UploadKind::Document, request).await
}

async fn upload(
    writer: Writer,
    pane: PaneRef,
    kind: UploadKind,
    request: Request,
) -> Reply<Holding<Uploaded>> {
    let bridge = writer.bridge.clone();
    let (head, mut body) = request.into_parts();
    let mut receiving = bridge.begin_upload(kind, body.size_hint().lower()).await?;
    let end = Instant::now() + UPLOAD_TIME;
    let late = |_| {
        Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            format_args!(
                "the upload stalled for {} s, or took over {} minutes; nothing was kept",
                PIECE_TIME.as_secs(),
                UPLOAD_TIME.as_secs() / 60
            ),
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
    let digest = received.digest().to_vec();
    let place = async move {
        let placed = writer.act(pane.clone(), async move |bridge| {
            bridge.place_upload(&pane, received).await
        });
        placed.await.map(Json).into_response()
    };
    let reply = idempotency::once(&bridge, &head, &digest, place);
    Ok(reply.await?.into())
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
