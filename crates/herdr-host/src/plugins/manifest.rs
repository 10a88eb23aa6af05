//! Reading and checking `herdr-plugin.toml`.

use std::{collections::HashSet, path::Path};

use herdr_proto::{
    ErrorBody, ErrorCode, InstalledPluginInfo, PluginActionContext, PluginManifestAction,
    PluginManifestBuild, PluginManifestEventHook, PluginManifestLinkHandler, PluginManifestPane,
    PluginManifestStartup, PluginPanePlacement, PluginPlatform,
};
use regex::RegexBuilder;
use serde::Deserialize;

use super::hooks;
use crate::{
    answer::Outcome,
    disk,
    limits::{MANIFEST_BYTES, REGEX_BYTES},
    state::is_name,
};

/// The newest Herdr whose plugins the host takes: the one with the host's protocol.
const HERDR_VERSION: [u32; 3] = [0, 9, 0];
/// Bytes of any id, as in Herdr.
const ID_BYTES: usize = 120;

type Platforms = Option<Vec<PluginPlatform>>;

#[derive(Deserialize)]
struct Manifest {
    id: String,
    name: String,
    version: String,
    #[serde(default)]
    min_herdr_version: String,
    description: Option<String>,
    platforms: Platforms,
    #[serde(default)]
    build: Vec<PluginManifestBuild>,
    #[serde(default)]
    startup: Vec<PluginManifestStartup>,
    #[serde(default)]
    actions: Vec<PluginManifestAction>,
    #[serde(default)]
    events: Vec<PluginManifestEventHook>,
    #[serde(default)]
    panes: Vec<PluginManifestPane>,
    #[serde(default)]
    link_handlers: Vec<PluginManifestLinkHandler>,
}

/// The plugin with this manifest, or in this directory.
pub(super) fn load(path: &Path) -> Outcome<InstalledPluginInfo> {
    let path = match path.is_dir() {
        true => path.join("herdr-plugin.toml"),
        false => path.to_owned(),
    };
    let shown = path.display();
    let real = path
        .canonicalize()
        .map_err(|error| refusal!(PluginManifestNotFound, "{shown}: {error}"))?;
    let text = disk::read(&real, MANIFEST_BYTES)
        .map_err(|error| refusal!(PluginManifestReadFailed, "{shown}: {error}"))?;
    let manifest = toml::from_str(&text.unwrap_or_default())
        .map_err(|error| refusal!(PluginManifestParseFailed, "{shown}: {error}"))?;
    Ok(InstalledPluginInfo {
        manifest_path: real.to_string_lossy().into(),
        plugin_root: real.parent().unwrap_or(&real).to_string_lossy().into(),
        ..describe(manifest)?
    })
}

fn describe(manifest: Manifest) -> Outcome<InstalledPluginInfo> {
    let mut plugin = InstalledPluginInfo {
        plugin_id: plugin_id(&manifest.id)?,
        name: filled(&manifest.name, "name", ErrorCode::InvalidPluginName)?,
        version: filled(
            &manifest.version,
            "version",
            ErrorCode::InvalidPluginVersion,
        )?,
        min_herdr_version: oldest_herdr(&manifest.min_herdr_version)?,
        description: optional(manifest.description),
        platforms: platforms(manifest.platforms)?,
        build: each(manifest.build, |step| {
            Ok(wire!(PluginManifestBuild {
                command: command(step.command)?,
                platforms: platforms(step.platforms)?,
            }))
        })?,
        startup: each(manifest.startup, |step| {
            Ok(wire!(PluginManifestStartup {
                command: command(step.command)?,
                platforms: platforms(step.platforms)?,
            }))
        })?,
        actions: each(manifest.actions, action)?,
        events: each(manifest.events, |hook| {
            Ok(wire!(PluginManifestEventHook {
                on: filled(&hook.on, "on", ErrorCode::InvalidPluginEvent)?,
                command: command(hook.command)?,
                platforms: platforms(hook.platforms)?,
            }))
        })?,
        panes: each(manifest.panes, pane)?,
        ..Default::default()
    };
    plugin.link_handlers = each(manifest.link_handlers, |handler| {
        link_handler(handler, &plugin.actions)
    })?;
    plugin.actions.sort_by_key(|action| action.id.clone());
    plugin.panes.sort_by_key(|pane| pane.id.clone());
    plugin
        .events
        .sort_by_key(|hook| (hook.on.clone(), hook.command.clone()));
    let actions = plugin.actions.iter().map(|action| &action.id);
    distinct(actions, ErrorCode::DuplicatePluginActionId)?;
    let panes = plugin.panes.iter().map(|pane| &pane.id);
    distinct(panes, ErrorCode::DuplicatePluginPaneId)?;
    let handlers = plugin.link_handlers.iter().map(|handler| &handler.id);
    distinct(handlers, ErrorCode::DuplicatePluginLinkHandlerId)?;

    for hook in plugin
        .events
        .iter()
        .filter(|hook| !hooks::is_offered(&hook.on))
    {
        plugin.warnings.push(format!("unknown event '{}'", hook.on));
    }
    if plugin.platforms.is_none() {
        plugin
            .warnings
            .push("no platforms are listed, so it may not run on this one".into());
    }
    Ok(plugin)
}

fn action(action: PluginManifestAction) -> Outcome<PluginManifestAction> {
    let contexts = action.contexts.iter().map(PluginActionContext::as_str);
    one_of(contexts, PluginActionContext::NAMES)?;
    Ok(wire!(PluginManifestAction {
        id: member_id(&action.id, ErrorCode::InvalidPluginActionId)?,
        title: filled(&action.title, "title", ErrorCode::InvalidPluginActionTitle)?,
        description: optional(action.description),
        contexts: action.contexts,
        command: command(action.command)?,
        platforms: platforms(action.platforms)?,
    }))
}

fn pane(pane: PluginManifestPane) -> Outcome<PluginManifestPane> {
    one_of([pane.placement.as_str()], PluginPanePlacement::NAMES)?;
    ensure!(
        pane.placement == PluginPanePlacement::Popup
            || (&pane.width, &pane.height) == (&None, &None),
        InvalidPluginPaneSize,
        "pane {:?} has a size, which only a popup can have",
        pane.id
    );
    Ok(wire!(PluginManifestPane {
        id: member_id(&pane.id, ErrorCode::InvalidPluginPaneId)?,
        title: filled(&pane.title, "title", ErrorCode::InvalidPluginPaneTitle)?,
        description: optional(pane.description),
        placement: pane.placement,
        width: pane.width,
        height: pane.height,
        command: command(pane.command)?,
        platforms: platforms(pane.platforms)?,
    }))
}

fn link_handler(
    handler: PluginManifestLinkHandler,
    actions: &[PluginManifestAction],
) -> Outcome<PluginManifestLinkHandler> {
    let bad_pattern = ErrorCode::InvalidPluginLinkHandlerPattern;
    let pattern = filled(&handler.pattern, "pattern", bad_pattern.clone())?;
    RegexBuilder::new(&pattern)
        .size_limit(REGEX_BYTES)
        .build()
        .map_err(|error| ErrorBody::new(bad_pattern, error.to_string()))?;
    let action = handler.action.trim();
    ensure!(
        actions.iter().any(|known| known.id == action),
        InvalidPluginLinkHandlerAction,
        "the manifest has no action {action:?}"
    );
    Ok(wire!(PluginManifestLinkHandler {
        id: member_id(&handler.id, ErrorCode::InvalidPluginLinkHandlerId)?,
        title: filled(
            &handler.title,
            "title",
            ErrorCode::InvalidPluginLinkHandlerTitle
        )?,
        pattern,
        action: action.into(),
        platforms: platforms(handler.platforms)?,
    }))
}

pub(super) fn plugin_id(text: &str) -> Outcome<String> {
    identifier(text, "._:-", ErrorCode::InvalidPluginId)
}

/// The id of an action, pane or link handler. It has no dot, which joins it to its plugin's.
pub(super) fn member_id(text: &str, code: ErrorCode) -> Outcome<String> {
    identifier(text, "_:-", code)
}

fn identifier(text: &str, marks: &str, code: ErrorCode) -> Outcome<String> {
    if is_name(text.trim(), ID_BYTES, marks) {
        return Ok(text.trim().into());
    }
    let rule = format!("1 to {ID_BYTES} ASCII letters, digits and any of {marks}");
    Err(ErrorBody::new(
        code,
        format!("{text:.200} is no id: use {rule}"),
    ))
}

/// Refuses what is meant for other systems. Without a list of its own, it has its plugin's.
pub(super) fn require_platform(own: &Platforms, plugin: &InstalledPluginInfo) -> Outcome<()> {
    let (listed, here) = (
        own.as_ref().or(plugin.platforms.as_ref()),
        std::env::consts::OS,
    );
    ensure!(
        listed.is_none_or(|listed| listed.contains(&here.into())),
        PlatformUnsupported,
        "plugin {} does not offer this on {here}",
        plugin.plugin_id
    );
    Ok(())
}

fn oldest_herdr(text: &str) -> Outcome<String> {
    let spell = |version: [u32; 3]| version.map(|part| part.to_string()).join(".");
    let parts = text.trim().trim_start_matches('v').split('.');
    let parts: Option<Vec<u32>> = parts.map(|part| part.parse().ok()).collect();
    let needed = parts
        .and_then(|parts| parts.try_into().ok())
        .ok_or_else(|| {
            refusal!(
                InvalidPluginMinHerdrVersion,
                "min_herdr_version must be three numbers, such as \"0.8.2\""
            )
        })?;
    ensure!(
        HERDR_VERSION >= needed,
        PluginRequiresNewerHerdr,
        "the plugin needs Herdr {}, and this host stands in for {}",
        spell(needed),
        spell(HERDR_VERSION)
    );
    Ok(spell(needed))
}

fn each<T>(items: Vec<T>, check: impl FnMut(T) -> Outcome<T>) -> Outcome<Vec<T>> {
    items.into_iter().map(check).collect()
}

fn optional(text: Option<String>) -> Option<String> {
    Some(text?.trim().to_owned()).filter(|text| !text.is_empty())
}

fn filled(text: &str, key: &str, code: ErrorCode) -> Outcome<String> {
    optional(Some(text.into())).ok_or_else(|| ErrorBody::new(code, format!("`{key}` is empty")))
}

fn command(words: Vec<String>) -> Outcome<Vec<String>> {
    ensure!(
        !words.is_empty() && !words.iter().any(String::is_empty),
        InvalidPluginCommand,
        "a command is a program and its arguments, none of them empty"
    );
    Ok(words)
}

fn platforms(listed: Platforms) -> Outcome<Platforms> {
    let names = listed.iter().flatten().map(PluginPlatform::as_str);
    one_of(names, PluginPlatform::NAMES)?;
    ensure!(
        listed != Some(Vec::new()),
        InvalidPluginPlatform,
        "`platforms` is empty: name one, or leave the key out"
    );
    Ok(listed)
}

fn one_of<'a>(names: impl IntoIterator<Item = &'a str>, known: &[&str]) -> Outcome<()> {
    for name in names {
        ensure!(
            known.contains(&name),
            PluginManifestParseFailed,
            "{name:?} is none of {}",
            known.join(", ")
        );
    }
    Ok(())
}

fn distinct<'a>(mut ids: impl Iterator<Item = &'a String>, code: ErrorCode) -> Outcome<()> {
    let mut seen = HashSet::new();
    match ids.find(|id| !seen.insert(*id)) {
        Some(id) => Err(ErrorBody::new(code, format!("the id {id} is used twice"))),
        None => Ok(()),
    }
}
