//! Assertions on JSON, and on conditions that take time.

use std::{
    fmt::Debug,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::PATIENCE;

/// Asserts that `actual` has every member of `expected`, at any depth. A null stands for a member
/// that must be absent, and an array must have the same length and order.
#[track_caller]
pub(crate) fn has(actual: &Value, expected: Value) {
    if let Some(difference) = difference(actual, &expected) {
        panic!("{difference} in {actual}");
    }
}

pub(super) fn difference(actual: &Value, expected: &Value) -> Option<String> {
    match (actual, expected) {
        (Value::Object(_), Value::Object(members)) => members.iter().find_map(|(key, member)| {
            difference(&actual[key], member).map(|rest| format!(".{key}{rest}"))
        }),
        (Value::Array(items), Value::Array(wanted)) if items.len() == wanted.len() => (0..items
            .len())
            .find_map(|at| difference(&items[at], &wanted[at]).map(|rest| format!("[{at}]{rest}"))),
        _ => (actual != expected).then(|| format!(" is {actual}, not {expected},")),
    }
}

/// One member of each item of an array.
#[track_caller]
pub(crate) fn column(items: &Value, key: &str) -> Value {
    let items = items.as_array().expect("an array");
    items.iter().map(|item| item[key].clone()).collect()
}

/// Tries until it works, and fails with the last error when patience runs out.
#[track_caller]
pub(crate) fn eventually<T, E: Debug>(what: &str, mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(last) => assert!(Instant::now() < deadline, "waited for {what}: {last:?}"),
        }
        thread::sleep(Duration::from_millis(40));
    }
}

#[test]
fn a_wrong_missing_or_unwanted_member_is_a_difference() {
    let actual = json!({"a": [{"b": 1, "c": 2}]});
    assert_eq!(
        difference(&actual, &json!({"a": [{"b": 1}], "d": null})),
        None
    );
    for expected in [
        json!({"a": [{"b": 2}]}),
        json!({"a": [{"c": null}]}),
        json!({"a": []}),
        json!({"d": {}}),
    ] {
        assert!(difference(&actual, &expected).is_some(), "{expected}");
    }
}
