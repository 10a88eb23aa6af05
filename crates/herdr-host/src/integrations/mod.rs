//! The `integration.*` methods, and what makes an agent that the host starts report its session.
//!
//! Every agent's hook ends in the same place: it runs the reporter with the agent's kind and one
//! JSON object on standard input, and [`report`] tells the host.

mod agents;
mod codex;
mod files;
mod json;
mod launch;
mod report;
mod yaml;

use std::{collections::BTreeMap, ffi::OsString, sync::Arc};

use herdr_proto::{
    ErrorBody, ErrorCode, IntegrationInfo, IntegrationState, IntegrationTarget, Method,
};
use parking_lot::Mutex;

pub(crate) use self::launch::{AgentCommand, instrument};
pub use self::report::report;
use self::{agents::Agent, files::Refusal};
use crate::{
    HostConfig,
    answer::{Outcome, blocking, unknown},
    writer::Handle,
};

/// Held from reading an agent's settings to writing them.
static EDITING: Mutex<()> = Mutex::new(());

/// Whether the hook is to be in an agent's settings.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Goal {
    Present,
    Absent,
}

/// Whether the settings of this kind of agent, such as `claude`, have the hook that
/// `integration.install` puts there. `env` says where they are: `HOME`, and the agent's own variable.
///
/// It only reads files. Settings that cannot be read have no hook.
pub fn is_integration_installed(kind: &str, env: &BTreeMap<OsString, OsString>) -> bool {
    let mut config = HostConfig::new("");
    config.env.clone_from(env);
    Agent::named(kind)
        .is_some_and(|agent| describe(&config, agent).state != IntegrationState::NotInstalled)
}

/// Answers an `integration.*` method. It runs to its end even when the client leaves.
pub(crate) async fn call(handle: &Handle, method: Method) -> Outcome {
    let config = Arc::clone(&handle.config);
    blocking(move || answer(&config, method)).await
}

fn answer(config: &HostConfig, method: Method) -> Outcome {
    let _editing = EDITING.lock();
    match method {
        Method::IntegrationList(_) => reply!(IntegrationListReply {
            integrations: Agent::ALL.map(|agent| describe(config, agent)).into()
        }),
        Method::IntegrationInstall(params) => {
            let messages = change(config, &params.target, Goal::Present)?;
            reply!(IntegrationInstallReply {
                target: params.target,
                details: wire!(IntegrationInstallResult { messages }),
            })
        }
        Method::IntegrationUninstall(params) => {
            let messages = change(config, &params.target, Goal::Absent)?;
            reply!(IntegrationUninstallReply {
                target: params.target,
                details: wire!(IntegrationUninstallResult { messages }),
            })
        }
        other => Err(unknown("method", other.name())),
    }
}

fn change(config: &HostConfig, target: &IntegrationTarget, goal: Goal) -> Outcome<Vec<String>> {
    if let IntegrationTarget::Other(other) = target {
        return Err(unknown("target", other));
    }
    let code = match goal {
        Goal::Present => ErrorCode::IntegrationInstallFailed,
        Goal::Absent => ErrorCode::IntegrationUninstallFailed,
    };
    let attempt = || {
        let agent = Agent::named(target.as_str()).ok_or_else(|| {
            let known = Agent::ALL.map(Agent::kind).join(", ");
            Refusal(format!(
                "this host has no hook for {target}, only for {known}"
            ))
        })?;
        let mut messages = agent.plan(config, goal)?.apply()?;
        if messages.is_empty() {
            messages.push(match goal {
                Goal::Present => format!("the {target} hook is already installed"),
                Goal::Absent => format!("no {target} hook is installed"),
            });
        }
        Ok(messages)
    };
    attempt().map_err(|Refusal(message)| ErrorBody::new(code, message))
}

fn describe(config: &HostConfig, agent: Agent) -> IntegrationInfo {
    let is_reached = |goal| agent.plan(config, goal).map(|plan| plan.is_empty()).ok();
    let state = match (is_reached(Goal::Present), is_reached(Goal::Absent)) {
        (Some(true), _) => IntegrationState::Current,
        (_, Some(false)) => IntegrationState::Outdated,
        _ => IntegrationState::NotInstalled,
    };
    wire!(IntegrationInfo {
        target: agent.kind().into(),
        available: which::which_in(agent.kind(), config.var("PATH"), "/").is_ok(),
        command: agent.kind().into(),
        label: agent.kind().into(),
        state,
    })
}
