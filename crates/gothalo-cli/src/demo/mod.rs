//! `gothalo demo`: a bridge and a host in a temporary home, with scripted agents to try the app on.

pub(crate) mod agent;
mod home;

use std::io::{IsTerminal, stdin, stdout};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use gothalo_core::{DEFAULT_SESSION, Environment};
use herdr_client::Client;
use herdr_host::Host;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep};

use self::agent::script::SCENES;
use self::home::Home;
use crate::config::ConfigArg;
use crate::output::print;
use crate::{Settings, host_config, pair};

/// For the bridge to listen and the agents to show up, on a slow machine.
const START_TIME: Duration = Duration::from_secs(60);
const START_CHECK: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to listen [default: a free port on loopback]
    #[arg(long, value_name = "HOST:PORT")]
    addr: Option<String>,
    /// Where a phone reaches that address, such as your tunnel's URL
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
}

impl Args {
    pub(crate) async fn run(self, outer: Environment) -> Result<()> {
        let (mut interrupt, mut terminate, mut hangup) = (
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        );
        let home = Home::furnish(&outer).context("cannot make the demo's home")?;
        let host = Host::start(host_config(home.socket(), &home.env)).await?;
        let mut bridge = self.start_bridge(&home, &outer)?;
        let outcome = tokio::select! {
            _ = interrupt.recv() => Ok(()),
            _ = terminate.recv() => Ok(()),
            _ = hangup.recv() => Ok(()),
            outcome = show(&home) => outcome,
            _ = bridge.wait() => home.last_logged().and_then(|line| bail!("the bridge stopped: {line}")),
        };
        // Nothing that it would save is kept, so it need not drain. It may have ended already.
        let _ = bridge.kill().await;
        host.shutdown().await;
        outcome.and(home.remove())
    }

    /// A process of its own, so that none of the person's variables is in it.
    fn start_bridge(&self, home: &Home, outer: &Environment) -> Result<Child> {
        let about_the_app = ["GOTHALO_WEB_DIR", "GOTHALO_ALLOWED_ORIGINS"];
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["serve", "--addr"])
            .arg(self.addr.as_deref().unwrap_or("127.0.0.1:0"))
            .env_clear()
            .envs(home.env.iter())
            .envs(about_the_app.map(|name| (name, outer.get(name).unwrap_or_default())))
            .env("HERDR_SOCK", home.socket())
            .env("GOTHALO_SERVER_NAME", "Demo")
            .envs(
                self.public_url
                    .iter()
                    .map(|url| ("GOTHALO_PUBLIC_URL", url)),
            )
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(home.log()?)
            // Ctrl+C is for the demo, which then ends the bridge.
            .process_group(0)
            .kill_on_drop(true);
        command.spawn().context("cannot start the bridge")
    }
}

/// Starts the agents, prints the link, and prints another at each Enter. Only an error ends it.
async fn show(home: &Home) -> Result<()> {
    // The timeline holds only what the bridge sees begin.
    ready(home, 0).await?;
    let client = Client::new(DEFAULT_SESSION, home.socket());
    for scene in SCENES {
        let place = json!({ "cwd": home.project(scene.directory), "label": scene.directory });
        let made = client.call_raw("workspace.create", place).await?;
        let command = format!("claude '{}'", scene.prompt);
        let input =
            json!({ "pane_id": made["root_pane"]["pane_id"], "text": command, "keys": ["enter"] });
        client.call_raw("pane.send_input", input).await?;
    }
    let settings = ready(home, SCENES.len()).await?;
    eprintln!(
        "This is a demo. Its agents are scripts: no model runs, and nothing leaves this computer.\n\
         Its files are in {}, and Ctrl+C removes them.\n\
         Its shells are real, so give the link to nobody else.\n",
        home.path().display()
    );
    if settings.running().is_some_and(|it| it.is_exposed()) {
        eprintln!("warning: this is plain HTTP, which others on the network can read.\n");
    }
    let mut typed = BufReader::new(tokio::io::stdin()).lines();
    loop {
        let code = settings.pairing_code().await?;
        let link = pair::link(&code, &settings);
        if stdout().is_terminal() && !link.starts_with("http://127.0.0.1:") {
            pair::print_qr(&link)?;
        }
        print(link)?;
        eprintln!(
            "Open this within 5 minutes, or type {} in the app. Enter gives another link.",
            pair::spelled(&code)
        );
        if !stdin().is_terminal() || typed.next_line().await?.is_none() {
            return std::future::pending().await;
        }
    }
}

/// The bridge's settings, once it listens and shows this many agents with their conversations.
async fn ready(home: &Home, count: usize) -> Result<Settings> {
    let deadline = Instant::now() + START_TIME;
    loop {
        let settings = ConfigArg::default().load(home.env.clone())?;
        // Until it runs, the call would go to the usual port, where a real bridge may be.
        if settings.running().is_some()
            && let Ok(reply) = settings.get::<Value>("/snapshot").await
            && let Some(agents) = reply["result"]["snapshot"]["agents"].as_array()
            && agents.len() == count
            && agents.iter().all(|a| a["agent_session"].is_object())
        {
            return Ok(settings);
        }
        ensure!(Instant::now() < deadline, "the demo's agents did not start");
        sleep(START_CHECK).await;
    }
}
