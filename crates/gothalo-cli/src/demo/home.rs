//! The demo's temporary home: its projects, and a `claude` that is a script.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use gothalo_core::Environment;
use tempfile::TempDir;

const SHOP: &[(&str, &str)] = &[
    ("README.md", "# Shop\n\nA made-up project.\n\n## Status\n"),
    ("src/login.ts", include_str!("projects/login.ts")),
    ("src/search.ts", include_str!("projects/search.ts")),
];
const BLOG: &[(&str, &str)] = &[
    ("README.md", "# Blog\n\nA made-up projcet.\n\n## Status\n"),
    ("posts/first.md", "# First post\n\nHello.\n"),
];
const GIT_CONFIG: &str = "[user]\nname = Scripted agent\nemail = demo@example.com\n";

pub(super) struct Home {
    dir: TempDir,
    /// The whole environment of the demo's bridge and panes.
    pub(super) env: Environment,
}

impl Home {
    pub(super) fn furnish(outer: &Environment) -> Result<Self> {
        // Socket paths are short, and the usual temporary directory of macOS is long.
        let dir = tempfile::Builder::new()
            .prefix("gothalo-demo-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(Path::new("/tmp").canonicalize()?)?;
        let mut env: Environment = [
            ("SHELL", "/bin/sh"),
            ("PS1", "$ "),
            ("LANG", "C.UTF-8"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ]
        .into_iter()
        .collect();
        env.set("HOME", dir.path());
        // This also keeps the bridge away from the person's own credential in the macOS Keychain.
        env.set("CLAUDE_CONFIG_DIR", dir.path().join(".claude"));
        let bin = dir.path().join(".bin");
        env.set("PATH", format!("{}:/usr/bin:/bin", bin.display()));
        let home = Self { dir, env };

        // The shell stays, because the host knows an agent by the name of its script.
        let script = "#!/bin/sh\ngothalo demo-agent \"$@\"\nexit\n";
        write(&bin, &[("claude", script)])?;
        fs::set_permissions(bin.join("claude"), Permissions::from_mode(0o700))?;
        symlink(std::env::current_exe()?, bin.join("gothalo"))?;
        write(home.path(), &[(".gitconfig", GIT_CONFIG)])?;
        write(&home.project("shop"), SHOP)?;
        write(&home.project("blog"), BLOG)?;
        match which::which_in("git", outer.get("PATH"), "/") {
            Ok(git) => {
                symlink(git, bin.join("git"))?;
                home.make_history()?;
            }
            Err(_) => {
                eprintln!("warning: git is not installed, so the demo has no changes to show.");
                write(&home.project("shop-search"), SHOP)?;
                write(&home.project("blog-typos"), BLOG)?;
            }
        }
        Ok(home)
    }

    fn make_history(&self) -> Result<()> {
        for (project, worktree, branch) in [
            ("shop", "../shop-search", "faster-search"),
            ("blog", "../blog-typos", "typos"),
        ] {
            self.git(project, &["init"])?;
            self.git(project, &["symbolic-ref", "HEAD", "refs/heads/main"])?;
            self.git(project, &["add", "."])?;
            self.git(project, &["commit", "-m", "Start the project"])?;
            self.git(project, &["worktree", "add", "-b", branch, worktree])?;
        }
        self.git("shop", &["checkout", "-b", "fix/login"])?;
        let test = ("tests/login.ts", include_str!("projects/login-test.ts"));
        write(&self.project("shop"), &[test])?;
        self.git("shop", &["add", "."])?;
        self.git("shop", &["commit", "-m", "Test where a login leads"])
    }

    fn git(&self, project: &str, args: &[&str]) -> Result<()> {
        let output = Command::new(self.path().join(".bin/git"))
            .args(args)
            .current_dir(self.project(project))
            .env_clear()
            .envs(self.env.iter())
            .output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "git {}: {}", args[0], said.trim());
        Ok(())
    }

    pub(super) fn path(&self) -> &Path {
        self.dir.path()
    }

    pub(super) fn project(&self, name: &str) -> PathBuf {
        self.path().join("code").join(name)
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.path().join(".host.sock")
    }

    /// A new log for the bridge.
    pub(super) fn log(&self) -> Result<File> {
        Ok(File::create(self.path().join(".log"))?)
    }

    pub(super) fn last_logged(&self) -> Result<String> {
        let log = fs::read_to_string(self.path().join(".log"))?;
        let line = log.lines().last().unwrap_or_default();
        Ok(line.trim_start_matches("error: ").to_owned())
    }

    pub(super) fn remove(self) -> Result<()> {
        self.dir.close().context("cannot remove the demo's files")
    }
}

fn write(directory: &Path, files: &[(&str, &str)]) -> Result<()> {
    for (name, text) in files {
        let path = directory.join(name);
        fs::create_dir_all(path.parent().unwrap_or(directory))?;
        fs::write(path, text)?;
    }
    Ok(())
}
