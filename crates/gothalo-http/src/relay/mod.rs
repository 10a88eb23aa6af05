//! The preview relay: forwards a browser to a dev server that listens only on loopback.
//!
//! It has a port of its own, because root-relative assets and reload sockets break under a prefix.

mod gate;

use std::future::pending;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use gothalo_core::machine::{Preview, Relay};
use http::{HeaderMap, HeaderValue, Request, StatusCode, Uri, Version, header};
use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper::upgrade::OnUpgrade;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::io::InspectReader;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::connection;
use crate::problem::Problem;

/// Connections and WebSockets of one preview. A browser opens six, and one for each tab's reloads.
const MAX_CONNECTIONS: usize = 128;
/// For a request's head to arrive. It also ends a connection that sits idle.
const HEAD_TIME: Duration = Duration::from_secs(30);
/// Before an idle connection to the server is dropped. Node drops one after five seconds.
const POOL_TIME: Duration = Duration::from_secs(3);
/// After a failed accept.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// Headers that concern one connection, and so are not passed on.
const HOP_BY_HOP: [&str; 7] = [
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// Serves previews over plain HTTP, WebSockets included.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct HttpRelay;

#[async_trait]
impl Relay for HttpRelay {
    async fn forward(&self, listener: TcpListener, preview: Arc<Preview>) {
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(POOL_TIME)
            .build(Connector(Arc::clone(&preview)));
        let (tasks, closed) = (TaskTracker::new(), CancellationToken::new());
        let _closing = closed.clone().drop_guard();
        let forwarder = Arc::new(Forwarder {
            preview,
            client,
            tasks,
            closed,
        });
        loop {
            match listener.accept().await {
                Ok(_) if forwarder.tasks.len() >= MAX_CONNECTIONS => {}
                Ok((stream, peer)) => {
                    forwarder.spawn(Arc::clone(&forwarder).connection(stream, peer.ip()))
                }
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    }
}

/// Reaches the preview's server, whatever address a request names.
#[derive(Clone)]
struct Connector(Arc<Preview>);

impl tower::Service<Uri> for Connector {
    type Response = TokioIo<TcpStream>;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut std::task::Context<'_>) -> std::task::Poll<io::Result<()>> {
        Ok(()).into()
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        let preview = Arc::clone(&self.0);
        async move { preview.connect().await.map(TokioIo::new) }.boxed()
    }
}

struct Forwarder {
    preview: Arc<Preview>,
    client: Client<Connector, Body>,
    tasks: TaskTracker,
    closed: CancellationToken,
}

impl Forwarder {
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks
            .spawn(self.closed.clone().run_until_cancelled_owned(task));
    }

    async fn connection(self: Arc<Self>, stream: TcpStream, peer: IpAddr) {
        let _ = stream.set_nodelay(true);
        let mut limits = http1::Builder::new();
        limits.header_read_timeout(HEAD_TIME);
        let answer = |request| Arc::clone(&self).answer(request, peer);
        connection::serve(stream, limits, answer, pending::<()>()).await;
    }

    async fn answer(self: Arc<Self>, mut request: Request<Body>, peer: IpAddr) -> Response {
        if let Some(reply) = gate::intercept(&self.preview, &mut request) {
            return reply;
        }
        self.pass_on(request, peer).await.unwrap_or_else(|| {
            let port = self.preview.target().port();
            let line = format_args!("the pane's server on port {port} does not answer");
            Problem::new(StatusCode::BAD_GATEWAY, line).into_response()
        })
    }

    async fn pass_on(&self, mut request: Request<Body>, peer: IpAddr) -> Option<Response> {
        let browser = hyper::upgrade::on(&mut request);
        let path = request.uri().path_and_query()?;
        *request.uri_mut() = format!("http://{}{path}", self.preview.target())
            .parse()
            .ok()?;
        *request.version_mut() = Version::HTTP_11;
        let headers = request.headers_mut();
        next_hop(headers, true);
        // Dev servers refuse a host that they do not know, so the client names the server's own.
        if let Some(host) = headers.remove(header::HOST) {
            headers.insert("x-forwarded-host", host);
        }
        headers.insert("x-forwarded-proto", HeaderValue::from_static("http"));
        headers.insert("x-forwarded-for", peer.to_string().try_into().ok()?);

        let mut response = self.client.request(request).await.ok()?;
        let switches = response.status() == StatusCode::SWITCHING_PROTOCOLS;
        next_hop(response.headers_mut(), switches);
        *response.version_mut() = Version::HTTP_11;
        // A redirect that the server built from its own address would send the phone to its loopback.
        if let Some(location) = response.headers_mut().get_mut(header::LOCATION)
            && let Ok(text) = location.to_str()
            && let Some(path) = text.strip_prefix(&format!("http://{}/", self.preview.target()))
        {
            *location = format!("/{}", path.trim_start_matches(['/', '\\']))
                .try_into()
                .ok()?;
        }
        let preview = Arc::clone(&self.preview);
        if switches {
            let server = hyper::upgrade::on(&mut response);
            self.spawn(tunnel(Arc::clone(&preview), browser, server));
        }
        // A stream of events is use too.
        Some(response.map(|body| {
            Body::new(body.map_frame(move |frame| {
                preview.touch();
                frame
            }))
        }))
    }
}

fn next_hop(headers: &mut HeaderMap, keep_upgrade: bool) {
    let upgrade = headers
        .get(header::UPGRADE)
        .filter(|_| keep_upgrade)
        .cloned();
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
    if let Some(protocol) = upgrade {
        headers.insert(header::CONNECTION, HeaderValue::from_static("Upgrade"));
        headers.insert(header::UPGRADE, protocol);
    }
}

async fn tunnel(preview: Arc<Preview>, browser: OnUpgrade, server: OnUpgrade) {
    let Ok((browser, server)) = tokio::try_join!(browser, server) else {
        return;
    };
    let watched = |end| {
        InspectReader::new(TokioIo::new(end), |_| {
            preview.touch();
        })
    };
    // Either end may simply go away.
    let _ = copy_bidirectional(&mut watched(browser), &mut watched(server)).await;
}
