use gothalo_core::push::{Fate, Target};
use gothalo_push::{Ntfy, SetupError};

use crate::{World, alert, alert_of, awkward_texts, dismiss, show};

fn open(world: &World) -> Result<Option<Ntfy>, SetupError> {
    Ntfy::new(
        &world.settings,
        "https://desk.example/",
        world.mock.client(),
    )
}

#[tokio::test]
async fn an_alert_is_published_without_secrets_and_then_cleared() {
    let world = World::new().await;
    let ntfy = open(&world).unwrap().unwrap();
    show(&ntfy, &Target::Ntfy, alert()).await;
    dismiss(&ntfy, &Target::Ntfy).await;

    let shown = world.mock.nth("herd", 0).await;
    assert_eq!(shown["title"], "desk · Fix cache");
    assert_eq!(shown["message"], "Needs you — Run it? · 1. Yes");
    assert_eq!(shown["priority"], 4);
    let click = shown["click"].as_str().unwrap();
    assert!(click.starts_with("https://desk.example/?push=%7B") && click.contains("lab%2Fw2%3Ap1"));
    assert!(!format!("{:?}", world.mock.delivered("herd")).contains("secret"));
    let cleared = world.mock.nth("herd", 1).await;
    assert_eq!(cleared["event"], "message_clear");
    assert_eq!(cleared["sequence_id"], shown["sequence_id"]);
}

#[tokio::test]
async fn any_text_fits_and_stays_text() {
    let world = World::new().await;
    let ntfy = open(&world).unwrap().unwrap();
    for text in awkward_texts() {
        assert_eq!(
            show(&ntfy, &Target::Ntfy, alert_of(&text)).await.detail,
            "HTTP 200"
        );
        let got = world.mock.delivered("herd").pop().unwrap();
        assert!(text.starts_with(got.body["title"].as_str().unwrap().trim_end_matches('…')));
        assert!(!got.headers.contains_key("x-actions"));
    }
}

#[tokio::test]
async fn a_protected_topic_takes_the_token_from_the_environment() {
    let mut world = World::new().await;
    world.mock.protect_ntfy("tk_test_only");
    let outcome = show(&open(&world).unwrap().unwrap(), &Target::Ntfy, alert()).await;
    assert_eq!(
        (outcome.result, &*outcome.detail),
        (Fate::Refused, "HTTP 403: forbidden")
    );

    world.env.set("GOTHALO_NTFY_TOKEN", "tk_test_only\r\n");
    world.env.set(
        "GOTHALO_NTFY_URL",
        format!(" {}/other/ ", world.mock.origin()),
    );
    world.settings = world.settings.clone().overridden_by(&world.env);
    show(&open(&world).unwrap().unwrap(), &Target::Ntfy, alert()).await;
    assert_eq!(world.mock.delivered("other").len(), 1);
    assert!(!format!("{:?}", world.settings).contains("tk_"));
}

#[tokio::test]
async fn an_old_server_that_cannot_clear_is_not_a_failure() {
    let world = World::new().await;
    world.mock.script("herd", 404, &[], "");
    let outcome = dismiss(&open(&world).unwrap().unwrap(), &Target::Ntfy).await;
    assert_eq!(outcome.result, Fate::Skipped);
}

#[tokio::test]
async fn an_address_without_a_topic_is_refused_and_none_means_off() {
    let mut world = World::new().await;
    let origin = world.mock.origin();
    for bad in ["herd".into(), format!("{origin}/"), format!("{origin}/a.b")] {
        world.settings.ntfy_url = bad;
        assert!(open(&world).is_err());
    }
    world.settings.ntfy_url.clear();
    assert!(open(&world).unwrap().is_none());
}
