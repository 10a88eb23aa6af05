//! Reads the variables with which a pane's agent was started, which say where its store is.

use std::cmp::Reverse;
use std::sync::Arc;

use herdr_proto::{PaneProcessInfoParams, call};

use crate::transcript::Locator;
use crate::{Bridge, Environment, PaneRef, Result};

impl Bridge {
    /// Nothing means that no process of the pane can be inspected, as when it is another user's.
    pub(super) async fn agent_environment(
        &self,
        pane: &PaneRef,
        kind: &str,
    ) -> Result<Option<Arc<Environment>>> {
        let params = PaneProcessInfoParams {
            pane_id: Some(pane.pane_id()),
            ..Default::default()
        };
        let info = match self
            .client(pane.session())?
            .call(call::PaneProcessInfo(params))
            .await
        {
            Ok(reply) => reply.process_info,
            // Herdr answered, and cannot tell.
            Err(error) if error.api().is_some() => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        // A wrapper script may set variables that only the agent, its child, was started with.
        let mut processes = info.foreground_processes;
        processes.sort_by_key(|process| {
            let program = process
                .argv
                .iter()
                .flatten()
                .take(2)
                .filter_map(|word| word.rsplit('/').next());
            let leads = Some(process.pid) == info.foreground_process_group_id;
            let is_agent = program.chain([&*process.name]).any(|name| name == kind);
            // Of several with the agent's name, such as a script and the program, the innermost.
            Reverse((is_agent, is_agent != leads))
        });
        let pids: Vec<_> = processes
            .iter()
            .map(|process| process.pid)
            .chain(info.shell_pid)
            .collect();
        let found =
            tokio::task::spawn_blocking(|| pids.into_iter().find_map(Environment::of_process))
                .await?;
        // The rest holds the person's keys, which the bridge has no reason to keep.
        let needed = |all: Environment| {
            Locator::VARIABLES
                .iter()
                .filter_map(|name| Some((*name, all.get(name)?)))
                .collect()
        };
        Ok(found.map(needed).map(Arc::new))
    }
}
