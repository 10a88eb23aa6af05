use gothalo_testkit::{Phone, TestBridge};
use serde_json::{Value, json};

use super::{TOKEN, register, start, subscribe};

/// Sends a test alert, and gives `<name> <service> <result>` for each device once all have an outcome.
async fn reached(phone: &Phone) -> Vec<String> {
    let reply = phone.post("/testpush", json!({})).await.json();
    assert_eq!((&reply["ok"], &reply["sent"]), (&json!(true), &json!(true)));
    let entry = super::settled(phone, &"test-agent".into()).await;
    assert_eq!(entry["id"], reply["id"]);
    let line = |d: &Value| {
        ["name", "service", "result"]
            .map(|key| d[key].as_str().unwrap_or("-"))
            .join(" ")
    };
    let deliveries = entry["deliveries"].as_array().unwrap().iter();
    deliveries
        .filter(|d| d["device"] != "ntfy")
        .map(line)
        .collect()
}

#[tokio::test]
async fn a_token_given_at_pairing_gets_the_test_alert_once_however_often_it_is_paired() {
    let (bridge, mock) = start().await;
    register(&bridge.phone, TOKEN).await;
    let code = bridge.admin.post("/admin/pairing", json!({})).await.json()["code"].take();
    let body = json!({ "code": code, "device_name": "Again", "fcm_token": TOKEN });
    bridge.admin.post("/pair", body).await.json();

    assert_eq!(
        reached(&bridge.phone).await,
        ["Test phone - skipped", "Again fcm accepted"]
    );
    let data = mock.nth(TOKEN, 0).await["data"].take();
    let fields = ["agent", "status", "state_change_seq", "body"].map(|key| data[key].clone());
    assert_eq!(fields, ["test-agent", "blocked", "0", "Needs you"]);
    assert_eq!(mock.requests(TOKEN).len(), 2);
}

#[tokio::test]
async fn only_a_dead_address_is_dropped_and_the_pairing_stays() {
    let (bridge, mock) = start().await;
    register(&bridge.phone, TOKEN).await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    mock.script(TOKEN, 404, &[], r#"{"error":{"status":"NOT_FOUND"}}"#);
    mock.script(&endpoint, 413, &[], "");
    assert_eq!(
        reached(&bridge.phone).await,
        ["Test phone fcm refused", "Test phone web_push refused"]
    );

    mock.kill(TOKEN);
    mock.kill(&endpoint);
    assert_eq!(
        reached(&bridge.phone).await,
        ["Test phone fcm gone", "Test phone web_push gone"]
    );
    assert_eq!(reached(&bridge.phone).await, ["Test phone - skipped"]);
}

#[tokio::test]
async fn a_device_has_one_subscription_until_it_unsubscribes_or_is_revoked() {
    let (mut bridge, mock) = start().await;
    let other = bridge.admin.pair("Other").await;
    let first = subscribe(&bridge.phone, &mock).await;
    subscribe(&bridge.phone, &mock).await;
    let revoked = subscribe(&other, &mock).await;
    bridge
        .admin
        .post("/admin/devices/revoke", json!({ "id": other.id }))
        .await
        .json();
    bridge.restart().await;

    assert_eq!(
        reached(&bridge.phone).await,
        ["Test phone web_push accepted"]
    );
    assert_eq!(
        (mock.requests(&first), mock.requests(&revoked)),
        (vec![], vec![])
    );
    bridge
        .phone
        .post("/webpush/unsubscribe", json!({}))
        .await
        .json();
    assert_eq!(reached(&bridge.phone).await, ["Test phone - skipped"]);
}

#[tokio::test]
async fn the_admin_token_registers_as_one_device_named_web() {
    let (bridge, _mock) = start().await;
    tokio::join!(
        register(&bridge.admin, "a:test-only"),
        register(&bridge.admin, TOKEN)
    );
    assert_eq!(
        reached(&bridge.admin).await,
        ["Test phone - skipped", "web fcm accepted"]
    );
}

#[tokio::test]
async fn a_device_acknowledges_only_its_own_alert() {
    let (bridge, _mock) = start().await;
    register(&bridge.phone, TOKEN).await;
    let ack = json!({ "id": bridge.phone.post("/testpush", json!({})).await.json()["id"] });
    let other = bridge.admin.pair("Other").await;
    assert_eq!(other.post("/alerts/ack", ack.clone()).await.error().0, 404);

    bridge.phone.post("/alerts/ack", ack).await.json();
    let log = bridge.phone.get("/alerts?limit=1").await.json();
    assert!(log["alerts"][0]["deliveries"][0]["acknowledged_ts"].is_i64());
}

#[tokio::test]
async fn bad_requests_are_refused_with_their_cause_and_change_nothing() {
    let (bridge, mock) = start().await;
    let unlisted = mock.subscribe_at("https://push.invalid", "");
    let hours =
        |from, zone| json!({ "quiet_hours": { "from": from, "to": "07:00", "time_zone": zone } });
    for (path, body, cause) in [
        ("/register-token", json!({ "token": " " }), "want {token}"),
        (
            "/register-token",
            json!({ "token": "x".repeat(5000) }),
            "over 4096 bytes",
        ),
        ("/webpush/subscribe", json!({ "endpoint": "x" }), "keys"),
        (
            "/webpush/subscribe",
            json!(unlisted),
            "not a known push service",
        ),
        (
            "/alerts/rules",
            json!({ "kinds": ["working"] }),
            "unknown variant",
        ),
        ("/alerts/rules", json!({ "remind_after_s": 0 }), "from 1 to"),
        ("/alerts/rules", json!({ "privat": true }), "privat`"),
        (
            "/alerts/rules",
            json!({ "quiet_hours": { "from": "22:00", "to": "07:00", "zone": "UTC" } }),
            "`zone`",
        ),
        ("/alerts/rules", hours("25:00", "UTC"), "such as 22:30"),
        (
            "/alerts/rules",
            hours("22:00", "Nowhere/Special"),
            "time_zone",
        ),
    ] {
        let reply = bridge.phone.post(path, body).await;
        assert!(
            reply.error().0 == 400 && reply.text.contains(cause),
            "{}",
            reply.text
        );
    }
    assert_eq!(reached(&bridge.phone).await, ["Test phone - skipped"]);
    assert_eq!(
        bridge.phone.get("/alerts/rules").await.json()["quiet_hours"],
        Value::Null
    );

    let stranger = Phone::new(&bridge.phone.addr, "");
    for path in [
        "/register-token",
        "/testpush",
        "/webpush/key",
        "/webpush/subscribe",
        "/alerts",
        "/alerts/rules",
        "/timeline",
    ] {
        assert_eq!(stranger.get(path).await.error().0, 401, "{path}");
    }
}

#[tokio::test]
async fn rules_belong_to_one_device_and_outlive_a_restart() {
    let mut bridge = TestBridge::start().await;
    let path = format!("/alerts/rules?device={}", bridge.phone.id);
    let other = bridge.admin.pair("Other").await;
    assert_eq!(
        other.post(&path, json!({ "kinds": [] })).await.error().0,
        403
    );
    let set = bridge
        .phone
        .post("/alerts/rules", json!({ "kinds": ["done"] }))
        .await
        .json();
    assert_eq!(
        other.get("/alerts/rules").await.json()["kinds"],
        json!(["blocked", "needs_input", "done"])
    );

    bridge.restart().await;
    assert_eq!(bridge.admin.get(&path).await.json(), set);
    assert_eq!(set["kinds"], json!(["done"]));
}

#[tokio::test]
async fn firebase_config_is_read_each_time_and_serves_only_its_public_keys() {
    let bridge = TestBridge::start().await;
    let stranger = Phone::new(&bridge.phone.addr, "");
    assert_eq!(stranger.get("/firebase-config").await.error().0, 404);

    bridge.home.write(
        ".gothalo/firebase-web.json",
        "\u{feff}{\"apiKey\":\"k\",\r\n\"private_key\":\"p\"}",
    );
    assert_eq!(
        stranger.get("/firebase-config").await.json(),
        json!({ "apiKey": "k" })
    );
    bridge.home.write(".gothalo/firebase-web.json", "[]");
    assert_eq!(stranger.get("/firebase-config").await.error().0, 500);
}
