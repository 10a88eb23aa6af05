//! Hands the bridge its outside parts.

mod alerts;
mod machine;

use std::sync::Arc;

use anyhow::Result;
use gothalo_cli::Settings;
use gothalo_core::BridgeConfig;
use gothalo_core::outbound::Outbound;
use gothalo_http::HttpClient;

pub(crate) async fn add(bridge: &mut BridgeConfig, settings: &Settings) -> Result<()> {
    let outbound: Arc<dyn Outbound> = Arc::new(HttpClient::default());
    bridge.alerts = alerts::config(settings, &outbound).await?;
    bridge.machine = machine::config(settings, &outbound);
    bridge.git = Some(Arc::new(gothalo_git::Gix::new(&settings.env)));
    bridge.outbound = Some(outbound);
    Ok(())
}
