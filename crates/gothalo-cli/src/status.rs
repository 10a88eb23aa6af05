//! `gothalo status`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::Result;
use gothalo_core::{Environment, Holder};
use serde_json::{Value, json};

use crate::config::ConfigArg;
use crate::output::{print, print_fields};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigArg,
}

impl Args {
    pub(crate) async fn run(self, env: Environment) -> Result<ExitCode> {
        let settings = self.config.load(env)?;
        let dir = settings.data_dir.display().to_string();
        let holder = Holder::of(&settings.data_dir);
        let (Some(holder), Some(running)) = (&holder, settings.running()) else {
            if self.json {
                let pid = holder.map(|holder| holder.pid);
                print(json!({ "running": false, "pid": pid, "data_dir": dir }))?;
            } else {
                let state = match holder {
                    Some(holder) => format!("not listening yet; {holder}"),
                    None => "not running; `gothalo serve` starts it".to_owned(),
                };
                print_fields(&[("bridge", state), ("data", dir)])?;
            }
            return Ok(ExitCode::FAILURE);
        };
        let (info, devices, snapshot) = tokio::join!(
            settings.get::<Value>("/info"),
            settings.get::<Value>("/admin/devices"),
            settings.get::<Value>("/snapshot"),
        );
        let (info, devices) = (info?, items(&devices?["devices"]).len());
        let backend_error = snapshot.as_ref().err().map(|error| format!("{error:#}"));
        let snapshot = &snapshot.unwrap_or_default()["result"]["snapshot"];
        let mut agents = BTreeMap::<&str, u32>::new();
        for agent in items(&snapshot["agents"]) {
            let status = match agent["needs_input"].as_bool() {
                Some(true) => "needs_input",
                _ => text(&agent["agent_status"]),
            };
            *agents.entry(status).or_default() += 1;
        }
        let [sessions, unavailable] =
            ["sessions", "unavailable_sessions"].map(|key| items(&snapshot[key]));
        let code = ExitCode::from(u8::from(backend_error.is_some()));

        if self.json {
            print(json!({
                "running": true,
                "pid": holder.pid,
                "since": holder.since,
                "version": running.version,
                "server_name": info["server_name"],
                "server_id": info["server_id"],
                "url": running.url(),
                "public_url": running.public_url,
                "backend": running.backend,
                "backend_error": backend_error,
                "sessions": sessions,
                "unavailable_sessions": unavailable,
                "agents": agents,
                "devices": devices,
                "data_dir": dir,
            }))?;
            return Ok(code);
        }
        let down = |it: &Value| format!("{} (down: {})", text(&it["session"]), text(&it["reason"]));
        let sessions = sessions.iter().map(|name| text(name).to_owned());
        let sessions = listed(sessions.chain(unavailable.iter().map(down)));
        let agents = agents.iter().map(|(status, n)| format!("{n} {status}"));
        let name = format!(
            "{} ({})",
            text(&info["server_name"]),
            text(&info["server_id"])
        );
        print_fields(&[
            (
                "bridge",
                format!("{} is running; {holder}", running.version),
            ),
            ("name", name),
            ("listens on", running.url()),
            ("public URL", listed([running.public_url])),
            (
                "backend",
                format!("{} at {}", running.backend.word(), running.socket),
            ),
            (
                "sessions",
                backend_error.map_or(sessions, |why| format!("none answers: {why}")),
            ),
            ("agents", listed(agents)),
            ("devices", devices.to_string()),
            ("data", dir),
        ])?;
        Ok(code)
    }
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    let list = items.into_iter().collect::<Vec<_>>().join(", ");
    if list.is_empty() { "none".into() } else { list }
}
