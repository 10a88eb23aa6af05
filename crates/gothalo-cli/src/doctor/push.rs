//! Whether alerts can be sent. None is.

use std::sync::Arc;

use gothalo_core::outbound::Outbound;
use gothalo_core::push::Fate;
use gothalo_http::HttpClient;
use gothalo_push::{Fcm, Ntfy, WebPush};

use super::{Report, chain};
use crate::Settings;
use crate::alerts::log::Log;

pub(super) async fn check(report: &mut Report, settings: &Settings, bridge_answers: bool) {
    let correct = format!("correct the push section of {}", settings.file.display());
    let push = match settings.push_channels() {
        Ok(push) => push,
        Err(error) => return report.fail("push", chain(error), correct),
    };
    let client: Arc<dyn Outbound> = Arc::new(HttpClient::default());
    let (dir, env) = (&settings.data_dir, &settings.env);

    // Opening the channel would make its key, which is for the first start to do.
    if dir.join("web-push-key.der").exists() {
        match WebPush::open(&push, dir, client.clone()) {
            Ok(_) => report.ok("push", "Web Push is ready for the web app"),
            Err(error) => report.fail("push", chain(error), &correct),
        }
    }
    match Ntfy::new(&push, &settings.public_url, client.clone()) {
        Ok(Some(_)) => report.ok("push", "ntfy is set up; `gothalo alerts --test` tries it"),
        Ok(None) => {}
        Err(error) => report.fail("push", chain(error), &correct),
    }
    let sign_in = format!(
        "run `gothalo push login --project ID`, or put a serviceAccount.json in {}",
        dir.display()
    );
    match Fcm::discover(&push, dir, env, client).await {
        Ok(None) => report.ok(
            "push",
            "Firebase is not set up; only the Flutter app needs it",
        ),
        Ok(Some(fcm)) => match fcm.dry_run().await {
            Ok(()) => report.ok(
                "push",
                format!("Firebase accepts messages for {}", fcm.project()),
            ),
            Err(why) => report.fail("push", format!("Firebase: {why}"), sign_in),
        },
        Err(error) => report.fail("push", chain(error), sign_in),
    }
    if bridge_answers {
        latest_deliveries(report, settings).await;
    }
}

/// The last alert that had recipients shows what no check of the settings can.
async fn latest_deliveries(report: &mut Report, settings: &Settings) {
    let log = match settings.get::<Log>("/alerts?limit=50").await {
        Ok(log) => log.alerts,
        Err(error) => return report.warn("push", chain(error), "read the bridge's log"),
    };
    let latest = log.into_iter().find(|entry| !entry.deliveries.is_empty());
    for delivery in latest.into_iter().flat_map(|entry| entry.deliveries) {
        let fix = match delivery.outcome.result {
            Fate::Gone => "turn alerts on again in the app on that device",
            Fate::Refused | Fate::Unreachable => "mend that, and try with `gothalo alerts --test`",
            _ => continue,
        };
        let detail = format!(
            "the last alert did not reach {}: {}",
            delivery.name, delivery.outcome.detail
        );
        report.warn("push", detail, fix);
    }
}
