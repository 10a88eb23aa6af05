//! Runs every benchmark: the matched one of `gothalo-bench`, and then those of single crates.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const BUILD: &str = "build --locked --release --package gothalo --package gothalo-bench";
/// Each fails when it misses its target.
const OF_CRATES: &str =
    "bench --locked --workspace --no-fail-fast --bench transcript --bench diff --bench waits";

/// `options` are the matched benchmark's. If they ask for less than a whole run, only it runs.
pub(crate) fn run(root: &Path, options: &[OsString]) -> Result<()> {
    let mut all_met = succeeds(Command::new(build(root)?.join("gothalo-bench")).args(options))?;

    let is_partial = options.iter().any(|option| {
        let name = option.to_str().and_then(|it| it.split('=').next());
        matches!(name, Some("--only" | "--quick" | "--help" | "-h"))
    });
    if !is_partial {
        all_met &= cargo(root, OF_CRATES)?;
    }
    ensure!(all_met, "a benchmark failed or missed a target");
    Ok(())
}

/// Builds the release and the matched benchmark, and gives their directory.
pub(crate) fn build(root: &Path) -> Result<PathBuf> {
    ensure!(cargo(root, BUILD)?, "cannot build the release");
    // This program lies in another profile's directory of the same target directory.
    let own = std::env::current_exe()?;
    let target = own.ancestors().nth(2).context("no target directory")?;
    Ok(target.join("release"))
}

fn cargo(root: &Path, args: &str) -> Result<bool> {
    let mut command = Command::new(env!("CARGO"));
    succeeds(command.current_dir(root).args(args.split(' ')))
}

fn succeeds(command: &mut Command) -> Result<bool> {
    let status = command.status();
    let status = status.with_context(|| format!("cannot run {:?}", command.get_program()));
    Ok(status?.success())
}
