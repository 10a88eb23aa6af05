//! How values map to JSON.
//!
//! The types do not derive serde's traits. A derived type with a flattened map cannot say which
//! field was wrong, a derived tagged enum cannot keep an unknown tag, and derived code is compiled
//! again in every crate that uses it. [`Wire`] is not generic over a format, so it is compiled
//! once, and one declaration drives the reader, the writer and the schema.

#[macro_use]
mod macros;
pub(crate) mod schema;

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

/// The fields of an object that this version does not know, kept so that they are written back.
pub type Extra = serde_json::Map<String, Value>;

pub(crate) type Decoded<T> = Result<T, Mismatch>;

/// A value with a JSON form.
pub(crate) trait Wire: Sized {
    fn decode(value: Value) -> Decoded<Self>;

    fn encode(&self) -> Value;

    /// What a missing field of this type stands for, if it may be missing.
    fn absent() -> Option<Self> {
        None
    }

    fn is_absent(&self) -> bool {
        false
    }
}

/// A value of the wrong shape, and where it is. It never quotes the value, which may be secret.
#[derive(Debug)]
pub(crate) struct Mismatch {
    /// Field names and indexes, innermost first.
    path: Vec<String>,
    problem: String,
}

impl Mismatch {
    pub(crate) fn new(problem: impl Into<String>) -> Self {
        Self {
            path: Vec::new(),
            problem: problem.into(),
        }
    }

    pub(crate) fn expected(what: &str) -> Self {
        Self::new(format!("expected {what}"))
    }

    pub(crate) fn within(mut self, step: &str) -> Self {
        self.path.push(step.to_owned());
        self
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem)?;
        if !self.path.is_empty() {
            let steps: Vec<&str> = self.path.iter().rev().map(String::as_str).collect();
            write!(f, " at `{}`", steps.join("."))?;
        }
        Ok(())
    }
}

/// The name of a Rust field in JSON.
pub(crate) fn key(field: &str) -> &str {
    field.strip_prefix("r#").unwrap_or(field)
}

/// Removes a field from an object. Without a `default`, only an `Option` may be missing.
pub(crate) fn take<T: Wire>(object: &mut Extra, field: &str, default: Option<T>) -> Decoded<T> {
    let key = key(field);
    match object.remove(key) {
        Some(value) => T::decode(value).map_err(|mismatch| mismatch.within(key)),
        None => default.or_else(T::absent).ok_or_else(|| missing(key)),
    }
}

/// What is left of an object, without the room that its known fields took.
pub(crate) fn rest(object: Extra) -> Extra {
    object.into_iter().collect()
}

fn missing(key: &str) -> Mismatch {
    Mismatch::new(format!("missing field `{key}`"))
}

pub(crate) fn put<T: Wire>(object: &mut Extra, field: &str, value: &T) {
    if !value.is_absent() {
        object.insert(key(field).to_owned(), value.encode());
    }
}

/// Writes a field that the wire leaves out when it is empty or false.
pub(crate) fn put_sparse<T: Wire + Default + PartialEq>(
    object: &mut Extra,
    field: &str,
    value: &T,
) {
    if *value != T::default() {
        put(object, field, value);
    }
}

/// An object that so far holds only its tag.
pub(crate) fn tagged(key: &str, tag: &str) -> Extra {
    Extra::from_iter([(key.to_owned(), tag.into())])
}

/// Appends unknown fields. A known field wins over an unknown one of the same name.
pub(crate) fn finish(mut object: Extra, extra: &Extra) -> Value {
    for (key, value) in extra {
        object.entry(key).or_insert_with(|| value.clone());
    }
    Value::Object(object)
}

pub(crate) fn object(value: Value) -> Decoded<Extra> {
    match value {
        Value::Object(object) => Ok(object),
        _ => Err(Mismatch::expected("an object")),
    }
}

macro_rules! scalars {
    ($($ty:ty: $what:expr,)*) => {$(
        impl Wire for $ty {
            fn decode(value: Value) -> Decoded<Self> {
                serde_json::from_value(value).map_err(|_| Mismatch::expected($what))
            }

            fn encode(&self) -> Value {
                serde_json::json!(self)
            }
        }
    )*};
}

scalars! {
    String: "a string",
    bool: "true or false",
    f64: "a number",
    i32: "a whole number that fits in 32 bits",
    u16: "a whole number from 0 to 65535",
    u32: "a whole number from 0 to 4294967295",
    u64: "a whole number, 0 or more",
    usize: "a whole number, 0 or more",
}

impl Wire for Value {
    fn decode(value: Value) -> Decoded<Self> {
        Ok(value)
    }

    fn encode(&self) -> Value {
        self.clone()
    }
}

impl<T: Wire> Wire for Option<T> {
    fn decode(value: Value) -> Decoded<Self> {
        match value {
            Value::Null => Ok(None),
            value => T::decode(value).map(Some),
        }
    }

    fn encode(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::encode)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T: Wire> Wire for Box<T> {
    fn decode(value: Value) -> Decoded<Self> {
        T::decode(value).map(Box::new)
    }

    fn encode(&self) -> Value {
        T::encode(self)
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn decode(value: Value) -> Decoded<Self> {
        let Value::Array(items) = value else {
            return Err(Mismatch::expected("an array"));
        };
        let mut decoded = Vec::with_capacity(items.len());
        for item in items {
            let index = decoded.len();
            decoded.push(T::decode(item).map_err(|mismatch| mismatch.within(&index.to_string()))?);
        }
        Ok(decoded)
    }

    fn encode(&self) -> Value {
        let mut items = Vec::with_capacity(self.len());
        for item in self {
            items.push(item.encode());
        }
        Value::Array(items)
    }
}

impl<T: Wire> Wire for BTreeMap<String, T> {
    fn decode(value: Value) -> Decoded<Self> {
        let entries = object(value)?.into_iter().map(|(key, value)| {
            let value = T::decode(value).map_err(|mismatch| mismatch.within(&key))?;
            Ok((key, value))
        });
        entries.collect()
    }

    fn encode(&self) -> Value {
        self.iter()
            .map(|(key, value)| (key.clone(), value.encode()))
            .collect()
    }
}
