use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{Phone, Reply, TestBridge};
use serde_json::{Value, json};

use super::{TOKEN, TOPIC, register, settled, start, subscribe};

/// Taps a notification's button, with no bearer.
async fn tap(bridge: &TestBridge, alert: &Value, action: &str) -> Reply {
    let body = json!({ "token": alert["token"], "action": action });
    Phone::new(&bridge.phone.addr, "")
        .post("/alerts/answer", body)
        .await
}

#[tokio::test]
async fn the_token_allows_once_and_opens_nothing_else() {
    let (bridge, mock) = start().await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    register(&bridge.phone, TOKEN).await;
    let (agent, _) = bridge.blocked_agent("make one").await;
    let alert = mock.nth(&endpoint, 0).await;
    let token = alert["token"].as_str().unwrap();

    assert_eq!(
        Phone::new(&bridge.phone.addr, token)
            .get("/snapshot")
            .await
            .status,
        401
    );
    let log = settled(&bridge.phone, &agent.pane).await;
    let elsewhere = format!(
        "{log} {:?} {:?}",
        mock.delivered(TOKEN),
        mock.delivered(TOPIC)
    );
    assert!(!elsewhere.contains(token) && !elsewhere.contains(&bridge.phone.token));

    assert_eq!(tap(&bridge, &alert, "always").await.error().0, 400);
    assert_eq!(
        tap(&bridge, &alert, "allow").await.json(),
        json!({ "ok": true, "applied": true })
    );
    assert_eq!(tap(&bridge, &alert, "allow").await.error().0, 401);
    assert_eq!(agent.input().await, "1");
}

#[tokio::test]
async fn the_token_declines_without_picking_always_allow() {
    let (bridge, mock) = start().await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    let (agent, _) = bridge.blocked_agent("make one").await;

    let alert = mock.nth(&endpoint, 0).await;
    assert_eq!(
        tap(&bridge, &alert, "decline").await.json()["applied"],
        true
    );
    let keys = agent.input().await;
    assert!(keys == "3" || keys == "\x1b", "{keys:?}");
}

#[tokio::test]
async fn the_token_presses_nothing_on_the_next_prompt() {
    let (bridge, mock) = start().await;
    let endpoint = subscribe(&bridge.phone, &mock).await;
    let (agent, _) = bridge.blocked_agent("make one").await;
    let alert = mock.nth(&endpoint, 0).await;

    agent.show(&shell_dialog("make two", 1)).await;
    let reply = tap(&bridge, &alert, "allow").await;
    // The guard refuses it, unless the next alert has already withdrawn it.
    assert!(reply.status == 401 || reply.json()["applied"] == false);
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn the_token_dies_with_its_device_and_with_the_bridge() {
    let (mut bridge, mock) = start().await;
    let lost = bridge.admin.pair("Lost").await;
    let (kept, revoked) = (
        subscribe(&bridge.phone, &mock).await,
        subscribe(&lost, &mock).await,
    );
    let (agent, _) = bridge.blocked_agent("make one").await;
    let (kept, revoked) = (mock.nth(&kept, 0).await, mock.nth(&revoked, 0).await);

    bridge
        .admin
        .post("/admin/devices/revoke", json!({ "id": lost.id }))
        .await
        .json();
    assert_eq!(tap(&bridge, &revoked, "allow").await.error().0, 401);
    bridge.restart().await;
    assert_eq!(tap(&bridge, &kept, "allow").await.error().0, 401);
    assert_eq!(agent.input().await, "");
}
