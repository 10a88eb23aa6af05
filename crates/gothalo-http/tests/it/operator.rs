//! Health, metrics, the API's description, and smaller replies.

use std::io::Read;

use gothalo_testkit::schemas::{check_frame, check_reply};
use gothalo_testkit::{Phone, TestBridge};
use serde_json::{Value, json};

#[tokio::test]
async fn health_needs_no_token_and_says_nothing_of_the_backend() {
    let mut bridge = TestBridge::start().await;
    bridge.backend.stop().await;
    let health = Phone::new(&bridge.phone.addr, "").get("/healthz").await;
    assert_eq!(health.json(), json!({ "ok": true }));
}

#[tokio::test]
async fn metrics_count_agents_and_requests_and_name_nothing() {
    let bridge = TestBridge::start().await;
    let (_agent, _events) = (
        bridge.blocked_agent("make one").await,
        bridge.phone.events().await,
    );
    for path in [
        "/info",
        "/info?pane=secret-name",
        "/secret-name",
        "/metrics",
    ] {
        bridge.phone.get(path).await;
    }
    let metrics = bridge.admin.get("/metrics").await.text;
    for line in [
        "gothalo_sessions 1",
        "gothalo_panes 1",
        "gothalo_devices 1",
        "gothalo_websockets 1",
        r#"gothalo_agents{status="blocked"} 1"#,
        r#"gothalo_agents{status="working"} 0"#,
        r#"gothalo_http_requests_total{route="/info",status="200"} 2"#,
        r#"gothalo_http_requests_total{route="/metrics",status="401"} 1"#,
        r#"gothalo_http_requests_total{route="other",status="404"} 1"#,
        r#"gothalo_http_request_duration_seconds_count{route="/info"} 2"#,
        "# EOF",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line}\n{metrics}");
    }
    for private in ["secret-name", "w1:p1", "Test phone", &bridge.phone.token] {
        assert!(!metrics.contains(private), "{private}");
    }
}

#[tokio::test]
async fn an_unchanged_read_is_304_and_a_changed_one_is_not() {
    let bridge = TestBridge::start().await;
    let phone = &bridge.phone;
    let again = async |phone: &Phone, path, tag: &str| {
        let tags = format!("\"other\", {tag}");
        phone
            .request("GET", path, &[("if-none-match", &tags)], "")
            .await
    };
    let mut tags = Vec::new();
    for path in ["/snapshot", "/timeline"] {
        let tag = phone.get(path).await.header("etag").to_owned();
        let same = again(phone, path, &tag).await;
        assert_eq!((same.status, same.header("etag")), (304, &*tag));
        assert_eq!(same.header("cache-control"), "private, no-cache");
        assert_eq!(
            again(&Phone::new(&phone.addr, ""), path, &tag).await.status,
            401
        );
        tags.push((path, tag));
    }
    let _agent = bridge.blocked_agent("make one").await;
    for (path, tag) in tags {
        let changed = gothalo_testkit::eventually("a change", async || {
            Some(again(phone, path, &tag).await).filter(|it| it.status != 304)
        });
        assert!(changed.await.json().to_string().contains("w1:p1"));
    }
    let missing = again(phone, "/agent-state?pane=w9:p9", "*").await;
    assert_eq!((missing.status, missing.header("etag")), (404, ""));
}

#[tokio::test]
async fn a_large_read_is_gzipped_only_for_a_client_that_takes_it() {
    let bridge = TestBridge::start().await;
    let _agents = (bridge.agent("claude").await, bridge.agent("codex").await);
    let get = async |path, takes| {
        let headers = [("accept-encoding", takes)];
        bridge.phone.request("GET", path, &headers, "").await
    };
    for path in ["/snapshot", "/openapi.json"] {
        let (packed, plain) = gothalo_testkit::eventually("two of one version", async || {
            let both = (
                get(path, "br, GZIP;q=0.5").await,
                get(path, "gzip;q=0").await,
            );
            (both.0.header("etag") == both.1.header("etag")).then_some(both)
        })
        .await;
        assert_eq!(packed.header("content-encoding"), "gzip");
        assert!(
            packed
                .headers
                .get_all("vary")
                .iter()
                .any(|it| it == "Accept-Encoding")
        );
        let mut text = String::new();
        let mut unpacker = flate2::read::GzDecoder::new(&packed.bytes[..]);
        unpacker.read_to_string(&mut text).unwrap();
        assert_eq!(text, plain.text);
        assert!(packed.bytes.len() < plain.bytes.len() / 2);
    }
    assert_eq!(get("/info", "gzip").await.json()["version"], 11);
}

#[tokio::test]
async fn the_schema_of_the_snapshot_has_every_field_that_the_bridge_adds() {
    let bridge = TestBridge::start().await;
    let said = crate::transcript::said("user", "Hello", 1);
    let (agent, _) = crate::transcript::claude(&bridge, "s", &said).await;
    agent
        .show(&gothalo_testkit::screens::shell_dialog("make", 1))
        .await;
    let dated = |row: &Value| row["last_activity_ts"].is_i64();
    let row = bridge.phone.agent_when(&agent.pane, dated).await;
    let api = bridge.phone.get("/openapi.json").await.json();
    let described = &api["components"]["schemas"]["AgentRow"]["properties"];
    for field in row.as_object().unwrap().keys() {
        assert!(described.get(field).is_some(), "{field}");
    }
}

#[tokio::test]
async fn the_schemas_refuse_what_the_bridge_must_not_send() {
    let bridge = TestBridge::start().await;
    let _agent = bridge.agent("claude").await;
    let refuses =
        |check: &dyn Fn()| std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)).is_err();
    let mut reply = bridge.phone.get("/snapshot").await;
    reply.text = reply.text.replace("attention_rank", "rank");
    assert!(refuses(&|| check_reply("GET", "/snapshot", &reply)));
    for (path, frame) in [
        ("/events", json!({ "type": "heartbeat" })),
        (
            "/events",
            json!({ "source": "gothalo", "type": "pane_closed", "seq": 1, "ts": 1, "payload": {} }),
        ),
        (
            "/events",
            json!({ "source": "herdr", "type": "pane_closed", "ts": 1, "payload": { "session": "a" } }),
        ),
        (
            "/attach",
            json!({ "type": "size", "cols": "80", "rows": 24 }),
        ),
        (
            "/agent-transcript",
            json!({ "type": "entry", "live": true, "entry": {} }),
        ),
    ] {
        assert!(
            refuses(&|| check_frame(path, &frame.to_string())),
            "{frame}"
        );
    }
}
