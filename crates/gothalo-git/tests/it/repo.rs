//! Repositories made with the git program, under a throw-away home.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use gothalo_core::Environment;
use tempfile::TempDir;

/// A directory in which git runs. Those made from one another share a home, and are removed together.
#[derive(Debug, Clone)]
pub(crate) struct Repo {
    home: PathBuf,
    dir: PathBuf,
    _files: Arc<TempDir>,
}

impl Repo {
    /// An empty directory that is not a repository yet.
    pub(crate) fn uninitialised() -> Self {
        let files = tempfile::tempdir().expect("a temporary directory");
        let home = files.path().canonicalize().expect("its real path");
        let config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n\
                      templateDir =\n[protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";
        fs::write(home.join(".gitconfig"), config).expect("a writable home");
        let repo = Self {
            dir: home.join("work"),
            home,
            _files: Arc::new(files),
        };
        fs::create_dir(&repo.dir).expect("a writable home");
        repo
    }

    /// A repository on `main`, with no commit.
    pub(crate) fn empty() -> Self {
        let repo = Self::uninitialised();
        repo.git("init");
        repo
    }

    /// A repository on `main`, with one commit of these files.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let repo = Self::empty();
        for (path, content) in files {
            repo.write(path, content);
        }
        repo.commit("First");
        repo
    }

    /// The directory.
    pub(crate) fn path(&self) -> &Path {
        &self.dir
    }

    /// The directory at `path` within this one.
    pub(crate) fn inside(&self, path: &str) -> Self {
        Self {
            dir: self.dir.join(path),
            ..self.clone()
        }
    }

    /// The directory at `path` within the home, where `../path` leads from a first repository.
    pub(crate) fn beside(&self, path: &str) -> Self {
        Self {
            dir: self.home.join(path),
            ..self.clone()
        }
    }

    /// All the variables that git is run with.
    pub(crate) fn environment(&self) -> Environment {
        let fixed = [
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_ATTR_NOSYSTEM", "1"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_EDITOR", "true"),
        ];
        let mut environment = Environment::from_iter(fixed);
        environment.set("HOME", &self.home);
        environment.set("PATH", std::env::var_os("PATH").unwrap_or_default());
        environment
    }

    /// Git, ready to be given arguments and run here.
    pub(crate) fn command(&self) -> Command {
        let mut git = Command::new("git");
        git.env_clear().envs(self.environment().iter());
        git.current_dir(&self.dir);
        git
    }

    /// Runs git with arguments that are split at spaces. It must succeed. Returns its trimmed output.
    pub(crate) fn git(&self, line: &str) -> String {
        let arguments: Vec<_> = line.split(' ').collect();
        self.run(&arguments).trim_end().to_owned()
    }

    /// Runs git, which must succeed, and returns its output.
    pub(crate) fn run(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output().expect("git runs");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "git {arguments:?}: {complaint}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Runs git with arguments that are split at spaces, and says whether it succeeded.
    pub(crate) fn attempt(&self, line: &str) -> bool {
        let output = self.command().args(line.split(' ')).output();
        output.expect("git runs").status.success()
    }

    /// Writes a file, making its directories.
    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&self.dir)).expect("its directories");
        fs::write(path, content).expect("a writable file");
    }

    /// Commits everything, and returns the commit's id.
    pub(crate) fn commit(&self, message: &str) -> String {
        self.git("add -A");
        self.run(&["commit", "--allow-empty", "-m", message]);
        self.git("rev-parse HEAD")
    }
}
