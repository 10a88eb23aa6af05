//! Reads one schema, seeing through the ways in which JSON Schema can say the same thing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use serde_json::Value;

/// References and `anyOf` wrappers followed in a row. Real schemas need two; more is a cycle.
const MAX_HOPS: usize = 16;

/// A schema with its references followed and its `null` alternative taken off.
pub(super) struct Node<'a> {
    schema: &'a Value,
    /// The last reference that led here.
    pub(super) reference: Option<&'a str>,
    pub(super) nullable: bool,
}

pub(super) struct Field<'a> {
    pub(super) schema: &'a Value,
    pub(super) required: bool,
    /// Null when there is none, which for an optional field means the same.
    pub(super) default: &'a Value,
}

impl<'a> Node<'a> {
    pub(super) fn new(document: &'a Value, mut schema: &'a Value) -> Result<Self> {
        let (mut reference, mut nullable) = (None, false);
        for _ in 0..MAX_HOPS {
            if let Some(target) = schema["$ref"].as_str() {
                reference = Some(target);
                schema = document
                    .pointer(target.trim_start_matches('#'))
                    .with_context(|| format!("the reference {target} leads nowhere"))?;
            } else if let [inner, null] = list(&schema["anyOf"])
                && null["type"] == "null"
            {
                (schema, nullable) = (inner, true);
            } else {
                nullable |= list(&schema["type"]).iter().any(|name| name == "null");
                return Ok(Self {
                    schema,
                    reference,
                    nullable,
                });
            }
        }
        bail!(
            "the reference {} leads in a circle",
            reference.unwrap_or_default()
        )
    }

    /// The type in words. Limits that only a server enforces, such as patterns, are left out.
    pub(super) fn kind(&self) -> String {
        let mut names = strings(&self.schema["type"]);
        names.extend(self.schema["type"].as_str());
        names.remove("null");
        match names.into_iter().collect::<Vec<_>>().join(" or ").as_str() {
            "" if self.alternatives().is_empty() => "anything".to_owned(),
            "" => "one of several shapes".to_owned(),
            "integer" => match self.schema["format"].as_str() {
                Some("uint") => "uint64",
                None if self.schema["maximum"] == u16::MAX => "uint16",
                format => format.unwrap_or("integer"),
            }
            .to_owned(),
            "string" if self.schema["enum"].is_array() => "one of a list of strings".to_owned(),
            name => name.to_owned(),
        }
    }

    /// The strings that it may be, or is known to be.
    pub(super) fn values(&self) -> BTreeSet<&'a str> {
        &strings(&self.schema["enum"]) | &strings(&self.schema["examples"])
    }

    pub(super) fn fields(&self) -> BTreeMap<&'a str, Field<'a>> {
        let required = strings(&self.schema["required"]);
        let fields = members(&self.schema["properties"])
            .into_iter()
            .map(|(name, schema)| {
                (
                    name,
                    Field {
                        schema,
                        required: required.contains(name),
                        default: &schema["default"],
                    },
                )
            });
        fields.collect()
    }

    /// The schema of an array's items or a map's values; null when there is none.
    pub(super) fn element(&self) -> &'a Value {
        self.schema
            .get("items")
            .unwrap_or(&self.schema["additionalProperties"])
    }

    /// Its alternatives, each with a label: ``method `ping` `` if it has a tag, else its position.
    pub(super) fn variants(&self) -> BTreeMap<String, &'a Value> {
        let labelled = self
            .alternatives()
            .iter()
            .enumerate()
            .map(|(index, variant)| {
                let tag = members(&variant["properties"])
                    .into_iter()
                    .find_map(|(key, field)| Some(format!("{key} `{}`", field["const"].as_str()?)));
                (
                    tag.unwrap_or_else(|| format!("form {}", index + 1)),
                    variant,
                )
            });
        labelled.collect()
    }

    fn alternatives(&self) -> &'a [Value] {
        list(self.schema.get("oneOf").unwrap_or(&self.schema["anyOf"]))
    }
}

pub(super) fn members(object: &Value) -> BTreeMap<&str, &Value> {
    object
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value))
        .collect()
}

fn list(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn strings(array: &Value) -> BTreeSet<&str> {
    list(array).iter().filter_map(Value::as_str).collect()
}
