//! Installing the hooks through which agents report. The hooks themselves differ between the
//! servers, so these tests pin only what happens to the user's files.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::harness::{Session, has};

const SETTINGS: &str = ".claude/settings.json";

/// Each agent, with the directory whose presence says that it is installed.
const AGENTS: [(&str, &str); 5] = [
    ("claude", ".claude"),
    ("codex", ".codex"),
    ("opencode", ".config/opencode"),
    ("hermes", ".hermes"),
    ("pi", ".pi/agent"),
];

/// The bytes in all files under a directory.
fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| size(&entry.unwrap().path())).sum(),
        Err(_) => path.metadata().unwrap().len(),
    }
}

#[test]
fn each_agents_hook_is_installed_once_and_removed_again() {
    let s = Session::empty();
    for (agent, directory) in AGENTS {
        let directory = s.home.join(directory);
        let target = json!({"target": agent});
        s.refuses(
            "integration.install",
            target.clone(),
            "integration_install_failed",
        );
        assert!(!directory.exists());

        fs::create_dir_all(&directory).unwrap();
        let installed = json!({"type": "integration_install", "target": agent});
        let result = s.check("integration.install", target.clone(), installed);
        assert_ne!(result["details"]["messages"], json!([]));
        let with_hook = size(&directory);
        s.call("integration.install", target.clone());
        assert_eq!(size(&directory), with_hook, "{agent}");

        let removed = json!({"type": "integration_uninstall", "target": agent});
        s.check("integration.uninstall", target.clone(), removed.clone());
        assert!(size(&directory) < with_hook, "{agent}");
        s.check("integration.uninstall", target, removed);
    }
}

#[test]
fn the_users_own_settings_and_hooks_survive() {
    let s = Session::empty();
    let own = json!({"matcher": "startup", "hooks": [{"type": "command", "command": "echo hi"}]});
    let before = json!({"model": "opus", "hooks": {"SessionStart": [own]}});
    s.write(SETTINGS, &format!("{before:#}\n"));
    let settings = || serde_json::from_str::<Value>(&s.file(SETTINGS)).unwrap();

    s.call("integration.install", json!({"target": "claude"}));
    let added = json!({"hooks": [{"type": "command"}]});
    has(
        &settings(),
        json!({"model": "opus", "hooks": {"SessionStart": [own, added]}}),
    );
    s.call("integration.uninstall", json!({"target": "claude"}));
    assert_eq!(settings(), before);
}

#[test]
fn settings_that_do_not_parse_are_left_alone() {
    let s = Session::empty();
    s.write(SETTINGS, "{not json");
    let target = json!({"target": "claude"});
    s.refuses(
        "integration.install",
        target.clone(),
        "integration_install_failed",
    );
    s.refuses(
        "integration.uninstall",
        target,
        "integration_uninstall_failed",
    );
    assert_eq!(s.file(SETTINGS), "{not json");
}
