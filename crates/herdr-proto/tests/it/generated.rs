//! Lines generated from a schema: our own, or the file that `HERDR_SCHEMA` names.

use std::collections::BTreeSet;
use std::fmt::Debug;

use herdr_proto::{
    ErrorResponse, Event, EventEnvelope, Request, Response, SubscriptionEventEnvelope,
    SuccessResponse,
};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use schemars::SchemaGenerator;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::keeps;

/// Enough to draw each of a hundred variants several times.
const CASES: usize = 1500;

/// The depth at which trees stop growing.
const DEPTH: usize = 8;

fn document() -> Value {
    if let Some(file) = std::env::var_os("HERDR_SCHEMA") {
        return serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    }
    let mut generator = SchemaGenerator::default();
    let schemas = json!({
        "request": generator.subschema_for::<Request>(),
        "success_response": generator.subschema_for::<SuccessResponse>(),
        "error_response": generator.subschema_for::<ErrorResponse>(),
        "event": generator.subschema_for::<EventEnvelope>(),
        "subscription_event": generator.subschema_for::<SubscriptionEventEnvelope>(),
    });
    json!({"schemas": schemas, "$defs": generator.take_definitions(true)})
}

struct Generator<'a> {
    document: &'a Value,
    rng: TestRng,
}

impl<'a> Generator<'a> {
    fn new(document: &'a Value) -> Self {
        Self {
            document,
            rng: TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]),
        }
    }

    fn below(&mut self, count: usize) -> usize {
        self.rng.next_u32() as usize % count
    }

    fn resolve(&self, schema: &'a Value) -> &'a Value {
        schema["$ref"].as_str().map_or(schema, |target| {
            self.document.pointer(&target[1..]).unwrap()
        })
    }

    /// Optional values are left out or not empty, because an empty one is not written back.
    fn value(&mut self, schema: &'a Value, depth: usize) -> Value {
        let schema = self.resolve(schema);
        if let Some(constant) = schema.get("const") {
            return constant.clone();
        }
        if let Some(values) = schema["enum"].as_array() {
            return values[self.below(values.len())].clone();
        }
        if let Some(variants) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            let variants: Vec<_> = variants
                .iter()
                .filter(|variant| variant["type"] != "null")
                .collect();
            // The layout tree is the one type that branches, and its first variant is the leaf.
            let index = if depth > DEPTH && variants.len() == 2 {
                0
            } else {
                self.below(variants.len())
            };
            let variant = variants[index];
            let mut value = self.value(variant, depth + 1);
            if let Some(object) = value.as_object_mut() {
                object.append(&mut self.fields(schema, depth));
            }
            return value;
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("string") => format!("é\"\n\u{1b}{}", self.below(1000)).into(),
            Some("boolean") => true.into(),
            Some("number") => 0.3.into(),
            Some("integer") => match schema["format"].as_str() {
                Some("uint64") => u64::MAX.into(),
                Some("uint32") => u32::MAX.into(),
                Some("int32") => i32::MIN.into(),
                _ => u16::MAX.into(),
            },
            Some("array") => json!([self.value(&schema["items"], depth + 1)]),
            Some("object") if schema["additionalProperties"].is_object() => {
                json!({"key": self.value(&schema["additionalProperties"], depth + 1)})
            }
            Some("object") => {
                let mut fields = self.fields(schema, depth);
                fields.insert("from_the_future".to_owned(), json!({"list": [1, null]}));
                fields.into()
            }
            _ => json!({"anything": [true]}),
        }
    }

    fn fields(&mut self, schema: &'a Value, depth: usize) -> Map<String, Value> {
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let mut fields = Map::new();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            if required.contains(&json!(name)) || self.below(2) == 0 {
                fields.insert(name.clone(), self.value(field, depth + 1));
            }
        }
        // The empty value of a notification's sound is a word.
        fields.retain(|name, value| name != "sound" || value != "none");
        fields
    }

    fn line(&mut self, kind: &str) -> Value {
        let schema = self.resolve(&self.document["schemas"][kind]);
        if kind != "subscription_event" {
            return self.value(schema, 0);
        }
        // The schema does not tie the data to the kind, but lists both in the same order.
        let [kinds, data] = ["event", "data"].map(|name| self.resolve(&schema["properties"][name]));
        let index = self.below(kinds["enum"].as_array().unwrap().len());
        json!({"event": kinds["enum"][index], "data": self.value(&data["anyOf"][index], 0)})
    }

    /// Replaces one value, at any depth, with one of another shape.
    fn spoil(&mut self, value: &mut Value) {
        let mut children: Vec<_> = match value {
            Value::Object(fields) => fields.values_mut().collect(),
            Value::Array(items) => items.iter_mut().collect(),
            _ => Vec::new(),
        };
        if children.is_empty() || self.below(5) == 0 {
            *value = json!([null, -1, 1e99, "", [], {}, [[]], false])[self.below(8)].take();
        } else {
            let child = children.swap_remove(self.below(children.len()));
            self.spoil(child);
        }
    }
}

/// Checks one kind of line, and returns how many different values were seen at `tag`.
fn round_trips<T: DeserializeOwned + Serialize + PartialEq + Debug>(
    kind: &str,
    tag: &str,
) -> usize {
    let document = document();
    let mut generator = Generator::new(&document);
    let mut tags = BTreeSet::new();
    let reread =
        |typed: &T| serde_json::from_str::<T>(&serde_json::to_string(typed).unwrap()).unwrap();
    for _ in 0..CASES {
        let mut line = generator.line(kind);
        tags.insert(line.pointer(tag).unwrap().to_string());
        let typed: T = serde_json::from_value(line.clone())
            .unwrap_or_else(|error| panic!("{error} in {line}"));
        assert!(
            keeps(&json!(typed), &line),
            "{line} became {}",
            json!(typed)
        );
        assert_eq!(reread(&typed), typed);

        generator.spoil(&mut line);
        if let Ok(typed) = serde_json::from_value(line) {
            assert_eq!(reread(&typed), typed);
        }
    }
    tags.len()
}

fn variants(kind: &str, field: Option<&str>) -> usize {
    let document = document();
    let generator = Generator::new(&document);
    let line = generator.resolve(&document["schemas"][kind]);
    let schema = field.map_or(line, |field| generator.resolve(&line["properties"][field]));
    schema["oneOf"].as_array().unwrap().len()
}

#[test]
fn every_method_round_trips() {
    assert_eq!(
        round_trips::<Request>("request", "/method"),
        variants("request", None)
    );
}

#[test]
fn every_result_and_any_error_round_trips() {
    let results = round_trips::<Response>("success_response", "/result/type");
    assert_eq!(results, variants("success_response", Some("result")));
    round_trips::<Response>("error_response", "/error/code");
}

#[test]
fn every_event_round_trips() {
    assert_eq!(round_trips::<Event>("event", "/data/type"), 26);
    assert_eq!(round_trips::<Event>("subscription_event", "/event"), 3);
}
