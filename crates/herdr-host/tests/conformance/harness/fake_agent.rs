//! A shell script that passes for an agent, and the detector that lets our host recognise it.

use std::{fs, os::unix::fs::PermissionsExt};

use herdr_host::{Detection, Detector};
use herdr_proto::AgentStatus;
use serde_json::json;

use super::Session;

/// The agents that both servers know.
pub(crate) const KINDS: [&str; 5] = ["claude", "codex", "opencode", "hermes", "pi"];

/// Draws just enough of Claude Code's screens for Herdr's own rules. It logs its arguments to
/// `~/args` and the lines that it reads to `~/typed`.
const SCRIPT: &str = r#"#!/bin/sh
show() { printf '\033[H\033[2J'; printf '%s\n' "$@"; }
rest() { show '────────────────' '❯ ' '────────────────'; }
title() { printf '\033]0;%s\007' "$1"; }
stty -echo
printf '%s\n' "$@" > "$HOME/args"
rest
while IFS= read -r line; do
    printf '%s\n' "$line" >> "$HOME/typed"
    case $line in
        work) title '◐ Claude'; show '✻ Thinking… (1s · esc to interrupt)' ;;
        ask) title ''; show 'Bash command' 'Do you want to proceed?' '❯ 1. Yes' '  2. No' ;;
        rest | 1) title ''; rest ;;
        quit) show; stty echo; exit ;;
    esac
done
"#;

impl Session {
    /// Puts the script on the panes' `PATH` under an agent's name.
    pub(crate) fn install_agent(&self, kind: &str) {
        let path = format!("bin/{kind}");
        self.write(&path, SCRIPT);
        fs::set_permissions(self.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Runs the script as Claude Code, and waits until it is idle.
    pub(crate) fn run_claude(&self, pane: &str) {
        self.install_agent("claude");
        self.run(pane, "claude");
        self.await_line(pane, "❯");
        self.await_status(pane, "idle");
    }

    /// Waits until an agent has this status.
    #[track_caller]
    pub(crate) fn await_status(&self, target: &str, status: &str) {
        let expected = json!({"agent": {"agent_status": status}});
        self.until("agent.get", json!({"target": target}), expected);
    }
}

/// The real detector belongs to the embedding program, so the host gets one for [`SCRIPT`].
pub(super) struct ScriptDetector;

impl Detector for ScriptDetector {
    fn kinds(&self) -> Vec<String> {
        KINDS.map(String::from).to_vec()
    }

    fn identify(&self, argv: &[String]) -> Option<String> {
        let name = argv.get(1)?.rsplit('/').next()?;
        KINDS.contains(&name).then(|| name.to_owned())
    }

    fn classify(&self, _kind: &str, screen_ansi: &str) -> Detection {
        let rules = [
            ("Do you want to proceed?", AgentStatus::Blocked),
            ("esc to interrupt", AgentStatus::Working),
            ("❯", AgentStatus::Idle),
        ];
        let rule = rules.into_iter().find(|rule| screen_ansi.contains(rule.0));
        let (rule, status) = rule.map(|(text, status)| (text.to_owned(), status)).unzip();
        Detection { status, rule }
    }
}
