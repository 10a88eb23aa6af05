//! The `integration.*` methods, and what makes an agent that the host starts report its session.

use std::collections::BTreeMap;

use herdr_proto::Method;

use crate::{HostConfig, answer::Outcome, writer::Handle};

/// Answers an `integration.*` method. It runs to its end even when the client leaves.
pub(crate) async fn call(_handle: &Handle, method: Method) -> Outcome {
    Err(refusal!(
        NotImplemented,
        "{} is not implemented",
        method.name()
    ))
}

/// The command of an agent that is about to start, and the variables added to its environment.
pub(crate) struct AgentCommand {
    pub(crate) argv: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
}

/// Adds what makes an agent of this kind report its session. It runs on the writer, so it must be
/// quick. `agent.start` types the result into a shell, so it must be short and on one line.
pub(crate) fn instrument(_config: &HostConfig, _kind: &str, command: AgentCommand) -> AgentCommand {
    command
}
