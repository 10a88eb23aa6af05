//! The few things worth doing to a pane now.

mod sources;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::timeout;

use super::memo::Memo;
use super::reach::{Reach, direct_url};
use crate::git::RepoState;
use crate::{Bridge, Caller, DeviceId, Error, PaneRef, Result};
use sources::Link;

/// Suggestions in a reply: one row on a phone.
const MAX_SUGGESTIONS: usize = 3;
/// Servers among them, so that one place is left for the work itself.
const MAX_SERVERS: usize = 2;
/// For the repository and for the servers. The app waits 8 s, and the rest is worth having alone.
const SOURCE_TIME: Duration = Duration::from_secs(6);

/// Links differ by device and by how it reaches this machine.
pub(super) type Cache = Memo<(PaneRef, Option<DeviceId>, Reach), Vec<Suggestion>, 6>;

/// What to offer for one pane.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Suggestions {
    /// As it was asked for.
    pub pane: String,
    /// At most three, the highest rank first.
    pub suggestions: Vec<Suggestion>,
}

/// One thing to offer.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Suggestion {
    /// Why it is offered.
    pub kind: SuggestionKind,
    /// Who carries it out.
    pub performer: Performer,
    /// The button's text.
    pub label: String,
    /// A line to go with it.
    pub detail: String,
    /// What a tap does. A client drops one that it does not know.
    pub action: Action,
    /// What the action needs.
    pub params: SuggestionParams,
    /// How much it matters.
    pub rank: u8,
}

/// Why something is offered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SuggestionKind {
    /// Git stopped in the middle of something.
    GitConflict,
    /// A server that the phone can reach.
    DevServer,
    /// There are uncommitted changes.
    GitDirty,
    /// A branch has work on it.
    CreatePr,
    /// A server that the phone cannot reach by itself.
    DevServerLocal,
    /// A shell waits in a repository.
    ShellIdle,
}

/// Who carries a suggestion out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Performer {
    /// The client.
    App,
    /// The agent. The client shows the prompt, and lets it be edited, before sending it.
    Agent,
}

/// What a tap on a suggestion does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Opens `url` in a browser.
    OpenUrl,
    /// Shows the pane's changes.
    OpenDiff,
    /// Shows `note`.
    ShowNote,
    /// Offers to start an agent in the pane.
    StartAgent,
    /// Offers to send `prompt`.
    PromptAgent,
}

/// What an action needs.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SuggestionParams {
    /// The pane, as it was asked for.
    pub pane: String,
    /// What to open. A preview's holds a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The server's own port.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<String>,
    /// An explanation for the person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// One line for the agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
}

/// An outcome that is not kept.
enum Unkept {
    /// A source failed, and these came from the rest.
    Partial(Vec<Suggestion>),
    Failed(Error),
}

impl Bridge {
    /// What is worth doing to a pane, which need not have an agent. This may open a preview.
    pub async fn suggestions(
        &self,
        asked: &str,
        caller: &Caller,
        reach: &Reach,
    ) -> Result<Suggestions> {
        let pane = PaneRef::from(asked);
        let key = (pane.clone(), caller.device().cloned(), reach.clone());
        let work = self.suggest(&pane, caller, reach);
        let mut suggestions = match self.0.machine.suggestions.get(key, work).await {
            Ok(found) | Err(Unkept::Partial(found)) => found,
            Err(Unkept::Failed(error)) => return Err(error),
        };
        for suggestion in &mut suggestions {
            asked.clone_into(&mut suggestion.params.pane);
        }
        Ok(Suggestions {
            pane: asked.to_owned(),
            suggestions,
        })
    }

    async fn suggest(
        &self,
        pane: &PaneRef,
        caller: &Caller,
        reach: &Reach,
    ) -> Result<Vec<Suggestion>, Unkept> {
        // Herdr could take an empty id for the focused pane, so the model is asked too.
        self.pane(pane).await.map_err(Unkept::Failed)?;
        let foreground = self.foreground(pane).await.map_err(Unkept::Failed)?;
        let agent = self.0.model.agent(pane);
        let directory = match &agent {
            Some(agent) => agent
                .start_directory()
                .map(PathBuf::from)
                .or(foreground.directory),
            None => foreground
                .directory
                .filter(|_| foreground.running.is_none()),
        };
        let repository = async {
            match directory.filter(|_| self.0.config.git.is_some()) {
                Some(directory) => self.repo_state(directory).await,
                None => Ok(RepoState::default()),
            }
        };
        let (repository, servers) = tokio::join!(
            timeout(SOURCE_TIME, repository),
            timeout(
                SOURCE_TIME,
                self.suggest_servers(foreground.root, caller, reach)
            )
        );
        let repository = repository.ok().and_then(Result::ok);
        let servers = servers.ok().and_then(Result::ok);
        let whole = repository.is_some() && servers.is_some();

        let mut found = servers.unwrap_or_default();
        match (repository.filter(|state| state.repo), agent) {
            (Some(state), Some(_)) => found.extend(sources::work(&state)),
            (Some(state), None) => found.push(sources::idle_shell(&state)),
            (None, _) => {}
        }
        found.sort_by_key(|suggestion| Reverse(suggestion.rank));
        found.truncate(MAX_SUGGESTIONS);
        if whole {
            Ok(found)
        } else {
            Err(Unkept::Partial(found))
        }
    }

    async fn suggest_servers(
        &self,
        shell: Option<u32>,
        caller: &Caller,
        reach: &Reach,
    ) -> Result<Vec<Suggestion>> {
        let (Some(scanner), Some(shell)) = (&self.0.machine.scanner, shell) else {
            return Ok(Vec::new());
        };
        let host = reach.link_host(&self.0.config.public_url);
        let mut servers = scanner.servers_under(shell).await?;
        // One server may listen on several addresses, of which a direct one is the best.
        servers.sort_by_key(|it| (it.address.port(), it.address.ip().is_loopback(), it.address));
        servers.dedup_by_key(|it| it.address.port());
        let mut found = Vec::new();
        for server in servers.iter().take(MAX_SERVERS) {
            let link = if server.address.ip().is_loopback() {
                let url = self.preview_url(caller, reach, shell, server.address).await;
                url.map(Link::Relayed)
            } else {
                direct_url(server.address, host.as_deref()).map(Link::Direct)
            };
            found.push(sources::server(server, link));
        }
        Ok(found)
    }
}
