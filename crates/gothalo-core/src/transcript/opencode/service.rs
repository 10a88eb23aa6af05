//! Reaches the service that OpenCode 2 runs on this machine.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use bytes::Bytes;
use http::{HeaderValue, Method, Request, Response, StatusCode, Uri, header};
use tokio::io::AsyncReadExt;

use crate::outbound::{Limits, Outbound};
use crate::transcript::TranscriptError;
use crate::transcript::json::{Json, Parser};
use crate::transcript::locate::is_id;

/// A page of messages carries its images, so it can be large.
const LIMITS: Limits = Limits {
    time: Duration::from_secs(10),
    bytes: 64 << 20,
};
/// The most that is read of the service's description, which takes a few hundred bytes.
const DESCRIPTION: u64 = 64 << 10;

/// The service that a `service.json` describes. The file is read for each request, since the
/// address and the password change when the service restarts.
#[derive(Clone)]
pub(in crate::transcript) struct Service {
    file: PathBuf,
    outbound: Arc<dyn Outbound>,
}

impl std::fmt::Debug for Service {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.file.fmt(f)
    }
}

impl Service {
    pub(in crate::transcript) fn new(file: PathBuf, outbound: Arc<dyn Outbound>) -> Self {
        Self { file, outbound }
    }

    /// Sends one request to a path such as `/api/session`. The reply may have any status.
    pub(super) async fn request(
        &self,
        method: Method,
        path: &str,
        body: Option<&serde_json::Value>,
    ) -> Result<Response<Bytes>, TranscriptError> {
        let (address, credentials) = self.describe().await?;
        let mut request = Request::builder()
            .method(method)
            .uri(address + path)
            .header(header::AUTHORIZATION, credentials);
        if body.is_some() {
            request = request.header(header::CONTENT_TYPE, "application/json");
        }
        let request = request
            .body(body.map(ToString::to_string).unwrap_or_default().into())
            .map_err(failure)?;
        self.outbound.send(request, LIMITS).await.map_err(failure)
    }

    /// The body of a successful reply.
    pub(super) async fn get(&self, path: &str) -> Result<Bytes, TranscriptError> {
        let reply = self.request(Method::GET, path, None).await?;
        match reply.status() {
            StatusCode::OK => Ok(reply.into_body()),
            StatusCode::NOT_FOUND => Err(TranscriptError::NotFound),
            status => Err(failure(format!("OpenCode's service answered {status}"))),
        }
    }

    /// The id of the session that is in `cwd`: the one named, or else the newest of a person's.
    pub(super) async fn session(
        &self,
        cwd: &Path,
        id: Option<&str>,
    ) -> Result<String, TranscriptError> {
        let reply = self
            .get(&id.map_or("/api/session".to_owned(), |id| format!("/api/session/{id}")))
            .await?;
        let mut parser = Parser::default();
        let data = parser.lenient(&reply).get("data");
        let here = |session: &Json<'_>| {
            Path::new(&*session.get("location").get("directory").text()) == cwd
        };
        let found = match id {
            Some(id) => here(&data).then_some(id),
            None => data
                .items()
                .filter(here)
                .find(|session| session.get("parentID").is_blank())
                .map(|session| session.get("id").word()),
        };
        found
            .filter(|id| is_id(id))
            .map(str::to_owned)
            .ok_or(TranscriptError::NotFound)
    }

    /// The service's address and the header that opens it.
    async fn describe(&self) -> Result<(String, HeaderValue), TranscriptError> {
        let mut bytes = Vec::new();
        tokio::fs::File::open(&self.file)
            .await?
            .take(DESCRIPTION)
            .read_to_end(&mut bytes)
            .await?;
        let mut parser = Parser::default();
        let json = parser.lenient(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
        let url = json.get("url").text();
        if !url.parse().is_ok_and(|url| is_loopback(&url)) {
            return Err(failure(
                "service.json does not give an address on this machine",
            ));
        }
        let secret = base64::engine::general_purpose::STANDARD
            .encode(format!("opencode:{}", json.get("password").text()));
        let mut credentials = HeaderValue::try_from(format!("Basic {secret}")).map_err(failure)?;
        credentials.set_sensitive(true);
        Ok((url.trim_end_matches('/').to_owned(), credentials))
    }
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}

pub(super) fn failure(
    cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
) -> TranscriptError {
    TranscriptError::Store(cause.into())
}
