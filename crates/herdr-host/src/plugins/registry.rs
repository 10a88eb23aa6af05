//! The linked plugins, kept in `plugins.json`. Manifests are read at each use, so an edit to one
//! needs no new link. Everything here blocks.

use std::{
    fs,
    path::{Path, PathBuf},
};

use herdr_proto::{InstalledPluginInfo, PluginLinkParams, PluginSourceKind};
use ring::digest::{SHA256, digest};

use super::manifest;
use crate::{
    HostConfig,
    answer::{Outcome, unknown},
    disk,
    limits::{MANIFEST_BYTES, PLUGINS},
};

/// How the warning starts on a plugin whose manifest has gone or gone bad. Herdr's clients know it.
const UNAVAILABLE: &str = "manifest unavailable: ";
/// Room for every manifest at its largest, as JSON.
const REGISTRY_BYTES: u64 = 8 * PLUGINS as u64 * MANIFEST_BYTES;

/// The plugins, in the order of their ids.
pub(super) struct Registry {
    file: Option<PathBuf>,
    pub(super) plugins: Vec<InstalledPluginInfo>,
}

impl Registry {
    /// A file that cannot be understood fails every call, and so is never overwritten.
    pub(super) fn load(config: &HostConfig) -> Outcome<Self> {
        let file = config
            .state_dir
            .as_ref()
            .map(|dir| dir.join("plugins.json"));
        let mut plugins = Vec::new();
        if let Some(file) = &file {
            let read = || match disk::read(file, REGISTRY_BYTES)? {
                Some(text) => Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?),
                None => std::io::Result::Ok(Vec::new()),
            };
            let failed = |error| refusal!(PluginRegistryLoadFailed, "{}: {error}", file.display());
            plugins = read().map_err(failed)?.into_iter().map(refresh).collect();
        }
        Ok(Self { file, plugins })
    }

    fn save(&self) -> Outcome<()> {
        let file = self.file.as_ref().ok_or_else(no_state)?;
        let write = || disk::write(file, &serde_json::to_vec(&self.plugins)?);
        write().map_err(|error| refusal!(PluginRegistrySaveFailed, "{}: {error}", file.display()))
    }

    pub(super) fn link(mut self, config: &HostConfig, params: PluginLinkParams) -> Outcome {
        let plugin = InstalledPluginInfo {
            enabled: params.enabled,
            source: params.source.unwrap_or_default(),
            ..manifest::load(Path::new(&params.path))?
        };
        check_source(&plugin)?;
        self.plugins
            .retain(|other| other.plugin_id != plugin.plugin_id);
        ensure!(
            self.plugins.len() < PLUGINS,
            PluginRegistrySaveFailed,
            "the host already has {PLUGINS} plugins"
        );
        directories(config, &plugin.plugin_id)?;
        self.plugins.push(plugin.clone());
        self.plugins.sort_by_key(|plugin| plugin.plugin_id.clone());
        self.save()?;
        reply!(PluginLinkedReply { plugin })
    }

    /// Says whether the plugin was there. Its files all stay.
    pub(super) fn unlink(mut self, id: &str) -> Outcome<bool> {
        let Ok(index) = self.position(id) else {
            return Ok(false);
        };
        self.plugins.remove(index);
        self.save().map(|()| true)
    }

    pub(super) fn set_enabled(mut self, id: &str, enabled: bool) -> Outcome<InstalledPluginInfo> {
        let index = self.position(id)?;
        self.plugins[index].enabled = enabled;
        self.save()?;
        Ok(self.plugins.remove(index))
    }

    fn position(&self, id: &str) -> Outcome<usize> {
        let id = manifest::plugin_id(id)?;
        let found = self
            .plugins
            .iter()
            .position(|plugin| plugin.plugin_id == id);
        found.ok_or_else(|| refusal!(PluginNotFound, "plugin {id} not found"))
    }

    /// The plugin with this id, unless its manifest is unavailable.
    pub(super) fn find(&self, id: &str) -> Outcome<&InstalledPluginInfo> {
        let plugin = &self.plugins[self.position(id)?];
        match trouble(plugin) {
            Some(why) => Err(refusal!(PluginManifestUnavailable, "{why}")),
            None => Ok(plugin),
        }
    }

    /// The plugins whose manifests could be read.
    pub(super) fn available(&self) -> impl Iterator<Item = &InstalledPluginInfo> {
        self.plugins
            .iter()
            .filter(|plugin| trouble(plugin).is_none())
    }
}

fn trouble(plugin: &InstalledPluginInfo) -> Option<&str> {
    plugin.warnings.first()?.strip_prefix(UNAVAILABLE)
}

/// The plugin as its manifest is now, or else as it was, with a warning.
fn refresh(saved: InstalledPluginInfo) -> InstalledPluginInfo {
    let why = match manifest::load(Path::new(&saved.manifest_path)) {
        Ok(now) if now.plugin_id == saved.plugin_id => {
            return InstalledPluginInfo {
                enabled: saved.enabled,
                source: saved.source,
                ..now
            };
        }
        Ok(now) => format!("its id has become {}; link it again", now.plugin_id),
        Err(error) => error.message,
    };
    InstalledPluginInfo {
        warnings: vec![format!("{UNAVAILABLE}{why}")],
        ..saved
    }
}

/// Whoever installed a plugin deletes `managed_path` later, so that must be the plugin's own.
fn check_source(plugin: &InstalledPluginInfo) -> Outcome<()> {
    match &plugin.source.kind {
        PluginSourceKind::Local => {}
        PluginSourceKind::Github => {
            let checkout = plugin.source.managed_path.as_ref();
            let checkout = checkout.and_then(|path| fs::canonicalize(path).ok());
            ensure!(
                checkout.is_some_and(|path| Path::new(&plugin.plugin_root).starts_with(path)),
                InvalidPluginSource,
                "managed_path must be the checkout that holds the plugin"
            );
        }
        other => return Err(unknown("kind", other)),
    }
    Ok(())
}

/// Makes the directories for a plugin's settings and for its state.
pub(super) fn directories(config: &HostConfig, id: &str) -> Outcome<[PathBuf; 2]> {
    // `..` is an id too, and some file systems ignore case.
    let name = match id.starts_with('.') || id.contains(char::is_uppercase) {
        true => format!(
            "{id}+{}",
            hex::encode(&digest(&SHA256, id.as_bytes()).as_ref()[..4])
        ),
        false => id.to_owned(),
    };
    let own = config
        .state_dir
        .as_ref()
        .ok_or_else(no_state)?
        .join("plugins")
        .join(name);
    let directories = [own.join("config"), own.join("state")];
    for dir in &directories {
        fs::create_dir_all(dir)
            .map_err(|error| refusal!(PluginUserDirCreateFailed, "{}: {error}", dir.display()))?;
    }
    Ok(directories)
}

fn no_state() -> herdr_proto::ErrorBody {
    refusal!(
        PluginRegistrySaveFailed,
        "this host has no state directory to keep plugins in"
    )
}
