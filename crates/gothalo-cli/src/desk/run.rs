//! `gothalo run`: a program in a new pane, as if it had been started right here.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use gothalo_core::{Environment, PaneRef};
use herdr_client::Client;
use herdr_proto::{
    LayoutApplyParams, LayoutNode, PaneId, WorkspaceCloseParams, WorkspaceCreateParams, call,
};

use super::attach::Seat;
use super::{Target, explain, terminal};
use crate::host_config;
use crate::output::print;

/// Holds a program back until its terminal gets an end of file, which is not echoed.
const GATE: [&str; 4] = ["/bin/sh", "-c", r#"(read -r _); exec "$@""#, "sh"];
const OPEN_GATE: &[u8] = b"\x04";

/// Variables that describe the caller's terminal, which the program is not in.
const TERMINAL_NAMES: [&str; 12] = [
    "TERM",
    "COLORTERM",
    "TERMCAP",
    "COLUMNS",
    "LINES",
    "STY",
    "TMUX",
    "TMUX_PANE",
    "WINDOWID",
    "VTE_VERSION",
    "GPG_TTY",
    "SSH_TTY",
];
const TERMINAL_PREFIXES: [&str; 8] = [
    "TERM_",
    "LC_TERMINAL",
    "ITERM_",
    "KITTY_",
    "WEZTERM_",
    "ALACRITTY_",
    "GHOSTTY_",
    "ZELLIJ",
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print the pane's id and return, as happens without a terminal
    #[arg(short, long)]
    detach: bool,
    #[command(flatten)]
    target: Target,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Args {
    pub(super) async fn run(self, env: Environment) -> Result<ExitCode> {
        let here = std::env::current_dir().context("cannot tell the current directory")?;
        let mut command = self.command;
        let program = which::which_in(&command[0], env.get("PATH"), &here).map_err(|_| {
            anyhow!(
                "{:?} is not a program on PATH, or is not executable",
                command[0]
            )
        })?;
        command[0] = text(program)?;
        let here = text(here)?;

        // A host that starts from this environment says what a pane may see, and what an agent is.
        let as_host = host_config(PathBuf::new(), &env);
        let sit = !self.detach && terminal::is_present();
        // Another program may read its size once, or end before it has been seen. An agent does
        // neither, and the host must see its own command in order to add the hooks that report.
        let gated = sit && as_host.detector.identify(&command).is_none();
        if gated {
            command.splice(..0, GATE.map(str::to_owned));
        }

        let backend = self.target.backend(&env).await?;
        let client = backend.client(self.target.session(), true).await?;
        let pane = open_pane(&client, here, command, pane_environment(as_host.env))
            .await
            .map_err(|error| explain(&backend, error))?;
        let pane = PaneRef::new(client.session(), &pane);
        if !sit {
            print(pane)?;
            return Ok(ExitCode::SUCCESS);
        }
        let seat = Seat::take(&backend, client, pane.clone()).await;
        let seat = seat.with_context(|| {
            format!("the program was started in {pane}, but has ended or cannot be shown")
        })?;
        seat.sit(gated.then_some(OPEN_GATE)).await
    }
}

/// Only a layout can name a command, and it needs a workspace, which always begins with a shell.
async fn open_pane(
    client: &Client,
    cwd: String,
    command: Vec<String>,
    env: BTreeMap<String, String>,
) -> Result<PaneId, herdr_client::Error> {
    let workspace = WorkspaceCreateParams {
        cwd: Some(cwd.clone()),
        ..Default::default()
    };
    let made = client.call(call::WorkspaceCreate(workspace)).await?;
    let layout = LayoutApplyParams {
        root: LayoutNode::Pane {
            command: Some(command),
            cwd: Some(cwd),
            env,
            label: None,
            pane_id: None,
            extra: Default::default(),
        },
        tab_id: Some(made.tab.tab_id),
        ..Default::default()
    };
    let applied = client.call(call::LayoutApply(layout)).await;
    if applied
        .as_ref()
        .is_err_and(|error| !error.outcome_unknown())
    {
        let close = WorkspaceCloseParams {
            workspace_id: made.workspace.workspace_id,
            ..Default::default()
        };
        // The first failure is the one to report.
        let _ = client.call(call::WorkspaceClose(close)).await;
    }
    Ok(applied?.layout.focused_pane_id)
}

fn pane_environment(env: BTreeMap<OsString, OsString>) -> BTreeMap<String, String> {
    let mut kept = BTreeMap::new();
    for (name, value) in &env {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else {
            eprintln!("warning: {name:?} is not UTF-8, so the pane does not get it");
            continue;
        };
        if !TERMINAL_NAMES.contains(&name)
            && !TERMINAL_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix))
        {
            kept.insert(name.to_owned(), value.to_owned());
        }
    }
    kept
}

fn text(path: PathBuf) -> Result<String> {
    let text = path.into_os_string().into_string();
    text.map_err(|path| anyhow!("{path:?} is not UTF-8, so the API cannot name it"))
}
