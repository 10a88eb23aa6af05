//! Which kinds of agent this machine can start.

use std::path::PathBuf;
use std::time::Duration;

use herdr_proto::call;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::{Bridge, DEFAULT_SESSION, ErrorKind, Result};

/// Herdr's list costs a process, and changes only when Herdr is upgraded.
const KEEP_KINDS: Duration = Duration::from_secs(300);

/// The kinds that can be started.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Available {
    /// The known kinds whose program is on the bridge's `PATH`.
    pub agents: Vec<AvailableAgent>,
    /// Every kind that the backend knows, in its order.
    pub known_kinds: Vec<String>,
    /// How these were found.
    pub discovery: &'static str,
}

/// One installed agent.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AvailableAgent {
    /// Its kind.
    pub kind: String,
    /// Its program.
    pub path: String,
    /// Whether the backend can tell its status. If not, it never asks for approval or alerts.
    pub state_reporting: bool,
}

#[derive(Default)]
pub(super) struct Cache(Mutex<Option<(Instant, Vec<String>)>>);

impl Bridge {
    /// The kinds that the backend knows and that are installed.
    pub async fn available_agents(&self) -> Result<Available> {
        let known_kinds = self.known_kinds(DEFAULT_SESSION).await?;
        let reporting = self
            .kinds_with_rules(DEFAULT_SESSION)
            .await
            .unwrap_or_default();
        let mut agents = Vec::new();
        for kind in &known_kinds {
            if let Some(path) = self.program_of(kind).await? {
                let path = path.display().to_string();
                agents.push(AvailableAgent {
                    kind: kind.clone(),
                    path,
                    state_reporting: reporting.contains(kind),
                });
            }
        }
        Ok(Available {
            agents,
            known_kinds,
            discovery: "herdr agent kinds + PATH lookup",
        })
    }

    /// Fails unless the session knows this kind and its program is installed.
    pub(super) async fn check_startable(&self, session: &str, kind: &str) -> Result<()> {
        let known = self.known_kinds(session).await?;
        if !known.iter().any(|known| known == kind) {
            return Err(ErrorKind::Invalid.because(format_args!(
                "unknown agent kind {kind:?}; known kinds: {}",
                known.join(", ")
            )));
        }
        if self.program_of(kind).await?.is_none() {
            let reason = format_args!(
                "{kind} is not installed: no {} on the bridge's PATH",
                program_name(kind)
            );
            return Err(ErrorKind::Conflict.because(reason));
        }
        Ok(())
    }

    /// Only Herdr's program lists its kinds. The built-in host has rules for every kind that it starts.
    async fn known_kinds(&self, session: &str) -> Result<Vec<String>> {
        let Some(cli) = &self.0.config.herdr_cli else {
            return self.kinds_with_rules(session).await;
        };
        let pong = self.client(session)?.call(call::Ping::default()).await;
        if pong.is_ok_and(|pong| {
            pong.capabilities
                .is_some_and(|can| can.terminal_socket().is_some())
        }) {
            return self.kinds_with_rules(session).await;
        }
        let mut cache = self.0.lifecycle.kinds.0.lock().await;
        if let Some((_, kinds)) = cache.as_ref().filter(|(at, _)| at.elapsed() < KEEP_KINDS) {
            return Ok(kinds.clone());
        }
        let kinds = cli
            .agent_kinds()
            .await
            .map_err(|error| ErrorKind::Backend.because(error))?;
        *cache = Some((Instant::now(), kinds.clone()));
        Ok(kinds)
    }

    async fn kinds_with_rules(&self, session: &str) -> Result<Vec<String>> {
        let reply = self
            .client(session)?
            .call(call::ServerAgentManifests::default())
            .await?;
        Ok(reply
            .manifests
            .into_iter()
            .map(|manifest| manifest.agent)
            .collect())
    }

    async fn program_of(&self, kind: &str) -> Result<Option<PathBuf>> {
        let (name, path) = (
            program_name(kind).to_owned(),
            self.0.config.environment.path("PATH").map(PathBuf::from),
        );
        Ok(tokio::task::spawn_blocking(|| which::which_in_global(name, path).ok()?.next()).await?)
    }
}

/// The program that Herdr runs for a kind. For these two, the kind's own name is an editor.
fn program_name(kind: &str) -> &str {
    match kind {
        "cursor" => "cursor-agent",
        "kiro" => "kiro-cli",
        _ => kind,
    }
}
