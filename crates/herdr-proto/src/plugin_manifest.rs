//! What a plugin declares, and where it came from.

use crate::{PluginActionContext, PluginPanePlacement};

records! {
    /// Where a plugin came from.
    pub struct PluginSourceInfo {
        /// When it was installed.
        installed_unix_ms: Option<u64>,
        /// Which kind it is.
        kind: PluginSourceKind = PluginSourceKind::Local,
        /// Where Herdr keeps its copy.
        managed_path: Option<String>,
        /// The repository's owner.
        owner: Option<String>,
        /// The repository's name.
        repo: Option<String>,
        /// The revision that was asked for.
        requested_ref: Option<String>,
        /// The commit that was installed.
        resolved_commit: Option<String>,
        /// The plugin's folder in the repository.
        subdir: Option<String>,
    }

    /// A plugin and its manifest.
    pub struct InstalledPluginInfo {
        /// The plugin.
        plugin_id: String,
        /// Whether the plugin runs.
        enabled: bool,
        /// The manifest file.
        manifest_path: String,
        /// Its name.
        name: String,
        /// Its directory.
        plugin_root: String,
        /// The version.
        version: String,
        /// The actions.
        actions: Vec<PluginManifestAction> as sparse,
        /// Its build steps.
        build: Vec<PluginManifestBuild> as sparse,
        /// What it does.
        description: Option<String>,
        /// Its event hooks.
        events: Vec<PluginManifestEventHook> as sparse,
        /// Its link handlers.
        link_handlers: Vec<PluginManifestLinkHandler> as sparse,
        /// The oldest Herdr that it runs on.
        min_herdr_version: String = String::new(),
        /// The panes.
        panes: Vec<PluginManifestPane> as sparse,
        /// The systems that it runs on.
        platforms: Option<Vec<PluginPlatform>>,
        /// Where the plugin came from.
        source: PluginSourceInfo = PluginSourceInfo::default(),
        /// Its start-up commands.
        startup: Vec<PluginManifestStartup> as sparse,
        /// Problems with its manifest.
        warnings: Vec<String> as sparse,
    }

    /// An action that a plugin declares.
    pub struct PluginManifestAction {
        /// A program and its arguments.
        command: Vec<String>,
        /// Its id.
        id: String,
        /// The title to show.
        title: String,
        /// What it applies to.
        contexts: Vec<PluginActionContext> as sparse,
        /// What it does.
        description: Option<String>,
        /// The systems that it runs on.
        platforms: Option<Vec<PluginPlatform>>,
    }

    /// A step that builds a plugin.
    pub struct PluginManifestBuild {
        /// A program and its arguments.
        command: Vec<String>,
        /// The systems that it runs on.
        platforms: Option<Vec<PluginPlatform>>,
    }

    /// A command that runs on an event.
    pub struct PluginManifestEventHook {
        /// A program and its arguments.
        command: Vec<String>,
        /// The event's name.
        on: String,
        /// The systems that it runs on.
        platforms: Option<Vec<PluginPlatform>>,
    }

    /// An action that handles matching links.
    pub struct PluginManifestLinkHandler {
        /// The action.
        action: String,
        /// Its id.
        id: String,
        /// The links that it takes, as a regular expression.
        pattern: String,
        /// The title to show.
        title: String,
        /// The systems that it runs on.
        platforms: Option<Vec<PluginPlatform>>,
    }

    /// A pane that a plugin can open.
    pub struct PluginManifestPane {
        /// A program and its arguments.
        command: Vec<String>,
        /// Its id.
        id: String,
        /// The title to show.
        title: String,
        /// What it does.
        description: Option<String>,
        /// The height.
        height: Option<PopupSize>,
        /// Where it goes.
        placement: PluginPanePlacement = PluginPanePlacement::Overlay,
        /// The systems that it runs on.
        platforms: Option<Vec<PluginPlatform>>,
        /// The width.
        width: Option<PopupSize>,
    }

    /// A command that runs when the server starts.
    pub struct PluginManifestStartup {
        /// A program and its arguments.
        command: Vec<String>,
        /// The systems that it runs on.
        platforms: Option<Vec<PluginPlatform>>,
    }
}

untagged_enums! {
    /// A popup's width or height.
    pub enum PopupSize {
        /// A number of cells.
        Cells(u16),
        /// A share of the screen, such as `80%`.
        Percent(String),
    }
}

string_enums! {
    /// How a plugin was installed.
    pub enum PluginSourceKind {
        Local = "local",
        Github = "github",
    }

    /// An operating system.
    pub enum PluginPlatform {
        Linux = "linux",
        Macos = "macos",
        Windows = "windows",
    }
}
