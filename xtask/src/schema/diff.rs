//! What differs on the wire between two schema files. The names of definitions do not matter.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use serde_json::Value;

use super::node::{Node, members};

/// One difference, told from the old file to the new.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Change {
    pub(super) text: String,
    /// Whether every line that fitted the old file still fits, and means the same.
    pub(super) additive: bool,
}

pub(super) fn changes(old: &Value, new: &Value) -> Result<BTreeSet<Change>> {
    let mut diff = Diff {
        old,
        new,
        compared: HashSet::new(),
        changes: BTreeSet::new(),
    };
    for (name, was, now) in pairs(&members(&old["schemas"]), &members(&new["schemas"])) {
        match (was, now) {
            (Some(was), Some(now)) => diff.schemas(name, was, now)?,
            // A file that lacks a whole kind of line must not pass by having less to compare.
            _ => diff.presence("schemas", &format!("`{name}`"), now.is_some(), false),
        }
    }
    // Only our own files say which result each method has.
    for (method, was, now) in pairs(&members(&old["results"]), &members(&new["results"])) {
        if let (Some(was), Some(now)) = (was, now) {
            diff.value(&format!("method `{method}`"), "result", was, now);
        }
    }
    Ok(diff.changes)
}

struct Diff<'a> {
    old: &'a Value,
    new: &'a Value,
    /// Pairs of references, so that recursive types end.
    compared: HashSet<(&'a str, &'a str)>,
    changes: BTreeSet<Change>,
}

impl<'a> Diff<'a> {
    fn schemas(&mut self, at: &str, old: &'a Value, new: &'a Value) -> Result<()> {
        let (old, new) = (Node::new(self.old, old)?, Node::new(self.new, new)?);
        self.value(at, "nullable", old.nullable, new.nullable);
        if old.kind() != new.kind() {
            self.value(at, "type", old.kind(), new.kind());
            return Ok(());
        }
        if let Some(pair) = old.reference.zip(new.reference)
            && !self.compared.insert(pair)
        {
            return Ok(());
        }
        let at = new
            .reference
            .and_then(|reference| reference.rsplit('/').next())
            .unwrap_or(at);

        let values = new.values();
        for value in old.values().symmetric_difference(&values) {
            self.presence(
                at,
                &format!("value `{value}`"),
                values.contains(value),
                true,
            );
        }
        if old.element().is_object() || new.element().is_object() {
            self.schemas(&format!("{at}[]"), old.element(), new.element())?;
        }
        for (label, was, now) in pairs(&old.variants(), &new.variants()) {
            match (was, now) {
                (Some(was), Some(now)) => self.schemas(&format!("{at}({label})"), was, now)?,
                _ => self.presence(at, label, now.is_some(), true),
            }
        }
        self.fields(at, &old, &new)
    }

    fn fields(&mut self, at: &str, old: &Node<'a>, new: &Node<'a>) -> Result<()> {
        for (name, was, now) in pairs(&old.fields(), &new.fields()) {
            let (Some(was), Some(now)) = (was, now) else {
                let optional = now.is_some_and(|field| !field.required);
                self.presence(at, &format!("field `{name}`"), now.is_some(), optional);
                continue;
            };
            let at = format!("{at}.{name}");
            self.value(&at, "required", was.required, now.required);
            self.value(&at, "default", was.default, now.default);
            self.schemas(&at, was.schema, now.schema)?;
        }
        Ok(())
    }

    fn presence(&mut self, at: &str, what: &str, added: bool, may_be_added: bool) {
        let text = format!(
            "{at}: {what} was {}",
            if added { "added" } else { "removed" }
        );
        self.changes.insert(Change {
            text,
            additive: added && may_be_added,
        });
    }

    fn value<T: PartialEq + std::fmt::Display>(&mut self, at: &str, what: &str, was: T, now: T) {
        if was != now {
            let text = format!("{at}: {what} changed from {was} to {now}");
            self.changes.insert(Change {
                text,
                additive: false,
            });
        }
    }
}

/// Each key of either map, with its value on each side.
fn pairs<'m, K: Ord, V>(
    old: &'m BTreeMap<K, V>,
    new: &'m BTreeMap<K, V>,
) -> impl Iterator<Item = (&'m K, Option<&'m V>, Option<&'m V>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter()
        .map(|key| (key, old.get(key), new.get(key)))
}
