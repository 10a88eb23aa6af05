//! Push registration, the alert log and the timeline.

use super::Route;

pub(super) fn routes() -> Vec<Route> {
    Vec::new()
}
