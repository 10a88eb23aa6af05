//! Starting and stopping agents and panes, and the proxy.

use super::Route;

pub(super) fn routes() -> Vec<Route> {
    Vec::new()
}
