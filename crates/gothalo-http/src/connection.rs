//! Serves the requests of one connection, and ends it so that its last reply arrives.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::Request;
use axum::response::Response;
use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, copy, sink};
use tokio::time::timeout;

use crate::unread::Unread;

/// For a client to stop sending once the last reply is out.
const LINGER: Duration = Duration::from_secs(1);

/// Once `stopping` completes, only a reply in progress is finished.
pub(crate) async fn serve<F: Future<Output = Response>>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    mut limits: http1::Builder,
    answer: impl Fn(Request) -> F,
    stopping: impl Future,
) {
    let service = service_fn(move |request| {
        let (request, unread) = Unread::watch(request);
        answer(request).map(|response| Ok::<_, Infallible>(unread.tell(response)))
    });
    let mut served = limits
        .timer(TokioTimer::new())
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    // A connection that fails concerns only its client.
    tokio::select! {
        _ = &mut served => {}
        _ = stopping => {
            std::pin::Pin::new(&mut served).graceful_shutdown();
            return drop(served.await);
        }
    }
    // Closing with input unread resets the connection, and a client that is still sending a refused
    // body would get a broken pipe in place of the reason.
    if let Some(mut stream) = served.into_parts().map(|parts| parts.io.into_inner()) {
        let linger = async {
            stream.shutdown().await.ok();
            copy(&mut stream, &mut sink()).await
        };
        let _ = timeout(LINGER, linger).await;
    }
}
