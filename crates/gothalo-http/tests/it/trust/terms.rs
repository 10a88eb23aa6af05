//! Devices that may only watch, that expire, or that leave.

use gothalo_testkit::{Message, Phone, TestBridge, eventually};
use serde_json::json;

use super::{audit, watcher};
use crate::alerts::{self, TOKEN};

#[tokio::test]
async fn a_device_is_told_its_terms_and_keeps_them_across_a_restart() {
    let mut bridge = TestBridge::start().await;
    let terms = json!({ "read_only": true, "expires_in_s": 3600 });
    let code = bridge
        .admin
        .post("/admin/pairing", terms.clone())
        .await
        .json();
    assert_eq!(code["terms"], terms);
    // What the device itself asks for counts for nothing.
    let body = json!({ "code": code["code"], "read_only": false, "expires_in_s": null });
    let paired = bridge.phone.post("/pair", body).await.json();
    let second = |at: &serde_json::Value| {
        let at: jiff::Timestamp = at.as_str().unwrap().parse().unwrap();
        at.as_second()
    };

    bridge.restart().await;
    let wall = Phone::new(&bridge.phone.addr, paired["bearer"].as_str().unwrap());
    let listed = bridge.admin.get("/admin/devices").await.json()["devices"][0].take();
    for told in [&paired, &wall.get("/info").await.json(), &listed] {
        assert_eq!(told["read_only"], true);
        assert_eq!(
            second(&told["expires_at"]),
            second(&listed["paired_at"]) + 3600
        );
    }
    assert_eq!(wall.post("/send", json!({})).await.status, 403);
    let info = bridge.phone.get("/info").await.json();
    assert_eq!(
        (info.get("read_only"), info.get("expires_at")),
        (None, None)
    );
}

#[tokio::test]
async fn terms_that_are_not_understood_give_no_code() {
    let bridge = TestBridge::start().await;
    for terms in [
        json!({ "readonly": true }),
        json!({ "read_only": "yes" }),
        json!({ "expires_in_s": 0 }),
        json!({ "expires_in_s": -1 }),
    ] {
        assert_eq!(bridge.admin.post("/admin/pairing", terms).await.status, 400);
    }
    let plain = bridge
        .admin
        .request("POST", "/admin/pairing", &[], "")
        .await
        .json();
    assert_eq!(
        plain.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["url", "code"]
    );
}

#[tokio::test]
async fn a_read_only_terminal_shows_the_pane_and_takes_no_input_or_size() {
    let bridge = TestBridge::start().await;
    let (wall, agent) = (watcher(&bridge).await, bridge.agent("claude").await);
    let path = format!("/attach?pane={}&sizes=1", agent.pane);
    let mut socket = wall.socket(&path).await.unwrap();
    let own = socket.json().await;
    assert_eq!(own["type"], "size");

    let resize = json!({ "type": "resize", "cols": 33, "rows": 11 });
    socket.send(Message::text(resize.to_string())).await;
    socket.send(Message::binary(&b"unwanted"[..])).await;
    let of_wall = format!("?device={}&pane={}", wall.id, agent.pane);
    let log = eventually("both refusals", async || {
        Some(audit(&bridge, &of_wall).await).filter(|log| log.len() == 2)
    });
    let denied = |what| format!("Wall | attach {what} | {} | denied", agent.pane);
    assert_eq!(log.await, [denied("resize"), denied("input")]);

    // A device that may type goes through the same queue afterwards.
    let mut other = bridge.phone.socket(&path).await.unwrap();
    assert_eq!(other.json().await, own);
    agent.on_input(|_| Some("answered".into()));
    other.send(Message::binary(&b"k"[..])).await;
    let mut told = Vec::new();
    loop {
        match socket.next().await {
            Message::Text(text) => told.push(text.to_string()),
            screen if String::from_utf8_lossy(&screen.clone().into_data()).contains("answered") => {
                break;
            }
            _ => {}
        }
    }
    assert_eq!(told, [r#"{"type":"read_only"}"#]);
    assert_eq!(agent.input().await, "k");
}

#[tokio::test]
async fn a_read_only_device_is_alerted_with_no_way_to_answer() {
    let (bridge, mock) = alerts::start().await;
    let wall = alerts::subscribe(&watcher(&bridge).await, &mock).await;
    let phone = alerts::subscribe(&bridge.phone, &mock).await;
    let _agent = bridge.blocked_agent("make one").await;
    let (wall, phone) = (mock.nth(&wall, 0).await, mock.nth(&phone, 0).await);
    assert!(phone["token"].is_string(), "{phone}");
    assert!(
        wall["token"].is_null() && wall["actions"] == json!([]),
        "{wall}"
    );
    assert_eq!(wall["body"], phone["body"]);
}

#[tokio::test]
async fn leaving_or_being_revoked_closes_every_socket_and_ends_the_alerts() {
    let (bridge, mock) = alerts::start().await;
    let (agent, _) = crate::transcript::claude(&bridge, "s", "").await;
    let kept = alerts::subscribe(&bridge.phone, &mock).await;
    let mut addresses = vec![TOKEN.to_owned()];
    for leaves in [true, false] {
        let device = bridge.admin.pair("Tablet").await;
        alerts::register(&device, TOKEN).await;
        addresses.push(alerts::subscribe(&device, &mock).await);
        let mut sockets = Vec::new();
        for route in ["/events", "/attach", "/agent-transcript"] {
            let path = format!("{route}?pane={}", agent.pane);
            sockets.push(device.socket(&path).await.unwrap());
        }
        let (asker, route) = match leaves {
            true => (&device, "/unpair"),
            false => (&bridge.admin, "/admin/devices/revoke"),
        };
        let reply = asker.post(route, json!({ "id": device.id })).await;
        assert_eq!(reply.json(), json!({ "revoked": true, "name": "Tablet" }));
        for mut socket in sockets {
            assert_eq!(socket.closed().await.0, 1008);
        }
    }
    agent
        .block(&gothalo_testkit::screens::shell_dialog("make", 1))
        .await;
    mock.nth(&kept, 0).await;
    alerts::settled(&bridge.phone, &agent.pane).await;
    assert!(addresses.iter().all(|it| mock.requests(it).is_empty()));
    let admin = bridge.admin.post("/unpair", json!({})).await;
    assert_eq!(
        admin.error(),
        (403, "the admin token is not a paired device")
    );
}

#[tokio::test]
async fn an_expired_device_is_revoked_without_being_asked_for() {
    let bridge = TestBridge::start().await;
    let guest = bridge
        .admin
        .pair_on("Guest", json!({ "expires_in_s": 2 }))
        .await;
    // On a very busy machine its time may be up already.
    match guest.socket("/events").await {
        Ok(mut events) => assert_eq!(events.closed().await.0, 1008),
        Err((status, _)) => assert_eq!(status, 401),
    }
    assert_eq!(guest.get("/info").await.status, 401);
    let expired = format!("Guest | expire | {} | done", guest.id);
    eventually("the entry", async || {
        audit(&bridge, "").await.contains(&expired).then_some(())
    })
    .await;
    assert_eq!(bridge.core().devices().len(), 1);
}

#[tokio::test]
async fn a_device_that_expired_while_the_bridge_was_down_is_gone_at_its_start() {
    let mut bridge = TestBridge::start().await;
    let guest = bridge
        .admin
        .pair_on("Guest", json!({ "expires_in_s": 1 }))
        .await;
    let over = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(1);
    bridge.stop().await;
    eventually("its time", async || {
        (jiff::Timestamp::now() > over).then_some(())
    })
    .await;
    bridge.restart().await;
    assert_eq!(bridge.core().devices().len(), 1);
    let guest = Phone::new(&bridge.phone.addr, &guest.token);
    assert_eq!(guest.get("/info").await.status, 401);
}
