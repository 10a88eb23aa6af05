//! `/usage`, on a provider that listens on loopback. How figures age is tested in `gothalo-core`.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use futures_util::future::join_all;
use gothalo_system::ClaudeQuota;
use gothalo_testkit::TestBridge;
use http::{HeaderMap, StatusCode};
use parking_lot::Mutex;
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

const TOKEN: &str = "made-up-access-token";

/// A bridge, and a provider that gives one answer to a request that is in order.
struct Account {
    bridge: TestBridge,
    answer: Arc<Mutex<(u16, String)>>,
    requests: Arc<Mutex<usize>>,
    _provider: AbortOnDropHandle<()>,
}

impl Account {
    async fn open(settings: &'static str) -> Self {
        let (answer, requests) = (
            Arc::<Mutex<(u16, String)>>::default(),
            Arc::new(Mutex::new(0)),
        );
        let (given, counted) = (answer.clone(), requests.clone());
        let usage = get(async move |headers: HeaderMap| {
            *counted.lock() += 1;
            assert_eq!(headers["authorization"], format!("Bearer {TOKEN}"));
            assert_eq!(headers["anthropic-beta"], "oauth-2025-04-20");
            let (status, body) = given.lock().clone();
            (
                StatusCode::from_u16(status).unwrap(),
                [("retry-after", "600")],
                body,
            )
        });
        let (address, _provider) =
            super::serve("127.0.0.1", Router::new().route("/usage", usage)).await;
        let bridge = TestBridge::start_with(move |config, home| {
            let mut env = home.env.clone();
            if !settings.is_empty() {
                env.set("CLAUDE_CONFIG_DIR", home.path().join(settings));
            }
            let (outbound, url) = (
                config.outbound.clone().unwrap(),
                format!("http://{address}/usage"),
            );
            config.machine.quota = Some(Arc::new(ClaudeQuota::new(&env, outbound, url)));
        })
        .await;
        Self {
            bridge,
            answer,
            requests,
            _provider,
        }
    }

    fn sign_in(&self, settings: &str) {
        let stored =
            json!({ "claudeAiOauth": { "accessToken": TOKEN, "subscriptionType": "max" } });
        self.bridge
            .home
            .write(&format!("{settings}/.credentials.json"), stored.to_string());
    }
}

#[tokio::test]
async fn many_callers_share_one_request_once_there_is_a_credential() {
    let account = Account::open("work").await;
    let phone = &account.bridge.phone;
    account.sign_in(".claude");
    let reply = phone.get("/usage").await.json();
    assert_eq!(
        (&reply["claude"]["available"], *account.requests.lock()),
        (&json!(false), 0)
    );

    account.sign_in("work");
    let five_hour = json!({ "utilization": 23.0, "resets_at": "2026-08-10T15:00:00.5+00:00" });
    let answer = json!({
        "five_hour": five_hour, "seven_day": { "utilization": 104, "resets_at": null },
        "seven_day_opus": null, "extra_usage": { "echo": TOKEN },
    });
    *account.answer.lock() = (200, answer.to_string());
    let replies = join_all((0..20).map(|_| phone.get("/usage"))).await;
    assert_eq!(
        replies[0].json()["claude"],
        json!({ "available": true, "subscription_type": "max", "five_hour": five_hour, "seven_day": { "utilization": 100.0 } })
    );
    assert!(replies.iter().all(|reply| reply.text == replies[0].text));
    assert_eq!(*account.requests.lock(), 1);
}

#[tokio::test]
async fn a_failure_is_named_without_the_providers_words() {
    let mut account = Account::open("").await;
    account.sign_in(".claude");
    let cases = [
        (401, "Claude Code's sign-in has expired"),
        (403, "Claude Code's sign-in has expired"),
        (429, "rate-limited by the provider"),
        (302, "the provider answered HTTP 302"),
        (200, "the provider sent bad JSON"),
    ];
    for (status, reason) in cases {
        *account.answer.lock() = (status, format!("about {TOKEN}"));
        let reply = account.bridge.phone.get("/usage").await.json();
        assert_eq!(
            reply["claude"],
            json!({ "available": false, "reason": reason })
        );
        account.bridge.restart().await;
    }
}
