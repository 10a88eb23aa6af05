//! Ids as clients see them: Herdr's own, behind `<session>/` outside the default session.

use std::fmt;

use herdr_proto::PaneId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The name of the session whose ids have no prefix.
pub use herdr_client::DEFAULT_SESSION;

/// The keys whose string values are ids.
const ID_KEYS: &[&str] = &["target", "split_from", "workspace_ids"];
const ID_SUFFIXES: &[&str] = &["pane_id", "tab_id", "workspace_id"];
/// Maps whose keys are chosen by users and agents, and so say nothing about their values.
const FREE_MAPS: &[&str] = &["env", "tokens", "state_labels"];

/// A pane in some session.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(from = "String", into = "String")]
pub struct PaneRef(String);

impl PaneRef {
    /// The pane that `session` calls `pane`.
    pub fn new(session: &str, pane: &PaneId) -> Self {
        Self(qualify(session, pane.as_str()))
    }

    /// The session's name.
    pub fn session(&self) -> &str {
        split(&self.0).0
    }

    /// The id within that session.
    pub fn pane_id(&self) -> PaneId {
        split(&self.0).1.into()
    }

    /// The id as clients see it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for PaneRef {
    fn from(id: &str) -> Self {
        let (session, bare) = split(id);
        Self(qualify(session, bare))
    }
}

impl From<String> for PaneRef {
    fn from(id: String) -> Self {
        id.as_str().into()
    }
}

impl From<PaneRef> for String {
    fn from(pane: PaneRef) -> Self {
        pane.0
    }
}

impl fmt::Display for PaneRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The session and the bare id of any pane, tab or workspace id.
pub(crate) fn split(id: &str) -> (&str, &str) {
    id.split_once('/').unwrap_or((DEFAULT_SESSION, id))
}

/// The id that clients see. A bare id with a slash keeps its prefix, so that it splits the same way again.
pub(crate) fn qualify(session: &str, bare: &str) -> String {
    if bare.is_empty() || (session == DEFAULT_SESSION && !bare.contains('/')) {
        bare.to_owned()
    } else {
        format!("{session}/{bare}")
    }
}

/// Puts the session's prefix on every id in a value that came from it.
pub(crate) fn qualify_all(session: &str, value: &mut Value) {
    if session != DEFAULT_SESSION {
        each_id(value, &mut |id| *id = qualify(session, id));
    }
}

/// Visits every id in a value. Its depth is bounded by the JSON parser's own limit.
pub(crate) fn each_id(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_id(item, visit)),
        Value::Object(fields) => {
            for (key, value) in fields
                .iter_mut()
                .filter(|(key, _)| !FREE_MAPS.contains(&key.as_str()))
            {
                let is_id =
                    ID_KEYS.contains(&key.as_str()) || ID_SUFFIXES.iter().any(|s| key.ends_with(s));
                match value {
                    Value::String(id) if is_id => visit(id),
                    Value::Array(ids) if is_id => {
                        for id in ids {
                            if let Value::String(id) = id {
                                visit(id);
                            }
                        }
                    }
                    other => each_id(other, visit),
                }
            }
        }
        _ => {}
    }
}
