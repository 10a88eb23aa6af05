//! Bad requests, and CORS.

use gothalo_testkit::{ALLOWED_ORIGIN, Phone, TestBridge};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const WRITES: [&str; 4] = ["/approve", "/answer", "/send", "/agent-mode/cycle"];

#[tokio::test]
async fn the_token_is_checked_before_the_method() {
    let bridge = TestBridge::start().await;
    let stranger = Phone::new(&bridge.phone.addr, "");
    for path in WRITES
        .into_iter()
        .chain(["/info", "/snapshot", "/agent-state", "/events"])
    {
        for method in ["GET", "POST", "DELETE", "OPTIONS"] {
            assert_eq!(
                stranger.request(method, path, &[], "").await.error(),
                (401, "unauthorized"),
                "{method} {path}"
            );
        }
    }
    assert_eq!(
        stranger.socket("/events").await.unwrap_err(),
        (401, "unauthorized".into())
    );
    for path in WRITES.into_iter().chain(["/pair"]) {
        let reply = bridge.phone.get(path).await;
        assert_eq!(
            (reply.error(), reply.header("allow")),
            ((405, "use POST"), "POST")
        );
    }
    assert_eq!(
        stranger.get("/nowhere").await.error(),
        (404, "404 page not found")
    );
}

#[tokio::test]
async fn a_malformed_body_gets_the_shape_that_is_wanted() {
    let bridge = TestBridge::start().await;
    let deep = format!(r#"{{"pane":{}"#, "[".repeat(100_000));
    let bodies: [&[u8]; 9] = [
        b"",
        b"{",
        b"{}",
        b"null",
        br#"["w1:p1", 1]"#,
        br#"{"pane":7,"agent":7,"code":7}"#,
        br#"{"pane":"","agent":"","code":""}"#,
        b"{\"pane\":\"\xff\"}",
        deep.as_bytes(),
    ];
    for path in WRITES.into_iter().chain(["/pair"]) {
        for body in bodies {
            let reply = bridge.phone.request("POST", path, &[], body.to_vec()).await;
            assert!(
                matches!(reply.error(), (400, line) if line.starts_with("want {")),
                "{path} {reply:?}"
            );
        }
    }
    for query in ["", "?pane="] {
        assert_eq!(
            bridge
                .phone
                .get(&format!("/agent-state{query}"))
                .await
                .error(),
            (400, "want ?pane=<pane_id>")
        );
    }
}

#[tokio::test]
async fn a_bom_nulls_and_unknown_fields_change_nothing() {
    let bridge = TestBridge::start().await;
    let body = "\u{feff}\r\n{\"agent\":\"w9:p9\",\"seq\":null,\"colour\":1}\r\n";
    let reply = bridge
        .phone
        .request("POST", "/approve", &[("content-type", "text/plain")], body)
        .await;
    assert_eq!(
        reply.json(),
        json!({ "ok": true, "applied": false, "reason": "no such agent" })
    );
}

#[tokio::test]
async fn an_oversized_body_is_refused_whether_or_not_its_size_is_declared() {
    let bridge = TestBridge::start().await;
    let chunk = format!("100001\r\n{}", " ".repeat(0x100001));
    for rest in [
        "Content-Length: 9000000000\r\n\r\n".to_owned(),
        format!("Transfer-Encoding: chunked\r\n\r\n{chunk}"),
    ] {
        let mut stream = TcpStream::connect(&bridge.phone.addr).await.unwrap();
        stream
            .write_all(format!("POST /pair HTTP/1.1\r\nHost: localhost\r\n{rest}").as_bytes())
            .await
            .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        assert!(
            reply.starts_with("HTTP/1.1 413") && reply.ends_with("the body is over 1 MiB\n"),
            "{reply}"
        );
    }
    let long = json!({ "pane": "w1:p1", "text": "x".repeat(256 * 1024 + 1) });
    assert_eq!(
        bridge.phone.post("/send", long).await.error(),
        (413, "text is over 256 KiB")
    );
}

#[tokio::test]
async fn an_unknown_pane_or_session_gets_each_routes_own_answer() {
    let bridge = TestBridge::start().await;
    let (phone, shell) = (&bridge.phone, bridge.backend.shell(None).await);
    for pane in ["w9:p9", shell.as_str()] {
        assert_eq!(
            phone
                .get(&format!("/agent-state?pane={pane}"))
                .await
                .error(),
            (404, "no such agent")
        );
        assert_eq!(
            phone
                .post("/agent-mode/cycle", json!({ "pane": pane }))
                .await
                .error(),
            (404, "no such agent")
        );
    }
    for pane in ["w9:p9", "lab/w1:p1", shell.as_str()] {
        assert_eq!(
            phone.approve(&pane.into(), 1).await["reason"],
            "no such agent"
        );
    }
    let sent = phone
        .post("/send", json!({ "pane": "w9:p9", "text": "x" }))
        .await;
    assert!(
        matches!(sent.error(), (502, line) if line.starts_with("herdr: pane_not_found: ")),
        "{sent:?}"
    );
    let elsewhere = (404, r#"herdr session "lab" not found"#);
    assert_eq!(
        phone
            .post("/send", json!({ "pane": "lab/w1:p1", "text": "x" }))
            .await
            .error(),
        elsewhere
    );
    assert_eq!(
        phone.get("/agent-state?pane=lab/w1:p1").await.error(),
        elsewhere
    );
    let hostile = phone
        .post(
            "/send",
            json!({ "pane": format!("a\nb{}", "c".repeat(5000)), "text": "x" }),
        )
        .await;
    assert!(hostile.error().1.chars().count() < 400);
}

#[tokio::test]
async fn only_listed_origins_may_read_replies() {
    let bridge = TestBridge::start().await;
    let browser = Phone::new(&bridge.phone.addr, "");
    let preflight = async |origin| {
        browser
            .request(
                "OPTIONS",
                "/send",
                &[
                    ("origin", origin),
                    ("access-control-request-method", "POST"),
                ],
                "",
            )
            .await
    };

    for origin in [
        ALLOWED_ORIGIN,
        "HTTPS://App.Example/",
        "https://dipeshdulal.github.io",
    ] {
        let reply = preflight(origin).await;
        assert_eq!(
            (reply.status, reply.header("access-control-allow-origin")),
            (204, origin)
        );
        assert_eq!(
            reply.header("access-control-allow-methods"),
            "GET, POST, OPTIONS"
        );
        assert_eq!(
            reply.header("access-control-allow-headers"),
            "Authorization, Content-Type, Idempotency-Key"
        );
        assert_eq!(
            (
                reply.header("access-control-max-age"),
                reply.header("access-control-allow-credentials")
            ),
            ("600", "")
        );
        assert_eq!(
            reply.headers.get_all("vary").iter().collect::<Vec<_>>(),
            ["Access-Control-Request-Headers", "Origin"]
        );
    }
    for origin in [
        "https://app.example.evil.test",
        "http://app.example",
        "null",
    ] {
        let reply = preflight(origin).await;
        assert_eq!(
            (
                reply.status,
                reply.text.as_str(),
                reply.header("access-control-allow-origin")
            ),
            (403, "", "")
        );
    }
    let refused = browser
        .request("GET", "/info", &[("origin", ALLOWED_ORIGIN)], "")
        .await;
    assert_eq!(
        (
            refused.status,
            refused.header("access-control-allow-origin")
        ),
        (401, ALLOWED_ORIGIN)
    );
    assert_eq!(browser.get("/nowhere").await.header("vary"), "Origin");
}
