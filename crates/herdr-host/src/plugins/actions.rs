//! Finding and invoking actions.

use herdr_proto::{ErrorCode, InstalledPluginInfo, PluginActionInfo, PluginActionInvokeParams};
use serde_json::{Value, json};

use super::{
    Plugins,
    manifest::{member_id, require_platform},
    registry::Registry,
    require_enabled,
    runs::Cause,
};
use crate::answer::Outcome;

/// The actions of every plugin whose manifest could be read.
pub(super) fn all(registry: &Registry) -> impl Iterator<Item = PluginActionInfo> {
    registry.available().flat_map(of)
}

fn of(plugin: &InstalledPluginInfo) -> impl Iterator<Item = PluginActionInfo> {
    plugin.actions.iter().cloned().map(|action| {
        wire!(PluginActionInfo {
            plugin_id: plugin.plugin_id.clone(),
            action_id: action.id,
            title: action.title,
            description: action.description,
            contexts: action.contexts,
            command: action.command,
            platforms: action.platforms.or_else(|| plugin.platforms.clone()),
        })
    })
}

/// The one action that is called `name` or `PLUGIN.name`.
fn find(registry: &Registry, plugin_id: Option<&str>, name: &str) -> Outcome<PluginActionInfo> {
    let name = name.trim();
    let mut found: Vec<_> = match plugin_id {
        Some(id) => {
            member_id(name, ErrorCode::InvalidPluginActionId)?;
            of(registry.find(id)?).collect()
        }
        None => all(registry).collect(),
    };
    found.retain(|action| {
        action.action_id == name
            || name.rsplit_once('.') == Some((&action.plugin_id, &action.action_id))
    });
    ensure!(
        found.len() <= 1,
        AmbiguousPluginAction,
        "several plugins have an action {name}; give plugin_id"
    );
    found
        .pop()
        .ok_or_else(|| refusal!(PluginActionNotFound, "action {name} not found"))
}

impl Plugins {
    pub(super) async fn invoke(
        &self,
        request_id: &str,
        params: PluginActionInvokeParams,
    ) -> Outcome {
        let registry = self.registry().await?;
        let action = find(&registry, params.plugin_id.as_deref(), &params.action_id)?;
        let plugin = require_enabled(registry.find(&action.plugin_id)?)?;
        require_platform(&action.platforms, plugin)?;

        // What the caller says about the context counts for more than what has the focus.
        let mut context = json!(self.focus_context(request_id).await?);
        if let (Value::Object(known), Value::Object(given)) = (&mut context, json!(params.context))
        {
            known.extend(given);
        }
        let context = serde_json::from_value(context)
            .map_err(|error| refusal!(InvalidPluginContext, "{error}"))?;
        let cause = Cause::Action(&action.action_id);
        let log = self.runs.start(
            &self.handle.config,
            plugin,
            &action.command,
            cause,
            &context,
        )?;
        reply!(PluginActionInvokedReply {
            action,
            context,
            log
        })
    }
}
