//! Keeps each agent's `branch` up to date.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::Bridge;
use crate::git::Git;

/// Nothing announces a checkout, so every directory is asked again this often.
const RECHECK: Duration = Duration::from_secs(3);
/// The same while no agent works, when these reads would be a quarter of all that the bridge does.
const RECHECK_AT_REST: Duration = Duration::from_secs(9);

impl Bridge {
    pub(crate) async fn follow_branches(self, git: Arc<dyn Git>) {
        let mut changed = self.0.model.watch_arrangement();
        let mut branches: HashMap<PathBuf, String> = HashMap::new();
        let mut recheck = Instant::now();
        loop {
            if recheck <= Instant::now() {
                branches.clear();
                let at_work = self.0.model.is_at_work();
                recheck = Instant::now() + if at_work { RECHECK } else { RECHECK_AT_REST };
            }
            let agents = self.agents();
            let directories = agents.iter().filter_map(|agent| agent.directory());
            let unknown: HashSet<_> = directories
                .filter(|dir| !branches.contains_key(*dir))
                .map(PathBuf::from)
                .collect();
            if !unknown.is_empty() {
                let git = Arc::clone(&git);
                let branch =
                    move |dir: PathBuf| (dir.clone(), git.branch(&dir).unwrap_or_default());
                let found = tokio::task::spawn_blocking(|| {
                    unknown.into_iter().map(branch).collect::<Vec<_>>()
                });
                branches.extend(found.await.unwrap_or_default());
            }
            for agent in &agents {
                let branch = agent
                    .directory()
                    .and_then(|dir| branches.get(dir))
                    .map_or("", String::as_str);
                self.edit_facts(agent.pane(), |facts| branch.clone_into(&mut facts.branch));
            }
            let _ = timeout_at(recheck, changed.changed()).await;
        }
    }
}
