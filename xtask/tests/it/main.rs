//! The tasks, run as a contributor runs them, on throw-away workspaces.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod edges;
mod schema;
mod web;

use std::path::Path;
use std::process::Command;

/// What the task printed: to standard output if it passed, to standard error if it failed.
fn xtask(root: &Path, args: &[&str]) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_xtask"))
        .current_dir(root)
        .args(["--root", "."])
        .args(args)
        .output()
        .unwrap();
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}
