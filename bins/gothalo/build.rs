//! Gives `gothalo version` the commit, the time and the compiler, and a release the order of its code.

use std::env::var;
use std::path::Path;
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

fn main() {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-env-changed=SOURCE_DATE_EPOCH");
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let time = var("SOURCE_DATE_EPOCH").unwrap_or(now.unwrap_or_default().as_secs().to_string());
    let rustc = var("RUSTC").ok();
    let rustc = rustc.and_then(|rustc| output(&rustc, &["--version"]));
    println!(
        "cargo::rustc-env=BUILD_COMMIT={}",
        commit().unwrap_or_default()
    );
    println!("cargo::rustc-env=BUILD_TIME={time}");
    println!("cargo::rustc-env=BUILD_RUSTC={}", rustc.unwrap_or_default());
    order_code();
}

/// Flags of the builder's own replace those of `.cargo/config.toml`. They may choose a linker that takes
/// no script, so such a build keeps the compiler's order.
fn order_code() {
    let is = |name: &str, value: &str| var(name).is_ok_and(|it| it == value);
    if is("PROFILE", "release")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is(
            "CARGO_ENCODED_RUSTFLAGS",
            "-C\x1fsymbol-mangling-version=v0",
        )
        && var("RUSTC_LINKER").is_err()
        && let Ok(dir) = var("CARGO_MANIFEST_DIR")
    {
        println!("cargo::rerun-if-changed=hot.ld");
        println!("cargo::rustc-link-arg-bins=-T{dir}/hot.ld");
    }
}

fn commit() -> Option<String> {
    // A package has no repository, but Cargo notes in it where it came from.
    if let Ok(note) = std::fs::read_to_string(".cargo_vcs_info.json") {
        let (_, rest) = note.split_once("\"sha1\"")?;
        return rest.split('"').nth(1).map(str::to_owned);
    }
    // Sources that were unpacked inside some other repository must not take its commit.
    output("git", &["ls-files", "--error-unmatch", "Cargo.toml"])?;
    let log = output("git", &["rev-parse", "--git-path", "logs/HEAD"])?;
    if Path::new(&log).exists() {
        println!("cargo::rerun-if-changed={log}");
    }
    output("git", &["rev-parse", "HEAD"])
}

fn output(program: &str, args: &[&str]) -> Option<String> {
    let output = Command::new(program).args(args).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().to_owned())
}
