//! Accepts connections, within limits, until the bridge stops.

use std::sync::Arc;
use std::time::Duration;

use gothalo_core::Bridge;
use hyper::server::conn::http1;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::front::Front;
use crate::{Tls, connection};

/// HTTP connections at once. Past this a new one is closed at once.
const MAX_CONNECTIONS: usize = 2048;
/// For a request's head to arrive. It also ends a connection that sits idle.
const HEAD_TIME: Duration = Duration::from_secs(60);
/// For a TLS handshake.
const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// Bytes in a request's head.
const MAX_HEAD: usize = 64 * 1024;
/// For replies in progress once the bridge stops.
const DRAIN_TIME: Duration = Duration::from_secs(10);
/// After a failed accept, which usually means that descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// How the bridge is served.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HttpConfig {
    /// Browser origins that may read replies, besides the published Flutter web app's.
    pub allowed_origins: Vec<String>,
    /// Hosts by which the bridge may be asked for, besides loopback, the bound address and the public URL's.
    pub allowed_hosts: Vec<String>,
    /// A directory to serve at `/` in place of the built-in web app.
    pub web_dir: Option<std::path::PathBuf>,
    /// The certificate with which to speak HTTPS. Without one, it is plain HTTP.
    pub tls: Option<Tls>,
}

/// The address at which a request reached this machine.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LocalAddr(pub(crate) std::net::SocketAddr);

/// Serves the bridge until it stops, and then finishes the replies in progress.
pub async fn serve(listener: TcpListener, bridge: Bridge, config: HttpConfig) {
    let front = Front::new(&bridge, config);
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(_) if connections.len() >= MAX_CONNECTIONS => {}
                Ok((stream, _)) => drop(connections.spawn(admit(stream, Arc::clone(&front)))),
                Err(error) => {
                    tracing::warn!(%error, "could not accept a connection");
                    sleep(ACCEPT_PAUSE).await;
                }
            },
            Some(_) = connections.join_next() => {}
            () = bridge.stopping() => break,
        }
    }
    drop(listener);
    let _ = timeout(DRAIN_TIME, async {
        while connections.join_next().await.is_some() {}
        front.sockets.close();
        front.sockets.wait().await;
    })
    .await;
}

async fn admit(stream: TcpStream, front: Arc<Front>) {
    // Key presses and events are small, and must not wait to be batched.
    let _ = stream.set_nodelay(true);
    let local = stream.local_addr().ok().map(LocalAddr);
    let Some(tls) = front.config.tls.clone() else {
        return requests(stream, local, front).await;
    };
    let secured = tokio::select! {
        secured = timeout(HANDSHAKE_TIME, tls.accept(stream)) => secured,
        () = front.bridge.stopping() => return,
    };
    if let Ok(Ok(stream)) = secured {
        requests(stream, local, front).await;
    }
}

async fn requests(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    local: Option<LocalAddr>,
    front: Arc<Front>,
) {
    let mut limits = http1::Builder::new();
    limits.header_read_timeout(HEAD_TIME).max_buf_size(MAX_HEAD);
    let answer = |request| Arc::clone(&front).answer(request, local);
    connection::serve(stream, limits, answer, front.bridge.stopping()).await;
}
