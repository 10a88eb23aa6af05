//! What a plugin's program is started with.

use std::{collections::BTreeMap, path::Path};

use herdr_proto::{InstalledPluginInfo, PluginInvocationContext};
use serde_json::json;

use super::registry::directories;
use crate::{HostConfig, answer::Outcome};

/// The command, with a relative program such as `bin/sync` taken from the plugin's directory.
pub(super) fn argv(plugin: &InstalledPluginInfo, command: &[String]) -> Vec<String> {
    let mut argv = command.to_vec();
    if let Some(program) = argv.first_mut().filter(|program| program.contains('/')) {
        *program = Path::new(&plugin.plugin_root)
            .join(&*program)
            .to_string_lossy()
            .into();
    }
    argv
}

/// The variables that are the same for every program of a plugin.
pub(super) fn plugin_env(
    config: &HostConfig,
    plugin: &InstalledPluginInfo,
) -> Outcome<BTreeMap<String, String>> {
    let [settings, state] = directories(config, &plugin.plugin_id)?;
    let herdr = which::which_in("herdr", config.var("PATH"), "/").ok();
    let text = |path: &Path| Some(path.to_string_lossy().into_owned());
    Ok(variables([
        ("HERDR_ENV", Some("1".into())),
        ("HERDR_SOCKET_PATH", text(&config.socket_path)),
        ("HERDR_BIN_PATH", herdr.as_deref().and_then(text)),
        ("HERDR_PLUGIN_ID", Some(plugin.plugin_id.clone())),
        ("HERDR_PLUGIN_ROOT", Some(plugin.plugin_root.clone())),
        ("HERDR_PLUGIN_CONFIG_DIR", text(&settings)),
        ("HERDR_PLUGIN_STATE_DIR", text(&state)),
    ]))
}

/// The variables that say what one run is about.
pub(super) fn context_env(context: &PluginInvocationContext) -> BTreeMap<String, String> {
    variables([
        (
            "HERDR_PLUGIN_CONTEXT_JSON",
            Some(json!(context).to_string()),
        ),
        (
            "HERDR_WORKSPACE_ID",
            context.workspace_id.as_ref().map(ToString::to_string),
        ),
        (
            "HERDR_TAB_ID",
            context.tab_id.as_ref().map(ToString::to_string),
        ),
        (
            "HERDR_PANE_ID",
            context.focused_pane_id.as_ref().map(ToString::to_string),
        ),
        ("HERDR_PLUGIN_CLICKED_URL", context.clicked_url.clone()),
        (
            "HERDR_PLUGIN_LINK_HANDLER_ID",
            context.link_handler_id.clone(),
        ),
    ])
}

/// Whether an inherited variable is about another pane or plugin, in which the host was started.
pub(super) fn is_stale(name: &str) -> bool {
    name.starts_with("HERDR_PLUGIN_")
        || ["HERDR_WORKSPACE_ID", "HERDR_TAB_ID", "HERDR_PANE_ID"].contains(&name)
}

/// The variables that have a value.
pub(super) fn variables<const N: usize>(
    all: [(&str, Option<String>); N],
) -> BTreeMap<String, String> {
    all.into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?)))
        .collect()
}
