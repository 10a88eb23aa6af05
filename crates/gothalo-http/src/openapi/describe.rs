//! Reads what a route takes and gives from its handler's signature, so the two cannot differ.

use std::marker::PhantomData;

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::request::Parts;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::auth::Writer;
use crate::extract::{JsonBody, Params, Shape};
use crate::problem::Reply;
use crate::socket::Upgrade;

/// One OpenAPI operation, as it is filled in.
pub(crate) struct Operation<'a> {
    pub(super) requests: &'a mut SchemaGenerator,
    pub(super) replies: &'a mut SchemaGenerator,
    pub(super) json: Value,
    pub(super) parameters: Vec<Value>,
}

impl Operation<'_> {
    pub(crate) fn replies<T: JsonSchema>(&mut self, media_type: &str) {
        let content = json!({ media_type: { "schema": self.replies.subschema_for::<T>() } });
        self.json["responses"]["200"] = json!({ "description": "Success", "content": content });
    }
}

/// An argument or the result of a handler.
pub(crate) trait Describe {
    /// Adds what it says about the request or the reply.
    fn describe(_: &mut Operation<'_>) {}
}

impl<T> Describe for State<T> {}
impl<T> Describe for Extension<T> {}
impl Describe for Parts {}
impl Describe for Writer {}
impl Describe for Upgrade {}
/// Only an upgrade is answered with a bare response.
impl Describe for Response {}

/// A handler that takes the whole request reads its body as bytes.
impl Describe for Request {
    fn describe(operation: &mut Operation<'_>) {
        let bytes = json!({ "schema": { "type": "string", "format": "binary" } });
        operation.json["requestBody"] =
            json!({ "required": true, "content": { "application/octet-stream": bytes } });
    }
}

impl<T: Shape> Describe for JsonBody<T> {
    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.requests.subschema_for::<T>();
        operation.json["requestBody"] = json!({
            "required": !T::OPTIONAL,
            "content": { "application/json": { "schema": schema } },
        });
    }
}

impl<T: Shape> Describe for Params<T> {
    fn describe(operation: &mut Operation<'_>) {
        let object = operation.requests.subschema_for::<T>().to_value();
        let required = object["required"].as_array();
        for (name, schema) in object["properties"].as_object().into_iter().flatten() {
            let mut schema = schema.clone();
            // A query has no null: it leaves the name out.
            if let Some(kind) = schema["type"].get(0).cloned() {
                schema["type"] = kind;
            }
            operation.parameters.push(json!({
                "name": name,
                "in": "query",
                "required": required.is_some_and(|names| names.contains(&json!(name))),
                "schema": schema,
            }));
        }
    }
}

impl<T: JsonSchema> Describe for Json<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.replies::<T>("application/json");
    }
}

impl<T: Describe> Describe for Reply<T> {
    fn describe(operation: &mut Operation<'_>) {
        T::describe(operation);
    }
}

/// A response that was serialised earlier, and holds a `T` if it is a success.
pub(crate) struct Holding<T>(Response, PhantomData<fn() -> T>);

impl<T> From<Response> for Holding<T> {
    fn from(response: Response) -> Self {
        Self(response, PhantomData)
    }
}

impl<T> IntoResponse for Holding<T> {
    fn into_response(self) -> Response {
        self.0
    }
}

impl<T: JsonSchema> Describe for Holding<T> {
    fn describe(operation: &mut Operation<'_>) {
        Json::<T>::describe(operation);
    }
}

/// A handler whose arguments are `Args`.
pub(crate) trait Signature<Args> {
    fn describe(operation: &mut Operation<'_>);
}

macro_rules! signature {
    ($($arg:ident)*) => {
        impl<H, F, $($arg: Describe),*> Signature<($($arg,)*)> for H
        where
            H: FnOnce($($arg),*) -> F,
            F: Future<Output: Describe>,
        {
            fn describe(operation: &mut Operation<'_>) {
                $($arg::describe(operation);)*
                F::Output::describe(operation);
            }
        }
    };
}

signature!();
signature!(A);
signature!(A B);
signature!(A B C);
signature!(A B C D);
