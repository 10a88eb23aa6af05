use gothalo_core::push::Fate;
use gothalo_push::SetupError;
use gothalo_testkit::push::PROJECT;
use serde_json::json;

use crate::{TOKEN, World, dismiss, phone};

async fn source(world: &World) -> String {
    let fcm = world.discover().await.unwrap().unwrap();
    assert_eq!(dismiss(&fcm, &phone()).await.detail, "HTTP 200");
    fcm.identity().source.clone()
}

#[tokio::test]
async fn the_first_source_that_exists_wins() {
    let mut world = World::new().await;
    let (user, account) = (world.mock.authorized_user(), world.mock.service_account());
    let path = world.write(".config/gcloud/application_default_credentials.json", &user);
    assert_eq!(source(&world).await, path);
    assert_eq!(
        world.mock.delivered(TOKEN)[0].headers["x-goog-user-project"],
        PROJECT
    );

    let path = world.write("sdk/application_default_credentials.json", &user);
    world
        .env
        .set("CLOUDSDK_CONFIG", world.home.path().join("sdk"));
    assert_eq!(source(&world).await, path);

    let path = world.write("named.json", &account);
    world.env.set("GOOGLE_APPLICATION_CREDENTIALS", &path);
    assert_eq!(source(&world).await, path);

    let path = world.write("serviceAccount.json", &account);
    assert_eq!(source(&world).await, path);

    let path = world.write("own.json", &account);
    world.env.set("GOTHALO_SERVICE_ACCOUNT", &path);
    world.settings = world.settings.clone().overridden_by(&world.env);
    assert_eq!(source(&world).await, path);
}

#[tokio::test]
async fn the_metadata_service_is_asked_only_when_the_settings_say_so() {
    let mut world = World::new().await;
    assert!(world.discover().await.unwrap().is_none());
    assert_eq!(world.mock.requests("oauth"), []);

    world.settings.use_metadata_service = true;
    assert!(
        source(&world)
            .await
            .starts_with("the metadata service at 127.0.0.1:")
    );
}

#[tokio::test]
async fn a_bom_crlf_and_a_missing_type_change_nothing() {
    let world = World::new().await;
    for mut file in [world.mock.service_account(), world.mock.authorized_user()] {
        file.as_object_mut().unwrap().remove("type");
        let text = format!("\u{feff}{file:#}\n").replace('\n', "\r\n");
        let path = world.write("serviceAccount.json", text.replace("\\n", "\\r\\n"));
        assert_eq!(source(&world).await, path);
    }
}

#[tokio::test]
async fn a_bad_file_is_named_with_its_fault_and_nothing_else_is_tried() {
    let mut world = World::new().await;
    let good = world.write("good.json", world.mock.service_account());
    world.env.set("GOOGLE_APPLICATION_CREDENTIALS", good);
    let with = |key: &str, value: &str| {
        let mut file = world.mock.service_account();
        file[key] = value.into();
        file.to_string()
    };
    for (text, fault) in [
        ("{\n\n nope".into(), "line 3"),
        (
            json!({"project_info": {}}).to_string(),
            "neither a service account",
        ),
        (with("client_email", ""), "`client_email` is missing"),
        (with("private_key", "hunter2"), "PKCS#8"),
        (with("type", "external_account"), "not supported"),
        (with("token_uri", "nowhere"), "`token_uri`"),
    ] {
        let path = world.write("serviceAccount.json", text);
        let error = world.discover().await.err().unwrap().to_string();
        assert!(error.starts_with(&path) && error.contains(fault), "{error}");
        assert!(!error.contains("hunter2"));
    }
}

#[tokio::test]
async fn a_project_is_needed_and_stays_one_part_of_the_path() {
    let mut world = World::new().await;
    let mut user = world.mock.authorized_user();
    user["quota_project_id"].take();
    let path = world.write("serviceAccount.json", user);
    assert!(matches!(world.discover().await, Err(SetupError::NoProject)));

    world.settings.project_id = "a/b?c".into();
    assert!(matches!(
        world.discover().await,
        Err(SetupError::Setting { .. })
    ));
    world.settings.project_id = format!(" {PROJECT}\n");
    assert_eq!(source(&world).await, path);
}

#[tokio::test]
async fn a_revoked_login_is_reported_and_blames_no_token() {
    let world = World::new().await;
    let mut user = world.mock.authorized_user();
    user["refresh_token"] = "revoked".into();
    world.write("serviceAccount.json", user);

    let outcome = dismiss(&world.discover().await.unwrap().unwrap(), &phone()).await;
    assert_eq!(outcome.result, Fate::Refused);
    assert!(outcome.detail.contains("expired or revoked"), "{outcome:?}");
}
