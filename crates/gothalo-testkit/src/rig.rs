//! Runs a test inside the rig, where the real agents talk to a scripted model.

use std::process::{Command, Stdio};

use crate::Home;

/// An address that is not loopback, as a phone would use. It is reserved for examples.
pub const OUTSIDE_ADDRESS: &str = "192.0.2.7";

const INSIDE: &str = "GOTHALO_IN_RIG";
/// What a test inside the rig may know of the environment outside.
const PASSED_ON: [&str; 4] = ["GOTHALO_BIN", "HERDR_BIN", "RUST_BACKTRACE", "AGENT_PATH"];

/// Runs `test` in the rig's network namespace and home, whose `demo` directory is a git repository.
///
/// The test binary starts itself again there, so call this as the whole body of a plain `#[test]`.
/// It gets a process namespace too, so nothing that an agent starts outlives it.
pub fn in_rig(test: impl AsyncFnOnce(Home)) {
    run("", test);
}

/// The same, in a namespace whose loopback device also has [`OUTSIDE_ADDRESS`].
pub fn in_rig_with_address(test: impl AsyncFnOnce(Home)) {
    run(OUTSIDE_ADDRESS, test);
}

fn run(address: &str, test: impl AsyncFnOnce(Home)) {
    if std::env::var_os(INSIDE).is_some() {
        return tokio::runtime::Runtime::new()
            .unwrap()
            .block_on(test(Home::of_rig()));
    }
    let agents = std::env::var_os("AGENT_PATH")
        .expect("AGENT_PATH must name the agents; see rig/install.sh");
    let state = Home::default();
    let passed = PASSED_ON
        .iter()
        .filter_map(|name| Some(format!("{name}={}", std::env::var(name).ok()?)));
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/rig/launch.sh"))
        .env_clear()
        .envs([
            ("PATH", "/usr/bin:/bin".as_ref()),
            ("AGENT_PATH", agents.as_os_str()),
            ("RIG_ADDRESS", address.as_ref()),
            ("RIG_STATE", state.path().as_os_str()),
        ])
        .args([
            "unshare",
            "--map-current-user",
            "--pid",
            "--fork",
            "--kill-child",
            "--mount-proc",
        ])
        // The shell stays as process 1, to reap orphans.
        .args([
            "sh",
            "-c",
            r#""$@"; exit"#,
            "sh",
            "env",
            &format!("{INSIDE}=1"),
        ])
        .args(passed)
        .arg(std::env::current_exe().unwrap())
        .args([
            "--exact",
            std::thread::current().name().unwrap(),
            "--include-ignored",
            "--nocapture",
        ])
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let said = format!(
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    // Its summary line is reworded, so that it is not counted as a second test run.
    let shown = said.replace("test result:", "inside the rig:");
    assert!(
        output.status.success() && said.contains(" 1 passed;"),
        "{shown}"
    );
    print!("{shown}");
}
