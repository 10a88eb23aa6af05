//! How many snapshots a server sends in a second, and what it does to spare a phone's data.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::future::try_join_all;
use http::header::{ACCEPT_ENCODING, ETAG, IF_NONE_MATCH};
use http::{Response, StatusCode};

use super::milliseconds;
use crate::contender::Contender;
use crate::process::cpu_time;
use crate::wire::Http;

/// Connections that each ask again as soon as they are answered.
const CONNECTIONS: usize = 16;

/// One round of load.
pub(crate) struct Round {
    pub(crate) per_second: f64,
    /// Microseconds of the server's CPU time for one request. The client's pace does not bound this.
    pub(crate) cpu_each: f64,
    /// Milliseconds for each request.
    pub(crate) times: Vec<f64>,
}

pub(crate) async fn load(server: &Contender<'_>, encoding: &str, time: Duration) -> Result<Round> {
    let connections = try_join_all((0..CONNECTIONS).map(|_| connect(server, encoding))).await?;
    let cpu = cpu_time(server.pid)?;
    let (began, path) = (Instant::now(), server.snapshot_path());
    let ask = |mut http: Http| async move {
        let (mut times, mut asked) = (Vec::new(), Instant::now());
        while times.is_empty() || asked - began < time {
            ensure!(!http.get(path).await?.body().is_empty(), "an empty reply");
            let answered = Instant::now();
            times.push(milliseconds(asked, answered));
            asked = answered;
        }
        Ok(times)
    };
    let mut times = Vec::new();
    for task in Vec::from_iter(connections.into_iter().map(|http| tokio::spawn(ask(http)))) {
        times.extend(task.await??);
    }
    Ok(Round {
        per_second: times.len() as f64 / began.elapsed().as_secs_f64(),
        cpu_each: (cpu_time(server.pid)? - cpu).as_micros() as f64 / times.len() as f64,
        times,
    })
}

/// The reply that a client gets that takes this encoding.
pub(crate) async fn reply(server: &Contender<'_>, encoding: &str) -> Result<Response<Bytes>> {
    let mut http = connect(server, encoding).await?;
    http.get(server.snapshot_path()).await
}

/// The size of the body for a client that has the latest snapshot and sends any tag that came with it.
pub(crate) async fn size_when_known(server: &Contender<'_>) -> Result<usize> {
    let mut http = connect(server, "gzip").await?;
    if let Some(tag) = http.get(server.snapshot_path()).await?.headers().get(ETAG) {
        http.headers.insert(IF_NONE_MATCH, tag.clone());
    }
    let again = http.get(server.snapshot_path()).await?;
    let is_known = again.status() == StatusCode::NOT_MODIFIED;
    ensure!(is_known == again.body().is_empty(), "an empty reply");
    Ok(again.body().len())
}

async fn connect(server: &Contender<'_>, encoding: &str) -> Result<Http> {
    let mut http = server.address.http().await?;
    http.headers.insert(ACCEPT_ENCODING, encoding.parse()?);
    Ok(http)
}
