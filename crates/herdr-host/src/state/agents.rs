//! The `agent.*` methods that the writer answers.

use std::time::{Duration, Instant};

use herdr_proto::{
    AgentInfo, AgentRenameParams, AgentSendKeysParams, AgentStartParams, AgentStatus, ErrorCode,
};
use rustix::process::getpid;

use super::{
    Place, State,
    agent::{Readiness, SETTLE_TIME},
    metadata::is_name,
};
use crate::{
    answer::Outcome,
    integrations::{self, AgentCommand},
    terminal::{keys, process},
};

/// Agents take an Enter that arrives together with text for part of a paste.
const SUBMIT_DELAY: Duration = Duration::from_millis(300);
/// How long a start may take when the caller does not say, and at most, as in Herdr.
const START_TIME: Duration = Duration::from_secs(30);
const LONGEST_START_TIME: Duration = Duration::from_secs(300);
/// Bytes of an agent's name, as in Herdr.
const NAME_BYTES: usize = 32;
/// The shells that read a command line as [`quote`] writes it.
pub(crate) const SHELLS: [&str; 8] = ["ash", "bash", "dash", "fish", "ksh", "mksh", "sh", "zsh"];

/// An agent at one moment, with what tells it from a later agent in the same pane.
#[derive(Clone)]
pub(crate) struct Sighting {
    pub(crate) info: AgentInfo,
    pub(crate) generation: u64,
}

impl State {
    /// The agent in the pane with this id, or with this name.
    pub(crate) fn find_agent(&self, target: &str) -> Outcome<Place> {
        let found = self.panes.iter().find(|(_, pane)| {
            let named = pane.id.as_str() == target || pane.agent.name.as_deref() == Some(target);
            named && pane.agent.is_present()
        });
        found
            .and_then(|(key, _)| self.locate(*key))
            .ok_or_else(|| refusal!(AgentNotFound, "agent target {target} not found"))
    }

    pub(crate) fn sighting(&self, place: Place) -> Sighting {
        Sighting {
            info: self.agent_info(place),
            generation: self.pane(place).agent.generation,
        }
    }

    pub(super) fn agent_infos(&self) -> Vec<AgentInfo> {
        let places = self
            .places()
            .into_iter()
            .filter(|place| self.pane(*place).agent.is_present());
        places.map(|place| self.agent_info(place)).collect()
    }

    /// The kind whose screen rules apply to this agent.
    pub(crate) fn screen_kind(&self, place: Place) -> Option<String> {
        let agent = &self.pane(place).agent;
        let known = agent.kind().and_then(|kind| self.known_kind(kind));
        known
            .or(agent.process.as_ref().map(|process| &process.kind))
            .cloned()
    }

    fn check_name_is_free(&self, name: &str, owner: Option<Place>) -> Outcome<()> {
        match self.find_agent(name) {
            Ok(other) if owner.is_none_or(|owner| owner.pane != other.pane) => Err(refusal!(
                AgentNameTaken,
                "agent name {name} is in use in pane {}",
                self.pane(other).id
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn rename_agent(&mut self, params: AgentRenameParams) -> Outcome {
        let place = self.find_agent(&params.target)?;
        if let Some(name) = &params.name {
            check_name(name)?;
            self.check_name_is_free(name, Some(place))?;
        }
        let settled = self.pane(place).agent.readiness() != Readiness::Pending;
        ensure!(
            settled,
            AgentLaunchPending,
            "an agent cannot be renamed while it starts"
        );
        self.change_agent(place, |agent| agent.set_name(params.name));
        reply!(AgentInfoReply {
            agent: self.agent_info(place)
        })
    }

    /// Refuses unless the agent's process has the keyboard now: the shell would run what is typed.
    fn check_listening(&self, place: Place, target: &str) -> Outcome<()> {
        let pane = self.pane(place);
        let listening = pane.agent.process.as_ref().is_some_and(|agent| {
            let group = process::group_of(agent.pid);
            group.is_some()
                && group == pane.terminal.foreground()
                && !process::argv(agent.pid).is_empty()
        });
        ensure!(
            listening,
            AgentNotReady,
            "agent {target} is not the foreground process of its pane"
        );
        Ok(())
    }

    pub(super) fn send_agent_keys(&self, params: AgentSendKeysParams) -> Outcome {
        let place = self.find_agent(&params.target)?;
        self.check_listening(place, &params.target)?;
        self.type_into(place, "", &params.keys, ErrorCode::AgentSendKeysFailed)
    }

    /// Pastes a prompt, and presses Enter a moment later unless a dialog has appeared by then.
    pub(crate) fn prompt(&self, target: &str, text: &str) -> Outcome<Place> {
        ensure!(
            !text.is_empty(),
            EmptyAgentPrompt,
            "agent prompt must not be empty"
        );
        let place = self.find_agent(target)?;
        let pane = self.pane(place);
        ensure!(
            pane.agent.state() != AgentStatus::Blocked,
            AgentBlocked,
            "agent {target} is waiting for an answer"
        );
        ensure!(
            pane.agent.readiness() != Readiness::Pending,
            AgentNotReady,
            "agent {target} is still starting"
        );
        self.check_listening(place, target)?;
        let text = keys::paste(text, pane.terminal.mode());
        let sent = pane.terminal.submit(text, Instant::now() + SUBMIT_DELAY);
        sent.map_err(|full| refusal!(AgentPromptFailed, "{full}"))?;
        Ok(place)
    }

    /// Types an agent's command into a pane's shell, so that the shell is there when it ends.
    pub(super) fn start_agent(&mut self, params: AgentStartParams) -> Outcome {
        let AgentStartParams { pane_id, name, .. } = params;
        check_name(&name)?;
        let kind = self.known_kind(&params.kind).cloned();
        let kind = kind.ok_or_else(|| {
            refusal!(
                UnsupportedAgentKind,
                "unsupported agent kind {}",
                params.kind
            )
        })?;
        let argv: Vec<String> = [kind.clone()].into_iter().chain(params.args).collect();
        let printable = !argv.iter().any(|word| word.contains(char::is_control));
        ensure!(
            printable,
            InvalidAgentArgument,
            "an agent's arguments cannot have control characters"
        );
        self.check_name_is_free(&name, None)?;
        let place = self
            .find_pane(&pane_id)
            .map_err(|error| refusal!(AgentPaneNotFound, "{}", error.message))?;
        ensure!(
            self.is_at_shell(place),
            AgentPaneBusy,
            "pane {pane_id} is not at a shell's prompt"
        );
        let limit = params.timeout_ms.map_or(START_TIME, Duration::from_millis);
        ensure!(
            limit > SETTLE_TIME && limit <= LONGEST_START_TIME,
            InvalidAgentTimeout,
            "timeout_ms must be over {} and at most {}",
            SETTLE_TIME.as_millis(),
            LONGEST_START_TIME.as_millis()
        );

        let command = AgentCommand {
            argv: argv.clone(),
            env: Default::default(),
        };
        let command = integrations::instrument(&self.handle.config, &kind, command);
        let settings = command
            .env
            .iter()
            .map(|(name, value)| format!("{name}={}", quote(value)));
        let words: Vec<String> = settings
            .chain(command.argv.iter().map(|word| quote(word)))
            .collect();
        let line = words.join(" ");
        let whole = self.pane(place).terminal.takes_line_of(line.len());
        ensure!(
            whole,
            InvalidAgentArgument,
            "the command is longer than this shell reads in one line"
        );
        self.type_into(
            place,
            &line,
            &["enter".into()],
            ErrorCode::AgentStartInputFailed,
        )?;
        self.change_agent(place, |agent| agent.begin_start(name, kind, limit));
        reply!(AgentStartedReply {
            agent: self.agent_info(place),
            argv
        })
    }

    fn is_at_shell(&self, place: Place) -> bool {
        let pane = self.pane(place);
        let mut argv = process::argv(pane.terminal.pid);
        // A pane that has only just been made may not have become its program yet.
        if argv.is_empty() || argv == process::argv(getpid()) {
            argv = pane.command.clone().unwrap_or_else(|| vec!["sh".into()]);
        }
        let is_shell = argv.split_first().is_some_and(|(program, options)| {
            let name = program.rsplit(['/', '-']).next().unwrap_or_default();
            SHELLS.contains(&name) && options.iter().all(|option| option.starts_with('-'))
        });
        is_shell
            && !pane.agent.is_present()
            && pane.terminal.foreground() == Some(pane.terminal.pid)
    }
}

fn check_name(name: &str) -> Outcome<()> {
    let lowercase =
        name.starts_with(|c: char| c.is_ascii_lowercase()) && name == name.to_ascii_lowercase();
    ensure!(
        lowercase && is_name(name, NAME_BYTES, "_-"),
        InvalidAgentName,
        "an agent's name is a lowercase letter and up to 31 more, or digits, '-' and '_'"
    );
    Ok(())
}

/// One word for a shell. Backslashes go outside the quotes, where fish and sh agree about them.
pub(crate) fn quote(word: &str) -> String {
    if is_name(word, usize::MAX, "_-./:,") {
        return word.to_owned();
    }
    let escaped = word.chars().map(|c| match c {
        '\'' | '\\' => format!("'\\{c}'"),
        _ => c.into(),
    });
    format!("'{}'", escaped.collect::<String>())
}
