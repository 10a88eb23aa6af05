//! The OpenAPI document and the schemas of WebSocket frames, made from the table of routes.

mod describe;
pub(crate) mod streamed;

use http::Method;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

pub(crate) use describe::{Describe, Holding, Operation, Signature};

use crate::problem::{JSON_ERRORS, JsonError};
use crate::routes::{self, Access, Route};

/// The text frames of one WebSocket, in each direction.
pub(crate) struct Frames {
    server: fn(&mut SchemaGenerator) -> Schema,
    client: fn(&mut SchemaGenerator) -> Schema,
}

impl Frames {
    pub(crate) fn of<Server: JsonSchema, Client: JsonSchema>() -> Self {
        Self {
            server: SchemaGenerator::subschema_for::<Server>,
            client: SchemaGenerator::subschema_for::<Client>,
        }
    }
}

/// What `/openapi.json` serves: every route, in OpenAPI 3.1.
///
/// ```
/// let api = gothalo_http::openapi();
/// assert_eq!(api["paths"]["/approve"]["post"]["x-access"], "writer");
/// ```
pub fn openapi() -> Value {
    let (mut requests, mut replies) = generators("/components/schemas");
    let mut paths = json!({});
    for route in routes::table() {
        let mut operation = Operation {
            requests: &mut requests,
            replies: &mut replies,
            json: heading(&route),
            parameters: Vec::new(),
        };
        (route.describe)(&mut operation);
        let method = route.method.as_str().to_ascii_lowercase();
        paths[route.path][method] = complete(&route, operation);
    }
    let line = json!({ "text/plain": { "schema": { "type": "string" } } });
    let object = json!({ "application/json": { "schema": replies.subschema_for::<JsonError>() } });
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "gothalo",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "`x-access` says who may call a route: anyone (`open`), any token \
                (`device`), any but a read-only device's (`writer`), or the `admin` token.",
        },
        "security": [{ "bearer": [] }, { "query": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "bearer": { "type": "http", "scheme": "bearer" },
                "query": { "type": "apiKey", "in": "query", "name": "token" },
            },
            "parameters": {
                "IdempotencyKey": {
                    "name": "Idempotency-Key",
                    "in": "header",
                    "description": "A retry with the same key acts once, and gets the first reply.",
                    "schema": { "type": "string", "minLength": 1, "maxLength": 255 },
                },
            },
            "responses": {
                "Error": { "description": "One line that says why", "content": line },
                "JsonError": { "description": "The same line in an object", "content": object },
            },
            "schemas": definitions(replies),
        },
    })
}

/// The JSON Schema of the text frames on each WebSocket, under `schemas` as `<route>.server` for what
/// the bridge sends and `<route>.client` for what it takes.
pub fn frame_schemas() -> Value {
    let (mut requests, mut replies) = generators("/$defs");
    let mut schemas = json!({});
    for route in routes::table() {
        if let Some(frames) = &route.frames {
            schemas[frames_name(&route, "server")] = (frames.server)(&mut replies).into();
            schemas[frames_name(&route, "client")] = (frames.client)(&mut requests).into();
        }
    }
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "The text frames of gothalo's WebSockets",
        "schemas": schemas,
        "$defs": definitions(replies),
    })
}

fn frames_name(route: &Route, sender: &str) -> String {
    format!("{}.{sender}", route.path.trim_start_matches('/'))
}

/// A type may be read more leniently than it is written, so requests are spelt out where they are used.
fn generators(definitions: &'static str) -> (SchemaGenerator, SchemaGenerator) {
    let settings = SchemaSettings::draft2020_12();
    let requests = settings.clone().with(|it| it.inline_subschemas = true);
    let replies = settings.with(|it| it.definitions_path = definitions.into());
    (requests.into(), replies.for_serialize().into())
}

fn definitions(mut generator: SchemaGenerator) -> Map<String, Value> {
    let mut definitions = generator.take_definitions(true);
    streamed::open_herdrs_enums(&mut definitions);
    definitions.sort_keys();
    definitions
}

fn heading(route: &Route) -> Value {
    let method = route.method.as_str().to_ascii_lowercase();
    let mut heading = json!({
        "operationId": method + &route.path.replace(['/', '-', '.'], "_"),
        "summary": route.summary,
        "x-access": match route.access {
            Access::Open => "open",
            Access::Device => "device",
            Access::Writer => "writer",
            Access::Admin => "admin",
        },
    });
    if route.access == Access::Open {
        heading["security"] = json!([]);
    }
    heading
}

/// Adds what the layers around the handler do.
fn complete(route: &Route, operation: Operation<'_>) -> Value {
    let (mut json, mut parameters) = (operation.json, operation.parameters);
    let shared = |path: &str| json!({ "$ref": format!("#/components/{path}") });
    if route.frames.is_some() {
        json["responses"]["101"] = json!({ "description": "A WebSocket" });
        let schema = |sender| {
            let name = frames_name(route, sender);
            format!("websocket-frames.json#/schemas/{name}")
        };
        json["x-frames"] = json!({ "server": schema("server"), "client": schema("client") });
    } else if route.method == Method::POST {
        parameters.push(shared("parameters/IdempotencyKey"));
    } else if json["responses"]["200"]["content"]["application/json"].is_object() {
        json["responses"]["304"] = json!({ "description": "`If-None-Match` has its `ETag`" });
    }
    let error = if JSON_ERRORS.contains(&route.path) {
        json["responses"]["401"] = shared("responses/Error");
        shared("responses/JsonError")
    } else {
        shared("responses/Error")
    };
    json["responses"]["4XX"] = error.clone();
    json["responses"]["5XX"] = error;
    if !parameters.is_empty() {
        json["parameters"] = parameters.into();
    }
    json
}
