//! The plugins that Claude Code has installed and turned on.

use std::path::{Component, Path, PathBuf};

use gothalo_core::machine::CommandScope;
use serde_json::Value;

use crate::text::read_json;

pub(super) struct Plugin {
    /// What its commands begin with.
    pub(super) name: String,
    pub(super) scope: CommandScope,
    /// Command files, and directories of them.
    pub(super) commands: Vec<PathBuf>,
    /// Skills, and directories of them.
    pub(super) skills: Vec<PathBuf>,
}

/// `projects` are the project's `.claude` directories, the nearest first.
pub(super) fn enabled(user: &Path, cwd: Option<&Path>, projects: &[PathBuf]) -> Vec<Plugin> {
    let files = projects
        .iter()
        .flat_map(|dir| [dir.join("settings.local.json"), dir.join("settings.json")]);
    let settings: Vec<_> = files
        .chain([user.join("settings.json")])
        .map(|it| read_json(&it))
        .collect();
    let is_on = |id: &str| {
        settings
            .iter()
            .find_map(|it| it["enabledPlugins"][id].as_bool())
    };
    let installed = read_json(&user.join("plugins/installed_plugins.json"));
    let all = installed["plugins"].as_object().into_iter().flatten();
    all.filter(|(id, _)| is_on(id) == Some(true))
        .filter_map(|(id, installs)| Plugin::of(id, installs, cwd))
        .collect()
}

impl Plugin {
    fn of(id: &str, installs: &Value, cwd: Option<&Path>) -> Option<Self> {
        let installs = one_or_many(installs);
        let here = |project: &str| cwd.is_some_and(|cwd| cwd.starts_with(project));
        let for_project = installs
            .iter()
            .find(|it| it["projectPath"].as_str().is_some_and(here));
        let (install, scope) = match for_project {
            Some(install) => (install, CommandScope::Project),
            None => (
                installs.iter().find(|it| it["projectPath"].is_null())?,
                CommandScope::User,
            ),
        };
        let root = Path::new(install["installPath"].as_str()?);
        let manifest = read_json(&root.join(".claude-plugin/plugin.json"));
        let paths = |key: &str| -> Vec<_> {
            let named = one_or_many(&manifest[key])
                .iter()
                .filter_map(Value::as_str)
                .map(Path::new);
            let inside = named.filter(|it| {
                it.is_relative() && !it.components().any(|it| it == Component::ParentDir)
            });
            inside.map(|it| root.join(it)).collect()
        };
        // A manifest's commands take the place of the usual directory, and its skills add to it.
        let (mut commands, mut skills) = (paths("commands"), paths("skills"));
        if manifest["commands"].is_null() {
            commands.push(root.join("commands"));
        }
        skills.push(root.join("skills"));
        let name = manifest["name"]
            .as_str()
            .or(id.split('@').next())?
            .to_owned();
        Some(Self {
            name,
            scope,
            commands,
            skills,
        })
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}
