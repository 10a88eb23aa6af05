//! `/commands`. The rig compares the same rules with Claude Code itself.

use std::os::unix::fs::symlink;

use gothalo_testkit::{ReplayAgent, TestBridge};
use serde_json::{Value, json};

use super::{column, with_files};

/// The commands that are not built in.
async fn found(bridge: &TestBridge, agent: &ReplayAgent) -> Value {
    let reply = bridge
        .phone
        .get(&format!("/commands?pane={}", agent.pane))
        .await
        .json();
    let all = reply["commands"].as_array().unwrap().iter();
    all.filter(|it| it["source"] != "builtin")
        .cloned()
        .collect()
}

#[tokio::test]
async fn the_projects_commands_come_before_the_users_and_the_built_in_ones() {
    let bridge = with_files().await;
    let home = &bridge.home;
    let files = [
        ("shop/.git/HEAD", ""),
        (
            "shop/.claude/commands/db/seed.md",
            "\u{feff}---\r\ndescription: >\r\n  Fill the\r\n  tables\r\nargument-hint: [rows] [seed]\r\n---\r\n",
        ),
        (
            "shop/.claude/commands/ship.md",
            "---\ndescription: From the top\n---\n",
        ),
        ("shop/web/.claude/commands/ship.MD", "No front matter"),
        ("shop/.claude/commands/notes.txt", ""),
        ("shop/.claude/commands/press\renter.md", ""),
        (
            "shop/.claude/skills/model-only/SKILL.md",
            "---\nuser-invocable: false\n---\n",
        ),
        ("shop/.claude/skills/empty/README.md", ""),
        (
            "dotfiles/skill/SKILL.md",
            "---\nname: migrate\ndescription: \"Move: data\"\nargument-hint: <to>\n---\n",
        ),
        ("dotfiles/commands/ship.md", ""),
        (".claude/settings.json", "{}"),
    ];
    for (path, text) in files {
        home.write(path, text);
    }
    for (target, link) in [
        ("dotfiles/skill", "shop/.claude/skills/linked"),
        ("dotfiles/commands", ".claude/commands"),
    ] {
        symlink(home.path().join(target), home.path().join(link)).unwrap();
    }
    let pipe = home
        .command("mkfifo")
        .arg("dotfiles/commands/pipe.md")
        .status()
        .await;
    assert!(pipe.unwrap().success());

    let agent = ReplayAgent::start(
        &bridge.backend,
        "claude",
        Some(&home.path().join("shop/web")),
    )
    .await;
    assert_eq!(
        found(&bridge, &agent).await,
        json!([
            { "name": "db:seed", "description": "Fill the tables", "argument_hint": "[rows] [seed]", "source": "command", "scope": "project" },
            { "name": "ship", "source": "command", "scope": "project" },
            { "name": "migrate", "description": "Move: data", "argument_hint": "<to>", "source": "skill", "scope": "project" },
            { "name": "ship", "source": "command", "scope": "user" },
        ])
    );
    let asked = format!("default/{}", agent.pane);
    let reply = bridge
        .phone
        .get(&format!("/commands?pane={asked}"))
        .await
        .json();
    assert_eq!([&reply["pane"], &reply["agent_kind"]], [&*asked, "claude"]);
    assert_eq!(
        column(&reply["commands"], "name")[4..6],
        ["clear", "compact"]
    );

    let at_home = bridge.agent("claude").await;
    assert_eq!(column(&found(&bridge, &at_home).await, "scope"), ["user"]);
    let codex = bridge.agent("codex").await;
    let reply = bridge
        .phone
        .get(&format!("/commands?pane={}", codex.pane))
        .await;
    assert_eq!(reply.json()["commands"], json!([]));

    for n in 0..600 {
        home.write(&format!(".claude/commands/{n}.md"), "");
    }
    assert_eq!(column(&found(&bridge, &at_home).await, "name").len(), 500);
}

#[tokio::test]
async fn the_agents_own_settings_directory_gives_its_commands_and_plugins() {
    let bridge = with_files().await;
    let home = &bridge.home;
    let at = |path: &str| home.path().join(path);
    let plugins = json!({ "version": 2, "plugins": {
        "tools@market": [{ "scope": "user", "installPath": at("p") }],
        "off-here@market": [{ "scope": "user", "installPath": at("p") }],
        "never-on@market": [{ "scope": "user", "installPath": at("p") }],
        "elsewhere@market": [{ "scope": "project", "projectPath": at("site"), "installPath": at("p") }],
    }});
    let on = json!({ "enabledPlugins": { "tools@market": true, "off-here@market": true, "elsewhere@market": true } });
    home.write("work/plugins/installed_plugins.json", plugins.to_string());
    home.write("work/settings.json", on.to_string());
    home.write(
        "shop/.claude/settings.local.json",
        r#"{"enabledPlugins": {"off-here@market": false}}"#,
    );
    for file in [
        "p/commands/lint.md",
        "p/skills/audit/SKILL.md",
        "work/commands/mine.md",
        ".claude/commands/other.md",
    ] {
        home.write(file, "");
    }
    let pane = bridge.backend.shell(Some(&at("shop"))).await;
    bridge
        .backend
        .run(&pane, "export CLAUDE_CONFIG_DIR=$HOME/work")
        .await;
    let agent = ReplayAgent::start_in(&bridge.backend, pane, "claude").await;
    assert_eq!(
        found(&bridge, &agent).await,
        json!([
            { "name": "mine", "source": "command", "scope": "user" },
            { "name": "tools:lint", "source": "command", "scope": "user", "plugin": "tools" },
            { "name": "tools:audit", "source": "skill", "scope": "user", "plugin": "tools" },
        ])
    );
}
