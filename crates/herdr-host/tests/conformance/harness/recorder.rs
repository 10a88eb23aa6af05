//! Keeps one message of each shape from real Herdr, when `HERDR_RECORD` names a directory.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::Path,
};

use parking_lot::Mutex;
use serde_json::Value;

use super::either;

/// The shortest line for each method or event and each shape.
static KEPT: Mutex<BTreeMap<(String, BTreeSet<String>), String>> = Mutex::new(BTreeMap::new());

/// The members whose value names a variant, so that each value makes a shape of its own.
const TAGS: [&str; 8] = [
    "type", "event", "code", "reason", "format", "status", "kind", "op",
];

/// Notes `{request, reply}` or `{event}`. The test runner has no hook for the end of a run, so
/// the file is written again whenever it changes.
pub(super) fn note(home: &Path, mut message: Value) {
    let Some(directory) = either(env::var_os("HERDR_RECORD"), None) else {
        return;
    };
    // This list quotes Herdr's detection rules, which are its source and not its protocol.
    if let Some(rules) = message.pointer_mut("/reply/result/explain/evaluated_rules") {
        *rules = Value::Array(Vec::new());
    }
    let name = match message["event"]["event"].as_str() {
        Some(kind) => format!("event {kind}"),
        None => format!("call {}", message["request"]["method"]),
    };
    let mut shape = BTreeSet::new();
    collect_shape(&message, "", &mut shape);
    let line = format!("{message}\n").replace(home.to_str().unwrap(), "/home/dev");

    let mut kept = KEPT.lock();
    let key = (name, shape);
    if kept.get(&key).is_some_and(|old| old.len() <= line.len()) {
        return;
    }
    kept.insert(key, line);
    // A message is left out when the others of its name show all its members.
    let mut richest_first: Vec<_> = kept.iter().collect();
    richest_first.sort_by_key(|((name, shape), _)| (name, usize::MAX - shape.len()));
    let mut shown = BTreeSet::new();
    let mut text = String::new();
    for ((name, shape), line) in richest_first {
        let before = shown.len();
        shown.extend(shape.iter().map(|member| (name, member)));
        if shown.len() > before {
            text.push_str(line);
        }
    }
    fs::create_dir_all(&directory).unwrap();
    fs::write(Path::new(&directory).join("messages.jsonl"), text).unwrap();
}

fn collect_shape(value: &Value, path: &str, shape: &mut BTreeSet<String>) {
    shape.insert(path.to_owned());
    match value {
        Value::Array(items) => items
            .iter()
            .for_each(|item| collect_shape(item, path, shape)),
        Value::Object(members) => {
            for (key, member) in members {
                let path = match member.as_str() {
                    Some(tag) if TAGS.contains(&key.as_str()) => format!("{path}.{key}={tag}"),
                    _ => format!("{path}.{key}"),
                };
                collect_shape(member, &path, shape);
            }
        }
        _ => {}
    }
}
