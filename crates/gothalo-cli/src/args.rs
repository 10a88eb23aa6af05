//! The commands and their arguments.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use gothalo_core::Environment;
use herdr_host::HostConfig;

use crate::output::print;
use crate::{
    Build, Serve, alerts, desk, devices, doctor, host, inspect, serve, service, status, version,
};

/// Run a herd of terminal coding agents from a phone.
#[derive(Parser)]
#[command(name = "gothalo", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[arg(skip)]
    build: Build,
}

#[derive(Subcommand)]
enum Command {
    /// Run the bridge in the foreground
    Serve(serve::Args),
    /// Show a QR code that pairs one phone
    Pair(crate::pair::Args),
    /// Try the web app on scripted agents, in a temporary home
    Demo(crate::demo::Args),
    /// Be one of those agents
    #[command(hide = true)]
    DemoAgent(crate::demo::agent::Args),
    /// List or revoke paired devices
    Devices(devices::Args),
    /// Show who did what to which pane, and what came of it
    Audit(crate::audit::Args),
    #[command(flatten)]
    Desk(desk::Command),
    /// Run the built-in host in the foreground
    Host(host::Args),
    #[command(flatten)]
    Alerts(alerts::Command),
    /// Show what gothalo reads in a screen or a transcript
    #[command(subcommand)]
    Inspect(inspect::Command),
    /// Show whether the bridge runs, where, and what its agents are doing
    Status(status::Args),
    /// Check the whole set-up, and say how to fix what is wrong
    Doctor(doctor::Args),
    /// Keep the bridge running with systemd or launchd
    Service(service::Args),
    /// Print the script that completes gothalo's arguments in a shell
    #[command(alias = "completion")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the version
    Version(version::Args),
}

/// What is left to do after [`Cli::run`].
#[non_exhaustive]
pub enum Next {
    /// Run a bridge.
    Serve(Box<Serve>),
    /// Run the built-in host.
    Host(HostConfig),
    /// Nothing.
    Exit(ExitCode),
}

impl Cli {
    /// Parses this process's arguments, or exits with a usage message.
    pub fn from_process(build: Build) -> Self {
        Self {
            build,
            ..Self::parse()
        }
    }

    /// Whether [`run`](Self::run) will prepare a bridge.
    pub fn is_serve(&self) -> bool {
        matches!(self.command, Command::Serve(_))
    }

    /// Carries out the command, or prepares the server that it asks for.
    pub async fn run(self, env: Environment) -> Result<Next> {
        match self.command {
            Command::Serve(args) => return Ok(Next::Serve(Box::new(args.prepare(env).await?))),
            Command::Host(args) => return Ok(Next::Host(args.prepare(env)?)),
            Command::Desk(command) => return Ok(Next::Exit(command.run(env).await?)),
            Command::Pair(args) => args.run(env).await?,
            Command::Demo(args) => args.run(env).await?,
            Command::DemoAgent(args) => args.run(env).await?,
            Command::Devices(args) => args.run(env).await?,
            Command::Audit(args) => args.run(env).await?,
            Command::Alerts(command) => command.run(env).await?,
            Command::Inspect(command) => command.run()?,
            Command::Status(args) => return Ok(Next::Exit(args.run(env).await?)),
            Command::Doctor(args) => return Ok(Next::Exit(args.run(env).await?)),
            Command::Service(args) => return Ok(Next::Exit(args.run(env).await?)),
            Command::Completions { shell } => {
                // The generator panics if its reader leaves, so it does not get the real one.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "gothalo", &mut script);
                print(String::from_utf8_lossy(&script).trim_end())?;
            }
            Command::Version(args) => args.run(&self.build)?,
        }
        Ok(Next::Exit(ExitCode::SUCCESS))
    }
}
