//! The commands inside Claude Code that are of use away from the desk.
//!
//! Nothing on disk lists them, so a test looks each one up in the real program's menu.

use gothalo_core::machine::{CommandSource, SlashCommand};

/// Name, argument hint and description, by name.
const BUILT_IN: &[(&str, Option<&str>, &str)] = &[
    (
        "clear",
        None,
        "Forget this conversation and begin a new one",
    ),
    (
        "compact",
        Some("[instructions]"),
        "Shrink the conversation to a summary",
    ),
    ("config", None, "Change settings"),
    ("context", None, "See how full the context window is"),
    ("cost", None, "See what this session has cost"),
    ("export", None, "Save the conversation as a file"),
    ("help", None, "List commands and shortcuts"),
    ("hooks", None, "See which hooks are set up"),
    ("init", None, "Write a CLAUDE.md for this project"),
    ("mcp", None, "See and manage MCP servers"),
    (
        "memory",
        None,
        "Edit what Claude remembers between sessions",
    ),
    ("model", Some("[model]"), "Switch to another model"),
    (
        "permissions",
        None,
        "Choose which tools may run without asking",
    ),
    ("plan", None, "Plan before changing anything"),
    ("resume", None, "Go back to an earlier conversation"),
    (
        "review",
        Some("[pr]"),
        "Review the changes, or a pull request",
    ),
    (
        "rewind",
        None,
        "Undo code or conversation back to an earlier point",
    ),
    ("status", None, "See the version, account and model"),
    ("tasks", None, "See what is running in the background"),
    ("usage", None, "See how much of the plan is used"),
];

pub(super) fn all() -> impl Iterator<Item = SlashCommand> {
    BUILT_IN
        .iter()
        .map(|&(name, hint, description)| SlashCommand {
            name: name.to_owned(),
            description: Some(description.to_owned()),
            argument_hint: hint.map(str::to_owned),
            source: CommandSource::Builtin,
            scope: None,
            plugin: None,
        })
}
