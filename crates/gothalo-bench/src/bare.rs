//! The ceiling for `/snapshot`: hyper with no router and no token, sending one reply from memory.

use std::convert::Infallible;
use std::path::Path;

use anyhow::Result;
use bytes::Bytes;
use http::{HeaderMap, HeaderName};
use http_body_util::Full;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

/// It has the bridge's one worker, which on two cores is also the faster for it.
#[tokio::main(worker_threads = 1)]
pub(crate) async fn serve(port: u16, body: &Path, lines: &[String]) -> Result<Infallible> {
    let body = Bytes::from(std::fs::read(body)?);
    let mut headers = HeaderMap::new();
    for (name, value) in lines.iter().filter_map(|line| line.split_once(':')) {
        headers.append(name.parse::<HeaderName>()?, value.parse()?);
    }
    let listener = TcpListener::bind(("127.0.0.1", port)).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let (headers, body) = (headers.clone(), body.clone());
        let reply = service_fn(move |_| {
            let mut response = http::Response::new(Full::new(body.clone()));
            *response.headers_mut() = headers.clone();
            std::future::ready(Ok::<_, Infallible>(response))
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), reply));
    }
}
