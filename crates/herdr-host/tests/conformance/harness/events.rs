//! Finds out exactly which events an operation emits.

use serde_json::{Value, json};

use super::{Session, connection::Connection};

/// Every subscription that needs no pane. The kind of the marker comes last.
const KINDS: [&str; 24] = [
    "workspace.created",
    "workspace.updated",
    "workspace.metadata_updated",
    "workspace.moved",
    "workspace.reordered",
    "workspace.closed",
    "workspace.focused",
    "worktree.created",
    "worktree.opened",
    "worktree.removed",
    "tab.created",
    "tab.closed",
    "tab.focused",
    "tab.renamed",
    "tab.moved",
    "pane.created",
    "pane.closed",
    "pane.updated",
    "pane.focused",
    "pane.moved",
    "pane.exited",
    "pane.agent_detected",
    "layout.updated",
    "workspace.renamed",
];

/// A subscription to everything. It needs the workspace `w1`, labelled `main`.
pub(crate) struct Events<'a> {
    session: &'a Session,
    stream: Connection,
}

/// The `data` of some events.
pub(crate) struct Seen(Vec<Value>);

impl Session {
    /// Watches for events from now on.
    pub(crate) fn events(&self) -> Events<'_> {
        let stream = self.subscribe(KINDS.iter().map(|kind| json!({"type": kind})).collect());
        let mut events = Events {
            session: self,
            stream,
        };
        events.take();
        events
    }
}

impl Events<'_> {
    /// The events since the last call.
    ///
    /// Herdr sends at most one event of each kind in a pass, in the order of the subscriptions. So
    /// when nothing comes between two markers, a whole pass found nothing left to send.
    pub(crate) fn take(&mut self) -> Seen {
        let mut seen = self.up_to_marker();
        loop {
            let more = self.up_to_marker();
            if more.is_empty() {
                return Seen(seen);
            }
            seen.extend(more);
        }
    }

    /// The marker is a renaming that changes nothing.
    fn up_to_marker(&mut self) -> Vec<Value> {
        let params = json!({"workspace_id": "w1", "label": "main"});
        self.session.call("workspace.rename", params);
        let marker = json!({"type": "workspace_renamed", "workspace_id": "w1", "label": "main"});
        std::iter::repeat_with(|| self.stream.event()["data"].take())
            .take_while(|data| *data != marker)
            .collect()
    }

    /// Asserts all the events since the last call, written as `kind id` and separated by commas.
    /// Their order is free, because Herdr keeps none between kinds.
    #[track_caller]
    pub(crate) fn expect(&mut self, expected: &str) -> Seen {
        let seen = self.take();
        let mut actual: Vec<String> = seen.0.iter().map(summary).collect();
        let mut expected: Vec<&str> = expected.split_terminator(',').map(str::trim).collect();
        actual.sort();
        expected.sort_unstable();
        assert_eq!(actual, expected);
        seen
    }
}

impl Seen {
    /// The first event of this kind.
    #[track_caller]
    pub(crate) fn data(&self, kind: &str) -> &Value {
        let found = self.0.iter().find(|data| data["type"] == kind);
        found.unwrap_or_else(|| panic!("no {kind} in {:?}", self.0))
    }
}

/// The kind of an event, and the id of the narrowest thing that it is about.
fn summary(data: &Value) -> String {
    let kind = data["type"].as_str().unwrap();
    let places = [
        "/pane_id",
        "/pane/pane_id",
        "/tab_id",
        "/tab/tab_id",
        "/layout/tab_id",
        "/workspace_id",
        "/workspace/workspace_id",
        "/workspace_ids/0",
    ];
    let id = places.iter().find_map(|at| data.pointer(at)?.as_str());
    format!("{kind} {}", id.unwrap())
}
