//! FCM, Google's token services, Web Push and ntfy on one loopback port.
//!
//! Each refuses what the real one is documented to refuse. None shares code with `gothalo-push`.

mod google;
mod ntfy;
mod web_push;

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use bytes::Bytes;
use gothalo_core::outbound::{Limits, Outbound, OutboundError};
use gothalo_http::HttpClient;
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;

use crate::PATIENCE;
pub use google::PROJECT;

/// The push services. Dropping this stops them.
///
/// An *address* is an FCM token, a Web Push endpoint or an ntfy topic, or `oauth` for the token services.
pub struct MockPush {
    addr: SocketAddr,
    state: watch::Sender<State>,
    _server: AbortOnDropHandle<()>,
}

/// A message that a service took.
#[derive(Debug, Clone)]
pub struct Delivered {
    /// The request's headers.
    pub headers: HeaderMap,
    /// FCM's `message`, the decrypted Web Push payload, or the event that ntfy would publish.
    pub body: Value,
}

#[derive(Default)]
struct State {
    google: google::Google,
    browsers: HashMap<String, web_push::Browser>,
    ntfy_token: Option<String>,
    inboxes: HashMap<String, Inbox>,
}

#[derive(Default)]
struct Inbox {
    requests: Vec<Instant>,
    delivered: Vec<Delivered>,
    script: VecDeque<Reply>,
    dead: bool,
    outage: Option<u16>,
    held: Option<CancellationToken>,
}

type Reply = Response<String>;

/// A service's verdict: what it delivers, if anything, and its reply.
type Handled = Result<(Option<Value>, Reply), Box<Reply>>;

impl MockPush {
    /// Starts the services on a free port.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let addr = listener.local_addr().expect("a bound port");
        let state = watch::Sender::new(State::default());
        let shared = state.clone();
        let server = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let state = shared.clone();
                let service = service_fn(move |request| serve(state.clone(), request));
                let stream = TokioIo::new(stream);
                connections.spawn(http1::Builder::new().serve_connection(stream, service));
            }
        });
        Self {
            addr,
            state,
            _server: AbortOnDropHandle::new(server),
        }
    }

    /// `http://127.0.0.1:<port>`.
    pub fn origin(&self) -> String {
        format!("http://{}", self.addr)
    }

    /// The real client, except that it can connect to this mock only, whatever host is named.
    pub fn client(&self) -> Arc<dyn Outbound> {
        Arc::new(Confined(self.addr, HttpClient::default()))
    }

    /// Makes the next unscripted request for `address` get this reply.
    pub fn script(&self, address: &str, status: u16, headers: &[(&str, &str)], body: &str) {
        let mut reply = Response::builder().status(status);
        for (name, value) in headers {
            reply = reply.header(*name, *value);
        }
        let reply = reply.body(body.to_owned()).expect("a valid reply");
        self.edit(address, |inbox| inbox.script.push_back(reply));
    }

    /// Gives every unscripted request for `address` this status, or with `None` ends that.
    pub fn fail(&self, address: &str, status: Option<u16>) {
        self.edit(address, |inbox| inbox.outage = status);
    }

    /// Makes `address` dead, as when the app is uninstalled.
    pub fn kill(&self, address: &str) {
        self.edit(address, |inbox| inbox.dead = true);
    }

    /// Leaves requests for `address` unanswered until the guard is dropped.
    pub fn hold(&self, address: &str) -> DropGuard {
        let held = CancellationToken::new();
        self.edit(address, |inbox| inbox.held = Some(held.clone()));
        held.drop_guard()
    }

    /// When each request for `address` arrived, whatever became of it.
    pub fn requests(&self, address: &str) -> Vec<Instant> {
        let state = self.state.borrow();
        let inbox = state.inboxes.get(address);
        inbox.map(|i| i.requests.clone()).unwrap_or_default()
    }

    /// What has been delivered to `address`.
    pub fn delivered(&self, address: &str) -> Vec<Delivered> {
        let state = self.state.borrow();
        let inbox = state.inboxes.get(address);
        inbox.map(|i| i.delivered.clone()).unwrap_or_default()
    }

    /// The same, leaving its inbox empty.
    pub fn take(&self, address: &str) -> Vec<Delivered> {
        let mut taken = Vec::new();
        self.edit(address, |inbox| taken.append(&mut inbox.delivered));
        taken
    }

    /// Waits for message number `index`, from 0, to `address`, and gives its body.
    pub async fn nth(&self, address: &str, index: usize) -> Value {
        self.until(address, |inbox| inbox.delivered.len() > index)
            .await;
        self.delivered(address).swap_remove(index).body
    }

    /// Waits until `count` requests for `address` have arrived.
    pub async fn asked(&self, address: &str, count: usize) {
        self.until(address, |inbox| inbox.requests.len() >= count)
            .await;
    }

    async fn until(&self, address: &str, ready: impl Fn(&Inbox) -> bool) {
        let mut state = self.state.subscribe();
        let waiting = state.wait_for(|state| state.inboxes.get(address).is_some_and(&ready));
        let in_time = tokio::time::timeout(PATIENCE, waiting).await.is_ok();
        assert!(in_time, "{address} got only {:#?}", self.delivered(address));
    }

    fn edit(&self, address: &str, edit: impl FnOnce(&mut Inbox)) {
        self.state.send_modify(|state| edit(state.inbox(address)));
    }
}

impl State {
    fn inbox(&mut self, address: &str) -> &mut Inbox {
        self.inboxes.entry(address.into()).or_default()
    }
}

async fn serve(
    state: watch::Sender<State>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.unwrap_or_default().to_bytes();
    let request = Request::from_parts(head, body);
    let path = request.uri().path();
    type Service = fn(&mut State, &str, &Request<Bytes>) -> Handled;
    let (address, service): (String, Service) = match path.split('/').nth(1).unwrap_or_default() {
        "token" => ("oauth".into(), google::token),
        "computeMetadata" => ("oauth".into(), google::metadata),
        "v1" => (google::recipient(&request), google::send),
        "subscription" => (format!("{}{path}", origin(&request)), web_push::push),
        topic => (topic.into(), ntfy::publish),
    };
    let mut held = None;
    state.send_modify(|state| {
        state.inbox(&address).requests.push(Instant::now());
        held.clone_from(&state.inbox(&address).held);
    });
    if let Some(held) = held {
        held.cancelled().await;
    }
    let mut reply = Reply::default();
    state.send_modify(|state| {
        let inbox = state.inbox(&address);
        let outage = inbox.outage.map(|status| self::reply(status, ""));
        let scripted = inbox.script.pop_front().or(outage);
        reply = scripted.unwrap_or_else(|| match service(state, &address, &request) {
            Ok((body, reply)) => {
                let headers = request.headers().clone();
                let delivered = body.map(|body| Delivered { headers, body });
                state.inbox(&address).delivered.extend(delivered);
                reply
            }
            Err(refusal) => *refusal,
        });
    });
    Ok(reply.map(Full::from))
}

struct Confined(SocketAddr, HttpClient);

#[async_trait]
impl Outbound for Confined {
    async fn send(
        &self,
        mut request: Request<Bytes>,
        limits: Limits,
    ) -> Result<Response<Bytes>, OutboundError> {
        let uri = request.uri().clone();
        let meant = uri.scheme().zip(uri.authority());
        let (scheme, authority) = meant.expect("an absolute address");
        let meant = format!("{scheme}://{authority}").parse().expect("ASCII");
        request.headers_mut().insert("x-meant-for", meant);
        let path = uri.path_and_query().map_or("/", |path| path.as_str());
        *request.uri_mut() = format!("http://{}{path}", self.0).parse().expect("a URI");
        self.1.send(request, limits).await
    }
}

/// The origin that the sender believes it is talking to.
fn origin(request: &Request<Bytes>) -> String {
    match header(request, "x-meant-for") {
        "" => format!("http://{}", header(request, "host")),
        meant => meant.into(),
    }
}

fn header<'a>(request: &'a Request<Bytes>, name: &str) -> &'a str {
    let value = request.headers().get(name);
    value.and_then(|v| v.to_str().ok()).unwrap_or_default()
}

fn reply(status: u16, body: impl ToString) -> Reply {
    let reply = Response::builder().status(status).body(body.to_string());
    reply.expect("a valid status")
}

fn require(holds: bool, refusal: impl FnOnce() -> Reply) -> Result<(), Box<Reply>> {
    holds.then_some(()).ok_or_else(|| refusal().into())
}

/// The claims of a JWT that is signed with `key` and has not expired, and the seconds it has left.
fn verify_jwt(
    token: &str,
    algorithm: &str,
    key: ring::signature::UnparsedPublicKey<&[u8]>,
) -> Option<(Value, u64)> {
    let json = |part: &str| serde_json::from_slice::<Value>(&BASE64.decode(part).ok()?).ok();
    let (signed, signature) = token.rsplit_once('.')?;
    let signature = BASE64.decode(signature).ok()?;
    key.verify(signed.as_bytes(), &signature).ok()?;
    let (head, claims) = signed.split_once('.')?;
    let claims = json(claims)?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs();
    let left = claims["exp"].as_u64()?.checked_sub(now)?;
    (json(head)?["alg"] == algorithm).then_some((claims, left))
}
