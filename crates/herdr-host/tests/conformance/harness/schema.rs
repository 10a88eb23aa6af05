//! Validates messages against our checked-in schema, and against `HERDR_SCHEMA` when it is set.

use std::{collections::BTreeMap, env, fs, path::PathBuf, sync::LazyLock};

use jsonschema::Validator;
use serde_json::{Value, json};

const OURS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../schemas/herdr-api.json");

/// The kinds of message, as both files name them under `schemas`.
const PARTS: [&str; 5] = [
    "request",
    "success_response",
    "error_response",
    "event",
    "subscription_event",
];

type Validators = BTreeMap<&'static str, Validator>;

static SCHEMAS: LazyLock<Vec<(PathBuf, Validators)>> = LazyLock::new(|| {
    let published = env::var_os("HERDR_SCHEMA").filter(|path| !path.is_empty());
    let paths = [PathBuf::from(OURS)]
        .into_iter()
        .chain(published.map(PathBuf::from));
    paths.map(load).collect()
});

fn load(path: PathBuf) -> (PathBuf, Validators) {
    let text = fs::read_to_string(&path);
    let text = text.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut document: Value = serde_json::from_str(&text).unwrap();
    let validators = PARTS.map(|part| {
        document["$ref"] = json!(format!("#/schemas/{part}"));
        (part, jsonschema::validator_for(&document).unwrap())
    });
    (path, validators.into())
}

/// Panics unless every schema accepts the message as this part.
pub(super) fn validate(part: &str, message: &Value) {
    for (path, validators) in SCHEMAS.iter() {
        if let Err(error) = validators[part].validate(message) {
            panic!("{} refuses this {part}: {error}\n{message}", path.display());
        }
    }
}

#[test]
fn every_schema_refuses_a_malformed_message() {
    for (part, message) in [
        (
            "request",
            json!({"id": "x", "method": "pane.get", "params": {}}),
        ),
        (
            "success_response",
            json!({"id": "x", "result": {"type": "tab_list", "tabs": [{}]}}),
        ),
        (
            "error_response",
            json!({"id": "x", "error": {"code": "timeout"}}),
        ),
        (
            "event",
            json!({"event": "tab_closed", "data": {"type": "tab_closed"}}),
        ),
        (
            "subscription_event",
            json!({"event": "pane.scroll_changed", "data": {}}),
        ),
    ] {
        for (path, validators) in SCHEMAS.iter() {
            assert!(
                !validators[part].is_valid(&message),
                "{}: {message}",
                path.display()
            );
        }
    }
}
