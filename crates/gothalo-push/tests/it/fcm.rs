use gothalo_core::push::{Alert, Fate, Kind, Target};
use serde_json::{Value, json};

use crate::{TOKEN, World, alert, alert_of, awkward_texts, dismiss, phone, show};

const TAG: &str = "00c0ffee00c0ffee/lab/w2:p1";

#[tokio::test]
async fn an_alert_is_the_two_halves_that_the_app_expects() {
    let world = World::new().await;
    let outcome = show(&world.fcm().await, &phone(), alert()).await;

    assert_eq!(outcome.result, Fate::Accepted);
    let mut expected = json!({
        "token": TOKEN,
        "data": {
            "type": "alert", "render": "app", "agent": "lab/w2:p1", "status": "blocked",
            "state_change_seq": "57", "server_id": "00c0ffee00c0ffee", "server_name": "desk",
            "agent_title": "Fix cache", "title": "desk · Fix cache",
            "body": "Needs you — Run it? · 1. Yes", "question": "Run it?",
            "category": "tool_approval",
            "options": r#"[{"index":1,"label":"Yes","selected":true},{"index":0,"label":"No","selected":false,"key":"esc"}]"#,
        },
        "android": {"priority": "high", "collapse_key": TAG},
        "webpush": {"headers": {"Urgency": "high", "TTL": "3600"}},
    });
    assert_eq!(world.mock.nth(TOKEN, 1).await, expected);
    expected["data"]["render"] = "os".into();
    expected["notification"] =
        json!({"title": "desk · Fix cache", "body": "Needs you — Run it? · 1. Yes"});
    expected["android"]["notification"] = json!({
        "tag": TAG, "channel_id": "gothalo_blocked",
        "notification_priority": "PRIORITY_HIGH", "default_sound": true,
    });
    assert_eq!(world.mock.nth(TOKEN, 0).await, expected);
}

#[tokio::test]
async fn each_kind_has_a_status_and_a_channel_that_the_app_knows() {
    let world = World::new().await;
    let fcm = world.fcm().await;
    let kinds = [(Kind::Done, "done"), (Kind::NeedsInput, "blocked")];
    for (n, (kind, status)) in kinds.into_iter().enumerate() {
        show(
            &fcm,
            &phone(),
            Alert {
                kind,
                ..Alert::default()
            },
        )
        .await;
        let os = world.mock.nth(TOKEN, 2 * n).await;
        assert_eq!(os["data"]["status"], status);
        assert_eq!(
            os["android"]["notification"]["channel_id"],
            format!("gothalo_{status}")
        );
        for absent in ["question", "options", "category"] {
            assert_eq!(os["data"].get(absent), None);
        }
    }
}

#[tokio::test]
async fn a_dismiss_is_one_message_that_shows_nothing() {
    let world = World::new().await;
    dismiss(&world.fcm().await, &phone()).await;

    let expected = json!({
        "token": TOKEN,
        "data": {"type": "dismiss", "agent": "lab/w2:p1", "server_id": "00c0ffee00c0ffee"},
        "android": {"priority": "high", "collapse_key": TAG},
        "webpush": {"headers": {"Urgency": "high", "TTL": "3600"}},
    });
    assert_eq!(world.mock.nth(TOKEN, 0).await, expected);
    assert_eq!(world.mock.requests(TOKEN).len(), 1);
}

#[tokio::test]
async fn any_text_is_cut_to_fit_and_keeps_the_decline_and_the_whole_tag() {
    let world = World::new().await;
    let fcm = world.fcm().await;
    for text in awkward_texts() {
        let mut alert = alert_of(&text);
        alert.subject.pane = format!("{}/w1:p1", "s".repeat(64));
        let outcome = show(&fcm, &phone(), alert.clone()).await;

        assert_eq!(
            (outcome.result, &*outcome.detail),
            (Fate::Accepted, "HTTP 200")
        );
        let app = world.mock.delivered(TOKEN).pop().unwrap().body;
        let question = app["data"]["question"].as_str().unwrap();
        assert!(question == text || text.starts_with(question.strip_suffix('…').unwrap()));
        let options: Value = app["data"]["options"].as_str().unwrap().parse().unwrap();
        assert_eq!(options[1]["key"], "esc");
        assert_eq!(app["android"]["collapse_key"], alert.subject.tag());
    }
}

#[tokio::test]
async fn the_second_half_follows_whatever_became_of_the_first() {
    let world = World::new().await;
    world.mock.script(TOKEN, 400, &[], "");
    let outcome = show(&world.fcm().await, &phone(), alert()).await;

    assert_eq!(
        outcome.detail,
        "HTTP 400; the half with the buttons: HTTP 200"
    );
    assert_eq!(world.mock.nth(TOKEN, 0).await["data"]["render"], "app");
}

#[tokio::test]
async fn a_token_is_dead_only_when_fcm_says_so_of_the_token() {
    let mut world = World::new().await;
    let fcm = world.fcm().await;
    for (status, code, why) in [
        (400, "INVALID_ARGUMENT", "Android message is too big"),
        (403, "SENDER_ID_MISMATCH", "SenderId mismatch"),
    ] {
        let body = json!({"error": {"message": why, "details": [{"errorCode": code}]}});
        world.mock.script(TOKEN, status, &[], &body.to_string());
        let outcome = dismiss(&fcm, &phone()).await;
        assert_eq!(outcome.result, Fate::Refused);
        assert_eq!(outcome.detail, format!("HTTP {status}: {why}"));
    }
    world.settings.project_id = "another-project".into();
    assert_eq!(
        dismiss(&world.fcm().await, &phone()).await.result,
        Fate::Refused
    );

    let malformed = Target::Fcm("not-a-token".into());
    assert_eq!(show(&fcm, &malformed, alert()).await.result, Fate::Gone);
    world.mock.kill(TOKEN);
    assert_eq!(show(&fcm, &phone(), alert()).await.result, Fate::Gone);
}

#[tokio::test]
async fn one_access_token_serves_until_it_is_rejected() {
    let world = World::new().await;
    let (fcm, phone) = (world.fcm().await, phone());
    tokio::join!(show(&fcm, &phone, alert()), dismiss(&fcm, &phone));
    assert_eq!(world.mock.requests("oauth").len(), 1);

    world.mock.revoke_access_tokens();
    assert_eq!(dismiss(&fcm, &phone).await.result, Fate::Accepted);
    assert_eq!(world.mock.requests("oauth").len(), 2);
}

#[tokio::test]
async fn an_access_token_in_its_last_minute_is_not_reused() {
    let world = World::new().await;
    let fcm = world.fcm().await;
    world.mock.script(
        "oauth",
        200,
        &[],
        r#"{"access_token":"brief","expires_in":59}"#,
    );
    world.mock.script(TOKEN, 200, &[], "{}");
    dismiss(&fcm, &phone()).await;
    dismiss(&fcm, &phone()).await;

    assert_eq!(world.mock.requests("oauth").len(), 2);
    assert_eq!(world.mock.requests(TOKEN).len(), 2);
}

#[tokio::test]
async fn a_dry_run_tells_what_is_wrong() {
    let mut world = World::new().await;
    let fcm = world.fcm().await;
    assert_eq!(fcm.dry_run().await, Ok(()));

    world.mock.script("gothalo-dry-run", 403, &[], "");
    assert!(fcm.dry_run().await.unwrap_err().contains("may not send"));
    world.settings.project_id = "another-project".into();
    let complaint = world.fcm().await.dry_run().await.unwrap_err();
    assert!(complaint.contains("no such project"), "{complaint}");
}
