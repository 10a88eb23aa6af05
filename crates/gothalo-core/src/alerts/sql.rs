//! Values in the store's text columns.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Stored as JSON, except that a plain word goes without its quotes, so that SQL can name it.
pub(super) struct Text<T>(pub(super) T);

impl<T: Serialize> ToSql for Text<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match serde_json::to_value(&self.0) {
            Ok(Value::String(word)) => Ok(word.into()),
            Ok(Value::Null) => Ok("".into()),
            Ok(other) => Ok(other.to_string().into()),
            Err(error) => Err(rusqlite::Error::ToSqlConversionFailure(error.into())),
        }
    }
}

impl<T: DeserializeOwned> FromSql for Text<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let parsed = match value.as_str_or_null()?.unwrap_or_default() {
            "" => serde_json::from_value(Value::Null),
            json if json.starts_with('{') => serde_json::from_str(json),
            word => serde_json::from_value(word.into()),
        };
        parsed
            .map(Self)
            .map_err(|error| FromSqlError::Other(error.into()))
    }
}

/// Reads a column that was written as [`Text`].
pub(super) fn column<T: DeserializeOwned>(
    row: &rusqlite::Row<'_>,
    index: usize,
) -> rusqlite::Result<T> {
    row.get(index).map(|Text(value)| value)
}
