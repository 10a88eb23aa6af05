//! What the session knows of plugins: their panes, and the context that they are told.

use herdr_proto::{PaneId, PluginInvocationContext, PluginPaneInfo};

use super::{Place, State};
use crate::answer::Outcome;

/// Whose a pane is.
pub(crate) struct PluginPane {
    pub(crate) plugin_id: String,
    pub(crate) entrypoint: String,
    /// It is an overlay on a zoomed pane, which is zoomed again afterwards.
    pub(crate) covers_zoom: bool,
}

impl State {
    /// What a plugin is told about a pane and what holds it.
    pub(crate) fn plugin_context(
        &self,
        place: Option<Place>,
        correlation_id: &str,
    ) -> PluginInvocationContext {
        let context = PluginInvocationContext {
            invocation_source: Some("api".into()),
            correlation_id: Some(correlation_id.into()),
            ..Default::default()
        };
        let Some(place) = place else { return context };
        let (workspace, pane) = (self.workspace_info(place.workspace), self.pane_info(place));
        PluginInvocationContext {
            workspace_id: Some(workspace.workspace_id),
            workspace_label: Some(workspace.label),
            workspace_cwd: pane.cwd.clone(),
            worktree: workspace.worktree,
            tab_id: Some(pane.tab_id),
            tab_label: Some(self.tab_info(place).label),
            focused_pane_id: Some(pane.pane_id),
            focused_pane_cwd: pane.cwd,
            focused_pane_agent: pane.agent,
            focused_pane_status: Some(pane.agent_status),
            ..context
        }
    }

    pub(crate) fn is_zoomed(&self, place: Place) -> bool {
        self.tab(place).zoomed
    }

    pub(crate) fn give_to_plugin(
        &mut self,
        place: Place,
        owner: PluginPane,
    ) -> Outcome<PluginPaneInfo> {
        self.pane_mut(place).plugin = Some(owner);
        self.plugin_pane_info(place)
    }

    pub(crate) fn focus_plugin_pane(&mut self, id: &PaneId) -> Outcome {
        let place = self.find_plugin_pane(id)?;
        self.show(place);
        reply!(PluginPaneFocusedReply {
            plugin_pane: self.plugin_pane_info(place)?
        })
    }

    pub(crate) fn close_plugin_pane(&mut self, pane_id: PaneId) -> Outcome {
        self.close_pane(self.find_plugin_pane(&pane_id)?);
        reply!(PluginPaneClosedReply { pane_id })
    }

    /// Clears the view of the agent list, if it is this plugin's.
    pub(crate) fn clear_plugin_view(&mut self, plugin_id: &str) {
        // An id too long to be a view's source owns no view.
        let _ = self.clear_view(Some(&format!("plugin:{plugin_id}")));
    }

    /// The plugin's panes go on as ordinary ones.
    pub(crate) fn forget_plugin(&mut self, plugin_id: &str) {
        self.clear_plugin_view(plugin_id);
        for pane in self.panes.values_mut() {
            pane.plugin.take_if(|owner| owner.plugin_id == plugin_id);
        }
    }

    fn find_plugin_pane(&self, id: &PaneId) -> Outcome<Place> {
        let found = self.find_pane(id).ok();
        let found = found.filter(|place| self.pane(*place).plugin.is_some());
        found.ok_or_else(|| not_a_plugins(id))
    }

    fn plugin_pane_info(&self, place: Place) -> Outcome<PluginPaneInfo> {
        let pane = self.pane(place);
        let owner = pane
            .plugin
            .as_ref()
            .ok_or_else(|| not_a_plugins(&pane.id))?;
        Ok(wire!(PluginPaneInfo {
            plugin_id: owner.plugin_id.clone(),
            entrypoint: owner.entrypoint.clone(),
            pane: self.pane_info(place),
        }))
    }
}

fn not_a_plugins(id: &PaneId) -> herdr_proto::ErrorBody {
    refusal!(PluginPaneNotFound, "no plugin has a pane {id}")
}
