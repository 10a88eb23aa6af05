//! Walks every route. The router is built from the table that `/openapi.json` lists, so a new route
//! is held to the strictest rule until it is named here.

use gothalo_testkit::{Phone, TestBridge};
use serde_json::json;

use super::{audit, watcher};

/// What needs no token, since it holds no data or checks a secret of its own.
const OPEN: [&str; 6] = [
    "/pair",
    "/healthz",
    "/openapi.json",
    "/firebase-config",
    "/alerts/receipt",
    "/alerts/answer",
];
/// The POSTs that change only the calling device's own pairing and alerts.
const OWN: [&str; 6] = [
    "/unpair",
    "/register-token",
    "/webpush/subscribe",
    "/webpush/unsubscribe",
    "/alerts/rules",
    "/alerts/ack",
];
const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/// The method and path of each route that needs a token.
async fn guarded(bridge: &TestBridge) -> Vec<(String, String)> {
    let stranger = Phone::new(&bridge.phone.addr, "");
    let api = stranger.get("/openapi.json").await.json();
    let paths = api["paths"].as_object().unwrap().iter();
    let routes: Vec<_> = paths
        .filter(|(path, _)| !OPEN.contains(&path.as_str()))
        .flat_map(|(path, methods)| {
            let methods = methods.as_object().unwrap().keys();
            methods.map(|method| (method.to_uppercase(), path.clone()))
        })
        .collect();
    assert!(routes.len() > 40, "{routes:?}");
    routes
}

fn is_admins(path: &str) -> bool {
    path.starts_with("/admin/") || path == "/metrics"
}

async fn writes(bridge: &TestBridge) -> Vec<String> {
    let posts = guarded(bridge).await.into_iter().filter(|(method, path)| {
        method == "POST" && !OWN.contains(&path.as_str()) && !is_admins(path)
    });
    posts.map(|(_, path)| path).collect()
}

/// Asks a write route, with a query and a body that every one of them can read.
async fn write(phone: &Phone, path: &str, pane: &str) -> gothalo_testkit::Reply {
    let body = match path {
        "/image" => b"\x89PNG\r\n\x1a\n".to_vec(),
        "/file" => b"%PDF-1.7\n".to_vec(),
        _ => json!({
            "pane": pane, "agent": pane, "pane_id": pane, "split_from": pane, "kind": "claude",
            "prompt_id": "1", "text": "typed", "repo_root": "/nowhere", "branch": "work",
            "method": "pane.close", "params": { "pane_id": pane },
        })
        .to_string()
        .into_bytes(),
    };
    let target = format!("{path}?pane={pane}");
    phone.request("POST", &target, &[], body).await
}

#[tokio::test]
async fn every_route_refuses_no_token_a_wrong_one_and_a_revoked_one() {
    let bridge = TestBridge::start().await;
    let gone = bridge.admin.pair("Gone").await;
    gone.post("/unpair", json!({})).await.json();
    let others = ["", "wrong"].map(|token| Phone::new(&gone.addr, token));
    for (_, path) in guarded(&bridge).await {
        for phone in others.iter().chain([&gone]) {
            for method in METHODS {
                let reply = phone.request(method, &path, &[], "{}").await;
                assert_eq!(reply.error(), (401, "unauthorized"), "{method} {path}");
            }
            assert_eq!(phone.socket(&path).await.unwrap_err().0, 401, "{path}");
        }
    }
}

#[tokio::test]
async fn only_the_admin_routes_refuse_a_device() {
    let bridge = TestBridge::start().await;
    for (method, path) in guarded(&bridge).await {
        let device = bridge.admin.pair("Tablet").await;
        let status = device.request(&method, &path, &[], "{}").await.status;
        assert_eq!(status == 401, is_admins(&path), "{method} {path}");
    }
}

#[tokio::test]
async fn every_write_refuses_a_read_only_device_and_no_read_does() {
    let bridge = TestBridge::start().await;
    let (wall, agent) = (watcher(&bridge).await, bridge.agent("claude").await);
    let mut denied = Vec::new();
    for path in writes(&bridge).await {
        let reply = write(&wall, &path, agent.pane.as_str()).await;
        let refused = reply.status == 403 && reply.text.contains("this device is read-only");
        assert!(refused, "{path}: {reply:?}");
        denied.push(match &*path {
            "/herdr" => format!("Wall | herdr pane.close | {} | denied", agent.pane),
            _ => format!("Wall | {} |  | denied", &path[1..]),
        });
    }
    assert_eq!(
        audit(&bridge, &format!("?device={}", wall.id)).await[1..],
        denied
    );
    // This write answers any method.
    assert_eq!(wall.get("/testpush").await.status, 403);
    let shared = wall.post("/alerts/rules?device=ntfy", json!({})).await;
    assert_eq!(shared.error(), (403, "this device is read-only"));
    assert_eq!(agent.input().await, "");

    for (method, path) in guarded(&bridge).await {
        if method == "GET" && !is_admins(&path) {
            let reply = wall.get(&format!("{path}?pane={}", agent.pane)).await;
            assert!(!matches!(reply.status, 401 | 403), "{path}: {reply:?}");
        }
    }
    wall.post("/herdr", json!({ "method": "pane.list" }))
        .await
        .json();
    wall.post("/alerts/rules", json!({})).await.json();
    wall.post("/unpair", json!({})).await.json();
}

#[tokio::test]
async fn every_write_is_audited() {
    let bridge = TestBridge::start_with(crate::machine::add_files).await;
    for path in writes(&bridge).await {
        let reply = write(&bridge.phone, &path, "w9:p9").await;
        let last = audit(&bridge, "?limit=1").await.remove(0);
        let begins = format!("Test phone | {} ", &path[1..]);
        assert!(last.starts_with(&begins), "{path}: {last}: {reply:?}");
        let paneless = matches!(&*path, "/testpush" | "/branch-delete");
        assert!(paneless || last.contains("| w9:p9 |"), "{last}");
        assert_eq!(last.ends_with("done"), path == "/testpush", "{last}");
    }
}
