//! Calls the running bridge with the admin token.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use gothalo_core::outbound::{Limits, Outbound};
use gothalo_http::HttpClient;
use http::{Method, Request, header};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Settings;

const LIMITS: Limits = Limits {
    time: Duration::from_secs(10),
    bytes: 16 * 1024 * 1024,
};

impl Settings {
    /// Where a running bridge notes the address that it bound, which `--addr` may have changed.
    pub(crate) fn address_file(&self) -> PathBuf {
        self.data_dir.join("address")
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(Method::GET, path, String::new()).await
    }

    pub(crate) async fn post<T: DeserializeOwned>(&self, path: &str, body: Value) -> Result<T> {
        self.call(Method::POST, path, body.to_string()).await
    }

    /// Where the bridge is reached from this machine.
    pub(crate) fn local_address(&self) -> String {
        let noted = std::fs::read_to_string(self.address_file()).ok();
        let addr = noted.as_deref().map_or(self.addr.as_str(), str::trim);
        match addr.rsplit_once(':') {
            Some(("0.0.0.0", port)) => format!("127.0.0.1:{port}"),
            Some(("[::]", port)) => format!("[::1]:{port}"),
            _ => addr.to_owned(),
        }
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
        let addr = self.local_address();
        let request = Request::builder()
            .method(method)
            .uri(format!("http://{addr}{path}"))
            .header(header::AUTHORIZATION, format!("Bearer {}", token.expose()))
            .body(body.into())
            .with_context(|| format!("{addr} is not an address"))?;
        let response = HttpClient::default().send(request, LIMITS).await;
        let response = response
            .with_context(|| format!("no bridge answers at {addr}; is `gothalo serve` running?"))?;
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
