use futures_util::StreamExt;
use herdr_client::Notice;
use herdr_proto::{ErrorCode, Subscription};
use serde_json::json;

use crate::stage::{Peer, Stage, soon};

#[tokio::test]
async fn only_the_end_of_the_connection_ends_a_subscription() {
    let stage = Stage::new();
    let listener = stage.listen("api.sock");
    let server = async {
        let mut peer = Peer::accept(&listener).await;
        let request = peer.read().await;
        assert_eq!(
            request["params"],
            json!({"subscriptions": [{"type": "pane.agent_status_changed", "pane_id": "w1:p1"}]})
        );
        // The first event shares a write with the response, and must not be lost with it.
        let lines = [
            r#"{"id":"1","result":{"type":"subscription_started"}}"#,
            r#"{"event":"pane_closed","data":{"type":"pane_closed","pane_id":"a","workspace_id":"b"}}"#,
            "",
            r#"{"event":"moon_rose","data":{"phase":3}}"#,
            r#"{"event":"pane_closed","data":{"type":"pane_closed"}}"#,
            "not json",
            &"x".repeat(33 << 20),
            r#"{"event":"pane.agent_status_changed","data":{"pane_id":"a","workspace_id":"b","agent_status":"new"}}"#,
            r#"{"event":"cut sho"#,
        ];
        peer.write_bytes(lines.join("\n").as_bytes()).await;
    };
    let client = async {
        let events = stage
            .client
            .subscribe(vec![Subscription::agent_status("w1:p1".into())])
            .await;
        let names = events.unwrap().map(|notice| match notice {
            Notice::Event(event) => event.name().to_owned(),
            Notice::Unreadable(_) => "?".to_owned(),
        });
        soon(names.collect::<Vec<_>>()).await
    };
    let (names, ()) = tokio::join!(client, server);
    assert_eq!(
        names,
        [
            "pane_closed",
            "moon_rose",
            "?",
            "?",
            "?",
            "pane.agent_status_changed"
        ]
    );
}

#[tokio::test]
async fn a_refused_subscription_is_an_error_whatever_its_id() {
    let stage = Stage::new();
    let listener = stage.listen("api.sock");
    let server = async {
        let mut peer = Peer::accept(&listener).await;
        peer.read().await;
        peer.write(
            json!({"id": "1:sub:0:probe", "error": {"code": "pane_not_found", "message": "no"}}),
        )
        .await;
    };
    let (events, ()) = tokio::join!(stage.client.subscribe(Subscription::session_wide()), server);
    assert_eq!(events.unwrap_err().code(), Some(&ErrorCode::PaneNotFound));
}

#[tokio::test]
async fn dropping_the_stream_hangs_up() {
    let stage = Stage::new();
    let listener = stage.listen("api.sock");
    let (events, (_, mut peer)) = tokio::join!(
        stage.client.subscribe(Subscription::session_wide()),
        Peer::answer(&listener, json!({"type": "subscription_started"}))
    );
    drop(events.unwrap());
    assert!(peer.read().await.is_null());
}
