//! The one way in which the bridge makes an HTTP request.

use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response, header};

/// An HTTP client. It follows no redirect and uses no proxy.
#[async_trait]
pub trait Outbound: Send + Sync {
    /// Sends a request and reads its whole reply.
    async fn send(
        &self,
        request: Request<Bytes>,
        limits: Limits,
    ) -> Result<Response<Bytes>, OutboundError>;
}

/// What one request may cost.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For connecting, sending and reading together.
    pub time: Duration,
    /// Of the reply's body.
    pub bytes: usize,
}

/// Why a request got no whole reply. No variant holds the address, which may be a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutboundError {
    /// No connection was made, so nothing was sent.
    #[error("could not connect")]
    Connect(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The exchange broke off. The request may have taken effect.
    #[error("the connection broke")]
    Broken(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The time limit passed. The request may have taken effect.
    #[error("no reply within {0:?}")]
    Timeout(Duration),
    /// The reply is over the size limit.
    #[error("the reply is over {0} bytes")]
    TooLarge(usize),
}

/// How long a reply asks its client to wait, whether in seconds or until a date.
pub fn retry_after(response: &Response<Bytes>) -> Option<Duration> {
    let value = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?;
    match value.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => {
            let date = httpdate::parse_http_date(value).ok()?;
            date.duration_since(SystemTime::now()).ok()
        }
    }
}
