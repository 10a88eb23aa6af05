//! Calls the running bridge with the admin token.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use gothalo_core::outbound::{Limits, Outbound};
use gothalo_http::HttpClient;
use http::{Method, Request, StatusCode, header};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Settings;
use crate::presence::url;

pub(crate) const LIMITS: Limits = Limits {
    time: Duration::from_secs(10),
    bytes: 16 * 1024 * 1024,
};

impl Settings {
    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(Method::GET, path, String::new()).await
    }

    pub(crate) async fn post<T: DeserializeOwned>(&self, path: &str, body: Value) -> Result<T> {
        self.call(Method::POST, path, body.to_string()).await
    }

    /// Where the bridge is reached from this machine: where it says that it listens, or else where
    /// it is configured to.
    pub(crate) fn local_url(&self) -> String {
        let (addr, tls) = self.endpoint();
        url(&addr, tls)
    }

    fn endpoint(&self) -> (String, bool) {
        let (addr, tls) = match self.running() {
            Some(running) => (running.address.to_string(), running.tls),
            None => (self.addr.clone(), self.tls_cert.is_some()),
        };
        let addr = match addr.rsplit_once(':') {
            Some(("0.0.0.0", port)) => format!("127.0.0.1:{port}"),
            Some(("[::]", port)) => format!("[::1]:{port}"),
            _ => addr,
        };
        (addr, tls)
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: String,
    ) -> Result<T> {
        let token = self
            .admin_token
            .as_ref()
            .context("there is no admin token yet; start `gothalo serve` first")?;
        let (addr, tls) = self.endpoint();
        let client = if tls {
            HttpClient::pinned(self.pin_file())
        } else {
            HttpClient::default()
        };
        let request = Request::builder()
            .method(method)
            .uri(url(&addr, tls) + path)
            .header(header::AUTHORIZATION, format!("Bearer {}", token.expose()))
            .body(body.into())
            .with_context(|| format!("{addr} is not an address"))?;
        let response = client.send(request, LIMITS).await;
        let response = response
            .with_context(|| format!("no bridge answers at {addr}; is `gothalo serve` running?"))?;
        if response.status() == StatusCode::UNAUTHORIZED {
            bail!(
                "the bridge at {addr} was started with another admin token than the one in \
                 GOTHALO_ADMIN_TOKEN or {}",
                self.file.display()
            );
        }
        if !response.status().is_success() {
            bail!(
                "{} ({})",
                String::from_utf8_lossy(response.body()).trim(),
                response.status()
            );
        }
        serde_json::from_slice(response.body())
            .with_context(|| format!("{addr} is not a gothalo bridge"))
    }
}
