//! The commands for someone at the machine itself.

mod api;
mod attach;
mod detach;
mod list;
mod run;
pub(crate) mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use gothalo_core::{DEFAULT_SESSION, Environment};
use herdr_client::ErrorKind;

use crate::backend::{Backend, Choice};
use crate::config::ConfigArg;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Start a program in a new pane, in this directory, and sit at it
    Run(run::Args),
    /// Sit at a pane; Ctrl-\ detaches and leaves it running
    Attach(attach::Args),
    /// List the panes and their agents
    Ls(list::Args),
    /// Make one call to Herdr's API, and print the reply
    Api(api::Args),
    /// Pass on to the host what an agent's hook says
    #[command(hide = true, disable_help_flag = true)]
    Report {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

impl Command {
    pub(crate) async fn run(self, env: Environment) -> Result<ExitCode> {
        match self {
            Self::Run(args) => args.run(env).await,
            Self::Attach(args) => args.run(env).await,
            Self::Ls(args) => args.run(env).await,
            Self::Api(args) => args.run(env).await,
            // An agent takes a hook's output and exit code as orders, so this has neither.
            Self::Report { args } => {
                let env = env
                    .iter()
                    .map(|(name, value)| (name.clone(), value.clone()));
                herdr_host::report(&args, &env.collect(), std::io::stdin());
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// Which server a command talks to.
#[derive(clap::Args)]
struct Target {
    /// Which server holds the panes
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    backend: Choice,
    /// A named session of that server
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    #[command(flatten)]
    config: ConfigArg,
}

impl Target {
    async fn backend(&self, env: &Environment) -> Result<Backend> {
        Backend::choose(self.backend, &self.config.load(env.clone())?).await
    }

    fn session(&self) -> &str {
        self.session.as_deref().unwrap_or(DEFAULT_SESSION)
    }
}

/// A failed call, with what to do if the server is simply not running.
fn explain(backend: &Backend, error: herdr_client::Error) -> anyhow::Error {
    let hint = match (error.kind(), backend) {
        (ErrorKind::Connect(_), Backend::BuiltIn(_)) => {
            "the built-in host is not running (`gothalo run` and `gothalo serve` start it)"
        }
        (ErrorKind::Connect(_), Backend::Herdr(_)) => {
            "Herdr is not running (start it, or use --backend builtin)"
        }
        _ => return error.into(),
    };
    anyhow::Error::new(error).context(hint)
}
