//! The commands and their arguments.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use gothalo_core::{API_VERSION, Environment};
use herdr_host::HostConfig;

use crate::output::print;
use crate::{Serve, alerts, desk, devices, host, inspect, serve};

/// Run a herd of terminal coding agents from a phone.
#[derive(Parser)]
#[command(name = "gothalo", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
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
    /// Print the version
    Version {
        /// Print only the capability level that /info reports
        #[arg(short, long)]
        quiet: bool,
    },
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
    pub fn from_process() -> Self {
        Self::parse()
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
            Command::Inspect(command) => command.run(env).await?,
            Command::Version { quiet: true } => print(API_VERSION)?,
            Command::Version { quiet: false } => {
                print(format_args!(
                    "gothalo {}\n  bridge: {API_VERSION}",
                    env!("CARGO_PKG_VERSION")
                ))?;
            }
        }
        Ok(Next::Exit(ExitCode::SUCCESS))
    }
}
