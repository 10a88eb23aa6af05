//! The example in `examples/embed`, built as the separate workspace that it is.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use gothalo_core::DEFAULT_SESSION;
use gothalo_testkit::screens::shell_dialog;
use gothalo_testkit::{Home, PATIENCE, ReplayAgent, TestBackend};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;

#[tokio::test]
#[ignore = "builds gothalo-core a second time"]
async fn a_crate_outside_the_workspace_approves_a_prompt_with_no_http_server() {
    let core = Path::new(env!("CARGO_MANIFEST_DIR"));
    let example = core.join("examples/embed");
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    // With the workspace's versions and build directory, little is fetched or built twice.
    fs::copy(core.join("../../Cargo.lock"), example.join("Cargo.lock")).unwrap();
    let mut build = Command::new(env!("CARGO"));
    // Cargo sets these for a test. `ring` watches them, and would be built again here and in the
    // workspace's next build, with all that depends on it.
    for (name, _) in env::vars() {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            build.env_remove(name);
        }
    }
    build.args(["build", "--quiet", "--offline", "--target-dir"]);
    let built = build.arg(target).current_dir(&example).output().unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let lock = fs::read_to_string(example.join("Cargo.lock")).unwrap();
    let has = |name| lock.contains(&format!("name = \"{name}\""));
    assert_eq!(
        ["gothalo-core", "hyper", "axum", "rustls"].map(has),
        [true, false, false, false]
    );

    let home = Home::default();
    let backend = TestBackend::start(&home, DEFAULT_SESSION).await;
    let agent = ReplayAgent::start(&backend, "claude", None).await;
    let mut program = home.command(target.join("debug/gothalo-embed"));
    program.arg("data").arg(backend.client.socket());
    let mut program = program
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut keyboard = program.stdin.take().unwrap();
    let mut lines = BufReader::new(program.stdout.take().unwrap()).lines();
    let mut line = async || {
        timeout(PATIENCE, lines.next_line())
            .await
            .unwrap()
            .unwrap()
            .unwrap()
    };

    agent.block(&shell_dialog("make one", 1)).await;
    assert!(line().await.contains("make one"));
    agent.show(&shell_dialog("make two", 1)).await;
    keyboard.write_all(b"y\n").await.unwrap();
    assert!(line().await.starts_with("stale seq"));
    assert_eq!(agent.input().await, "");

    assert!(line().await.contains("make two"));
    keyboard.write_all(b"y\n").await.unwrap();
    assert_eq!(line().await, "approved");
    assert_eq!(agent.input().await, "1");

    drop(keyboard);
    agent.show(&shell_dialog("make three", 1)).await;
    assert!(
        timeout(PATIENCE, program.wait())
            .await
            .unwrap()
            .unwrap()
            .success()
    );
}
