use std::io::{BufRead, BufReader, Read, Write};
use std::time::Duration;

use futures_util::FutureExt;
use herdr_client::{Error, ErrorKind};
use herdr_proto::{AgentWaitParams, ErrorCode, PaneId, PaneSendTextParams, call};
use serde_json::{Value, json};

use crate::stage::{Peer, Stage};

fn send_text(text: String) -> call::PaneSendText {
    call::PaneSendText(PaneSendTextParams {
        pane_id: "w1:p1".into(),
        text,
        ..Default::default()
    })
}

/// The error of a `pane.close` whose server writes these bytes and hangs up.
async fn failure(answer: &[u8]) -> Error {
    let stage = Stage::new();
    let listener = stage.listen("api.sock");
    let server = async {
        let mut peer = Peer::accept(&listener).await;
        peer.read().await;
        peer.write_bytes(answer).await;
    };
    let close = call::PaneClose(PaneId::from("w1:p1").into());
    tokio::join!(stage.client.call(close), server)
        .0
        .unwrap_err()
}

#[tokio::test]
async fn a_call_returns_its_own_reply_with_unknown_fields() {
    let stage = Stage::new();
    let listener = stage.listen("api.sock");
    let pong = json!({"type": "pong", "version": "9.0", "protocol": 99, "mood": "fine"});
    let (pong, (request, _)) = tokio::join!(
        stage.client.call(call::Ping::default()),
        Peer::answer(&listener, pong)
    );
    assert_eq!(
        (&request["method"], &request["params"]),
        (&json!("ping"), &json!({}))
    );
    let pong = pong.unwrap();
    assert_eq!((pong.protocol, &pong.extra["mood"]), (99, &json!("fine")));
}

#[tokio::test]
async fn a_raw_call_checks_nothing() {
    let stage = Stage::new();
    let listener = stage.listen("api.sock");
    let odd = json!({"type": "pong", "protocol": "many"});
    let (result, (request, _)) = tokio::join!(
        stage.client.call_raw("pane.get", json!({"pane_id": 7})),
        Peer::answer(&listener, odd.clone())
    );
    assert_eq!(request["params"], json!({"pane_id": 7}));
    assert_eq!(result.unwrap(), odd);
}

#[tokio::test]
async fn the_request_is_written_before_the_call_first_yields() {
    let stage = Stage::new();
    let listener = std::os::unix::net::UnixListener::bind(stage.client.socket()).unwrap();
    listener.set_nonblocking(true).unwrap();
    assert!(
        stage
            .client
            .call(call::Ping::default())
            .now_or_never()
            .is_none()
    );
    let mut stream = listener.accept().unwrap().0;
    stream.set_nonblocking(false).unwrap();
    let mut line = String::new();
    stream.read_to_string(&mut line).unwrap();
    assert!(
        line.ends_with("\"method\":\"ping\",\"params\":{}}\n"),
        "{line}"
    );
}

#[tokio::test]
async fn a_request_larger_than_the_socket_buffer_arrives_whole() {
    let stage = Stage::new();
    let listener = stage.listen("api.sock");
    let text = "0123456789".repeat(100_000);
    let (reply, (request, _)) = tokio::join!(
        stage.client.call(send_text(text.clone())),
        Peer::answer(&listener, json!({"type": "ok"}))
    );
    reply.unwrap();
    assert!(request["params"]["text"] == text);
}

#[tokio::test]
async fn an_error_keeps_the_code_the_session_and_the_socket() {
    let error =
        failure(b"{\"id\":\"\",\"error\":{\"code\":\"pane_not_found\",\"message\":\"gone\"}}\r\n")
            .await;
    assert_eq!(error.code(), Some(&ErrorCode::PaneNotFound));
    assert!(!error.never_sent() && !error.outcome_unknown());
    assert!(error.socket().ends_with("api.sock"));
    let socket = error.socket().display();
    assert_eq!(
        error.to_string(),
        format!("pane.close on herdr session \"lab\" ({socket}): pane_not_found: gone")
    );
}

#[tokio::test]
async fn an_unreachable_server_and_an_oversized_request_were_never_sent() {
    let stage = Stage::new();
    let missing = stage.client.call(call::Ping::default()).await.unwrap_err();
    assert!(matches!(missing.kind(), ErrorKind::Connect(_)));
    let oversized = stage
        .client
        .call(send_text("x".repeat(1 << 20)))
        .await
        .unwrap_err();
    assert!(matches!(oversized.kind(), ErrorKind::RequestTooLong(_)));
    for error in [missing, oversized] {
        assert!(error.never_sent() && !error.outcome_unknown(), "{error}");
    }
}

#[tokio::test]
async fn anything_but_a_clear_answer_leaves_the_outcome_unknown() {
    let endless = vec![b'x'; 33 << 20];
    for (answer, says) in [
        (&b""[..], "closed before an answer"),
        (b"{\"id\":\"1\",\"result\":{\"ty", "closed before an answer"),
        (b"\xff\xfe\n", "unreadable answer"),
        (b"{\"id\":\"1\"}\n", "missing field `result`"),
        (
            b"{\"result\":{\"type\":\"pane_list\",\"panes\":[1]}}\n",
            "at `panes.0`",
        ),
        (
            b"{\"result\":{\"type\":\"pane_list\",\"panes\":[]}}\n",
            "unexpected result of type \"pane_list\"",
        ),
        (
            b"{\"error\":{\"code\":\"server_unavailable\",\"message\":\"slow\"}}\n",
            "slow",
        ),
        (&endless, "over the limit"),
    ] {
        let error = failure(answer).await;
        assert!(error.to_string().contains(says), "{error}");
        assert!(error.outcome_unknown() && !error.never_sent(), "{error}");
    }
}

#[tokio::test]
async fn a_silent_server_times_out_after_the_wait_and_the_margin() {
    let stage = Stage::new();
    let listener = stage.listen("api.sock");
    let wait = AgentWaitParams {
        timeout_ms: Some(30),
        ..Default::default()
    };
    let client = stage.client.with_timeout(Duration::from_millis(20));
    let error = client.call(call::AgentWait(wait)).await.unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::Timeout(limit) if limit.as_millis() == 50),
        "{error}"
    );
    assert!(error.outcome_unknown());

    let mut peer = Peer::accept(&listener).await;
    assert_eq!(peer.read().await["method"], "agent.wait");
    assert!(
        peer.read().await.is_null(),
        "the connection is closed, which ends the server's wait"
    );
}

#[tokio::test]
async fn a_wait_without_a_timeout_outlasts_the_clients_limit() {
    let stage = Stage::new();
    let _listener = stage.listen("api.sock");
    let client = stage.client.with_timeout(Duration::from_millis(1));
    let wait = client.call(call::AgentWait::default());
    assert!(
        tokio::time::timeout(Duration::from_millis(50), wait)
            .await
            .is_err()
    );
}

#[tokio::test]
async fn a_redialling_client_sends_each_request_once_and_whole() {
    const CALLS: usize = 500;
    let stage = Stage::new();
    let listener = std::os::unix::net::UnixListener::bind(stage.client.socket()).unwrap();
    // A thread that sleeps in `accept` is what preempts a caller.
    let server = std::thread::spawn(move || {
        let mut texts = Vec::new();
        while texts.len() < CALLS {
            let (mut stream, mut line) = (listener.accept().unwrap().0, String::new());
            if BufReader::new(&stream).read_line(&mut line).unwrap() > 0 {
                let request: Value = serde_json::from_str(&line).unwrap();
                texts.push(request["params"]["text"].clone());
                stream
                    .write_all(b"{\"result\":{\"type\":\"ok\"}}\n")
                    .unwrap();
            }
        }
        texts
    });
    let (client, texts) = (stage.client.redialling(), (0..CALLS).map(|n| n.to_string()));
    for text in texts.clone() {
        client.call(send_text(text)).await.unwrap();
    }
    assert_eq!(server.join().unwrap(), Vec::from_iter(texts));
}

#[tokio::test]
async fn only_a_reply_that_differs_from_the_last_good_one_is_a_change() {
    let stage = Stage::new();
    let (listener, mut last) = (stage.listen("api.sock"), Vec::new());
    let pong = |version| json!({"type": "pong", "version": version, "protocol": 22});
    let (wrong, mut told) = (json!({"type": "ok"}), Vec::new());
    for reply in [
        pong("1"),
        pong("1"),
        wrong.clone(),
        wrong,
        pong("1"),
        pong("2"),
    ] {
        let asked = stage
            .client
            .call_for_change(call::Ping::default(), &mut last);
        let (reply, _) = tokio::join!(asked, Peer::answer(&listener, reply));
        told.push(match reply {
            Ok(Some(pong)) => pong.version,
            Ok(None) => "same".to_owned(),
            Err(_) => "error".to_owned(),
        });
    }
    assert_eq!(told, ["1", "same", "error", "error", "same", "2"]);
}
