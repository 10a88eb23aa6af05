//! Builds the web app, whose bundle is checked in so that installing gothalo needs no Node.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::report;

const APP: &str = "crates/gothalo-http/web";

/// Replaces `dist/` with a fresh build. A build that fails leaves it as it was.
pub(crate) fn write(root: &Path) -> Result<()> {
    let (built, dist) = (build(root)?, root.join(APP).join("dist"));
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    for (name, content) in &built {
        let path = dist.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&dist))?;
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
    }
    println!("wrote {} files to {APP}/dist", built.len());
    Ok(())
}

/// Fails if a fresh build differs from `dist/`.
pub(crate) fn check(root: &Path) -> Result<()> {
    let (built, kept) = (build(root)?, files(&root.join(APP).join("dist"))?);
    let names: BTreeSet<_> = built.keys().chain(kept.keys()).collect();
    let problems = names.into_iter().filter_map(|name| {
        let problem = match (built.get(name), kept.get(name)) {
            (Some(_), None) => "is missing",
            (None, Some(_)) => "is no longer built",
            (new, old) if new != old => "differs",
            _ => return None,
        };
        Some(format!("{} {problem}", name.display()))
    });
    report(
        &format!("{APP}/dist is out of date; run `cargo xtask web`"),
        &problems.collect::<Vec<_>>(),
    )
}

fn build(root: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let out = tempfile::tempdir()?;
    let npm = |args: &[&str]| {
        let status = Command::new("npm")
            .args(args)
            .current_dir(root.join(APP))
            .status()
            .context("cannot run npm; building the web app needs Node.js")?;
        ensure!(status.success(), "`npm {}` failed", args.join(" "));
        Ok(())
    };
    npm(&["ci", "--loglevel=error", "--no-audit", "--no-fund"])?;
    let into = out.path().to_string_lossy();
    npm(&["run", "--silent", "build", "--", &into])?;
    let built = files(out.path())?;
    ensure!(
        built.contains_key(Path::new("index.html")),
        "the build wrote no index.html"
    );
    Ok(built)
}

fn files(directory: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(directory) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(directory)?;
            files.insert(name.to_owned(), fs::read(entry.path())?);
        }
    }
    Ok(files)
}
