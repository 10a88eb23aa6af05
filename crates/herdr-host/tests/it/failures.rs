//! Bad requests and waits that end badly. The failures that need a hold on the writer are tested
//! beside the server.

use serde_json::json;

use crate::support::{Lines, TestHost};

#[tokio::test]
async fn a_bad_request_gets_a_structured_error_with_its_id() {
    let host = TestHost::start().await;
    host.shell().await;
    let deep = "[".repeat(100_000);
    for (line, id, cause) in [
        (&b"nope"[..], "", "expected"),
        (b"\xff\xfe", "", "expected"),
        (deep.as_bytes(), "", "recursion"),
        (br#"{"id":1,"method":"ping","params":{}}"#, "", "id"),
        (
            br#"{"id":"a","method":"no.such","params":{}}"#,
            "a",
            "no.such",
        ),
        (
            br#"{"id":"a","method":"plugin.such","params":{}}"#,
            "a",
            "plugin.such",
        ),
        (
            br#"{"id":"b","method":"pane.get","params":{}}"#,
            "b",
            "pane_id",
        ),
        (
            br#"{"id":"c","method":"pane.split","params":{"direction":"up"}}"#,
            "c",
            "direction",
        ),
        (
            br#"{"id":"d","method":"pane.read","params":{"pane_id":"w1:p1","source":"all"}}"#,
            "d",
            "source",
        ),
        (
            br#"{"id":"e","method":"events.subscribe","params":{"subscriptions":[{"type":"x"}]}}"#,
            "e",
            "subscription",
        ),
    ] {
        let mut lines = Lines::connect(&host.config.socket_path).await;
        lines.write(&[line, b"\n"].concat()).await;
        let response = lines.next().await;
        assert_eq!(
            (&response["id"], &response["error"]["code"]),
            (&json!(id), &json!("invalid_request")),
            "{response}"
        );
        assert!(
            response["error"]["message"].to_string().contains(cause),
            "{response}"
        );
    }
}

#[tokio::test]
async fn a_request_is_read_up_to_one_mebibyte() {
    let host = TestHost::start().await;
    let ping = br#"{"id":"1","method":"ping","params":{}}"#;
    for (length, key) in [
        (1 << 20, "result"),
        ((1 << 20) + 1, "error"),
        (3 << 20, "error"),
    ] {
        let mut lines = Lines::connect(&host.config.socket_path).await;
        lines
            .write(&[&vec![b' '; length - ping.len()][..], ping, b"\n"].concat())
            .await;
        assert!(lines.next().await[key].is_object(), "{length}");
    }
}

#[tokio::test]
async fn a_request_may_have_a_byte_order_mark_and_crlf() {
    let host = TestHost::start().await;
    let mut lines = Lines::connect(&host.config.socket_path).await;
    lines
        .write("\r\n\u{feff}{\"id\":\"1\",\"method\":\"ping\",\"params\":{}}\r\n".as_bytes())
        .await;
    assert_eq!(lines.result().await["type"], "pong");
}

#[tokio::test]
async fn a_request_that_never_arrives_is_timed_out() {
    let host = TestHost::start().await;
    let mut lines = Lines::connect(&host.config.socket_path).await;
    lines.write(b"{\"id\":").await;
    assert_eq!(lines.error().await.0, "timeout");
    assert_eq!(lines.try_next().await, None);
}

#[tokio::test]
async fn a_wait_that_times_out_says_what_it_last_saw() {
    let host = TestHost::start().await;
    let pane = host.script("echo compiling; cat").await;
    host.sees(&pane, "compiling").await;
    host.report(&pane, "working").await;
    let idle =
        json!({"event": "pane_agent_status_changed", "pane_id": pane, "agent_status": "idle"});
    let done = json!({"type": "substring", "value": "done"});
    for (method, mut params, saw) in [
        ("agent.wait", json!({"target": pane}), "last saw working"),
        (
            "events.wait",
            json!({"match_event": idle}),
            "last saw working",
        ),
        (
            "pane.wait_for_output",
            json!({"pane_id": pane, "source": "recent", "match": done}),
            "last saw \"compiling\"",
        ),
    ] {
        params["timeout_ms"] = 20.into();
        let (code, message) = host.begin(method, params).await.error().await;
        assert!(
            code == "timeout" && message.contains(saw),
            "{code}: {message}"
        );
    }
}

#[tokio::test]
async fn the_longest_timeout_is_no_timeout() {
    let host = TestHost::start().await;
    let pane = host.shell().await;
    host.report(&pane, "working").await;
    let mut wait = host
        .begin(
            "agent.wait",
            json!({"target": pane, "timeout_ms": u64::MAX}),
        )
        .await;
    host.call("pane.list", json!({})).await;
    host.report(&pane, "blocked").await;
    assert_eq!(wait.result().await["agent"]["agent_status"], "blocked");
}
