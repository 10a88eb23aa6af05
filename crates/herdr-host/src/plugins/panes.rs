//! Opening the panes that a plugin declares.

use std::path::Path;

use herdr_proto::{ErrorCode, PluginPaneOpenParams, PluginPanePlacement};

use super::{
    Plugins, command,
    manifest::{member_id, require_platform},
    require_enabled,
};
use crate::{
    answer::{Outcome, unknown},
    state::{Arrival, Axis, Launch, Place, PluginPane, State},
};

impl Plugins {
    pub(super) async fn open_pane(&self, mut params: PluginPaneOpenParams) -> Outcome {
        let registry = self.registry().await?;
        let plugin = require_enabled(registry.find(&params.plugin_id)?)?;
        let entrypoint = member_id(&params.entrypoint, ErrorCode::InvalidPluginEntrypoint)?;
        let pane = plugin.panes.iter().find(|pane| pane.id == entrypoint);
        let pane = pane.ok_or_else(|| {
            refusal!(
                PluginPaneNotFound,
                "plugin {} has no pane {entrypoint}",
                plugin.plugin_id
            )
        })?;
        require_platform(&pane.platforms, plugin)?;
        let placement = params.placement.take().unwrap_or(pane.placement.clone());
        check_placement(&placement, &params)?;
        let axis = params
            .direction
            .as_ref()
            .map_or(Ok(Axis::Right), Axis::parse)?;

        let mut env = std::mem::take(&mut params.env);
        env.extend(command::plugin_env(&self.handle.config, plugin)?);
        env.insert("HERDR_PLUGIN_ENTRYPOINT_ID".into(), entrypoint.clone());
        let root = Path::new(&plugin.plugin_root);
        let mut launch = Launch {
            command: Some(command::argv(plugin, &pane.command)),
            cwd: Some(
                params
                    .cwd
                    .as_ref()
                    .map_or(root.into(), |cwd| root.join(cwd)),
            ),
            env,
            label: Some(pane.title.clone()),
        };
        let plugin_id = plugin.plugin_id.clone();

        let open = self.handle.run(move |state| {
            let target = target(state, &placement, &params)?;
            let context = state.plugin_context(Some(target), "plugin-pane");
            launch.env.extend(command::context_env(&context));
            let covers_zoom = placement == PluginPanePlacement::Overlay && state.is_zoomed(target);
            let opened = match placement {
                PluginPanePlacement::Tab => {
                    state.open_tab(target.workspace, launch, None, params.focus)
                }
                PluginPanePlacement::Split => state.open_split(
                    target,
                    axis,
                    None,
                    launch,
                    Arrival::with_focus(params.focus),
                ),
                _ => state.open_split(target, axis, None, launch, Arrival::Zoomed),
            };
            let place = opened.map_err(|mut error| {
                if error.code != ErrorCode::InvalidEnv {
                    error.code = ErrorCode::PluginPaneOpenFailed;
                }
                error
            })?;
            let pane = PluginPane {
                plugin_id,
                entrypoint,
                covers_zoom,
            };
            reply!(PluginPaneOpenedReply {
                plugin_pane: state.give_to_plugin(place, pane)?
            })
        });
        open.await
    }
}

/// Refuses the parameters that mean nothing with this placement.
fn check_placement(placement: &PluginPanePlacement, params: &PluginPaneOpenParams) -> Outcome<()> {
    let allowed: &[&str] = match placement {
        PluginPanePlacement::Overlay => &[],
        PluginPanePlacement::Split | PluginPanePlacement::Zoomed => {
            &["target_pane_id", "direction"]
        }
        PluginPanePlacement::Tab => &["workspace_id"],
        PluginPanePlacement::Popup => {
            return Err(refusal!(
                Unsupported,
                "this headless host has no popups; give another placement"
            ));
        }
        other => return Err(unknown("placement", other)),
    };
    for (name, given) in [
        ("width", params.width.is_some()),
        ("height", params.height.is_some()),
        ("workspace_id", params.workspace_id.is_some()),
        ("target_pane_id", params.target_pane_id.is_some()),
        ("direction", params.direction.is_some()),
    ] {
        ensure!(
            !given || allowed.contains(&name),
            InvalidParams,
            "{name} does not go with the placement {placement}"
        );
    }
    Ok(())
}

/// The pane that the new one is opened from.
fn target(
    state: &State,
    placement: &PluginPanePlacement,
    params: &PluginPaneOpenParams,
) -> Outcome<Place> {
    match (&params.target_pane_id, &params.workspace_id) {
        (Some(id), _) => state.find_pane(id),
        (_, Some(id)) => Ok(state.workspace_focus(state.find_workspace(id)?)),
        _ => state.focus().ok_or_else(|| match placement {
            PluginPanePlacement::Tab => refusal!(NoActiveWorkspace, "there is no workspace"),
            PluginPanePlacement::Overlay => {
                refusal!(PluginPaneOpenFailed, "there is no pane to cover")
            }
            _ => refusal!(NoActivePane, "there is no pane to split"),
        }),
    }
}
