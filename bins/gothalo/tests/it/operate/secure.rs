//! A certificate for `box.example`, and a client that checks it as a phone would.

use std::sync::Arc;

use futures_util::StreamExt;
use gothalo_testkit::{Message, PATIENCE};
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_tungstenite::WebSocketStream;

pub(super) const NAME: &str = "box.example";

pub(super) trait Stream: AsyncRead + AsyncWrite + Unpin {}
impl<S: AsyncRead + AsyncWrite + Unpin> Stream for S {}

pub(super) struct Certificate {
    pub(super) pem: String,
    pub(super) key: String,
    der: CertificateDer<'static>,
}

impl Certificate {
    pub(super) fn new() -> Self {
        let made = rcgen::generate_simple_self_signed([NAME.to_owned()]).unwrap();
        Self {
            pem: made.cert.pem(),
            key: made.signing_key.serialize_pem(),
            der: made.cert.der().clone(),
        }
    }

    /// Fails unless the server shows this certificate.
    #[allow(deprecated, reason = "ring is the one crypto library")]
    pub(super) async fn connect<S: Stream>(&self, stream: S) -> std::io::Result<TlsStream<S>> {
        let mut roots = RootCertStore::empty();
        roots.add(self.der.clone()).unwrap();
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        let connector = TlsConnector::from(Arc::new(config));
        connector.connect(NAME.try_into().unwrap(), stream).await
    }
}

/// Sends a request such as `GET /info`, and gives the status and the body.
pub(super) async fn request(
    mut stream: impl Stream,
    line: &str,
    token: &str,
    body: &[u8],
) -> (u16, String) {
    let head = format!(
        "{line} HTTP/1.1\r\nHost: {NAME}\r\nAuthorization: Bearer {token}\r\n\
         Content-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream
        .write_all(&[head.as_bytes(), body].concat())
        .await
        .unwrap();
    stream.flush().await.unwrap();
    let mut reply = String::new();
    let read = tokio::time::timeout(PATIENCE, stream.read_to_string(&mut reply));
    read.await.unwrap().unwrap();
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.to_owned())
}

pub(super) async fn socket<S: Stream>(stream: S, path: &str) -> WebSocketStream<S> {
    let opened = tokio_tungstenite::client_async(format!("wss://{NAME}{path}"), stream).await;
    opened.unwrap().0
}

/// Reads until the frames, put together, hold `wanted`.
pub(super) async fn read_until<S: Stream>(socket: &mut WebSocketStream<S>, wanted: &str) {
    let mut seen = String::new();
    while !seen.contains(wanted) {
        match tokio::time::timeout(PATIENCE, socket.next()).await {
            Ok(Some(Ok(Message::Close(Some(close))))) => seen += &close.to_string(),
            Ok(Some(Ok(frame))) => seen += &String::from_utf8_lossy(&frame.into_data()),
            end => panic!("{end:?} before {wanted:?}, after {seen:?}"),
        }
    }
}
