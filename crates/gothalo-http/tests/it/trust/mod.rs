//! Who may do what, from where and how often, and the record of it.

mod access;
mod audit;
mod hosts;
mod limits;
mod terms;

use gothalo_testkit::{Phone, TestBridge};
use serde_json::json;

async fn watcher(bridge: &TestBridge) -> Phone {
    let terms = json!({ "read_only": true });
    bridge.admin.pair_on("Wall", terms).await
}

/// The audit log, oldest first, as `name | action | target | outcome`.
async fn audit(bridge: &TestBridge, query: &str) -> Vec<String> {
    let log = bridge
        .admin
        .get(&format!("/admin/audit{query}"))
        .await
        .json();
    let entries = log["entries"].as_array().unwrap().iter().rev();
    let fields = ["name", "action", "target", "outcome"];
    entries
        .map(|entry| fields.map(|it| entry[it].as_str().unwrap()).join(" | "))
        .collect()
}
