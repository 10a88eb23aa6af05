//! Commands that run when the host starts, and on events.

use herdr_proto::{EventEnvelope, EventKind, PluginInvocationContext};
use serde_json::{Value, json};

use super::{Plugins, manifest::require_platform, runs::Cause};
use crate::{answer::Outcome, hub::Cursor, state::State};

/// The events that a busy pane causes many times a second, and that therefore start no process.
const FREQUENT: [&str; 4] = [
    "layout.updated",
    "pane.output_changed",
    "pane.updated",
    "workspace.metadata_updated",
];

/// What a manifest calls this event.
pub(super) fn name(event: &EventEnvelope) -> String {
    dotted(event.event.as_str())
}

fn dotted(kind: &str) -> String {
    kind.replacen('_', ".", 1)
}

/// Whether a hook can be put on the event of this name.
pub(super) fn is_offered(name: &str) -> bool {
    !FREQUENT.contains(&name) && EventKind::NAMES.iter().any(|kind| dotted(kind) == name)
}

impl Plugins {
    pub(super) async fn run_startup_commands(&self) -> Outcome<()> {
        let registry = self.registry().await?;
        let context = PluginInvocationContext {
            invocation_source: Some("startup".into()),
            ..self.focus_context("plugin.startup").await?
        };
        for plugin in registry.available().filter(|plugin| plugin.enabled) {
            for step in &plugin.startup {
                if require_platform(&step.platforms, plugin).is_ok() {
                    // A refusal is in the log, and nobody else waits for it.
                    let _ = self.runs.start(
                        &self.handle.config,
                        plugin,
                        &step.command,
                        Cause::Startup,
                        &context,
                    );
                }
            }
        }
        Ok(())
    }

    /// Starts the hooks of every event that the cursor has not passed.
    pub(super) async fn run_hooks(&self, cursor: &mut Cursor) -> Outcome<()> {
        let batch = cursor.take();
        if batch.gap {
            tracing::warn!("events came too fast for plugins' hooks, and some were lost");
        }
        let events = batch.records.iter().filter_map(|record| record.event());
        let events: Vec<_> = events
            .filter(|event| !FREQUENT.contains(&&*name(event)))
            .collect();
        if events.is_empty() {
            return Ok(());
        }
        let registry = self.registry().await?;
        for event in events {
            let name = name(event);
            for plugin in registry.available().filter(|plugin| plugin.enabled) {
                for hook in plugin.events.iter().filter(|hook| hook.on == name) {
                    if require_platform(&hook.platforms, plugin).is_err() {
                        continue;
                    }
                    let (data, name) = (json!(event.data), name.clone());
                    let context = self
                        .handle
                        .run(move |state| Ok(context(state, &data, &name)))
                        .await?;
                    let _ = self.runs.start(
                        &self.handle.config,
                        plugin,
                        &hook.command,
                        Cause::Event(event),
                        &context,
                    );
                }
            }
        }
        Ok(())
    }
}

/// The context of the pane, tab or workspace that an event is about. If that has gone, the context
/// has only what the event says, so that a hook never acts on a neighbour.
fn context(state: &State, data: &Value, name: &str) -> PluginInvocationContext {
    let id = |key: &str| {
        let holders = [data, &data["pane"], &data["tab"], &data["workspace"]];
        holders.into_iter().find_map(|holder| holder[key].as_str())
    };
    let (pane_id, tab_id) = (id("pane_id").map(Into::into), id("tab_id").map(Into::into));
    let workspace_id = id("workspace_id")
        .or(data["workspace_ids"][0].as_str())
        .map(Into::into);
    let place = match (&pane_id, &tab_id, &workspace_id) {
        (Some(id), ..) => state.find_pane(id).ok(),
        (_, Some(id), _) => state.find_tab(id).ok(),
        (.., Some(id)) => state
            .find_workspace(id)
            .ok()
            .map(|index| state.workspace_focus(index)),
        _ => None,
    };
    let context = state.plugin_context(place, name);
    if place.is_some() {
        return context;
    }
    let workspace = &data["workspace"];
    PluginInvocationContext {
        focused_pane_id: pane_id,
        tab_id,
        workspace_id,
        workspace_label: workspace["label"].as_str().map(Into::into),
        workspace_cwd: workspace["worktree"]["checkout_path"]
            .as_str()
            .map(Into::into),
        worktree: serde_json::from_value(workspace["worktree"].clone()).ok(),
        ..context
    }
}
