//! A client that somebody else wrote for Herdr drives the server.

use std::{env, path};

use crate::harness::{Session, either};

#[test]
#[ignore = "needs HERDR_SDK_PYTHON: Python 3.12 or later with tests/sdk/requirements.txt installed"]
fn the_python_sdk_drives_the_server() {
    let python = env::var_os("HERDR_SDK_PYTHON").expect("HERDR_SDK_PYTHON is not set");
    let s = Session::empty();
    s.install_agent("claude");
    let output = s
        .command(path::absolute(python).unwrap())
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/drive.py"))
        .arg(&s.socket)
        .output()
        .unwrap();
    // The SDK accepts protocol 22 alone, so it turns Herdr 0.8.2 away before the first call.
    let (code, stdout) = either(
        (2, "the SDK refuses protocol 20\n"),
        (
            0,
            "shell\nlayout\nevents\nagent\nerrors\nconcurrent waits\n",
        ),
    );
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(String::from_utf8_lossy(&output.stdout), stdout, "{stderr}");
    assert_eq!(output.status.code(), Some(code), "{stderr}");
}
