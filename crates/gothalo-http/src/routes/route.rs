//! One row of the table of routes.

use axum::handler::Handler;
use axum::routing::{MethodRouter, any, get, post};
use gothalo_core::Bridge;
use http::Method;
use schemars::JsonSchema;

use crate::openapi::{Frames, Operation, Signature};

/// Who may call a route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Anyone. The route checks a secret of its own, or holds no data.
    Open,
    /// Any token. The route reads, changes only what is the caller's own, or asks the bridge whether
    /// the caller may do more.
    Device,
    /// Any token but a read-only device's.
    Writer,
    /// Only the admin token.
    Admin,
}

pub(crate) struct Route {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    pub(crate) access: Access,
    pub(crate) summary: &'static str,
    /// It takes raw bytes as they come, and so calls [`crate::idempotency::once`] itself.
    pub(crate) streams_body: bool,
    /// Tells what the handler's signature says about requests and replies.
    pub(crate) describe: fn(&mut Operation<'_>),
    /// What is said on it, if it is a WebSocket.
    pub(crate) frames: Option<Frames>,
    pub(crate) handler: MethodRouter<Bridge>,
    any_method: MethodRouter<Bridge>,
}

impl Route {
    pub(super) fn get<H, T: 'static, A>(path: &'static str, access: Access, handler: H) -> Self
    where
        H: Handler<T, Bridge> + Signature<A>,
    {
        Self {
            method: Method::GET,
            path,
            access,
            summary: "",
            streams_body: false,
            describe: H::describe,
            frames: None,
            handler: get(handler.clone()),
            any_method: any(handler),
        }
    }

    pub(super) fn post<H, T: 'static, A>(path: &'static str, access: Access, handler: H) -> Self
    where
        H: Handler<T, Bridge> + Signature<A>,
    {
        Self {
            method: Method::POST,
            handler: post(handler.clone()),
            ..Self::get(path, access, handler)
        }
    }

    pub(super) fn about(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    /// Answers whatever the method, as the Go bridge did on this route.
    pub(super) fn any_method(self) -> Self {
        let handler = self.any_method.clone();
        Self { handler, ..self }
    }

    pub(super) fn streaming_body(mut self) -> Self {
        self.streams_body = true;
        self
    }

    /// Marks a WebSocket, with the types of its text frames.
    pub(super) fn socket<FromBridge: JsonSchema, FromClient: JsonSchema>(mut self) -> Self {
        self.frames = Some(Frames::of::<FromBridge, FromClient>());
        self
    }
}
