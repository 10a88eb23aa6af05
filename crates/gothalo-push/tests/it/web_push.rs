use std::os::unix::fs::PermissionsExt;

use gothalo_core::push::{Channel, Fate, Subscription, Target};
use gothalo_push::WebPush;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::{World, alert, alert_of, awkward_texts, dismiss, show};

/// A channel, a browser subscribed to it at `origin`, and that browser's endpoint.
fn subscribed(world: &World, origin: &str) -> (WebPush, Target, String) {
    let channel = world.web_push().unwrap();
    let browser = world
        .mock
        .subscribe_at(origin, channel.public_key().unwrap());
    let endpoint = browser.endpoint.clone();
    (channel, Target::WebPush(browser), endpoint)
}

#[tokio::test]
async fn the_browser_decrypts_an_alert_and_a_dismiss_under_one_topic() {
    let world = World::new().await;
    let (channel, browser, endpoint) = subscribed(&world, &world.mock.origin());
    assert_eq!(show(&channel, &browser, alert()).await.detail, "HTTP 201");
    assert_eq!(dismiss(&channel, &browser).await.detail, "HTTP 201");

    let [shown, dismissed] = &world.mock.delivered(&endpoint)[..] else {
        panic!("two messages were sent");
    };
    let expected = json!({
        "type": "alert", "id": 7, "kind": "blocked", "agent": "lab/w2:p1", "state_change_seq": 57,
        "server_id": "00c0ffee00c0ffee", "tag": "00c0ffee00c0ffee/lab/w2:p1",
        "server_name": "desk", "agent_title": "Fix cache", "title": "desk · Fix cache",
        "body": "Needs you — Run it? · 1. Yes", "question": "Run it?", "detail": "make clean",
        "category": "tool_approval", "receipt": "secret-receipt", "token": "secret-token",
        "options": alert().options, "actions": ["allow", "decline"],
    });
    assert_eq!(shown.body, expected);
    assert_eq!(dismissed.body["type"], "dismiss");
    assert_eq!(dismissed.body["tag"], shown.body["tag"]);
    assert_eq!(dismissed.headers["topic"], shown.headers["topic"]);
    assert_eq!(
        dismissed.headers["authorization"],
        shown.headers["authorization"]
    );
}

#[tokio::test]
async fn apple_is_never_sent_a_push_that_shows_nothing() {
    let world = World::new().await;
    let (channel, iphone, endpoint) = subscribed(&world, "https://web.push.apple.com");
    assert_eq!(dismiss(&channel, &iphone).await.result, Fate::Skipped);
    assert_eq!(
        show(&channel, &iphone, alert()).await.result,
        Fate::Accepted
    );
    assert_eq!(world.mock.requests(&endpoint).len(), 1);
}

#[tokio::test]
async fn an_alert_whose_topic_is_refused_goes_without_one() {
    let world = World::new().await;
    let (channel, browser, endpoint) = subscribed(&world, &world.mock.origin());
    world
        .mock
        .script(&endpoint, 400, &[], r#"{"reason":"BadWebPushTopic"}"#);
    assert_eq!(
        show(&channel, &browser, alert()).await.result,
        Fate::Accepted
    );
    assert!(
        !world.mock.delivered(&endpoint)[0]
            .headers
            .contains_key("topic")
    );
}

#[tokio::test]
async fn any_text_is_cut_to_fit_and_a_cut_command_cannot_be_allowed() {
    let world = World::new().await;
    let (channel, browser, endpoint) = subscribed(&world, &world.mock.origin());
    for text in awkward_texts() {
        assert_eq!(
            show(&channel, &browser, alert_of(&text)).await.detail,
            "HTTP 201"
        );
        let got = world.mock.delivered(&endpoint).pop().unwrap().body;
        assert_eq!(got["actions"][0] == "allow", got["detail"] == text);
        assert_eq!(got["token"], "secret-token");
    }
}

#[tokio::test]
async fn a_subscription_is_dead_only_after_404_or_410() {
    let world = World::new().await;
    let (channel, browser, endpoint) = subscribed(&world, &world.mock.origin());
    for status in [400, 401, 403, 404, 410, 413] {
        world
            .mock
            .script(&endpoint, status, &[], &format!("no to {endpoint}\x1b"));
        let outcome = show(&channel, &browser, alert()).await;
        assert_eq!(outcome.result == Fate::Gone, matches!(status, 404 | 410));
        assert_eq!(outcome.detail, format!("HTTP {status}: no to …"));
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let world = World::new().await;
    let (channel, browser, endpoint) = subscribed(&world, &world.mock.origin());
    let elsewhere = format!("{}/elsewhere", world.mock.origin());
    world
        .mock
        .script(&endpoint, 307, &[("location", &elsewhere)], "");
    assert_eq!(
        show(&channel, &browser, alert()).await.result,
        Fate::Refused
    );
    assert_eq!(world.mock.requests("elsewhere"), []);
}

#[tokio::test]
async fn an_origin_that_is_no_longer_listed_gets_nothing() {
    let mut world = World::new().await;
    world.settings.web_push_origins.clear();
    let (channel, browser, endpoint) = subscribed(&world, &world.mock.origin());
    assert_eq!(
        show(&channel, &browser, alert()).await.result,
        Fate::Refused
    );
    assert_eq!(world.mock.requests(&endpoint), []);
}

#[tokio::test]
async fn only_https_on_a_known_or_listed_service_may_subscribe() {
    let mut world = World::new().await;
    world.settings.web_push_origins = vec![" HTTPS://Push.Example.org:443/ ".into()];
    let channel = world.web_push().unwrap();
    let keys = world.mock.subscribe("").keys;
    let admitted = |endpoint: &str| {
        let (endpoint, keys) = (endpoint.into(), keys.clone());
        channel
            .check(&Target::WebPush(Subscription { endpoint, keys }))
            .is_ok()
    };
    for good in [
        "https://fcm.googleapis.com/fcm/send/a",
        "https://updates.push.services.mozilla.com/wpush/v2/a",
        "https://WEB.push.apple.com:443/a",
        "https://wns2-par02p.notify.windows.com/w/?token=a",
        "https://push.example.org/a",
    ] {
        assert!(admitted(good), "{good}");
    }
    for bad in [
        "",
        "/a",
        "http://fcm.googleapis.com/a",
        "https://fcm.googleapis.com:8443/a",
        "https://fcm.googleapis.com.example/a",
        "https://fcm.googleapis.com@other.example/a",
        "https://other.example#.push.apple.com",
        "https://notpush.apple.com/a",
        "https://other.example:web.push.apple.com/a",
        "https://sub.push.example.org/a",
    ] {
        assert!(!admitted(bad), "{bad}");
    }

    let config = Config {
        rng_seed: RngSeed::Fixed(8030),
        failure_persistence: None,
        ..Config::default()
    };
    let lookalikes = r"https://(a\.example|web\.push\.apple\.com|[./:@#?\\]|443){1,6}";
    let only_apple = |endpoint: String| {
        if admitted(&endpoint) {
            let uri: http::Uri = endpoint.parse().unwrap();
            prop_assert!(uri.host().unwrap().ends_with(".push.apple.com"));
            prop_assert_eq!(uri.port_u16().unwrap_or(443), 443);
        }
        Ok(())
    };
    TestRunner::new(config)
        .run(&lookalikes, only_apple)
        .unwrap();
}

#[tokio::test]
async fn keys_that_cannot_be_encrypted_to_are_refused() {
    let world = World::new().await;
    let channel = world.web_push().unwrap();
    let check = |edit: fn(&mut Subscription)| {
        let mut subscription = world.mock.subscribe("");
        edit(&mut subscription);
        channel.check(&Target::WebPush(subscription))
    };
    assert!(check(|s| s.keys.auth = "++++////++++////++++/w==".into()).is_ok());
    assert!(check(|s| s.keys.auth = "AAAA".into()).is_err());
    assert!(check(|s| s.keys.p256dh = format!("B{}", "A".repeat(86))).is_err());
}

#[tokio::test]
async fn the_subject_must_be_one_that_apple_takes() {
    let mut world = World::new().await;
    for good in [
        "ops@example.org",
        "mailto: ops@example.org",
        "https://example.org/x",
    ] {
        world.settings.web_push_subject = good.into();
        let (channel, browser, _) = subscribed(&world, &world.mock.origin());
        assert_eq!(show(&channel, &browser, alert()).await.detail, "HTTP 201");
    }
    for bad in [
        "ops",
        "mailto:a@localhost",
        "a@desk.LOCAL",
        "https://127.0.0.1",
        "http://a.org",
    ] {
        world.settings.web_push_subject = bad.into();
        assert!(world.web_push().is_err(), "{bad}");
    }
}

#[tokio::test]
async fn the_key_is_private_and_a_damaged_one_is_not_replaced() {
    let world = World::new().await;
    world.web_push().unwrap();
    let path = world.home.path().join("web-push-key.der");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    world.write("web-push-key.der", "damaged");
    assert!(world.web_push().is_err());
    assert_eq!(std::fs::read(path).unwrap(), b"damaged");
}
