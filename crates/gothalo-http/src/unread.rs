//! Says so in a reply when its request's body was left unread.
//!
//! hyper then closes the connection, but may have written the reply's head before it knows. A client
//! that kept the connection would lose its next request.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use bytes::Bytes;
use http::header::{CONNECTION, HeaderValue};
use hyper::body::{Body as HttpBody, Frame, Incoming, SizeHint};

/// Whether a request's body has yet to be read to its end. Without a body there is nothing to share.
pub(crate) struct Unread(Option<Arc<AtomicBool>>);

struct Watched(Incoming, Arc<AtomicBool>);

impl Unread {
    pub(crate) fn watch(request: http::Request<Incoming>) -> (Request, Self) {
        if request.body().is_end_stream() {
            return (request.map(|_| Body::empty()), Self(None));
        }
        let unread = Arc::new(AtomicBool::new(true));
        let request = request.map(|body| Body::new(Watched(body, Arc::clone(&unread))));
        (request, Self(Some(unread)))
    }

    pub(crate) fn tell(self, mut response: Response) -> Response {
        if self.0.is_some_and(|unread| unread.load(Ordering::Relaxed)) {
            // An upgrade has a value of its own.
            let entry = response.headers_mut().entry(CONNECTION);
            entry.or_insert(HeaderValue::from_static("close"));
        }
        response
    }
}

impl HttpBody for Watched {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let frame = ready!(Pin::new(&mut self.0).poll_frame(cx));
        let more = frame.is_some() && !self.0.is_end_stream();
        self.1.store(more, Ordering::Relaxed);
        Poll::Ready(frame)
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
