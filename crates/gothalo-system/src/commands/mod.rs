//! Finds the slash commands of Claude Code: the project's, the user's, those of plugins, and its own.

mod builtin;
mod front_matter;
mod plugins;

use std::path::{Path, PathBuf};

use gothalo_core::machine::{CommandScope, CommandSource, SlashCommand};

use front_matter::FrontMatter;

/// Directories that a command may lie under, below `commands`. It also ends a loop of links.
const MAX_DEPTH: usize = 2;
/// Directory entries looked at in one search, twenty times as many as are ever listed.
const MAX_ENTRIES: usize = 10_000;

/// One search.
struct Search {
    found: Vec<SlashCommand>,
    entries_left: usize,
}

/// Whose files are being read.
#[derive(Clone, Copy)]
struct Owner<'a> {
    scope: CommandScope,
    plugin: Option<&'a str>,
}

pub(crate) fn find(cwd: Option<&Path>, settings: Option<&Path>) -> Vec<SlashCommand> {
    let mut search = Search {
        found: Vec::new(),
        entries_left: MAX_ENTRIES,
    };
    let projects = cwd
        .map(|cwd| project_settings(cwd, settings))
        .unwrap_or_default();
    let of_projects = projects
        .iter()
        .map(|dir| (dir.as_path(), CommandScope::Project));
    for (dir, scope) in of_projects.chain(settings.map(|dir| (dir, CommandScope::User))) {
        let owner = Owner {
            scope,
            plugin: None,
        };
        search.commands(owner, &dir.join("commands"), &[]);
        search.skills(owner, &dir.join("skills"));
    }
    for plugin in settings
        .iter()
        .flat_map(|dir| plugins::enabled(dir, cwd, &projects))
    {
        let owner = Owner {
            scope: plugin.scope,
            plugin: Some(&plugin.name),
        };
        for path in &plugin.commands {
            search.commands(owner, path, &[]);
            search.command(owner, path, &[]);
        }
        for path in &plugin.skills {
            search.skills(owner, path);
            search.skill(owner, path);
        }
    }
    // The sort is stable, so of two with one name the nearer to the agent stays.
    let key = |it: &SlashCommand| (it.plugin.clone(), it.scope, it.source, it.name.clone());
    let mut found = search.found;
    found.sort_by_cached_key(key);
    found.dedup_by_key(|it| key(it));
    found.extend(builtin::all());
    found
}

/// The `.claude` of `cwd` and of each directory above it in its repository, the nearest first.
fn project_settings(cwd: &Path, user: Option<&Path>) -> Vec<PathBuf> {
    let above = cwd.ancestors().position(|dir| dir.join(".git").exists());
    let user = user.and_then(|dir| dir.canonicalize().ok());
    let dirs = cwd.ancestors().take(above.unwrap_or(0) + 1);
    dirs.filter_map(|dir| dir.join(".claude").canonicalize().ok())
        .filter(|dir| Some(dir) != user.as_ref())
        .collect()
}

impl Search {
    fn entries(&mut self, dir: &Path) -> Vec<PathBuf> {
        let entries = dir.read_dir().into_iter().flatten().flatten();
        let paths: Vec<_> = entries
            .take(self.entries_left)
            .map(|it| it.path())
            .collect();
        self.entries_left -= paths.len();
        paths
    }

    fn commands(&mut self, owner: Owner, dir: &Path, under: &[&str]) {
        for path in self.entries(dir) {
            if !path.is_dir() {
                self.command(owner, &path, under);
            } else if let Some(name) = base_name(&path).filter(|_| under.len() < MAX_DEPTH) {
                self.commands(owner, &path, &[under, &[name]].concat());
            }
        }
    }

    fn command(&mut self, owner: Owner, file: &Path, under: &[&str]) {
        if let Some((stem, extension)) = base_name(file).and_then(|it| it.rsplit_once('.'))
            && extension.eq_ignore_ascii_case("md")
            // macOS keeps a file's attributes under this prefix, on disks that cannot hold them.
            && !stem.starts_with("._")
            && let Some(front) = FrontMatter::read(file)
        {
            let name = [under, &[stem]].concat().join(":");
            self.add(owner, CommandSource::Command, &name, front);
        }
    }

    fn skills(&mut self, owner: Owner, dir: &Path) {
        for path in self.entries(dir) {
            self.skill(owner, &path);
        }
    }

    fn skill(&mut self, owner: Owner, dir: &Path) {
        if let Some(mut front) = FrontMatter::read(&dir.join("SKILL.md"))
            && let Some(name) = front
                .name
                .take()
                .or_else(|| base_name(dir).map(str::to_owned))
        {
            self.add(owner, CommandSource::Skill, &name, front);
        }
    }

    fn add(&mut self, owner: Owner, source: CommandSource, name: &str, front: FrontMatter) {
        let full = owner
            .plugin
            .map_or(name.to_owned(), |plugin| format!("{plugin}:{name}"));
        // A client types the name into the agent, where a control character is a key press.
        if front.hidden || name.is_empty() || full.contains(char::is_control) {
            return;
        }
        self.found.push(SlashCommand {
            name: full,
            description: front.description,
            argument_hint: front.argument_hint,
            source,
            scope: Some(owner.scope),
            plugin: owner.plugin.map(str::to_owned),
        });
    }
}

fn base_name(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}
