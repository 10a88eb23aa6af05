//! Holds every reply and frame that a [`crate::Phone`] gets to the bridge's published schemas.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use jsonschema::Validator;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::Reply;

static API: LazyLock<Value> = LazyLock::new(gothalo_http::openapi);
static FRAMES: LazyLock<Value> = LazyLock::new(gothalo_http::frame_schemas);

/// Panics unless the OpenAPI document allows this reply. A path that it does not have is passed over.
pub fn check_reply(method: &str, target: &str, reply: &Reply) {
    let path = path_of(target);
    let Some(operations) = API["paths"][path].as_object() else {
        return;
    };
    if matches!(method, "HEAD" | "OPTIONS") || !reply.header("content-encoding").is_empty() {
        return;
    }
    // Some routes answer any method, and all refuse a wrong one in their own form.
    let operation = operations.get(&method.to_ascii_lowercase());
    let responses = &operation.or(operations.values().next()).unwrap()["responses"];
    let at = format!("{} to {method} {path}", reply.status);
    let range = format!("{}XX", reply.status / 100);
    let response = responses.get(reply.status.to_string());
    let response = response.or(responses.get(range));
    let mut response = response.unwrap_or_else(|| panic!("{at} is not documented"));
    if let Some(shared) = response["$ref"].as_str() {
        response = API.pointer(&shared[1..]).unwrap();
    }
    let Some(content) = response.get("content") else {
        return assert_eq!(reply.text, "", "{at} should have no body");
    };
    let media_type = reply.header("content-type").split(';').next().unwrap();
    let schema = &content[media_type]["schema"];
    assert!(!schema.is_null(), "{at} may not be {media_type:?}");
    if media_type == "application/json" {
        let body = serde_json::from_str(&reply.text).unwrap();
        check(&at, &API, "components", schema, &body);
    }
}

/// Panics unless the bridge may send this text frame on the WebSocket at `target`.
pub fn check_frame(target: &str, text: &str) {
    let route = path_of(target).trim_start_matches('/');
    if let Some(schema) = FRAMES["schemas"].get(format!("{route}.server")) {
        let frame = serde_json::from_str(text).unwrap();
        check(
            &format!("a frame of /{route}"),
            &FRAMES,
            "$defs",
            schema,
            &frame,
        );
    }
}

fn path_of(target: &str) -> &str {
    target.split('?').next().unwrap()
}

/// The schema's references lead into the member of `document` that `definitions` names.
fn check(at: &str, document: &Value, definitions: &str, schema: &Value, value: &Value) {
    static COMPILED: LazyLock<Mutex<HashMap<String, Arc<Validator>>>> =
        LazyLock::new(Mutex::default);
    let compile = || {
        let root = json!({ "allOf": [schema], definitions: document[definitions] });
        let options = jsonschema::draft202012::options().should_validate_formats(true);
        Arc::new(options.build(&root).unwrap())
    };
    let validator = Arc::clone(
        COMPILED
            .lock()
            .entry(schema.to_string())
            .or_insert_with(compile),
    );
    if !validator.is_valid(value) {
        let error = validator.validate(value).unwrap_err();
        panic!(
            "{at} breaks its schema at `{}`: {error}",
            error.instance_path()
        );
    }
}
