//! The one outbound HTTP client.

use async_trait::async_trait;
use bytes::Bytes;
use gothalo_core::outbound::{Limits, Outbound, OutboundError};
use http::{Request, Response};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};

/// Speaks HTTP and HTTPS, trusting the Mozilla roots. It follows no redirect and uses no proxy.
#[derive(Clone)]
pub struct HttpClient(Client<HttpsConnector<HttpConnector>, Full<Bytes>>);

impl Default for HttpClient {
    fn default() -> Self {
        let connector = HttpsConnectorBuilder::new()
            .with_provider_and_webpki_roots(crate::tls::provider())
            .expect("ring supports the default TLS versions")
            .https_or_http()
            .enable_all_versions()
            .build();
        Self::over(connector)
    }
}

impl HttpClient {
    pub(crate) fn over(connector: HttpsConnector<HttpConnector>) -> Self {
        Self(
            Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .build(connector),
        )
    }
}

#[async_trait]
impl Outbound for HttpClient {
    async fn send(
        &self,
        request: Request<Bytes>,
        limits: Limits,
    ) -> Result<Response<Bytes>, OutboundError> {
        let exchange = async {
            let response = self
                .0
                .request(request.map(Full::new))
                .await
                .map_err(|error| {
                    if error.is_connect() {
                        OutboundError::Connect(error.into())
                    } else {
                        OutboundError::Broken(error.into())
                    }
                })?;
            let (head, body) = response.into_parts();
            match Limited::new(body, limits.bytes).collect().await {
                Ok(body) => Ok(Response::from_parts(head, body.to_bytes())),
                Err(error) if error.is::<LengthLimitError>() => {
                    Err(OutboundError::TooLarge(limits.bytes))
                }
                Err(error) => Err(OutboundError::Broken(error)),
            }
        };
        tokio::time::timeout(limits.time, exchange)
            .await
            .unwrap_or(Err(OutboundError::Timeout(limits.time)))
    }
}
