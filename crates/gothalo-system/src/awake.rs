//! Puts off sleep through the system's own program for it.

use std::io;
use std::process::Stdio;

use async_trait::async_trait;
use gothalo_core::Environment;
use gothalo_core::alerts::StayAwake;
use tokio::process::Command;

/// Each holds its lock while `cat` runs, and `cat` ends with its input. So the lock goes when the
/// bridge lets go of the pipe, even if the bridge is killed.
const COMMAND: &[&str] = if cfg!(target_os = "macos") {
    &["caffeinate", "-i", "cat"]
} else {
    &[
        "systemd-inhibit",
        "--what=idle:sleep",
        "--who=gothalo",
        "--why=An agent is working",
        "cat",
    ]
};

/// Keeps the machine awake with `caffeinate` on macOS and `systemd-inhibit` elsewhere.
pub struct Inhibitor(Environment);

impl Inhibitor {
    /// The program is found on the `PATH` of `env`, and run in it.
    pub fn new(env: &Environment) -> Self {
        Self(env.clone())
    }

    async fn run(&self) -> io::Result<std::process::Output> {
        let mut child = Command::new(COMMAND[0])
            .args(&COMMAND[1..])
            .env_clear()
            .envs(self.0.iter())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let _held = child.stdin.take();
        child.wait_with_output().await
    }
}

#[async_trait]
impl StayAwake for Inhibitor {
    async fn hold(&self) -> io::Error {
        let why = match self.run().await {
            Ok(output) => format!(
                "{} ({})",
                String::from_utf8_lossy(&output.stderr).trim(),
                output.status
            ),
            Err(error) => error.to_string(),
        };
        io::Error::other(format!("{}: {why}", COMMAND[0]))
    }
}
