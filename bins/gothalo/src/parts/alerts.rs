//! The push channels, and the way to stay awake.

use std::sync::Arc;

use anyhow::Result;
use gothalo_cli::Settings;
use gothalo_core::alerts::AlertsConfig;
use gothalo_core::outbound::Outbound;
use gothalo_core::push::{Channel, Service};
use gothalo_push::{Fcm, Ntfy, SetupError, WebPush};
use gothalo_system::Inhibitor;

pub(super) async fn config(
    settings: &Settings,
    outbound: &Arc<dyn Outbound>,
) -> Result<AlertsConfig> {
    let Settings {
        data_dir,
        env,
        public_url,
        ..
    } = settings;
    let push = settings.push_channels()?;
    let mut config = AlertsConfig::default();
    add(
        &mut config,
        Service::Fcm,
        Fcm::discover(&push, data_dir, env, outbound.clone()).await,
    );
    add(
        &mut config,
        Service::WebPush,
        WebPush::open(&push, data_dir, outbound.clone()).map(Some),
    );
    add(
        &mut config,
        Service::Ntfy,
        Ntfy::new(&push, public_url, outbound.clone()),
    );
    if settings.keep_awake() {
        config.stay_awake = Some(Arc::new(Inhibitor::new(env)));
    }
    Ok(config)
}

/// A channel that cannot be set up stops neither the others nor the bridge. The alert log says why.
fn add(
    config: &mut AlertsConfig,
    service: Service,
    channel: Result<Option<impl Channel + 'static>, SetupError>,
) {
    match channel {
        Ok(Some(channel)) => config.channels.push(Arc::new(channel)),
        Ok(None) => {}
        Err(error) => {
            let why = format!("{:#}", anyhow::Error::from(error));
            tracing::warn!("{service:?} alerts are off: {why}");
            config.unavailable.insert(service, why);
        }
    }
}
