//! The HTTP and WebSocket face of a [`gothalo_core::Bridge`], and its one outbound client.
//!
//! It makes no decision of its own: a route reads the request, makes one call on the bridge, and
//! writes the reply.
//!
//! ```
//! use gothalo_core::outbound::{Limits, Outbound};
//! use gothalo_core::{Bridge, BridgeConfig};
//! use gothalo_http::{HttpClient, HttpConfig};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let dir = tempfile::tempdir()?;
//! # let (data_dir, herdr_socket) = (dir.path().join("data"), dir.path().join("herdr.sock"));
//! let bridge = Bridge::start(BridgeConfig::new(data_dir, herdr_socket)).await?;
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! let url = format!("http://{}/snapshot", listener.local_addr()?);
//! let server = tokio::spawn(gothalo_http::serve(listener, bridge.clone(), HttpConfig::default()));
//!
//! let request = http::Request::get(url).body(Default::default())?;
//! let limits = Limits { time: std::time::Duration::from_secs(60), bytes: 1024 };
//! let reply = HttpClient::default().send(request, limits).await?;
//! assert_eq!(reply.status(), 401, "even loopback needs a token");
//!
//! bridge.shutdown().await;
//! server.await?;
//! # Ok(())
//! # }
//! ```

mod app;
mod auth;
mod compact;
mod connection;
mod cors;
mod extract;
mod front;
mod hosts;
mod idempotency;
mod metrics;
mod openapi;
mod outbound;
mod problem;
mod relay;
mod routes;
mod server;
mod socket;
mod tls;
mod turnstile;
mod unread;

pub use openapi::{frame_schemas, openapi};
pub use outbound::HttpClient;
pub use relay::HttpRelay;
pub use server::{HttpConfig, serve};
pub use tls::{Tls, TlsError};
