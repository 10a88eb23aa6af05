//! `gothalo api`: one typed call.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use futures_util::StreamExt;
use gothalo_core::Environment;
use herdr_client::{Events, Notice};
use herdr_proto::{Method, Response};
use serde_json::json;

use super::{Target, explain};
use crate::input::read_text;
use crate::output::print;

/// The id in printed replies, which have the shape that Herdr's own commands print.
const ID: &str = "gothalo";
/// MiB of parameters on standard input: twice the longest request, since they may be indented.
const STDIN_MIB: u64 = 2;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Such as pane.list; --list shows them all
    #[arg(value_parser = PossibleValuesParser::new(Method::NAMES), hide_possible_values = true)]
    #[arg(required_unless_present = "list")]
    method: Option<String>,
    /// The parameters as a JSON object, or - to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    params: String,
    /// Print the name of every method
    #[arg(long, conflicts_with = "method")]
    list: bool,
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub(super) async fn run(self, env: Environment) -> Result<ExitCode> {
        let Some(name) = self.method else {
            print(Method::NAMES.join("\n"))?;
            return Ok(ExitCode::SUCCESS);
        };
        let method = typed(&name, self.params)?;
        let backend = self.target.backend(&env).await?;
        let client = backend.client(self.target.session(), false).await?;
        let error = match method {
            Method::EventsSubscribe(params) => match client.subscribe(params.subscriptions).await {
                Ok(events) => return stream(events).await,
                Err(error) => error,
            },
            method => match client.call_method(method).await {
                Ok(result) => {
                    print(json!(Response::new(ID, Ok(result))))?;
                    return Ok(ExitCode::SUCCESS);
                }
                Err(error) => error,
            },
        };
        let Some(body) = error.api() else {
            return Err(explain(&backend, error));
        };
        eprintln!("{}", json!(Response::new(ID, Err(body.clone()))));
        Ok(ExitCode::FAILURE)
    }
}

fn typed(name: &str, mut params: String) -> Result<Method> {
    if params == "-" {
        params = read_text(io::stdin(), STDIN_MIB).context("cannot read the parameters")?;
    }
    let params = serde_json::from_str(params.trim_start_matches('\u{feff}'))
        .context("the parameters are not JSON")?;
    Method::from_parts(name, params).with_context(|| format!("the parameters do not fit {name}"))
}

/// Prints the reply and then each event, until the server or the reader leaves.
async fn stream(mut events: Events) -> Result<ExitCode> {
    let mut line = json!({"id": ID, "result": {"type": "subscription_started"}});
    loop {
        match writeln!(io::stdout(), "{line}") {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return Ok(ExitCode::SUCCESS);
            }
            written => written?,
        }
        line = loop {
            match events
                .next()
                .await
                .context("the server ended the subscription")?
            {
                Notice::Event(event) => break json!(event),
                Notice::Unreadable(reason) => eprintln!("warning: skipped an event: {reason}"),
            }
        };
    }
}
