//! The JSON Schema side of the declarations.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::{Extra, Wire, key};

/// The schema of an object, built field by field.
#[derive(Default)]
pub(crate) struct Object {
    properties: Extra,
    required: Vec<String>,
}

impl Object {
    /// A field that must be there, unless it is an `Option`.
    pub(crate) fn field<T: Wire + JsonSchema>(
        &mut self,
        generator: &mut SchemaGenerator,
        field: &str,
    ) {
        self.add(field, generator.subschema_for::<T>(), T::absent().is_none());
    }

    /// A field with a default.
    pub(crate) fn defaulted(&mut self, field: &str, mut schema: Schema, default: Value) {
        schema.insert("default".to_owned(), default);
        self.add(field, schema, false);
    }

    pub(crate) fn add(&mut self, field: &str, schema: Schema, required: bool) {
        self.properties.insert(key(field).to_owned(), schema.into());
        if required {
            self.required.push(key(field).to_owned());
        }
    }

    pub(crate) fn finish(self) -> Schema {
        json_schema!({"type": "object", "properties": self.properties, "required": self.required})
    }
}

/// One variant of a tagged enum: the fields of `object`, and the tag.
pub(crate) fn variant(key: &str, tag: &str, mut object: Schema) -> Schema {
    let members = object.ensure_object();
    if let Some(Value::Object(properties)) = members.get_mut("properties") {
        properties.insert(key.to_owned(), json!({"type": "string", "const": tag}));
    }
    if let Some(Value::Array(required)) = members.get_mut("required") {
        required.push(key.into());
    }
    object
}

pub(crate) fn one_of(variants: &[Schema]) -> Schema {
    json_schema!({"oneOf": variants})
}

pub(crate) fn any_of(variants: &[Schema]) -> Schema {
    json_schema!({"anyOf": variants})
}

pub(crate) fn strings(keyword: &str, values: &[&str]) -> Schema {
    json_schema!({"type": "string", keyword: values})
}
