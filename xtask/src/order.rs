//! Writes the linker script that puts the functions of an everyday bridge side by side.
//!
//! Linux maps a program's code 64 KiB at a time. Spread among the rest, the fifth of the code that a
//! bridge runs would keep nearly all of it in memory.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::ops::Bound::{Excluded, Unbounded};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::bench;

const SCRIPT: &str = "bins/gothalo/hot.ld";
/// The commands whose functions are gathered, each after those of the one before.
const COMMANDS: [&str; 2] = ["serve", "host"];
/// Valgrind's tool `none` only translates, and with these flags it names each block when it first runs.
const TRACER: &str = r#"#!/bin/sh
here=$(dirname "$0")
exec valgrind --tool=none --vex-guest-chase=no --trace-flags=10000000 --trace-notbelow=999999999 \
    --demangle=no --log-file="$here/$1.%p" "$here/gothalo" "$@"
"#;

/// The program's functions by address, each with all its names as globs.
type Functions = BTreeMap<u64, Vec<String>>;

/// `options` are the matched benchmark's, which is the work that is traced.
pub(crate) fn write(root: &Path, options: &[OsString]) -> Result<()> {
    let release = bench::build(root)?;
    let (program, traces) = (release.join("gothalo"), tempfile::tempdir()?);
    let tracer = traces.path().join("tracer");
    symlink(&program, traces.path().join("gothalo"))?;
    fs::write(&tracer, TRACER)?;
    fs::set_permissions(&tracer, fs::Permissions::from_mode(0o700))?;
    // Its figures and verdicts mean nothing under a tracer.
    let run = Command::new(release.join("gothalo-bench"))
        .args(["--only", "status,echo,approve,snapshot", "--gothalo"])
        .arg(&tracer)
        .args(options)
        .output()?;
    ensure!(
        !run.stdout.is_empty(),
        "the benchmark did not finish under valgrind:\n{}",
        String::from_utf8_lossy(&run.stderr)
    );

    let symbols = Command::new("nm").arg(&program).output();
    let functions = functions(&String::from_utf8(
        symbols.context("cannot run nm")?.stdout,
    )?);
    let (mut placed, mut lines) = (HashSet::new(), Vec::new());
    for command in COMMANDS {
        let mut ran = Vec::new();
        for entry in walkdir::WalkDir::new(traces.path()).sort_by_file_name() {
            let path = entry?.into_path();
            if path.file_stem().is_some_and(|stem| stem == command) {
                ran.extend(traced(&fs::read_to_string(path)?, &functions));
            }
        }
        ensure!(!ran.is_empty(), "nothing was traced of `gothalo {command}`");
        ran.retain(|address| placed.insert(*address));
        lines.push(format!("/* gothalo {command} */"));
        let globs = globs(&ran, &placed, &functions).into_iter();
        lines.extend(globs.map(|glob| format!("*(.text.{glob}*)")));
    }
    let script = format!(
        "/* Written by `cargo xtask order`. See docs/performance.md. */\n\
         SECTIONS {{ .text.hot : {{\n*(.text.unlikely.*)\n{}\n}} }} INSERT BEFORE .text;\n",
        lines.join("\n")
    );
    Ok(fs::write(root.join(SCRIPT), script)?)
}

/// Reads the output of `nm`. What changes with the compiler or a dependency's version is left open: the
/// hash of each crate, references to earlier parts of the name, and the optimiser's suffix.
fn functions(symbols: &str) -> Functions {
    let open =
        Regex::new(r"(C)s[[:alnum:]]{8,11}_|(B)[[:alnum:]]{1,2}_|\..*").expect("it is valid");
    let mut functions = Functions::new();
    for line in symbols.lines() {
        if let [address, "t" | "T" | "W", name] = line.split(' ').collect::<Vec<_>>()[..]
            && let Ok(address) = u64::from_str_radix(address, 16)
        {
            let glob = open.replace_all(name, "$1$2*").into_owned();
            functions.entry(address).or_default().push(glob);
        }
    }
    functions
}

/// The functions that one process entered, in the order in which it first did.
fn traced(log: &str, functions: &Functions) -> Vec<u64> {
    let block = Regex::new(r"\] 0x(\w+) (?:.*/gothalo\+0x(\w+))?").expect("it is valid");
    let (mut base, mut entered) = (None, Vec::new());
    for found in block.captures_iter(log) {
        let number = |group| u64::from_str_radix(found.get(group)?.as_str(), 16).ok();
        // Valgrind gives offsets only within `.text`, where the program begins to run.
        base = base.or_else(|| number(1)?.checked_sub(number(2)?));
        let offset = base.and_then(|base| number(1)?.checked_sub(base));
        entered.extend(offset.filter(|offset| functions.contains_key(offset)));
    }
    entered
}

/// For the names of the functions that `ran`, the shortest beginnings that tell them from those that
/// are not `placed`.
fn globs(ran: &[u64], placed: &HashSet<u64>, functions: &Functions) -> Vec<String> {
    let others = functions.iter().filter(|(at, _)| !placed.contains(at));
    let others: BTreeSet<&str> = others.flat_map(|it| it.1).map(String::as_str).collect();
    let shorten = |name: &String| {
        let before = others.range(..=name.as_str()).next_back();
        let after = others.range::<&str, _>((Excluded(name.as_str()), Unbounded));
        let shared = before.into_iter().chain(after.take(1)).map(|other| {
            let pairs = other.bytes().zip(name.bytes());
            pairs.take_while(|(a, b)| a == b).count()
        });
        // A letter or two after an open part would match nearly any name, so it ends before the next.
        let mut ends = name.match_indices('*').map(|(at, _)| at);
        let shared = shared.max().unwrap_or(0);
        name[..ends.find(|end| *end > shared).unwrap_or(name.len())]
            .trim_end_matches('*')
            .to_owned()
    };
    let mut seen = HashSet::new();
    let globs = ran.iter().flat_map(|at| &functions[at]).map(shorten);
    globs.filter(|glob| seen.insert(glob.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_gives_the_shortest_globs_that_leave_out_what_did_not_run() {
        let functions = functions(
            "0000000000001000 T _start\n\
             0000000000002000 t _RNvNtCs1a2b3c4d5e6_4core3fmt5write.12\n\
             0000000000003000 t _RNvNtCs1a2b3c4d5e6_4core3fmt5wrong\n\
             0000000000004000 t _RINvCsZZZZZZZZZZ_3app4pollNtB2_4LiveEB2_\n\
             0000000000005000 t _RINvCsZZZZZZZZZZ_3app4pollNtB2_3GitE\n\
             0000000000006000 r TABLE\n",
        );
        let log = "==== SB 1 (evchecks 0) [tid 1] 0x4002000 _dl_start /lib/ld.so+0x2000\n\
                   ==== SB 2 (evchecks 0) [tid 1] 0x109000 (below main) /x/gothalo+0x1000\n\
                   ==== SB 3 (evchecks 0) [tid 2] 0x10c000 UNKNOWN_FUNCTION UNKNOWN_OBJECT+0x0\n\
                   ==== SB 4 (evchecks 0) [tid 2] 0x10c01f UNKNOWN_FUNCTION UNKNOWN_OBJECT+0x0\n\
                   ==== SB 5 (evchecks 0) [tid 1] 0x10a000 UNKNOWN_FUNCTION UNKNOWN_OBJECT+0x0\n";
        let ran = traced(log, &functions);
        assert_eq!(ran, [0x1000, 0x4000, 0x2000]);
        assert_eq!(
            globs(&ran, &ran.iter().copied().collect(), &functions),
            [
                "_start",
                "_RINvC*3app4pollNtB*4LiveEB",
                "_RNvNtC*4core3fmt5write"
            ]
        );
    }
}
