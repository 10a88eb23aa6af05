//! Writes the schemas of herdr-proto's types and of the bridge's API, and checks them.
//!
//! A file names the schema of each kind of line under `schemas`, as Herdr's own files do.

mod diff;
mod drift;
mod node;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use herdr_proto::{
    ErrorResponse, EventEnvelope, Method, Request, SubscriptionEventEnvelope, SuccessResponse,
    terminal,
};
use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};

use crate::report;

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

fn files() -> [(&'static str, Value); 2] {
    [
        ("schemas/herdr-api.json", api()),
        ("schemas/terminal-stream.json", terminal_stream()),
    ]
}

fn bridge_files() -> [(&'static str, Value); 2] {
    [
        ("schemas/openapi.json", gothalo_http::openapi()),
        (
            "schemas/websocket-frames.json",
            gothalo_http::frame_schemas(),
        ),
    ]
}

fn api() -> Value {
    let mut generator = SchemaGenerator::default();
    let schemas = json!({
        "request": generator.subschema_for::<Request>(),
        "success_response": generator.subschema_for::<SuccessResponse>(),
        "error_response": generator.subschema_for::<ErrorResponse>(),
        "event": generator.subschema_for::<EventEnvelope>(),
        "subscription_event": generator.subschema_for::<SubscriptionEventEnvelope>(),
    });
    let results: Map<_, _> = Method::RESULTS
        .iter()
        .map(|&(method, tag)| (method.to_owned(), tag.into()))
        .collect();
    let mut document = document("The socket API", schemas, generator);
    document["results"] = results.into();
    document
}

fn terminal_stream() -> Value {
    let mut generator = SchemaGenerator::default();
    let schemas = json!({
        "client_message": generator.subschema_for::<terminal::ClientMessage>(),
        "server_message": generator.subschema_for::<terminal::ServerMessage>(),
    });
    document("Terminal streams", schemas, generator)
}

fn document(title: &str, schemas: Value, mut generator: SchemaGenerator) -> Value {
    let mut definitions = generator.take_definitions(true);
    definitions.sort_keys();
    json!({
        "$schema": DIALECT,
        "$comment": "Written by `cargo xtask schema`.",
        "title": title,
        "schemas": schemas,
        "$defs": definitions,
    })
}

pub(crate) fn write(root: &Path) -> Result<()> {
    fs::create_dir_all(root.join("schemas")).context("cannot create schemas/")?;
    for (name, document) in files().into_iter().chain(bridge_files()) {
        fs::write(root.join(name), format!("{document:#}\n"))
            .with_context(|| format!("cannot write {name}"))?;
        println!("wrote {name}");
    }
    Ok(())
}

pub(crate) fn check(root: &Path) -> Result<()> {
    let mut problems = Vec::new();
    for (name, current) in files() {
        let saved = read(&root.join(name)).context("run `cargo xtask schema`")?;
        let changes = diff::changes(&saved, &current).with_context(|| name.to_owned())?;
        if changes.is_empty() && saved != current {
            problems.push(format!(
                "{name}: same on the wire, but names or order differ"
            ));
        }
        problems.extend(
            changes
                .iter()
                .map(|change| format!("{name}: {}", change.text)),
        );
    }
    for (name, current) in bridge_files() {
        let saved = read_json(&root.join(name)).context("run `cargo xtask schema`")?;
        drift::find(&format!("{name}#"), &saved, &current, &mut problems);
    }
    report(
        "the types differ from schemas/; if that is meant, run `cargo xtask schema`",
        &problems,
    )?;
    println!("schemas/ matches the types");
    Ok(())
}

/// Our types fit when they have all that the file has, in the same shape. They may have more
/// methods, variants and optional fields, because they cover several protocols.
pub(crate) fn check_against(file: &Path) -> Result<()> {
    let name = file.display();
    let changes = diff::changes(&read(file)?, &api()).with_context(|| name.to_string())?;
    let (additions, breaks): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(|change| change.additive);
    let problems: Vec<_> = breaks.into_iter().map(|change| change.text).collect();
    report(
        &format!("the types do not fit {name}; from that file to the types:"),
        &problems,
    )?;
    println!("the types fit {name} (additions: {})", additions.len());
    Ok(())
}

fn read(path: &Path) -> Result<Value> {
    let document = read_json(path)?;
    ensure!(
        document["schemas"].is_object(),
        "{} is not an API schema: it has no `schemas`",
        path.display()
    );
    Ok(document)
}

fn read_json(path: &Path) -> Result<Value> {
    let name = path.display();
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{name} is not JSON"))
}
