//! Uploads, browsing, commands, quota, suggestions and ports.

use super::Route;

pub(super) fn routes() -> Vec<Route> {
    Vec::new()
}
