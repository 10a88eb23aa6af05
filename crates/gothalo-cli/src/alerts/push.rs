//! `gothalo push login` and `gothalo push status`. Neither needs a running bridge.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use gothalo_core::Environment;
use gothalo_http::HttpClient;
use gothalo_push::{Fcm, MESSAGING_SCOPE};
use serde_json::json;
use tokio::process::Command;

use crate::Settings;
use crate::config::{ConfigArg, file};
use crate::output::print;
use crate::tool;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    config: ConfigArg,
    /// The Firebase project [default: push.project_id, or the one in the credentials]
    #[arg(short, long, value_name = "ID", global = true)]
    project: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Step,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Sign in to Google with gcloud, and save the project
    Login,
    /// Show the credentials in use, and ask Firebase whether they can send
    Status,
}

impl Args {
    pub(super) async fn run(self, env: Environment) -> Result<()> {
        let settings = self.config.load(env)?;
        let mut channels = settings.push_channels()?;
        channels.project_id = self.project.unwrap_or(channels.project_id);
        if let Step::Login = self.command {
            login(&settings, channels.project_id.trim()).await?;
        }
        let client = Arc::new(HttpClient::default());
        let fcm = Fcm::discover(&channels, &settings.data_dir, &settings.env, client).await?.with_context(|| {
            format!(
                "no Google credentials: run `gothalo push login --project ID`, or put serviceAccount.json in {} \
                 (the web app and ntfy need none)",
                settings.data_dir.display()
            )
        })?;
        let identity = fcm.identity();
        if self.json {
            let tried = fcm.dry_run().await;
            print(json!({
                "source": identity.source,
                "type": identity.kind,
                "project": fcm.project(),
                "identity": identity.account,
                "can_send": tried.is_ok(),
            }))?;
            return tried.map_err(|why| anyhow!("cannot send: {why}"));
        }
        print(format_args!(
            "source:   {}\ntype:     {}\nproject:  {}\nidentity: {}",
            identity.source,
            identity.kind,
            fcm.project(),
            identity
                .account
                .as_deref()
                .unwrap_or("not named by the credentials"),
        ))?;
        fcm.dry_run()
            .await
            .map_err(|why| anyhow!("cannot send: {why}"))?;
        Ok(print("sending:  ok")?)
    }
}

async fn login(settings: &Settings, project: &str) -> Result<()> {
    ensure!(
        !project.is_empty(),
        "name the Firebase project with --project, or in push.project_id"
    );
    let gcloud = tool::find("gcloud", &settings.env)
        .context("gcloud is not on PATH; install the Google Cloud CLI, or use a service account")?;
    let status = Command::new(gcloud)
        .args(["auth", "application-default", "login"])
        .arg(format!("--scopes={MESSAGING_SCOPE},openid,email"))
        .env_clear()
        .envs(settings.env.iter())
        .status()
        .await
        .context("cannot run gcloud")?;
    ensure!(status.success(), "gcloud failed ({status})");
    file::save(&settings.file, &[("push.project_id", project)])?;
    eprintln!(
        "Saved the project in {}. Restart `gothalo serve` to use it.",
        settings.file.display()
    );
    Ok(())
}
