//! Opens a repository with the configuration of one explicit user.
//!
//! gix finds the user's files through the ambient environment. So a repository is opened in
//! isolation, and its configuration is then rebuilt in git's order.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix::Repository;
use gix::bstr::ByteSlice;
use gix::config::file::{Metadata, includes, init};
use gix::config::path::interpolate;
use gix::config::{File, Source};
use gothalo_core::Environment;
use gothalo_core::git::GitError;

use crate::Result;
use crate::failure::Doing;

/// Where one user's git files are.
#[derive(Debug)]
pub(crate) struct UserFiles {
    home: Option<PathBuf>,
    /// Holds the default ignore and attribute files.
    xdg: Option<PathBuf>,
    /// The later ones win.
    configs: Vec<(Source, PathBuf)>,
}

impl UserFiles {
    pub(crate) fn new(environment: &Environment) -> Self {
        let path = |name| environment.path(name).map(Path::to_owned);
        let home = path("HOME");
        let in_home = |name| home.as_ref().map(|home| home.join(name));
        let xdg = path("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
        let xdg = xdg.map(|dir| dir.join("git"));

        let mut configs = Vec::new();
        let no_system = environment.get("GIT_CONFIG_NOSYSTEM");
        let no_system = no_system.and_then(|it| gix::config::Boolean::try_from(it.to_owned()).ok());
        if !no_system.is_some_and(|it| it.0) {
            let system = path("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into());
            configs.push((Source::System, system));
        }
        if let Some(global) = path("GIT_CONFIG_GLOBAL") {
            configs.push((Source::User, global));
        } else {
            configs.extend(xdg.as_ref().map(|dir| (Source::Git, dir.join("config"))));
            configs.extend(in_home(".gitconfig").map(|file| (Source::User, file)));
        }
        Self { home, xdg, configs }
    }

    /// Opens the repository at exactly `root`, which is the top of a work tree or a bare repository.
    pub(crate) fn open(&self, root: &Path) -> Result<Repository> {
        let git_dir = [root.join(".git"), root.to_owned()]
            .into_iter()
            .find(|candidate| gix::discover::is_git(candidate).is_ok())
            .ok_or_else(|| GitError::NotARepository(root.display().to_string()))?;
        // Git distrusts another owner's repository because its configuration can name programs.
        // None is run here, and half a configuration would give wrong answers.
        let mut repo = gix::open::Options::isolated()
            .with_enforced_trust(gix::sec::Trust::Full)
            .open_path_as_is(true)
            .open(git_dir)
            .doing("open the repository")?;
        let storage = repo.config_snapshot().string("extensions.refStorage");
        if let Some(storage) = storage.filter(|storage| storage != "files") {
            return Err(GitError::Unanswerable(format!(
                "this repository keeps its references as {storage}, which gothalo cannot read; \
                 `git refs migrate --ref-format=files` converts it"
            )));
        }
        self.configure(&mut repo, root)
            .doing("read git's configuration")?;
        Ok(repo)
    }

    fn configure(&self, repo: &mut Repository, root: &Path) -> gix::Result<()> {
        let mut files = self.configs.iter().map(|(source, path)| {
            let metadata = Metadata::from(*source).at(path);
            metadata.with(gix::sec::Trust::Full)
        });
        let options = init::Options::default();
        let user = File::from_paths_metadata_buf(&mut files, &mut Vec::new(), false, options)?;
        let mut all = user.unwrap_or_default();
        all.append(repo.config_snapshot().plumbing().clone())?;

        let paths = interpolate::Context {
            home_dir: self.home.as_deref(),
            ..Default::default()
        };
        let head = repo.head_name().ok().flatten();
        let conditions = includes::conditional::Context {
            git_dir: Some(repo.git_dir()),
            branch_name: head.as_ref().map(AsRef::as_ref),
        };
        all.resolve_includes(init::Options {
            includes: includes::Options::follow(paths, conditions),
            ..options
        })?;

        let mut resolved = File::new(Metadata::api());
        for (key, default) in [
            ("core.excludesFile", "ignore"),
            ("core.attributesFile", "attributes"),
        ] {
            let file = match all.path(key) {
                Some(path) => path.interpolate(paths).ok().map(|path| root.join(path)),
                None => self.xdg.as_ref().map(|dir| dir.join(default)),
            };
            let file = file.unwrap_or_else(|| "/dev/null".into());
            resolved.set_raw_value(key, file.as_os_str().as_bytes().as_bstr())?;
        }
        all.append(resolved)?;

        let mut config = repo.config_snapshot_mut();
        *config = all;
        config.commit()?;
        Ok(())
    }
}
