//! A write with an `Idempotency-Key` acts once.

use futures_util::future::join_all;
use gothalo_testkit::screens::composer;
use gothalo_testkit::{Phone, Reply, TestBridge, eventually};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::paste;

async fn keyed(phone: &Phone, path: &str, key: &str, body: &Value) -> Reply {
    let headers = [("idempotency-key", key)];
    phone
        .request("POST", path, &headers, body.to_string())
        .await
}

#[tokio::test]
async fn retries_get_the_first_reply_even_concurrently_and_after_a_restart() {
    let mut bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    agent.chat().await;
    let message = json!({ "pane": agent.pane, "text": "Once\r" });

    let mut replies = join_all((0..10).map(|_| keyed(&bridge.phone, "/send", "k", &message))).await;
    bridge.restart().await;
    replies.push(keyed(&bridge.phone, "/send", "k", &message).await);

    assert_eq!(replies[0].json()["receipt"], "submitted");
    assert!(
        replies
            .iter()
            .all(|reply| reply.json() == replies[0].json())
    );
    assert_eq!(agent.input().await, paste("Once") + "\r");
}

#[tokio::test]
async fn a_key_belongs_to_one_request_of_one_device() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    agent.chat().await;
    let [one, two] = ["One\r", "Two\r"].map(|text| json!({ "pane": agent.pane, "text": text }));
    keyed(&bridge.phone, "/send", "k", &one).await.json();
    agent.input().await;

    assert_eq!(
        keyed(&bridge.phone, "/send", "k", &two).await.error().0,
        422
    );
    assert_eq!(
        keyed(&bridge.phone, "/agent-mode/cycle", "k", &one)
            .await
            .error()
            .0,
        422
    );
    assert_eq!(
        keyed(&bridge.phone, "/send", &"k".repeat(256), &two)
            .await
            .error()
            .0,
        400
    );
    assert_eq!(agent.input().await, "");

    let other = bridge.admin.pair("Tablet").await;
    keyed(&other, "/send", "k", &two).await.json();
    assert_eq!(agent.input().await, paste("Two") + "\r");
}

#[tokio::test]
async fn a_retried_approval_still_says_that_it_applied() {
    let bridge = TestBridge::start().await;
    let (agent, seq) = bridge.blocked_agent("touch marker.txt").await;
    let approval = json!({ "agent": agent.pane, "seq": seq });
    for _ in 0..2 {
        assert_eq!(
            keyed(&bridge.phone, "/approve", "k", &approval)
                .await
                .json()["applied"],
            true
        );
    }
    assert_eq!(agent.input().await, "1");
}

#[tokio::test]
async fn a_write_whose_client_vanished_finishes_and_is_not_repeated() {
    let bridge = TestBridge::start().await;
    let agent = bridge.agent("claude").await;
    agent.show(&composer("")).await;
    let message = json!({ "pane": agent.pane, "text": "Once\r" });
    let (phone, body) = (&bridge.phone, message.to_string());
    let request = format!(
        "POST /send HTTP/1.1\r\nHost: {}\r\nAuthorization: Bearer {}\r\nIdempotency-Key: k\r\n\
         Content-Length: {}\r\n\r\n{body}",
        phone.addr,
        phone.token,
        body.len()
    );
    let mut connection = tokio::net::TcpStream::connect(&phone.addr).await.unwrap();
    connection.write_all(request.as_bytes()).await.unwrap();
    eventually("the paste", async || {
        (agent.input().await == paste("Once")).then_some(())
    })
    .await;
    drop(connection);
    agent.on_input(|_| Some(composer("")));
    agent.show(&composer("Once")).await;

    assert_eq!(
        keyed(phone, "/send", "k", &message).await.json()["receipt"],
        "submitted"
    );
    assert_eq!(agent.input().await, "\r");
}
