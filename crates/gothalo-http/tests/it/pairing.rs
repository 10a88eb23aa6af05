//! Pairing, tokens and revocation.

use gothalo_testkit::{Phone, TestBridge};
use serde_json::{Value, json};

async fn code(bridge: &TestBridge) -> Value {
    bridge.admin.post("/admin/pairing", json!({})).await.json()["code"].take()
}

fn is_hex(value: &Value, digits: usize) -> bool {
    value
        .as_str()
        .is_some_and(|text| text.len() == digits && text.bytes().all(|b| b.is_ascii_hexdigit()))
}

#[tokio::test]
async fn a_code_pairs_one_device_once() {
    let bridge = TestBridge::start().await;
    let (stranger, code) = (Phone::new(&bridge.phone.addr, ""), code(&bridge).await);
    assert!(is_hex(&code, 8));

    let tries = (0..5).map(|_| stranger.post("/pair", json!({ "code": code })));
    let (won, lost): (Vec<_>, Vec<_>) = futures_util::future::join_all(tries)
        .await
        .into_iter()
        .partition(|r| r.status == 200);
    assert_eq!(
        (won.len(), lost[0].error()),
        (1, (403, "invalid, expired or used pairing code"))
    );

    let paired = won[0].json();
    assert!(is_hex(&paired["id"], 8) && is_hex(&paired["bearer"], 64));
    assert_eq!(
        [
            &paired["name"],
            &paired["server_id"],
            &paired["server_name"]
        ],
        ["device", "3fa94c0e7b12d865", "build-box"]
    );
    let info = Phone::new(&stranger.addr, paired["bearer"].as_str().unwrap())
        .get("/info")
        .await
        .json();
    assert_eq!(
        (&info["server_id"], &info["version"]),
        (&paired["server_id"], &json!(11))
    );
    assert!(
        info["features"]
            .as_array()
            .unwrap()
            .contains(&json!("answer"))
    );
}

#[tokio::test]
async fn a_typed_code_may_have_capitals_and_spaces_and_a_name_loses_its_escapes() {
    let bridge = TestBridge::start().await;
    let typed = format!(" {} ", code(&bridge).await.as_str().unwrap().to_uppercase());
    let body = json!({ "code": typed, "device_name": "Tablet\u{1b}[2J", "fcm_token": null });
    assert_eq!(
        bridge.phone.post("/pair", body).await.json()["name"],
        "Tablet [2J"
    );
}

#[tokio::test]
async fn a_refused_request_does_not_use_the_code_up() {
    let bridge = TestBridge::start().await;
    let code = code(&bridge).await;
    let long = bridge
        .phone
        .post(
            "/pair",
            json!({ "code": code, "device_name": "n".repeat(201) }),
        )
        .await;
    assert_eq!(long.error(), (400, "device_name is over 200 characters"));
    assert_eq!(
        bridge
            .phone
            .post("/pair", json!({ "code": code }))
            .await
            .status,
        200
    );
}

#[tokio::test]
async fn guessing_is_cut_off_until_the_operator_pairs_again() {
    let bridge = TestBridge::start().await;
    let right = code(&bridge).await;
    for _ in 0..10 {
        assert_eq!(
            bridge
                .phone
                .post("/pair", json!({ "code": "not-hex!" }))
                .await
                .status,
            403
        );
    }
    assert_eq!(
        bridge
            .phone
            .post("/pair", json!({ "code": right }))
            .await
            .status,
        429
    );
    assert_eq!(
        bridge
            .phone
            .post("/pair", json!({ "code": code(&bridge).await }))
            .await
            .status,
        200
    );
}

#[tokio::test]
async fn a_token_is_taken_from_the_header_or_else_the_query() {
    let bridge = TestBridge::start().await;
    let (token, anonymous) = (&bridge.phone.token, Phone::new(&bridge.phone.addr, ""));
    let in_query = format!("/info?token={token}");
    assert_eq!(anonymous.get(&in_query).await.status, 200);
    assert_eq!(bridge.admin.get("/info").await.status, 200);
    for header in [
        "Bearer wrong".to_owned(),
        format!("bearer {token}"),
        "Bearer ".to_owned(),
    ] {
        assert_eq!(
            anonymous
                .request("GET", &in_query, &[("authorization", &header)], "")
                .await
                .error(),
            (401, "unauthorized")
        );
    }
}

#[tokio::test]
async fn a_device_is_no_admin() {
    let bridge = TestBridge::start().await;
    assert_eq!(
        bridge.phone.get("/admin/devices").await.error(),
        (401, "unauthorized")
    );
    for path in ["/admin/pairing", "/admin/devices/revoke"] {
        assert_eq!(
            bridge
                .phone
                .post(path, json!({ "id": bridge.phone.id }))
                .await
                .error(),
            (401, "unauthorized")
        );
    }
}

#[tokio::test]
async fn no_bearer_is_listed_or_stored_even_for_a_retry() {
    let mut bridge = TestBridge::start().await;
    let body = json!({ "code": code(&bridge).await, "device_name": "Tablet" }).to_string();
    let pair = async |addr: &str| {
        Phone::new(addr, "")
            .request("POST", "/pair", &[("idempotency-key", "k")], body.clone())
            .await
            .json()
    };
    let paired = pair(&bridge.phone.addr).await;
    bridge.restart().await;
    assert_eq!(pair(&bridge.phone.addr).await, paired);

    let listed = bridge.admin.get("/admin/devices").await;
    assert_eq!(
        listed.json()["devices"]
            .as_array()
            .unwrap()
            .iter()
            .map(|d| &d["name"])
            .collect::<Vec<_>>(),
        ["Tablet", "Test phone"]
    );
    let files = std::fs::read_dir(bridge.home.path().join(".gothalo")).unwrap();
    let stored: Vec<u8> = files
        .flat_map(|file| std::fs::read(file.unwrap().path()).unwrap())
        .collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("Tablet"));
    for bearer in [paired["bearer"].as_str().unwrap(), &bridge.phone.token] {
        assert!(!stored.contains(bearer) && !listed.text.contains(bearer));
    }
}

#[tokio::test]
async fn revoking_ends_the_token_and_its_sockets_for_good() {
    let mut bridge = TestBridge::start().await;
    let mut events = bridge.phone.events().await;
    let revoke = json!({ "id": bridge.phone.id });
    assert_eq!(
        bridge
            .admin
            .post("/admin/devices/revoke", revoke.clone())
            .await
            .json(),
        json!({ "revoked": true, "name": "Test phone" })
    );
    assert_eq!(
        events.closed().await,
        (1008, "this device was revoked".into())
    );
    drop(events);
    assert_eq!(bridge.phone.get("/info").await.status, 401);
    assert_eq!(
        bridge
            .admin
            .post("/admin/devices/revoke", revoke)
            .await
            .error(),
        (404, "no such device")
    );
    bridge.restart().await;
    assert_eq!(bridge.phone.get("/info").await.status, 401);
}
