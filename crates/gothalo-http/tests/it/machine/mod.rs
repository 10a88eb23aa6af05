//! Uploads, browsing, commands, quota, suggestions and ports.

mod browse;
mod commands;
mod previews;
mod servers;
mod uploads;
mod usage;

use std::sync::Arc;

use axum::Router;
use gothalo_core::BridgeConfig;
use gothalo_system::Disk;
use gothalo_testkit::{Home, TestBridge};
use serde_json::Value;
pub(crate) use servers::Network;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
pub(crate) use uploads::send_raw;

pub(crate) fn add_files(config: &mut BridgeConfig, _: &Home) {
    config.machine.files = Some(Arc::new(Disk::default()));
}

async fn with_files() -> TestBridge {
    TestBridge::start_with(add_files).await
}

/// Serves on a free port of a loopback address, until the handle is dropped.
async fn serve(ip: &str, router: Router) -> (std::net::SocketAddr, AbortOnDropHandle<()>) {
    let listener = TcpListener::bind((ip, 0)).await.unwrap();
    let address = listener.local_addr().unwrap();
    let task = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
    (address, AbortOnDropHandle::new(task))
}

/// One text field of each item of a list.
pub(crate) fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap().iter();
    items
        .map(|item| item[field].as_str().unwrap_or_default())
        .collect()
}
