//! OpenCode 2's service, mocked after what version 2.2.5 was seen to do.

use std::sync::Arc;

use bytes::Bytes;
use gothalo_core::outbound::{Limits, Outbound, OutboundError};
use gothalo_core::transcript::{Locator, TranscriptError};
use http::{Request, Response};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::home::{CWD, Home, agent, read_path, texts};

const URL: &str = "http://127.0.0.1:49374";

/// Answers in this process, and never opens a connection.
#[derive(Default)]
pub(super) struct MockService {
    messages: Mutex<Vec<Value>>,
    asked: Mutex<Vec<String>>,
}

#[async_trait::async_trait]
impl Outbound for MockService {
    async fn send(
        &self,
        request: Request<Bytes>,
        _: Limits,
    ) -> Result<Response<Bytes>, OutboundError> {
        let address = request.uri().to_string();
        self.asked.lock().push(address.clone());
        let path = address
            .strip_prefix(URL)
            .ok_or(OutboundError::Connect("refused".into()))?;
        let session =
            |id: &str, directory: &str| json!({"id": id, "location": {"directory": directory}});
        let (status, body) = match path.split_once('?').unwrap_or((path, "")) {
            _ if request.headers()["authorization"] != "Basic b3BlbmNvZGU6cHc=" => (401, json!({})),
            ("/api/session", _) => {
                let child = json!({"id": "child", "parentID": "s", "location": {"directory": CWD}});
                (
                    200,
                    json!({"data": [child, session("other", "/other"), session("s", CWD)]}),
                )
            }
            ("/api/session/s", _) => (200, json!({"data": session("s", CWD)})),
            ("/api/session/other", _) => (200, json!({"data": session("other", "/other")})),
            ("/api/session/s/message", query) => self
                .page(query)
                .map_or((400, json!({})), |page| (200, page)),
            _ => (404, json!({})),
        };
        Ok(Response::builder()
            .status(status)
            .body(body.to_string().into())
            .unwrap())
    }
}

impl MockService {
    /// A cursor cannot be combined with an order, and every page but an empty one has a cursor.
    fn page(&self, query: &str) -> Option<Value> {
        let (order, after, limit) = match query.split(['=', '&']).collect::<Vec<_>>()[..] {
            ["order", order] => (order, None, 20),
            ["order", order, "limit", limit] => (order, None, limit.parse().ok()?),
            ["cursor", cursor] => cursor
                .split_once("%2B")
                .map(|(order, id)| (order, Some(id), 20))?,
            _ => return None,
        };
        let mut messages = self.messages.lock().clone();
        if order == "desc" {
            messages.reverse();
        }
        let start = messages
            .iter()
            .position(|message| message["id"].as_str() == after)
            .map_or(0, |index| index + 1);
        let data: Vec<_> = messages.into_iter().skip(start).take(limit).collect();
        let next = data
            .last()
            .map(|last| format!("{order}+{}", last["id"].as_str().unwrap()));
        Some(json!({"data": data, "cursor": {"next": next}}))
    }
}

fn serve(url: &str, messages: Vec<Value>) -> Home {
    let home = Home::new();
    home.write(
        ".local/state/opencode/service.json",
        json!({"url": url, "password": "pw"}).to_string(),
    );
    *home.service.messages.lock() = messages;
    home
}

fn typed(number: u64) -> Value {
    json!({"id": format!("m{number}"), "type": "user", "text": number.to_string()})
}

#[tokio::test]
async fn the_service_gives_the_same_entries_as_its_database() {
    let home = serve(&format!("{URL}/"), Vec::new());
    let db = home.database("copy.db", "opencode/messages.sql");
    let session: String = db
        .query_row(
            "SELECT id FROM session_v2 WHERE parent_id IS NULL",
            [],
            |row| row.get(0),
        )
        .unwrap();
    let mut rows = db.prepare("SELECT json_set(data, '$.id', id, '$.type', type) FROM session_message WHERE session_id = ?1 ORDER BY seq").unwrap();
    let messages = rows
        .query_map([&session], |row| {
            Ok(row.get::<_, String>(0)?.parse::<Value>().unwrap())
        })
        .unwrap();
    home.service
        .messages
        .lock()
        .extend(messages.map(Result::unwrap));

    let stored: Vec<_> = read_path("opencode", &home.path("copy.db"), Some(&session))
        .into_iter()
        .map(Arc::new)
        .collect();
    assert_eq!(home.view(agent("opencode", "s")).await.backlog, stored);
    assert_eq!(
        home.view(Locator::new("opencode", CWD)).await.backlog,
        stored
    );
    assert!(matches!(
        home.transcripts.open(&agent("opencode", "other")).await,
        Err(TranscriptError::NotFound)
    ));
}

#[tokio::test]
async fn a_growing_message_gives_each_entry_once_and_whole() {
    let answer = |content: Value, time: Value| json!({"id": "a", "type": "assistant", "time": time, "content": content});
    let text = |text: &str| json!({"type": "text", "text": text});
    let tool = |status: &str| json!({"type": "tool", "id": "c", "name": "shell", "state": {"status": status, "input": {"command": "ls"}}});
    let home = serve(URL, vec![typed(1), answer(json!([text("Ha")]), json!({}))]);
    let mut client = home.view(agent("opencode", "s")).await;
    assert_eq!(texts(&client.backlog), ["1"]);

    home.service.messages.lock()[1] = answer(json!([text("Half"), tool("running")]), json!({}));
    assert_eq!(client.said().await, (2, "Half".into()));
    assert_eq!(client.live().await.id, "a#1#call");
    home.service.messages.lock()[1] = answer(
        json!([text("Half"), tool("completed"), text("Done")]),
        json!({"completed": 1}),
    );
    assert_eq!(client.live().await.id, "a#1#result");
    assert_eq!(client.said().await, (5, "Done".into()));
}

#[tokio::test]
async fn following_asks_only_for_the_newest_pages_until_messages_are_taken_back() {
    let home = serve(URL, (1..=100).map(typed).collect());
    let mut client = home.view(agent("opencode", "s")).await;
    home.service.asked.lock().clear();
    home.service.messages.lock().extend((101..=140).map(typed));
    for seq in 101..=140 {
        assert_eq!(client.said().await, (seq, seq.to_string()));
    }
    assert!(
        !home
            .service
            .asked
            .lock()
            .iter()
            .any(|address| address.contains("asc"))
    );

    home.service.messages.lock().splice(130.., [typed(500)]);
    assert_eq!(client.said().await, (141, "500".into()));
}

#[tokio::test]
async fn the_database_is_read_when_the_service_is_down_or_not_on_this_machine() {
    for (url, asked) in [
        ("http://127.0.0.1:1", true),
        ("http://service.invalid", false),
        ("http://127.0.0.1@service.invalid", false),
    ] {
        let home = serve(url, Vec::new());
        let db = home.database(".local/share/opencode/opencode.db", "opencode/messages.sql");
        let child: String = db
            .query_row(
                "SELECT id FROM session_v2 WHERE parent_id NOT NULL",
                [],
                |row| row.get(0),
            )
            .unwrap();
        assert_eq!(
            home.view(agent("opencode", &child))
                .await
                .backlog
                .last()
                .unwrap()
                .text,
            "The project is a small demo."
        );
        assert_eq!(!home.service.asked.lock().is_empty(), asked);
    }
}
