//! A phone's two ways to a server, with the bytes that come back counted.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, HOST};
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};
use tokio_util::io::InspectReader;

/// For anything that should happen at once.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
/// The library zeroes its whole buffer before every read, and its own is 128 KiB.
const READ_BUFFER: usize = 16 * 1024;

type Stream = InspectReader<TcpStream, Box<dyn FnMut(&[u8]) + Send>>;
pub(crate) type Socket = WebSocketStream<Stream>;

/// A server on loopback.
#[derive(Clone, Default)]
pub(crate) struct Address {
    pub(crate) port: u16,
    pub(crate) token: Option<String>,
    received: Arc<AtomicU64>,
}

/// One connection that is kept alive.
pub(crate) struct Http {
    sender: SendRequest<Full<Bytes>>,
    pub(crate) headers: HeaderMap,
}

impl Address {
    pub(crate) fn free() -> Result<Self> {
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        Ok(Self {
            port: listener.local_addr()?.port(),
            ..Self::default()
        })
    }

    /// What all its connections have read so far, headers and framing included.
    pub(crate) fn received(&self) -> u64 {
        self.received.load(Ordering::Relaxed)
    }

    async fn connect(&self) -> Result<(Stream, HeaderMap)> {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).await?;
        stream.set_nodelay(true)?;
        let mut headers = HeaderMap::new();
        headers.insert(HOST, format!("127.0.0.1:{}", self.port).parse()?);
        if let Some(token) = &self.token {
            headers.insert(AUTHORIZATION, format!("Bearer {token}").parse()?);
        }
        let received = Arc::clone(&self.received);
        let count = move |read: &[u8]| _ = received.fetch_add(read.len() as u64, Ordering::Relaxed);
        Ok((InspectReader::new(stream, Box::new(count)), headers))
    }

    pub(crate) async fn http(&self) -> Result<Http> {
        let (stream, headers) = self.connect().await?;
        let (sender, connection) = handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Http { sender, headers })
    }

    pub(crate) async fn socket(&self, path: &str, protocol: Option<&str>) -> Result<Socket> {
        let (stream, headers) = self.connect().await?;
        let mut request = format!("ws://127.0.0.1{path}").into_client_request()?;
        request.headers_mut().extend(headers);
        if let Some(protocol) = protocol {
            let headers = request.headers_mut();
            headers.insert("sec-websocket-protocol", protocol.parse()?);
        }
        let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER);
        let (socket, _) = client_async_with_config(request, stream, Some(config)).await?;
        Ok(socket)
    }
}

impl Http {
    pub(crate) async fn get(&mut self, path: &str) -> Result<Response<Bytes>> {
        self.send(Request::get(path).body(Bytes::new())?).await
    }

    pub(crate) async fn json(&mut self, path: &str) -> Result<Value> {
        let response = self.get(path).await?;
        let mut body = response.body().to_vec();
        if response.headers().contains_key(CONTENT_ENCODING) {
            body.clear();
            flate2::read::GzDecoder::new(&response.body()[..]).read_to_end(&mut body)?;
        }
        Ok(serde_json::from_slice(&body)?)
    }

    pub(crate) async fn post(&mut self, path: &str, body: &Value) -> Result<Value> {
        let request = Request::post(path).header(CONTENT_TYPE, "application/json");
        let response = self.send(request.body(body.to_string().into())?).await?;
        Ok(serde_json::from_slice(response.body())?)
    }

    async fn send(&mut self, mut request: Request<Bytes>) -> Result<Response<Bytes>> {
        request.headers_mut().extend(self.headers.clone());
        self.sender.ready().await?;
        let response = self.sender.send_request(request.map(Full::new)).await?;
        let (head, body) = response.into_parts();
        let (status, body) = (head.status, body.collect().await?.to_bytes());
        ensure!(status.as_u16() < 400, "{status}: {body:?}");
        Ok(Response::from_parts(head, body))
    }
}

/// Tries until it works. The last failure says why it never did.
pub(crate) async fn eventually<T>(
    what: &str,
    mut attempt: impl AsyncFnMut() -> Result<T>,
) -> Result<T> {
    let mut failure = anyhow::anyhow!("no answer");
    let tries = async {
        loop {
            match attempt().await {
                Ok(value) => return value,
                Err(error) => failure = error,
            }
            sleep(Duration::from_millis(20)).await;
        }
    };
    let outcome = timeout(PATIENCE, tries).await.map_err(|_| failure);
    outcome.with_context(|| format!("gave up waiting for {what}"))
}
