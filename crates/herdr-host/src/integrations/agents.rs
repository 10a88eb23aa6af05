//! The agents that have a hook, where each keeps its settings, and what installing puts there.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{
    Goal, codex,
    files::{Plan, Refusal},
    json, yaml,
};
use crate::{HostConfig, state::quote};

/// What our files and entries are called. Herdr's own have other names, and are left alone.
pub(super) const NAME: &str = "herdr-host-report";
/// When an agent gives up on the hook. The reporter gives up on the host well before.
pub(super) const HOOK_SECONDS: u64 = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Agent {
    Claude,
    Codex,
    OpenCode,
    Hermes,
    Pi,
}

/// What a script tells. A state from a hook outranks the screen, so it takes an install.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Session,
    SessionAndState,
}

impl Agent {
    pub(super) const ALL: [Self; 5] = [
        Self::Claude,
        Self::Codex,
        Self::OpenCode,
        Self::Hermes,
        Self::Pi,
    ];

    pub(super) fn named(kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.kind() == kind)
    }

    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
            Self::Hermes => "hermes",
            Self::Pi => "pi",
        }
    }

    /// The directory of the agent's settings.
    pub(super) fn directory(self, config: &HostConfig) -> Option<PathBuf> {
        let (variable, usual) = match self {
            Self::Claude => ("CLAUDE_CONFIG_DIR", ".claude"),
            Self::Codex => ("CODEX_HOME", ".codex"),
            Self::OpenCode => ("XDG_CONFIG_HOME", ".config"),
            Self::Hermes => ("HERMES_HOME", ".hermes"),
            Self::Pi => ("PI_CODING_AGENT_DIR", ".pi/agent"),
        };
        let Some(chosen) = config.var(variable).map(Path::new) else {
            return Some(self.within(config.home()?.join(usual)));
        };
        let chosen = match chosen.strip_prefix("~") {
            Ok(rest) => config.home()?.join(rest),
            Err(_) => chosen.to_owned(),
        };
        // Codex resolves links in its variable, and names trusted hooks by the result.
        Some(self.within(chosen.canonicalize().unwrap_or(chosen)))
    }

    fn within(self, dir: PathBuf) -> PathBuf {
        if self == Self::OpenCode {
            dir.join("opencode")
        } else {
            dir
        }
    }

    /// The reporter's command for this agent.
    fn reporter(self, config: &HostConfig) -> Option<Vec<&str>> {
        let words = config.reporter.as_ref()?.iter().map(|word| word.to_str());
        words.chain([Some(self.kind())]).collect::<Option<Vec<_>>>()
    }

    /// The reporter as a line for a shell, silent and successful even when the program has gone.
    pub(super) fn command(self, config: &HostConfig) -> Option<String> {
        let words: Vec<_> = self.reporter(config)?.into_iter().map(quote).collect();
        Some(format!(
            "{} >/dev/null 2>&1 || true # {NAME}",
            words.join(" ")
        ))
    }

    /// The code that runs inside the agent, for those that have no command hooks.
    pub(super) fn script(self, config: &HostConfig, scope: Scope) -> Option<String> {
        let (reporter, state) = (
            json!(self.reporter(config)?),
            scope == Scope::SessionAndState,
        );
        let notice = "Written by the terminal host, which replaces and removes it. Do not edit.";
        let body = match self {
            Self::Claude | Self::Codex => return None,
            Self::Hermes => {
                let body = include_str!("hooks/hermes.py");
                return Some(format!(
                    "# {notice}\n{body}\n\nREPORTER: list[str] = {reporter}\n"
                ));
            }
            Self::OpenCode => include_str!("hooks/opencode.js"),
            Self::Pi => include_str!("hooks/pi.js"),
        };
        let send = include_str!("hooks/send.js");
        Some(format!(
            "// {notice}\nconst REPORTER = {reporter};\nconst WITH_STATE = {state};\n{send}\n{body}"
        ))
    }

    /// The changes to the user's files that would reach `goal`.
    pub(super) fn plan(self, config: &HostConfig, goal: Goal) -> Result<Plan, Refusal> {
        let (kind, mut plan) = (self.kind(), Plan::default());
        let dir = self.directory(config).filter(|dir| dir.is_absolute());
        let dir =
            dir.ok_or_else(|| Refusal(format!("HOME does not say where {kind}'s settings are")))?;
        let command = self.command(config).filter(|_| goal == Goal::Present);
        if goal == Goal::Present && !dir.is_dir() {
            return Err(Refusal(format!(
                "{} is not there; run {kind} once first",
                dir.display()
            )));
        }
        if goal == Goal::Present && command.is_none() {
            return Err(Refusal("this host has no reporter for hooks to run".into()));
        }
        let script = self
            .script(config, Scope::SessionAndState)
            .unwrap_or_default();
        let package = dir.join("plugins").join(NAME);
        match self {
            Self::Claude => plan.edit(dir.join("settings.json"), json::BLANK, |text| {
                set_hook(text, command.as_deref())
            })?,
            Self::Codex => return codex::plan(&dir, command.as_deref()),
            Self::OpenCode => {
                // OpenCode 2 finds the directory by itself, and OpenCode 1 needs the entry.
                plan.own(package.join("tui.js"), script, goal)?;
                let entry = json!(format!("./plugins/{NAME}/tui.js"));
                plan.edit(dir.join("tui.jsonc"), json::BLANK, |text| {
                    json::set(text, &["plugin"], command.and(Some(&entry)), &|other| {
                        *other == entry
                    })
                })?;
            }
            Self::Hermes => {
                let about = "Tells the terminal host which session its pane shows";
                let manifest = format!("name: {NAME}\nversion: \"1\"\ndescription: {about}\n");
                plan.own(package.join("__init__.py"), script, goal)?;
                plan.own(package.join("plugin.yaml"), manifest, goal)?;
                plan.edit(dir.join("config.yaml"), "", |text| {
                    yaml::set_enabled(text, goal)
                })?;
            }
            Self::Pi => plan.own(dir.join(format!("extensions/{NAME}.js")), script, goal)?,
        }
        Ok(plan)
    }
}

/// Claude Code and Codex have the same form of hooks. With no matcher, ours runs at every start,
/// clear, resume and compaction.
pub(super) fn set_hook(text: &str, command: Option<&str>) -> Result<String, Refusal> {
    json::strict(text)?;
    let group = command.map(|command| {
        json!({"hooks": [{"type": "command", "command": command, "timeout": HOOK_SECONDS}]})
    });
    json::set(
        text,
        &["hooks", "SessionStart"],
        group.as_ref(),
        &is_our_hook,
    )
}

/// A group to which the user has added a hook has become theirs.
pub(super) fn is_our_hook(group: &Value) -> bool {
    let command = group["hooks"][0]["command"].as_str();
    group["hooks"][1].is_null() && command.is_some_and(|command| command.ends_with(NAME))
}
