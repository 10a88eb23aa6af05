//! Runs the other programs that gothalo sets itself up with.

use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gothalo_core::Environment;
use tokio::process::Command;

/// These answer at once, unless the daemon behind them hangs.
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// The program of this name on the `PATH` of `env`.
pub(crate) fn find(name: &str, env: &Environment) -> Option<PathBuf> {
    which::which_in_global(name, env.get("PATH")).ok()?.next()
}

/// A program, and the whole environment that it runs in.
#[derive(Clone)]
pub(crate) struct Tool {
    name: &'static str,
    program: PathBuf,
    env: Environment,
    limit: Duration,
}

impl Tool {
    pub(crate) fn find(name: &'static str, env: &Environment) -> Result<Self> {
        let program = find(name, env).with_context(|| format!("{name} is not on PATH"))?;
        Ok(Self {
            name,
            program,
            env: env.clone(),
            limit: TIME_LIMIT,
        })
    }

    /// The same program, for a command that may take longer.
    pub(crate) fn patient(&self, limit: Duration) -> Self {
        Self {
            limit,
            ..self.clone()
        }
    }

    /// What a command prints. If it fails, its complaint is the error.
    pub(crate) async fn ask(&self, args: &[&str]) -> Result<String> {
        self.succeeded(args, self.attempt(args).await?)
    }

    /// Runs a command that may have something to ask of the person, and shows what it prints.
    pub(crate) async fn show(&self, args: &[&str]) -> Result<()> {
        let output = self.run(args, std::io::stderr().into()).await?;
        self.succeeded(args, output).map(drop)
    }

    /// Runs a command whose failure is an answer.
    pub(crate) async fn attempt(&self, args: &[&str]) -> Result<Output> {
        self.run(args, Stdio::piped()).await
    }

    async fn run(&self, args: &[&str], stdout: Stdio) -> Result<Output> {
        let child = Command::new(&self.program)
            .args(args)
            .env_clear()
            .envs(self.env.iter())
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .with_context(|| format!("cannot run {}", self.program.display()))?;
        let output = tokio::time::timeout(self.limit, child.wait_with_output()).await;
        let late = || format!("{} did not finish in {:?}", self.line(args), self.limit);
        Ok(output.ok().with_context(late)??)
    }

    fn succeeded(&self, args: &[&str], output: Output) -> Result<String> {
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        ensure!(
            output.status.success(),
            "{} failed ({}): {said}",
            self.line(args),
            output.status
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn line(&self, args: &[&str]) -> String {
        format!("`{} {}`", self.name, args.join(" "))
    }
}
