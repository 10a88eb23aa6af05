//! Runs every benchmark: the matched one of `gothalo-bench`, and then those of single crates.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::report;

/// Each fails when it misses its target.
const OF_CRATES: [&str; 3] = ["transcript", "diff", "waits"];

/// `options` are the matched benchmark's. If they ask for less than a whole run, only it runs.
pub(crate) fn run(root: &Path, options: &[OsString]) -> Result<()> {
    let cargo = |args: &str, rest: &[OsString]| {
        let (verb, args) = args.split_once(' ').unwrap_or((args, ""));
        let mut command = Command::new(env!("CARGO"));
        command.args([verb, "--locked", "--manifest-path"]);
        command.arg(root.join("Cargo.toml")).args(args.split(' '));
        let status = command.args(rest).status().context("cannot run cargo")?;
        anyhow::Ok(status.success())
    };
    // Built alone, so that it has the features that `cargo install` gives it and no more.
    ensure!(
        cargo("build --release --package gothalo", &[])?,
        "cannot build gothalo"
    );
    let mut failed = Vec::new();
    if !cargo("run --release --package gothalo-bench --", options)? {
        failed.push("matched".to_owned());
    }
    let is_partial = options.iter().any(|option| {
        let name = option.to_str().and_then(|it| it.split('=').next());
        matches!(name, Some("--only" | "--quick" | "--help" | "-h"))
    });
    for name in OF_CRATES.iter().filter(|_| !is_partial) {
        if !cargo(&format!("bench --workspace --bench {name}"), &[])? {
            failed.push((*name).to_owned());
        }
    }
    report("these benchmarks missed a target or failed", &failed)
}
