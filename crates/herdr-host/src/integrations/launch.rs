//! Hooks for one run of an agent, by flag or variable. Their files lie in the host's own directory.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};

use super::{
    Goal,
    agents::{Agent, NAME, Scope, set_hook},
    codex,
    files::{Plan, read},
    json,
};
use crate::HostConfig;

/// pi knows these only as its first argument, and none of them starts a session.
const PI_COMMANDS: [&str; 6] = ["config", "install", "list", "remove", "uninstall", "update"];

/// The command of an agent that is about to start, and the variables added to its environment.
pub(crate) struct AgentCommand {
    pub(crate) argv: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
}

/// Adds what makes an agent of this kind report its session. It runs on the writer, so it must be
/// quick. `agent.start` types the result into a shell, so it must be short and on one line.
pub(crate) fn instrument(
    config: &HostConfig,
    kind: &str,
    mut command: AgentCommand,
) -> AgentCommand {
    // An agent without its hook is better than one that does not start.
    if Agent::named(kind)
        .and_then(|agent| add_hook(config, agent, &mut command))
        .is_none()
    {
        tracing::debug!(kind, "the agent starts without a hook");
    }
    command
}

fn add_hook(config: &HostConfig, agent: Agent, command: &mut AgentCommand) -> Option<()> {
    let dir = config.state_dir.as_ref()?.join("hooks").join(agent.kind());
    let dir = dir.to_str()?;
    let keep = |name: &str, text: String| {
        let (mut plan, path) = (Plan::default(), format!("{dir}/{name}"));
        let kept = plan
            .own(path.clone().into(), text, Goal::Present)
            .and_then(|()| plan.apply());
        kept.inspect_err(|why| tracing::warn!(why = why.0, "cannot write a hook"))
            .ok()?;
        Some(path)
    };
    let has = |start: &str| command.argv.iter().any(|word| word.starts_with(start));
    let var = |name: &str| {
        let inherited = || config.var(name)?.to_str().map(str::to_owned);
        command.env.get(name).cloned().or_else(inherited)
    };
    // The program may follow an interpreter, whose own flags these are not.
    let is_program = |word: &String| {
        Path::new(word)
            .file_stem()
            .is_some_and(|name| name == agent.kind())
    };
    let after_program = command
        .argv
        .iter()
        .position(is_program)
        .map(|index| index + 1);
    let script = || agent.script(config, Scope::Session);

    let (mut flags, mut env) = (Vec::new(), Vec::new());
    match agent {
        // The command of an earlier run is being used again.
        _ if command.argv.iter().any(|word| word.contains(dir)) => {}
        Agent::Claude => {
            let hooks = set_hook(json::BLANK, Some(&agent.command(config)?)).ok()?;
            let file = keep("hooks/hooks.json", hooks)?;
            // Only the last `--settings` counts, while plugins add up but may be forbidden.
            flags.push(if has("--settings") {
                keep(
                    ".claude-plugin/plugin.json",
                    json!({"name": NAME}).to_string(),
                )?;
                format!("--plugin-dir={dir}")
            } else {
                format!("--settings={file}")
            });
        }
        Agent::Codex if has("hooks.SessionStart") || has("hooks.state") || has("hooks=") => {}
        Agent::Codex => flags = codex::flags(&agent.command(config)?),
        Agent::OpenCode => {
            let file = keep("tui.js", script()?)?;
            if var("OPENCODE_TUI_CONFIG").is_none() {
                let settings = json!({"plugin": [file]}).to_string();
                env.push(("OPENCODE_TUI_CONFIG", keep("settings.json", settings)?));
            }
            if var("OPENCODE_CLI_CONFIG_CONTENT").is_none()
                && let Some(mut plugins) = opencode_2_plugins(config)
            {
                plugins.push(dir.into());
                env.push((
                    "OPENCODE_CLI_CONFIG_CONTENT",
                    json!({"plugins": plugins}).to_string(),
                ));
            }
        }
        Agent::Hermes => {
            // Hermes loads plugins only by its settings, but Python runs this file at start-up.
            let start = include_str!("hooks/hermes_start.py");
            keep("sitecustomize.py", format!("{}\n\n{start}", script()?))?;
            let path = var("PYTHONPATH").map_or(dir.to_owned(), |rest| format!("{dir}:{rest}"));
            env.push(("PYTHONPATH", path));
        }
        Agent::Pi => {
            let first = command.argv.get(after_program?);
            if first.is_none_or(|word| !PI_COMMANDS.contains(&word.as_str())) {
                flags = vec![
                    "--extension".into(),
                    keep(&format!("{NAME}.js"), script()?)?,
                ];
            }
        }
    }
    if !flags.is_empty() {
        command.argv.splice(after_program?..after_program?, flags);
    }
    command.env.extend(
        env.into_iter()
            .map(|(name, value)| (name.to_owned(), value)),
    );
    Some(())
}

/// The plugins in the user's `cli.json`, whose list the variable replaces.
fn opencode_2_plugins(config: &HostConfig) -> Option<Vec<Value>> {
    let text = read(&Agent::OpenCode.directory(config)?.join("cli.json"))
        .ok()?
        .unwrap_or_default();
    let settings = json::parse(text.trim_start_matches('\u{feff}'))
        .ok()?
        .map(Value::from);
    let plugins = settings.and_then(|settings| settings["plugins"].as_array().cloned());
    Some(plugins.unwrap_or_default())
}
