//! Push registration, the alert log and the timeline.

mod buttons;
mod registration;
mod sending;
mod timeline;

use std::sync::Arc;

use gothalo_core::PaneRef;
use gothalo_push::{Fcm, Ntfy, Settings, WebPush};
use gothalo_testkit::push::MockPush;
use gothalo_testkit::{Home, Phone, TestBridge, eventually};
use serde_json::{Value, json};

pub(crate) const TOKEN: &str = "phone:test-only";
const TOPIC: &str = "herd";

/// A bridge with all three channels, whose client reaches nothing but the mock.
pub(crate) async fn start() -> (TestBridge, MockPush) {
    let (mock, home) = (MockPush::start().await, Home::default());
    let settings = Settings {
        service_account_path: home.write("account.json", mock.service_account().to_string()),
        fcm_url: mock.origin(),
        web_push_origins: vec![mock.origin()],
        ntfy_url: format!("{}/{TOPIC}", mock.origin()),
        ..Settings::default()
    };
    let fcm = Fcm::discover(&settings, home.path(), &home.env, mock.client()).await;
    let fcm = Arc::new(fcm.unwrap().unwrap());
    let web_push = Arc::new(WebPush::open(&settings, home.path(), mock.client()).unwrap());
    let ntfy = Arc::new(Ntfy::new(&settings, "", mock.client()).unwrap().unwrap());
    let bridge = TestBridge::start_in(home, move |config, _| {
        config.alerts.channels = vec![fcm.clone(), web_push.clone(), ntfy.clone()];
    });
    (bridge.await, mock)
}

pub(crate) async fn register(phone: &Phone, token: &str) {
    let reply = phone
        .post("/register-token", json!({ "token": token }))
        .await;
    assert_eq!(reply.json(), json!({ "ok": true }));
}

/// Subscribes as a browser does, and gives the endpoint.
pub(crate) async fn subscribe(phone: &Phone, mock: &MockPush) -> String {
    let key = phone.get("/webpush/key").await.json();
    let subscription = mock.subscribe(key["key"].as_str().unwrap());
    phone
        .post("/webpush/subscribe", json!(subscription))
        .await
        .json();
    subscription.endpoint
}

/// Waits for an entry of a pane's log that passes `test`.
async fn logged(phone: &Phone, pane: &PaneRef, test: impl Fn(&Value) -> bool) -> Value {
    eventually("an entry in the alert log", async || {
        let log = phone.get(&format!("/alerts?pane={pane}")).await.json();
        log["alerts"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| test(entry))
            .cloned()
    })
    .await
}

/// Waits until a pane's outstanding alert has nothing pending.
pub(crate) async fn settled(phone: &Phone, pane: &PaneRef) -> Value {
    logged(phone, pane, |entry| {
        let mut deliveries = entry["deliveries"].as_array().unwrap().iter();
        entry["decision"] == "alerted"
            && entry["ended"].is_null()
            && deliveries.all(|d| d["result"] != "pending")
    })
    .await
}
