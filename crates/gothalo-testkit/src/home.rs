//! A home directory that a test may ruin.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use gothalo_core::Environment;
use herdr_client::HerdrCli;
use tempfile::TempDir;
use tokio::process::Command;

/// A throw-away home directory, and a clean environment that points into it.
pub struct Home {
    path: PathBuf,
    /// `HOME`, `SHELL`, `LANG`, and a `PATH` that starts with `bin` in this home.
    pub env: Environment,
    _dir: Option<TempDir>,
}

impl Default for Home {
    fn default() -> Self {
        // Socket paths are short, and the usual temporary directory of macOS is long.
        let dir = tempfile::Builder::new()
            .prefix("gothalo")
            .tempdir_in("/tmp")
            .unwrap();
        let path = dir.path().canonicalize().unwrap();
        fs::create_dir(path.join("bin")).unwrap();
        let mut env: Environment = [
            ("SHELL", "/bin/sh"),
            ("LANG", "C.UTF-8"),
            ("TERM", "xterm-256color"),
        ]
        .into_iter()
        .collect();
        env.set("HOME", &path);
        env.set("PATH", format!("{}/bin:/usr/bin:/bin", path.display()));
        Self {
            path,
            env,
            _dir: Some(dir),
        }
    }
}

impl Home {
    /// The home and environment that the rig has given this process.
    pub(crate) fn of_rig() -> Self {
        let env = Environment::current();
        Self {
            path: env.home().unwrap().to_owned(),
            env,
            _dir: None,
        }
    }

    /// The directory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file under it, making the directories, and gives its path.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path.join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// The same, for a file that can be run.
    pub fn write_program(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.write(relative, contents);
        fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// A command that runs in this home, with nothing of the test's own environment.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(self.env.iter())
            .current_dir(&self.path)
            .stdin(Stdio::null())
            .kill_on_drop(true);
        command
    }

    /// Real Herdr's program, if the tests run against it.
    pub fn herdr_cli(&self) -> Option<HerdrCli> {
        herdr_bin().map(|program| HerdrCli::new(program, self.env.iter()))
    }
}

/// The real Herdr that the tests should use in place of the built-in host, if any.
pub fn herdr_bin() -> Option<PathBuf> {
    std::env::var_os("HERDR_BIN")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
}
