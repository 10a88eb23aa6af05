//! The audit log.

use gothalo_testkit::{Message, Phone, TestBridge, eventually};
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::{audit, watcher};
use crate::alerts;

#[tokio::test]
async fn it_tells_who_did_what_and_the_outcome_and_never_the_text() {
    const TYPED: &str = "hunter2-typed-text";
    let mut bridge = TestBridge::start().await;
    let (agent, seq) = bridge.blocked_agent("make one").await;
    let (phone, pane, shell) = (&bridge.phone, &agent.pane, bridge.backend.shell(None).await);

    phone.approve(pane, seq + 1000).await;
    phone.approve(pane, seq).await;
    let send = json!({ "pane": shell, "text": TYPED });
    let key = [("idempotency-key", "once")];
    for _ in 0..2 {
        phone
            .request("POST", "/send", &key, send.to_string())
            .await
            .json();
    }
    phone
        .post("/send", json!({ "pane": "w9:p9", "text": TYPED }))
        .await;
    phone
        .post("/herdr", json!({ "method": "pane.list" }))
        .await
        .json();
    phone.post("/herdr", json!({ "method": TYPED })).await;
    let rename = json!({ "method": "tab.rename", "params": { "tab_id": "w2:t1", "label": "x" } });
    bridge.admin.post("/herdr", rename).await.json();
    let new = json!({ "split_from": shell, "command": format!(": {TYPED}") });
    phone.post("/pane/new", new).await.json();
    let mut terminal = phone
        .socket(&format!("/attach?pane={shell}"))
        .await
        .unwrap();
    for text in [TYPED, " and more"] {
        terminal.send(Message::binary(text.as_bytes())).await;
    }
    bridge.backend.wait_for(&shell, "and more").await;
    drop(terminal);

    bridge.restart().await;
    let expected = [
        "admin | admin/pairing |  | done",
        &format!("Test phone | pair | {} | done", bridge.phone.id),
        "Test phone | approve | w1:p1 | refused",
        "Test phone | approve | w1:p1 | done",
        "Test phone | send | w2:p1 | done",
        "Test phone | send | w9:p9 | failed",
        "Test phone | herdr |  | denied",
        "admin | herdr tab.rename | w2:t1 | done",
        "Test phone | pane/new | w2:p2 | done",
        "Test phone | attach input | w2:p1 | done",
    ];
    assert_eq!(audit(&bridge, "").await, expected);
    assert_eq!(audit(&bridge, "?pane=default/w1:p1").await, expected[2..4]);
    let latest = format!("?device={}&limit=2", bridge.phone.id);
    assert_eq!(audit(&bridge, &latest).await, expected[8..]);
    assert_eq!(bridge.admin.get("/admin/audit?limit=few").await.status, 400);

    let files = std::fs::read_dir(bridge.home.path().join(".gothalo")).unwrap();
    let stored: Vec<u8> = files
        .flat_map(|file| std::fs::read(file.unwrap().path()).unwrap_or_default())
        .collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("attach input") && !stored.contains(TYPED));
}

#[tokio::test]
async fn a_write_is_recorded_although_its_caller_hangs_up() {
    let (bridge, link) = crate::linked().await;
    let (agent, seq) = bridge.blocked_agent("make one").await;
    let (arrived, mut seen) = tokio::sync::watch::channel(false);
    link.rewrite(move |line| {
        arrived.send_modify(|pressed| *pressed |= line["result"]["type"] == "ok");
        Some(line)
    });
    let body = json!({ "agent": agent.pane, "seq": seq }).to_string();
    let (token, length) = (&bridge.phone.token, body.len());
    let request = format!(
        "POST /approve?token={token} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n{body}"
    );
    let mut stream = TcpStream::connect(&bridge.phone.addr).await.unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    // The key is pressed, and the guard now waits for a screen that will not change.
    seen.wait_for(|pressed| *pressed).await.unwrap();
    drop(stream);
    eventually("the entry", async || {
        let log = audit(&bridge, "?pane=w1:p1").await;
        (log == ["Test phone | approve | w1:p1 | done"]).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_tap_on_an_alert_is_recorded_as_its_devices() {
    let (bridge, mock) = alerts::start().await;
    let endpoint = alerts::subscribe(&bridge.phone, &mock).await;
    let _agent = bridge.blocked_agent("make one").await;
    let tap = json!({ "token": mock.nth(&endpoint, 0).await["token"], "action": "allow" });
    let stranger = Phone::new(&bridge.phone.addr, "");
    stranger.post("/alerts/answer", tap).await.json();
    let log = audit(&bridge, "?pane=w1:p1").await;
    assert_eq!(log, ["Test phone | alerts/answer | w1:p1 | done"]);
}

#[tokio::test]
async fn a_read_only_device_cannot_flood_it() {
    let bridge = TestBridge::start().await;
    let wall = watcher(&bridge).await;
    for _ in 0..150 {
        assert_eq!(wall.post("/send", json!({})).await.status, 403);
    }
    let log = audit(&bridge, &format!("?device={}&limit=1000", wall.id)).await;
    assert!((100..125).contains(&log.len()), "{}", log.len());
}
