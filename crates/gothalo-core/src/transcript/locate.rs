//! Finds an agent's own conversation, and never a neighbour's.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::conversation::blocking;
use super::database::Database;
use super::lines::LastLine;
use super::log::{self, Log};
use super::opencode::{self, Service};
use super::store::{Stamp, Store, file_name};
use super::{TranscriptError, claude, codex, hermes, pi};
use crate::Environment;
use crate::outbound::Outbound;

/// The longest session id. Real ones have under 50 characters, and each must fit a file's name.
const SESSION_ID: usize = 200;

/// What is known of an agent, from which its conversation is found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Locator {
    /// The kind of agent, such as `claude`.
    pub kind: String,
    /// The directory that it works in.
    pub cwd: PathBuf,
    /// The session that it has reported.
    pub session: Option<SessionRef>,
    /// The variables of its own process, which say where it keeps its store. Without them, those
    /// given to [`super::Transcripts::new`] are used.
    pub environment: Option<Arc<Environment>>,
    /// Whether another agent of its kind works in the same directory.
    pub shares_directory: bool,
}

/// A session, as an agent reported it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SessionRef {
    /// The kind of agent that reported it.
    pub agent: String,
    /// The session's id or, for pi, the path of its file.
    pub value: String,
}

impl Locator {
    /// The kinds of agent whose conversations can be read.
    pub const KINDS: &[&str] = &["claude", "codex", "hermes", "opencode", "pi"];

    /// The variables that a locator's environment needs to hold.
    pub const VARIABLES: &[&str] = &[
        "HOME",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "HERMES_DIR",
        "HERMES_HOME",
        "OPENCODE_DATA_DIR",
        "PI_CODING_AGENT_DIR",
        "PI_CODING_AGENT_SESSION_DIR",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
    ];

    /// An agent that is alone in its directory and has reported no session.
    pub fn new(kind: impl Into<String>, cwd: impl Into<PathBuf>) -> Self {
        Self {
            kind: kind.into(),
            cwd: cwd.into(),
            ..Self::default()
        }
    }

    /// The same agent, having reported this session.
    pub fn with_session(self, value: impl Into<String>) -> Self {
        let session = SessionRef {
            agent: self.kind.clone(),
            value: value.into(),
        };
        Self {
            session: Some(session),
            ..self
        }
    }

    /// Whether conversations of this kind of agent can be read.
    pub fn has_reader(&self) -> bool {
        Self::KINDS.contains(&&*self.kind)
    }

    /// Where a Claude Code that has reported no session keeps its settings.
    pub(crate) fn claude_settings(&self, fallback: &Environment) -> Option<PathBuf> {
        let search = Search::new(self, &Arc::new(fallback.clone())).ok()?;
        search.claude_settings().ok()
    }

    /// The session as it was reported, or nothing.
    pub(super) fn session_value(&self) -> &str {
        self.session.as_ref().map_or("", |session| &session.value)
    }
}

/// One conversation in one store.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Claude(PathBuf),
    Codex(PathBuf),
    Pi(PathBuf),
    Hermes(PathBuf, String),
    /// In the tables of OpenCode 1.
    OpenCodeParts(PathBuf, String),
    /// In the tables of OpenCode 2.
    OpenCodeMessages(PathBuf, String),
    /// Behind the service that the first file describes, which keeps it in the second.
    OpenCodeService(PathBuf, PathBuf, String),
}

impl Place {
    pub(super) fn store(
        &self,
        last_line: LastLine,
        outbound: Option<&Arc<dyn Outbound>>,
    ) -> Result<Box<dyn Store>, TranscriptError> {
        Ok(match self.clone() {
            Self::Claude(path) => Box::new(claude::Session::new(path, last_line)),
            Self::Codex(path) => Box::new(codex::Lineage::new(path, last_line)),
            Self::Pi(path) => Box::new(Log::<pi::Pi>::new(path, last_line)),
            Self::Hermes(path, id) => Box::new(Database::<hermes::Hermes>::new(path, id)),
            Self::OpenCodeParts(path, id) => Box::new(Database::<opencode::Parts>::new(path, id)),
            Self::OpenCodeMessages(path, id) => {
                Box::new(Database::<opencode::Messages>::new(path, id))
            }
            Self::OpenCodeService(file, database, id) => {
                let service =
                    Service::new(file, Arc::clone(outbound.ok_or(TranscriptError::NotFound)?));
                Box::new(opencode::Served::new(service, database, id))
            }
        })
    }

    /// A name for the conversation, when its agent has given none.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Claude(path) | Self::Codex(path) | Self::Pi(path) => file_name(path)
                .trim_end_matches(".zst")
                .trim_end_matches(".jsonl"),
            Self::Hermes(_, id)
            | Self::OpenCodeParts(_, id)
            | Self::OpenCodeMessages(_, id)
            | Self::OpenCodeService(_, _, id) => id,
        }
    }
}

/// A locator whose session has been checked and whose environment is settled.
#[derive(Clone)]
pub(super) struct Search {
    kind: String,
    pub(super) cwd: PathBuf,
    /// Absent only when the agent is alone in its directory.
    pub(super) id: Option<String>,
    environment: Arc<Environment>,
}

impl Search {
    pub(super) fn new(
        locator: &Locator,
        fallback: &Arc<Environment>,
    ) -> Result<Self, TranscriptError> {
        let kind = locator.kind.clone();
        if !locator.has_reader() {
            return Err(TranscriptError::UnsupportedKind(kind));
        }
        let session = locator
            .session
            .as_ref()
            .filter(|session| !session.value.is_empty());
        match session {
            None if locator.shares_directory => return Err(TranscriptError::Ambiguous),
            None => {}
            Some(SessionRef { agent, value }) => {
                let is_file = kind == "pi" && value.starts_with('/') && value.ends_with(".jsonl");
                if *agent != kind || !(is_file || is_id(value)) {
                    return Err(TranscriptError::ForeignSession);
                }
            }
        }
        let own = locator
            .environment
            .as_ref()
            .filter(|environment| environment.home().is_some());
        Ok(Self {
            kind,
            cwd: locator.cwd.components().collect(),
            id: session.map(|session| session.value.clone()),
            environment: Arc::clone(own.unwrap_or(fallback)),
        })
    }

    pub(super) async fn find(
        self,
        outbound: Option<&Arc<dyn Outbound>>,
    ) -> Result<Place, TranscriptError> {
        if self.kind == "opencode" {
            return opencode::find(self, outbound).await;
        }
        blocking(move || self.find_on_disk()).await
    }

    fn find_on_disk(&self) -> Result<Place, TranscriptError> {
        let (cwd, id) = (&self.cwd, self.id.as_deref());
        let place = match &*self.kind {
            "claude" => {
                let projects = self.claude_settings()?.join("projects");
                id.map_or_else(
                    || claude::newest(&projects, cwd),
                    |id| Some(claude::find(&projects, cwd, id)),
                )
                .map(Place::Claude)
            }
            "codex" => {
                let home = self.directory(&["CODEX_HOME"], ".codex")?;
                id.map_or_else(
                    || codex::newest(&home, cwd),
                    |id| Some(codex::find(&home, id)),
                )
                .map(Place::Codex)
            }
            "pi" => {
                let usual = self
                    .directory(&["PI_CODING_AGENT_DIR"], ".pi/agent")?
                    .join("sessions");
                let sessions = self
                    .variable("PI_CODING_AGENT_SESSION_DIR")
                    .unwrap_or(usual);
                let file = match id {
                    Some(path) if path.starts_with('/') => Some(path.into()),
                    Some(id) => Some(pi::find(&sessions, id)),
                    None => pi::newest(&sessions, cwd),
                };
                file.map(Place::Pi)
            }
            _ => {
                let home = self.directory(&["HERMES_DIR", "HERMES_HOME"], ".hermes")?;
                let id = id.ok_or(TranscriptError::NotFound)?;
                hermes::find(&home, id)?.map(|path| Place::Hermes(path, id.to_owned()))
            }
        };
        place.ok_or(TranscriptError::NotFound)
    }

    /// The directory that the first of these variables names, or else the usual one in the home.
    pub(super) fn directory(
        &self,
        variables: &[&str],
        usual: &str,
    ) -> Result<PathBuf, TranscriptError> {
        let named = variables.iter().find_map(|name| self.variable(name));
        named
            .or_else(|| Some(self.environment.home()?.join(usual)))
            .ok_or(TranscriptError::NotFound)
    }

    fn claude_settings(&self) -> Result<PathBuf, TranscriptError> {
        self.directory(&["CLAUDE_CONFIG_DIR"], ".claude")
    }

    /// A variable's path as the agent takes it: from its home after a `~`, or from its directory.
    pub(super) fn variable(&self, name: &str) -> Option<PathBuf> {
        let path = self.environment.path(name)?;
        Some(match path.strip_prefix("~") {
            Ok(rest) => self.environment.home()?.join(rest),
            Err(_) => self.cwd.join(path),
        })
    }
}

/// Whether a session id is safe as part of a file's name and of an address.
pub(super) fn is_id(value: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
    (1..=SESSION_ID).contains(&value.len()) && !value.starts_with('.') && value.chars().all(plain)
}

/// The log last written to, of those that began in `cwd`.
pub(super) fn newest_from(files: impl IntoIterator<Item = PathBuf>, cwd: &Path) -> Option<PathBuf> {
    let logs = files
        .into_iter()
        .filter(|file| file_name(file).ends_with(".jsonl"));
    by_recency(logs).find(|file| {
        let first = log::opening(file, |line| {
            line.get("cwd")
                .is_string()
                .then(|| PathBuf::from(&*line.get("cwd").text()))
        });
        first.is_some_and(|first| first == cwd)
    })
}

/// The files, the one last written to first.
pub(super) fn by_recency(files: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    let mut dated: Vec<_> = files
        .filter_map(|file| Some((Stamp::at(&file).ok()??.modified, file)))
        .collect();
    dated.sort_unstable();
    dated.into_iter().rev().map(|(_, file)| file)
}
