//! Which agents are installed, whether the bridge finds them, and whether they report their sessions.

use std::collections::BTreeMap;

use anyhow::Result;
use gothalo_core::screen::READERS;
use herdr_proto::{IntegrationState, call};
use serde_json::Value;

use super::Report;
use super::backend::{Server, api_command};
use crate::Settings;
use crate::status::{items, text};
use crate::tool::{self, Tool};

pub(super) async fn check(
    report: &mut Report,
    settings: &Settings,
    server: Option<&Server>,
    bridge_answers: bool,
) {
    let kinds = || READERS.iter().map(|reader| reader.kind());
    let here = |kind| Some((kind, tool::find(kind, &settings.env)?.display().to_string()));
    let mut installed: BTreeMap<_, _> = kinds().filter_map(here).collect();
    let mut unseen = Vec::new();
    // A service keeps the PATH that it was installed with.
    if bridge_answers && let Ok(seen) = settings.get::<Value>("/agents/available").await {
        for kind in kinds() {
            match items(&seen["agents"]).iter().find(|it| it["kind"] == kind) {
                Some(agent) => drop(installed.insert(kind, text(&agent["path"]).to_owned())),
                None if items(&seen["known_kinds"]).contains(&kind.into()) => unseen.push(kind),
                None => {}
            }
        }
    }
    if installed.is_empty() {
        let all = kinds().collect::<Vec<_>>().join(", ");
        let fix = "install one, or add its directory to PATH";
        return report.warn("agents", format!("none of {all} is on PATH"), fix);
    }
    let hooks = match server {
        Some(server) => Some((server, hooks(settings, server).await)),
        None => None,
    };
    for (kind, path) in installed {
        if unseen.contains(&kind) {
            report.warn(
                "agents",
                format!("{kind} is {path}, which is not on the running bridge's PATH"),
                "from this shell, start `gothalo serve` again or repeat `gothalo service install`",
            );
            continue;
        }
        let Some((server, hooks)) = &hooks else {
            report.ok(
                "agents",
                format!("{kind} is {path}; its integration is checked once the backend runs"),
            );
            continue;
        };
        let (fix, loss) = if server.is_built_in {
            let fix = format!(
                r#"{} integration.install '{{"target": "{kind}"}}'"#,
                api_command(&server.client)
            );
            (
                fix,
                "one that you start without `gothalo run` may show no transcript",
            )
        } else {
            (
                format!("herdr integration install {kind}"),
                "it may show no transcript",
            )
        };
        let problem = match hooks.as_ref().map(|hooks| hooks.get(kind)) {
            Ok(Some(IntegrationState::Current)) => {
                report.ok("agents", format!("{kind} is {path}, with its integration"));
                continue;
            }
            Ok(Some(IntegrationState::Outdated)) => {
                format!("has an outdated integration, so {loss}")
            }
            Ok(_) => format!("has no integration, so {loss}"),
            Err(error) => format!("may have no integration: {error:#}"),
        };
        report.warn("agents", format!("{kind} {problem}"), fix);
    }
}

/// The state of each kind's integration. Before protocol 22, only Herdr's program tells it.
async fn hooks(settings: &Settings, server: &Server) -> Result<BTreeMap<String, IntegrationState>> {
    let listed = server.client.call(call::IntegrationList::default()).await;
    if server.is_built_in || listed.is_ok() {
        let all = listed?.integrations.into_iter();
        return Ok(all
            .map(|it| (it.target.as_str().to_owned(), it.state))
            .collect());
    }
    let herdr = Tool::find("herdr", &settings.env)?;
    let said = herdr.ask(&["integration", "status"]).await?;
    let lines = said.lines().filter_map(|line| line.split_once(": "));
    let state = |words: &str| match words.split(' ').next() {
        Some("current") => IntegrationState::Current,
        Some("not") => IntegrationState::NotInstalled,
        _ => IntegrationState::Outdated,
    };
    Ok(lines
        .map(|(kind, words)| (kind.to_owned(), state(words)))
        .collect())
}
