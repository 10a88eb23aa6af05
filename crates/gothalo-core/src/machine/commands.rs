//! What an agent takes after a slash.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use crate::transcript::Locator;
use crate::{Bridge, Result};

/// Commands in a reply. A typeahead is of no use with more.
const MAX_COMMANDS: usize = 500;

/// The slash commands of one agent.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SlashCommands {
    /// As it was asked for.
    pub pane: String,
    /// Such as `claude`. No other kind has commands.
    pub agent_kind: String,
    /// The project's, the user's, those of plugins, then the built-in ones.
    pub commands: Vec<SlashCommand>,
}

/// One slash command.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct SlashCommand {
    /// Without the slash.
    pub name: String,
    /// What it does, on one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// What may follow the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument_hint: Option<String>,
    /// What defines it.
    pub source: CommandSource,
    /// Whose it is, unless it is built in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<CommandScope>,
    /// The plugin that it came with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
}

/// What defines a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CommandSource {
    /// A Markdown file under `commands`.
    Command,
    /// A `SKILL.md` under `skills`.
    Skill,
    /// The agent itself.
    Builtin,
}

/// Whose a command is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CommandScope {
    /// The project's that the agent works in.
    Project,
    /// The user's, in every project.
    User,
}

impl Bridge {
    /// The slash commands of the agent in `pane`, read from the disk now.
    pub async fn commands(&self, pane: &str) -> Result<SlashCommands> {
        let agent = self.agent(&pane.into()).await?;
        let mut commands = Vec::new();
        if agent.kind() == "claude" {
            let cwd = agent.start_directory().map(PathBuf::from);
            let mut locator = Locator::new("claude", cwd.as_deref().unwrap_or(Path::new("")));
            locator.environment = self.locator(&agent).await.and_then(|it| it.environment);
            let settings = locator.claude_settings(&self.0.config.environment);
            commands = self
                .read_files(move |files| files.claude_commands(cwd.as_deref(), settings.as_deref()))
                .await?;
            commands.truncate(MAX_COMMANDS);
        }
        Ok(SlashCommands {
            pane: pane.to_owned(),
            agent_kind: agent.kind().to_owned(),
            commands,
        })
    }
}
