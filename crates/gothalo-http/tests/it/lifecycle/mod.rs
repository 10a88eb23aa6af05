//! Starting and stopping agents and panes, and the proxy.

mod agents;
mod panes;
mod proxy;

pub(crate) use agents::install;
use gothalo_testkit::TestBridge;

/// How many panes the backend itself has.
async fn pane_count(bridge: &TestBridge) -> usize {
    bridge
        .backend
        .call("pane.list", serde_json::json!({}))
        .await["panes"]
        .as_array()
        .unwrap()
        .len()
}
