//! OpenCode 2's questions go through its service, mocked after what version 2.2.5 was seen to do.

use std::sync::Arc;

use axum::extract::State;
use axum::{Json, Router};
use bytes::Bytes;
use gothalo_testkit::{ReplayAgent, TestBridge};
use http::{HeaderMap, Method, StatusCode, Uri};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::{answer, send, waiting};

#[derive(Default)]
struct Service {
    directory: Value,
    fields: Value,
    /// The answer that the form got, or `"cancelled"`.
    settled: Option<Value>,
}

async fn serve(
    State(service): State<Arc<Mutex<Service>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Value>, StatusCode> {
    let mut service = service.lock();
    let settled = match (method.as_str(), uri.path()) {
        _ if headers["authorization"] != "Basic b3BlbmNvZGU6cHc=" => {
            return Err(StatusCode::UNAUTHORIZED);
        }
        ("GET", "/api/session") => {
            let session = json!({ "id": "ses_1", "location": { "directory": service.directory } });
            return Ok(Json(json!({ "data": [session] })));
        }
        ("GET", "/api/session/ses_1/form") => {
            let form = json!({ "id": "frm_1", "metadata": { "kind": "question" }, "fields": service.fields });
            let pending = service.settled.is_none().then_some(form);
            return Ok(Json(json!({ "data": Vec::from_iter(pending) })));
        }
        ("DELETE", "/api/session/ses_1/form/frm_1") => json!("cancelled"),
        ("POST", "/api/session/ses_1/form/frm_1/reply") => {
            let value = serde_json::from_slice::<Value>(&body).unwrap()["answer"]["q0"].take();
            if value.is_array() != (service.fields[0]["type"] == "multiselect") || value.is_null() {
                return Err(StatusCode::BAD_REQUEST);
            }
            value
        }
        _ => return Err(StatusCode::NOT_FOUND),
    };
    if service.settled.is_some() {
        return Err(StatusCode::CONFLICT);
    }
    service.settled = Some(settled);
    Err(StatusCode::NO_CONTENT)
}

/// OpenCode at a form that its screen does not show whole.
struct Asked {
    bridge: TestBridge,
    agent: ReplayAgent,
    card: Value,
    service: Arc<Mutex<Service>>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

fn field(kind: &str) -> Value {
    json!({
        "key": "q0", "title": "Database", "description": "Which database?", "type": kind, "custom": true,
        "options": [{ "value": "lite", "label": "SQLite", "description": "One file" }, { "value": "Postgres" }],
    })
}

impl Asked {
    async fn new(fields: Value) -> Self {
        let bridge = TestBridge::start().await;
        let service = Arc::new(Mutex::new(Service {
            directory: json!(bridge.home.path()),
            fields,
            settled: None,
        }));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let description = json!({ "url": url, "password": "pw" }).to_string();
        bridge
            .home
            .write(".local/state/opencode/service.json", description);
        let router = Router::new()
            .fallback(serve)
            .with_state(Arc::clone(&service));
        let server = tokio::spawn(axum::serve(listener, router).into_future());
        let (agent, card) = waiting(&bridge, "opencode", "Which datab").await;
        Self {
            bridge,
            agent,
            card,
            service,
            _server: AbortOnDropHandle::new(server),
        }
    }

    /// What the service got. No key may have been pressed for it.
    async fn settled(&self) -> Option<Value> {
        assert_eq!(self.agent.input().await, "");
        self.service.lock().settled.clone()
    }
}

#[tokio::test]
async fn the_card_shows_the_form_and_approve_leaves_it_alone() {
    let asked = Asked::new(json!([field("string")])).await;
    let blocked = &asked.card["blocked"];
    assert_eq!(
        json!([asked.card["parsed"], blocked["question"]]),
        json!([true, "Which database?"])
    );
    assert_eq!(
        blocked["options"],
        json!([
            { "index": 1, "label": "SQLite", "selected": true, "description": "One file", "meaning": "other" },
            { "index": 2, "label": "Postgres", "selected": false, "meaning": "other" },
            { "index": 0, "label": "Dismiss", "selected": false, "key": "esc", "meaning": "decline" },
        ])
    );
    let seq = asked.card["state_change_seq"].as_u64().unwrap();
    assert_eq!(
        asked.bridge.phone.approve(&asked.agent.pane, seq).await["applied"],
        false
    );
    assert_eq!(asked.settled().await, None);
}

#[tokio::test]
async fn each_kind_of_answer_reaches_the_service() {
    let cases = [
        ("string", "/answer", json!({ "option": 1 }), json!("lite")),
        (
            "string",
            "/answer",
            json!({ "text": "Redis" }),
            json!("Redis"),
        ),
        (
            "string",
            "/answer",
            json!({ "decline": true }),
            json!("cancelled"),
        ),
        (
            "multiselect",
            "/answer",
            json!({ "options": [2, 1] }),
            json!(["lite", "Postgres"]),
        ),
        (
            "string",
            "/send",
            json!({ "text": "2\n" }),
            json!("Postgres"),
        ),
        (
            "multiselect",
            "/send",
            json!({ "text": "Redis" }),
            json!(["Redis"]),
        ),
        (
            "string",
            "/send",
            json!({ "key": "esc" }),
            json!("cancelled"),
        ),
    ];
    let tries = cases.map(async |(kind, path, mut body, expected)| {
        let asked = Asked::new(json!([field(kind)])).await;
        body["pane"] = json!(asked.agent.pane);
        body["prompt_id"] = asked.card["blocked"]["prompt_id"].clone();
        let reply = asked.bridge.phone.post(path, body).await.json();
        assert!(
            reply["confirmed"] == true || reply["receipt"] == "submitted",
            "{reply}"
        );
        assert_eq!(asked.settled().await, Some(expected));
    });
    futures_util::future::join_all(tries).await;
}

#[tokio::test]
async fn a_form_that_was_answered_at_the_desk_keeps_that_answer() {
    let asked = Asked::new(json!([field("string")])).await;
    asked.service.lock().settled = Some(json!("Postgres"));
    let reply = answer(&asked.bridge, &asked.card, json!({ "option": 1 })).await;
    assert_eq!(reply["reason"], "this prompt has already been answered");
    assert_eq!(asked.settled().await, Some(json!("Postgres")));
}

#[tokio::test]
async fn a_form_of_several_questions_can_only_be_cancelled_there() {
    let asked = Asked::new(json!([field("string"), field("string")])).await;
    assert_eq!(asked.card["parsed"], false);
    assert_eq!(
        send(&asked.bridge, &asked.agent, "1\n").await.error().0,
        409
    );
    let esc = json!({ "pane": asked.agent.pane, "key": "esc" });
    asked.bridge.phone.post("/send", esc).await.json();
    assert_eq!(asked.settled().await, Some(json!("cancelled")));
}
