//! Where two JSON documents differ.

use serde_json::Value;

/// Adds a line for each place under `at` that differs, told from the old document to the new.
pub(super) fn find(at: &str, old: &Value, new: &Value, found: &mut Vec<String>) {
    let under = |key: &str| format!("{at}/{}", key.trim_start_matches('/'));
    match (old, new) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new)) => {
            for (key, was) in old {
                match new.get(key) {
                    Some(now) => find(&under(key), was, now, found),
                    None => found.push(format!("{} was removed", under(key))),
                }
            }
            let added = new.keys().filter(|key| !old.contains_key(*key));
            found.extend(added.map(|key| format!("{} was added", under(key))));
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (was, now)) in old.iter().zip(new).enumerate() {
                find(&under(&index.to_string()), was, now, found);
            }
        }
        _ => found.push(format!("{at} changed")),
    }
}
