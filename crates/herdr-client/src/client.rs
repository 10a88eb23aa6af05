//! Calls to one session.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use herdr_proto::{
    Call, ErrorBody, EventsSubscribeParams, Method, Reply, ResponseResult, Subscription, call,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::net::UnixStream;

use crate::connection::{self, Lines};
use crate::{Error, ErrorKind, Events, time_limit};

/// A connection carries one request, so ids need not differ.
const REQUEST_ID: &str = "herdr-client";

/// Connections that one call may give up. On a very busy machine it then takes its chance.
const REDIALS: u32 = 12;

/// The way to one session's server. It holds no connection, and is cheap to clone.
///
/// Each call has a connection of its own, so a slow call delays no other, and dropping a call's
/// future ends its wait on the server. Nothing is ever sent twice.
#[derive(Debug, Clone)]
pub struct Client {
    session: Arc<str>,
    socket: Arc<Path>,
    timeout: Duration,
    redials: u32,
}

impl Client {
    /// A client for the server at `socket`. The session's name is for errors.
    pub fn new(session: impl Into<String>, socket: impl Into<PathBuf>) -> Self {
        Self {
            session: session.into().into(),
            socket: socket.into().into(),
            timeout: time_limit::DEFAULT,
            redials: 0,
        }
    }

    /// The same client with another time limit than 10 s.
    ///
    /// A wait, `agent.start` and `agent.prompt` get their own `timeout_ms` on top of it, and
    /// worktree changes two minutes. A wait without a `timeout_ms` lasts until it is dropped.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self {
            timeout,
            ..self.clone()
        }
    }

    /// The same client, but one that spares its calls a sleep of Herdr's.
    ///
    /// Herdr 0.8 sleeps 100 ms when it looks at a new connection before the request is there. That
    /// befalls one call in a hundred, or in ten on a busy machine, when the system runs Herdr between the
    /// caller's connect and its write. This client notices that, hangs up with nothing sent, and
    /// connects again.
    #[must_use]
    pub fn redialling(&self) -> Self {
        Self {
            redials: REDIALS,
            ..self.clone()
        }
    }

    /// The session's name.
    pub fn session(&self) -> &str {
        &self.session
    }

    /// The socket's path.
    pub fn socket(&self) -> &Path {
        &self.socket
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Calls a method from [`herdr_proto::call`], and returns that method's own reply.
    pub async fn call<C: Call>(&self, call: C) -> Result<C::Reply, Error> {
        let result = self.call_method(call.into()).await?;
        self.narrow(C::NAME, result)
    }

    /// Calls any method, and returns whatever result it gives.
    pub async fn call_method(&self, method: Method) -> Result<ResponseResult, Error> {
        let result = self.call_raw(method.name(), method.params()).await?;
        self.decode(method.name(), result)
    }

    /// Calls a method by name, checking neither its parameters nor its result.
    pub async fn call_raw(&self, method: &str, params: Value) -> Result<Value, Error> {
        let (line, _) = self.exchange(method, &params).await?;
        self.result(method, &line)
    }

    /// Like [`call`](Self::call), for one who asks again and again. A reply that is byte for byte the
    /// one in `last` is not decoded, and gives `None`. Any other takes its place there.
    pub async fn call_for_change<C: Call>(
        &self,
        call: C,
        last: &mut Vec<u8>,
    ) -> Result<Option<C::Reply>, Error> {
        let method: Method = call.into();
        let (line, _) = self.exchange(C::NAME, &method.params()).await?;
        if line == *last {
            return Ok(None);
        }
        let result = self.decode(C::NAME, self.result(C::NAME, &line)?)?;
        let reply = self.narrow(C::NAME, result)?;
        *last = line.to_vec();
        Ok(Some(reply))
    }

    /// Subscribes to events. When this returns, the server has accepted the subscriptions.
    ///
    /// Herdr 0.8 begins by replaying its recent events, and keeps no order between kinds.
    pub async fn subscribe(&self, subscriptions: Vec<Subscription>) -> Result<Events, Error> {
        let params = EventsSubscribeParams {
            subscriptions,
            ..Default::default()
        };
        let method = Method::from(call::EventsSubscribe(params));
        let (line, lines) = self.exchange(method.name(), &method.params()).await?;
        let result = self.decode(method.name(), self.result(method.name(), &line)?)?;
        self.narrow::<<call::EventsSubscribe as Call>::Reply>(method.name(), result)?;
        Ok(Events::new(lines))
    }

    async fn exchange(
        &self,
        method: &str,
        params: &Value,
    ) -> Result<(Bytes, Lines<UnixStream>), Error> {
        #[derive(Serialize)]
        struct Request<'a> {
            id: &'a str,
            method: &'a str,
            params: &'a Value,
        }

        let limit = time_limit::of(method, params, self.timeout);
        let mut connected = false;
        let exchange = async {
            let request = connection::line(&Request {
                id: REQUEST_ID,
                method,
                params,
            })?;
            let stream =
                connection::send(&self.socket, &request, self.redials, &mut connected).await?;
            let mut lines = connection::lines(stream);
            let line = lines.next().await.ok_or(ErrorKind::Closed)???;
            Ok((line, lines))
        };
        let outcome = tokio::time::timeout(limit, exchange).await;
        outcome
            .unwrap_or_else(|_| Err(connection::timed_out(limit, connected)))
            .map_err(|kind| self.error(method, kind))
    }

    fn result(&self, method: &str, line: &[u8]) -> Result<Value, Error> {
        result_of(line).map_err(|kind| self.error(method, kind))
    }

    fn decode(&self, method: &str, result: Value) -> Result<ResponseResult, Error> {
        ResponseResult::try_from(result).map_err(|error| self.error(method, error.into()))
    }

    fn narrow<R: Reply>(&self, method: &str, result: ResponseResult) -> Result<R, Error> {
        let tag = result.tag().to_owned();
        R::from_result(result).ok_or_else(|| self.error(method, ErrorKind::UnexpectedResult(tag)))
    }

    pub(crate) fn error(&self, method: &str, kind: ErrorKind) -> Error {
        Error::new(&self.session, &self.socket, method, kind)
    }
}

/// The id is not compared: Herdr leaves it empty for a request that it cannot read, and adds a
/// suffix when it refuses a subscription.
fn result_of(line: &[u8]) -> Result<Value, ErrorKind> {
    #[derive(Deserialize)]
    struct Response {
        result: Option<Value>,
        error: Option<ErrorBody>,
    }

    let response: Response = serde_json::from_slice(line)?;
    match response.error {
        Some(error) => Err(ErrorKind::Api(error)),
        None => response
            .result
            .ok_or_else(|| ErrorKind::Malformed(serde::de::Error::missing_field("result"))),
    }
}
