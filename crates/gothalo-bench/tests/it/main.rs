//! The benchmark itself, run small. It asserts that every figure is there, and never how large one is.
#![cfg(target_os = "linux")]

use std::process::Command;

/// `cargo test --workspace` builds the gothalo that lies beside the benchmark.
#[test]
fn a_quick_run_measures_the_bridge_and_reports_absent_rivals_as_not_run() {
    let mut bench = Command::new(env!("CARGO_BIN_EXE_gothalo-bench"));
    let output = bench.arg("--quick").output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    let tables = String::from_utf8(output.stdout).unwrap();
    for row in [
        "| Collie | not run: no --herdr |",
        "| ttyd | not run: no --ttyd |",
        "| Status to frame, ms | gothalo, built-in host |",
        "| Key to echo, ms | gothalo, built-in host |",
        "| | bare hyper |",
        "| Status to frame at 10×, ms | gothalo, built-in host |",
        "| Approval to key, ms |",
        "| Calls to the host a minute, 100 idle phones |",
        "| Bytes in one that has not changed | 0 |",
    ] {
        assert!(tables.contains(row), "no {row:?} in\n{tables}");
    }
}

#[test]
fn a_program_that_is_not_there_is_named() {
    let mut bench = Command::new(env!("CARGO_BIN_EXE_gothalo-bench"));
    let output = bench.args(["--ttyd", "no/ttyd"]).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success());
    assert!(log.contains("cannot find no/ttyd"), "{log}");
}
