//! Whether the server that holds the panes answers, and is of one version with its program.

use std::time::Duration;

use gothalo_core::DEFAULT_SESSION;
use herdr_client::{Client, ErrorKind};
use herdr_proto::call;
use serde::Deserialize;

use super::{Report, chain};
use crate::Settings;
use crate::backend::{Backend, Choice};
use crate::output::quoted;
use crate::presence::Running;
use crate::tool::Tool;
use crate::version::VERSION;

/// A server that takes longer than this is of no use to a phone.
const ANSWER_TIME: Duration = Duration::from_secs(6);

/// A server that answers.
pub(super) struct Server {
    pub(super) client: Client,
    /// Whether it is the built-in host, however it was reached.
    pub(super) is_built_in: bool,
}

/// `gothalo api`, told to go to this client's server even where `auto` would choose another.
pub(super) fn api_command(client: &Client) -> String {
    format!("HERDR_SOCK={} gothalo api", quoted(client.socket()))
}

pub(super) async fn check(
    report: &mut Report,
    settings: &Settings,
    running: Option<&Running>,
    asked: Option<Choice>,
) -> Option<Server> {
    let found = match (running, asked) {
        (Some(running), None) => Ok((running.backend, running.socket.clone().into())),
        _ => (Backend::choose(asked.unwrap_or_default(), settings).await)
            .and_then(|backend| Ok((backend.kind(), backend.socket()?))),
    };
    let (kind, socket) = found
        .map_err(|error| {
            report.fail(
                "backend",
                chain(error),
                "set HERDR_SOCK, or use --backend builtin",
            )
        })
        .ok()?;
    let client = Client::new(DEFAULT_SESSION, socket).with_timeout(ANSWER_TIME);
    let pong = match client.call(call::Ping::default()).await {
        Ok(pong) => pong,
        Err(error) => {
            let is_down = matches!(error.kind(), ErrorKind::Connect(_));
            let log = client.socket().with_extension("log");
            match kind {
                Choice::Builtin if is_down && running.is_none() => {
                    report.ok("backend", "the built-in host, which `gothalo serve` starts");
                }
                Choice::Builtin => {
                    report.fail("backend", chain(error), format!("read {}", log.display()))
                }
                _ => {
                    let fix = "start Herdr by running `herdr`, or serve with --backend builtin";
                    report.fail("backend", chain(error), fix);
                }
            }
            return None;
        }
    };
    let is_built_in =
        (pong.capabilities.as_ref()).is_some_and(|can| can.terminal_socket().is_some());
    let name = if is_built_in {
        "the built-in host"
    } else {
        "Herdr"
    };
    let place = client.socket().display();
    report.ok(
        "backend",
        format!("{name} {} answers at {place}", pong.version),
    );
    if !is_built_in {
        skew(report, settings, &pong.version, pong.protocol).await;
    } else if pong.version != VERSION {
        let api = api_command(&client);
        report.warn(
            "versions",
            format!("the host is {}, and this program {VERSION}", pong.version),
            format!(
                "once no agent is at work, run `{api} server.stop`; the bridge starts the new host"
            ),
        );
    }
    Some(Server {
        client,
        is_built_in,
    })
}

/// Terminals go through Herdr's program, which refuses a server of another protocol.
async fn skew(report: &mut Report, settings: &Settings, version: &str, protocol: u32) {
    #[derive(Deserialize)]
    struct Program {
        version: String,
        protocol: u32,
    }
    let ask = async {
        let herdr = Tool::find("herdr", &settings.env)?;
        let said = herdr.ask(&["status", "client", "--json"]).await?;
        anyhow::Ok(serde_json::from_str::<Program>(&said)?)
    };
    let program = match ask.await {
        Ok(program) => program,
        Err(error) => {
            let detail = format!("terminals and named sessions need Herdr's program: {error:#}");
            return report.fail("versions", detail, format!("put herdr {version} on PATH"));
        }
    };
    let both = format!(
        "the herdr program is {} (protocol {}), and its server {version} (protocol {protocol})",
        program.version, program.protocol
    );
    let fix = if program.protocol < protocol {
        format!("put herdr {version} first on PATH")
    } else {
        "once no agent is at work, run `herdr server stop` and start Herdr again".to_owned()
    };
    if program.protocol != protocol {
        report.fail("versions", format!("{both}, so terminals do not work"), fix);
    } else if program.version != version {
        report.warn("versions", both, fix);
    } else {
        report.ok(
            "versions",
            format!("Herdr's program and server are both {version}"),
        );
    }
}
