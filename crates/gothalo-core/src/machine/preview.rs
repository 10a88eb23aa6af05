//! Previews: a port of its own through which one device reaches one loopback server of one pane.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep_until};

use super::Reach;
use super::ports::Scanner;
use crate::secret::hash;
use crate::{Bridge, Caller, DeviceId, Secret};

/// Previews open at once. Past this a server gets a note and no link.
const MAX_PREVIEWS: usize = 64;

/// Speaks HTTP for previews.
#[async_trait]
pub trait Relay: Send + Sync {
    /// Listens on a free port of this address, which fails if it is not this machine's.
    async fn listen(&self, address: IpAddr) -> io::Result<TcpListener> {
        TcpListener::bind((address, 0)).await
    }

    /// Forwards the requests that `preview` admits. Dropping the future ends every connection.
    async fn forward(&self, listener: TcpListener, preview: Arc<Preview>);
}

/// One open preview: who may use it, and what it reaches.
pub struct Preview {
    key: Key,
    port: u16,
    token: Secret,
    scanner: Arc<Scanner>,
    /// When it was last used; `None` once it has closed.
    used: Mutex<Option<Instant>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    device: Option<DeviceId>,
    bound: IpAddr,
    target: SocketAddr,
    /// The pane's first process. A server that restarts under it keeps its preview.
    shell: u32,
}

#[derive(Default)]
pub(super) struct Previews(tokio::sync::Mutex<HashMap<Key, Arc<Preview>>>);

impl Preview {
    /// The query parameter in which a link carries the token.
    pub const PARAMETER: &str = "gothalo_preview";

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The server's address.
    pub fn target(&self) -> SocketAddr {
        self.key.target
    }

    /// Whether this is its token, which opens nothing else. A right one counts as use.
    pub fn admits(&self, token: &str) -> bool {
        hash(token) == hash(self.token.expose()) && self.touch()
    }

    /// Notes that it is in use, and says whether it is still open.
    pub fn touch(&self) -> bool {
        self.used
            .lock()
            .as_mut()
            .map(|used| *used = Instant::now())
            .is_some()
    }

    /// Connects to the server, if a look taken now shows that the pane still owns the port.
    pub async fn connect(&self) -> io::Result<TcpStream> {
        let listeners = self.scanner.now().await.map_err(io::Error::other)?;
        let Key { target, shell, .. } = self.key;
        if !listeners
            .iter()
            .any(|it| it.address == target && it.is_under(shell))
        {
            return Err(io::Error::other("the pane no longer listens there"));
        }
        let stream = TcpStream::connect(target).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    async fn unused_for(&self, idle: Duration) {
        loop {
            let due = {
                let mut used = self.used.lock();
                used.take_if(|used| used.elapsed() >= idle);
                let Some(used) = *used else { return };
                used + idle
            };
            sleep_until(due).await;
        }
    }
}

impl Bridge {
    /// The link through which `caller` reaches a loopback server, unless no port can be opened.
    pub(super) async fn preview_url(
        &self,
        caller: &Caller,
        reach: &Reach,
        shell: u32,
        target: SocketAddr,
    ) -> Option<String> {
        // A server takes writes as well as reads.
        caller.may_write().ok()?;
        let relay = self.0.machine.config.relay.as_ref()?;
        let (host, addresses) = reach.preview_place(&self.0.config.public_url).await?;
        for bound in addresses {
            let key = Key {
                device: caller.device().cloned(),
                bound,
                target,
                shell,
            };
            if let Some(preview) = self.open_preview(relay, caller, key).await {
                let (port, name, token) =
                    (preview.port, Preview::PARAMETER, preview.token.expose());
                return Some(format!("http://{host}:{port}/?{name}={token}"));
            }
        }
        None
    }

    async fn open_preview(
        &self,
        relay: &Arc<dyn Relay>,
        caller: &Caller,
        key: Key,
    ) -> Option<Arc<Preview>> {
        let machine = &self.0.machine;
        let mut open = machine.previews.0.lock().await;
        if let Some(preview) = open.get(&key).filter(|preview| preview.touch()) {
            return Some(Arc::clone(preview));
        }
        open.retain(|_, preview| preview.used.lock().is_some());
        if open.len() >= MAX_PREVIEWS {
            return None;
        }
        let listener = relay.listen(key.bound).await.ok()?;
        let preview = Arc::new(Preview {
            key: key.clone(),
            port: listener.local_addr().ok()?.port(),
            token: Secret::random::<32>(),
            scanner: machine.scanner.clone()?,
            used: Mutex::new(Some(Instant::now())),
        });
        open.insert(key, Arc::clone(&preview));
        let (relay, caller, served) = (Arc::clone(relay), caller.clone(), Arc::clone(&preview));
        let idle = machine.config.preview_idle;
        self.background(async move |bridge| {
            tokio::select! {
                () = relay.forward(listener, Arc::clone(&served)) => {}
                () = served.unused_for(idle) => {}
                () = caller.revoked() => {}
                () = bridge.stopping() => {}
            }
            *served.used.lock() = None;
        });
        Some(preview)
    }
}
