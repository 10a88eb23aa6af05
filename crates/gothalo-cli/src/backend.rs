//! Chooses between Herdr and the built-in host, and finds their sessions.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use gothalo_core::{DEFAULT_SESSION, Discovery, Environment, ErrorKind};
use herdr_client::{Client, HerdrCli};
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::built_in::BuiltIn;
use crate::config::user_path;
use crate::herdr_sessions::HerdrSessions;
use crate::tool;

/// Which server holds the panes.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Choice {
    /// Herdr if HERDR_SOCK is set, herdr is on PATH or its socket exists; otherwise the built-in host
    #[default]
    Auto,
    /// Herdr, whether or not it is running
    Herdr,
    /// The built-in host, started if need be
    Builtin,
}

impl Choice {
    /// The word that `--backend` takes.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Herdr => "herdr",
            Self::Builtin => "builtin",
        }
    }
}

#[derive(Clone)]
pub(crate) enum Backend {
    Herdr(Herdr),
    BuiltIn(BuiltIn),
}

#[derive(Clone)]
pub(crate) struct Herdr {
    cli: Option<HerdrCli>,
    socket: PathBuf,
    /// Whether `HERDR_SOCK` named the socket, so that Herdr's own word does not move it.
    pinned: bool,
    sessions: Arc<HerdrSessions>,
}

impl Backend {
    /// An installed Herdr is chosen even while it is down: its agents are not in another daemon.
    pub(crate) async fn choose(choice: Choice, settings: &Settings) -> Result<Self> {
        let env = &settings.env;
        let program = tool::find("herdr", env);
        let named = env
            .path("HERDR_SOCK")
            .map(|socket| user_path(socket, env))
            .transpose()?;
        let usual = usual_socket(env);
        let present = named.is_some()
            || program.is_some()
            || usual.as_ref().is_some_and(|socket| socket.exists());
        if choice == Choice::Builtin || (choice == Choice::Auto && !present) {
            return Ok(Self::BuiltIn(BuiltIn::new(settings)));
        }
        let cli = program.map(|program| HerdrCli::new(program, env.iter()));
        let told = match (&named, &cli) {
            (None, Some(cli)) => cli.socket_path(DEFAULT_SESSION).await.ok(),
            _ => None,
        };
        let pinned = named.is_some();
        let socket = named
            .or(told)
            .or(usual)
            .context("cannot tell where Herdr's socket is; set HERDR_SOCK")?;
        Ok(Self::Herdr(Herdr {
            cli,
            socket,
            pinned,
            sessions: Arc::default(),
        }))
    }

    /// What [`Choice::Auto`] came to.
    pub(crate) fn kind(&self) -> Choice {
        match self {
            Self::Herdr(_) => Choice::Herdr,
            Self::BuiltIn(_) => Choice::Builtin,
        }
    }

    /// The default session's socket.
    pub(crate) fn socket(&self) -> Result<PathBuf> {
        match self {
            Self::Herdr(herdr) => Ok(herdr.socket.clone()),
            Self::BuiltIn(host) => host.socket(DEFAULT_SESSION),
        }
    }

    pub(crate) fn herdr_cli(&self) -> Option<&HerdrCli> {
        match self {
            Self::Herdr(herdr) => herdr.cli.as_ref(),
            Self::BuiltIn(_) => None,
        }
    }

    /// A client of one session. With `start`, the built-in host is started if it is not running.
    pub(crate) async fn client(&self, session: &str, start: bool) -> Result<Client> {
        let socket = match self {
            Self::BuiltIn(host) if start => host.ensure_running(session).await?,
            Self::BuiltIn(host) => host.socket(session)?,
            Self::Herdr(herdr) if session == DEFAULT_SESSION => herdr.socket.clone(),
            Self::Herdr(herdr) => {
                herdr
                    .cli
                    .as_ref()
                    .context("herdr is not on PATH, so only its default session is known")?
                    .socket_path(session)
                    .await?
            }
        };
        Ok(Client::new(session, socket))
    }

    pub(crate) fn discovery(&self) -> Arc<dyn Discovery> {
        Arc::new(self.clone())
    }

    /// The socket of each running session, by name.
    pub(crate) async fn running_sessions(&self) -> Result<BTreeMap<String, PathBuf>> {
        let herdr = match self {
            Self::BuiltIn(host) => return host.running_sessions().await,
            Self::Herdr(herdr) => herdr,
        };
        let mut found = BTreeMap::from([(DEFAULT_SESSION.to_owned(), herdr.socket.clone())]);
        if let Some(cli) = &herdr.cli {
            let sessions = herdr
                .sessions
                .list(cli)
                .await?
                .into_iter()
                .filter(|session| !(session.default && herdr.pinned));
            found.extend(sessions.map(|s| {
                (
                    if s.default {
                        DEFAULT_SESSION.to_owned()
                    } else {
                        s.name
                    },
                    s.socket_path,
                )
            }));
        }
        Ok(found)
    }
}

#[async_trait]
impl Discovery for Backend {
    async fn sessions(&self) -> gothalo_core::Result<BTreeMap<String, PathBuf>> {
        let sessions = async {
            if let Self::BuiltIn(host) = self {
                host.ensure_running(DEFAULT_SESSION).await?;
            }
            self.running_sessions().await
        };
        sessions
            .await
            .map_err(|error| ErrorKind::Backend.because(format_args!("{error:#}")))
    }
}

fn usual_socket(env: &Environment) -> Option<PathBuf> {
    let config = env
        .path("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env.home()?.join(".config")))?;
    Some(config.join("herdr/herdr.sock"))
}
