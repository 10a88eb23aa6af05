//! `gothalo ls`: the panes of every running session.

use std::process::ExitCode;

use anyhow::Result;
use futures_util::future::join_all;
use gothalo_core::{Environment, PaneRef};
use herdr_client::Client;
use herdr_proto::{PaneInfo, call};
use serde_json::{Value, json};

use super::{Target, explain};
use crate::output::{print, print_table};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print a JSON array of the panes' records
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub(super) async fn run(self, env: Environment) -> Result<ExitCode> {
        let backend = self.target.backend(&env).await?;
        let clients: Vec<_> = match &self.target.session {
            Some(session) => vec![backend.client(session, false).await?],
            None => {
                let sessions = backend.running_sessions().await?.into_iter();
                sessions
                    .map(|(name, socket)| Client::new(name, socket))
                    .collect()
            }
        };
        let replies = join_all(
            clients
                .iter()
                .map(|client| client.call(call::PaneList::default())),
        )
        .await;

        let (mut panes, mut code) = (Vec::new(), ExitCode::SUCCESS);
        for (client, reply) in clients.iter().zip(replies) {
            match reply {
                Ok(reply) => {
                    let named =
                        |info: PaneInfo| (PaneRef::new(client.session(), &info.pane_id), info);
                    panes.extend(reply.panes.into_iter().map(named));
                }
                Err(error) => {
                    eprintln!("error: {:#}", explain(&backend, error));
                    code = ExitCode::FAILURE;
                }
            }
        }
        if self.json {
            print(panes.into_iter().map(record).collect::<Value>())?;
        } else if !panes.is_empty() {
            print_table(
                ["PANE", "AGENT", "STATUS", "DIRECTORY", "TITLE"],
                panes.into_iter().map(row),
            )?;
        } else if code == ExitCode::SUCCESS {
            print("No panes. `gothalo run COMMAND` starts one.")?;
        }
        Ok(code)
    }
}

/// The server's own record, with the id that `gothalo attach` takes.
fn record((pane, info): (PaneRef, PaneInfo)) -> Value {
    let mut record = json!(info);
    record["pane_id"] = pane.as_str().into();
    record["session"] = pane.session().into();
    record
}

fn row((pane, info): (PaneRef, PaneInfo)) -> [String; 5] {
    let status = info
        .agent
        .as_ref()
        .map(|_| info.agent_status.as_str().to_owned());
    let cells = [
        Some(pane.into()),
        info.agent,
        status,
        info.foreground_cwd.or(info.cwd),
        info.label.or(info.terminal_title_stripped),
    ];
    cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned()))
}
