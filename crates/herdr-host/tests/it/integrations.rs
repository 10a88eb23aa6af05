//! Installing a hook into settings as people really keep them, and taking it out again.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::json;

use crate::support::TestHost;

/// An agent, its settings file, and what a person has written there.
const SETTINGS: [(&str, &str, &str); 8] = [
    (
        "claude",
        ".claude/settings.json",
        "{\n\t\"model\": \"opus\",\n\t\"env\": {\"A\": \"ü\"}\n}\n",
    ),
    (
        "claude",
        ".claude/settings.json",
        "{\"hooks\": {\"Stop\": []}, \"z\": 1.50}",
    ),
    ("claude", ".claude/settings.json", "{}\n"),
    (
        "codex",
        ".codex/config.toml",
        "# mine\nmodel = \"o3\"  # fast\n\n[tui]\nanimations = false\n",
    ),
    (
        "opencode",
        ".config/opencode/tui.jsonc",
        "{\n  // mine\n  \"plugin\": [\"a\", /* b */],\n}\n",
    ),
    ("hermes", ".hermes/config.yaml", "# mine\nmodel: x\n"),
    (
        "hermes",
        ".hermes/config.yaml",
        "plugins:\n  enabled:\n    - mine  # kept\nmodel: x\n",
    ),
    (
        "hermes",
        ".hermes/config.yaml",
        "plugins: {enabled: [mine]}\n",
    ),
];

async fn host() -> TestHost {
    TestHost::start_with(|config| config.reporter = Some(vec!["/usr/bin/true".into()])).await
}

async fn state(host: &TestHost, agent: &str) -> String {
    let listed = host.call("integration.list", json!({})).await;
    let mut all = listed["integrations"].as_array().expect("a list").iter();
    let found = all.find(|info| info["target"] == agent).expect("the agent");
    found["state"].as_str().expect("a state").to_owned()
}

#[tokio::test]
async fn uninstalling_gives_back_every_byte() {
    let host = host().await;
    for (agent, name, clean) in SETTINGS {
        let path = host.home.join(name);
        fs::create_dir_all(path.parent().expect("a directory")).expect("the directory");
        for written in [
            clean.to_owned(),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        ] {
            let now = || fs::read_to_string(&path).expect("the settings");
            fs::write(&path, &written).expect("the settings");

            host.call("integration.install", json!({"target": agent}))
                .await;
            assert_eq!(state(&host, agent).await, "current", "{written:?}");
            let installed = now();
            let mut kept = installed.chars();
            assert!(
                written.chars().all(|c| kept.any(|k| k == c)),
                "{written:?} became {installed:?}"
            );
            assert_ne!(installed, written);
            if written.contains('\r') {
                assert!(
                    !installed.replace("\r\n", "").contains('\n'),
                    "{installed:?}"
                );
            }

            host.call("integration.uninstall", json!({"target": agent}))
                .await;
            assert_eq!(now(), written);
            assert_eq!(state(&host, agent).await, "not_installed");
        }
    }
}

#[tokio::test]
async fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let host = host().await;
    let (real, link) = (
        host.home.join("dotfiles.json"),
        host.home.join(".claude/settings.json"),
    );
    fs::write(&real, "{}").expect("the settings");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).expect("the mode");
    fs::create_dir(host.home.join(".claude")).expect("the directory");
    symlink(&real, &link).expect("the link");

    host.call("integration.install", json!({"target": "claude"}))
        .await;
    assert!(link.is_symlink());
    assert!(
        fs::read_to_string(&real)
            .expect("the settings")
            .contains("SessionStart")
    );
    assert_eq!(
        real.metadata().expect("the file").permissions().mode() & 0o777,
        0o640
    );
}

#[tokio::test]
async fn one_broken_file_leaves_the_others_untouched_and_is_named() {
    let host = host().await;
    let directory = host.home.join(".codex");
    fs::create_dir(&directory).expect("the directory");
    fs::write(directory.join("config.toml"), "model = \n").expect("the settings");

    let mut asked = host
        .begin("integration.install", json!({"target": "codex"}))
        .await;
    let (code, message) = asked.error().await;
    assert_eq!(code, "integration_install_failed");
    assert!(message.contains("config.toml"), "{message}");
    assert_eq!(fs::read_dir(&directory).expect("the directory").count(), 1);
}
