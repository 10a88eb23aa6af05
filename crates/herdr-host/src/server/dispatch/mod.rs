//! One request, and who answers it.

mod inspect;

use herdr_proto::{
    ConfigReloadStatus, Method, NotificationShowReason, PaneId, Request, Response,
    ServerCapabilities,
};
use serde_json::Value;

use super::{Server, connection::Connection};
use crate::{
    answer::{Outcome, stopping},
    integrations,
    state::{PROTOCOL, Source, VERSION},
};

/// The methods that mean nothing without Herdr's desktop client, with what they would need.
pub(super) const UNSUPPORTED: [(&str, &[&str]); 8] = [
    (
        "graphics",
        &[
            "pane.graphics.clear",
            "pane.graphics.info",
            "pane.graphics.set",
            "pane.graphics.stream",
        ],
    ),
    ("popups", &["popup.close"]),
    (
        "a window",
        &["client.window_title.clear", "client.window_title.set"],
    ),
    ("live handoff", &["server.live_handoff"]),
    (
        "a viewport that scrolls",
        &["pane.edit_scrollback", "pane.link.activate", "pane.scroll"],
    ),
    (
        "copy mode",
        &[
            "pane.copy_motion",
            "pane.copy_search",
            "pane.selection.read",
        ],
    ),
    (
        "a desktop client",
        &["client_shell.surface.set", "command.invoke"],
    ),
    (
        "announcements",
        &["product_announcement.dismiss", "release_notes.dismiss"],
    ),
];

impl Server {
    /// Serves one connection to the API.
    pub(super) async fn serve(&self, mut connection: Connection) {
        let Request { id, method, .. } = match self
            .stop
            .run_until_cancelled(connection.incoming.first_line())
            .await
        {
            None | Some(Ok(None)) => return,
            Some(Err(error)) => return connection.refuse(&Response::new("", Err(error))).await,
            Some(Ok(Some(line))) => match serde_json::from_slice(&line) {
                Ok(request) => request,
                Err(error) => {
                    let loose: Value = serde_json::from_slice(&line).unwrap_or_default();
                    let error = refusal!(InvalidRequest, "invalid request: {error}");
                    let response =
                        Response::new(loose["id"].as_str().unwrap_or_default(), Err(error));
                    return connection.refuse(&response).await;
                }
            },
        };

        let stops = matches!(method, Method::ServerStop(_));
        let outcome = match method {
            // Boxing keeps the task of a short call small.
            Method::EventsSubscribe(params) => {
                return Box::pin(self.subscribe(id, params, connection)).await;
            }
            Method::AgentWait(params) => {
                self.attend(&mut connection, self.wait_for_agent(params))
                    .await
            }
            Method::EventsWait(params) => {
                self.attend(&mut connection, self.wait_for_event(params))
                    .await
            }
            Method::PaneWaitForOutput(params) => {
                self.attend(&mut connection, self.wait_for_output(params))
                    .await
            }
            // The prompt is typed even if its sender leaves at once. Only the wait is dropped.
            Method::AgentPrompt(params) => match self.prompt(params).await {
                Ok((watch, None)) => Some(reply!(AgentPromptedReply {
                    agent: watch.last.info
                })),
                Ok((watch, Some(options))) => {
                    self.attend(&mut connection, self.wait_after_prompt(watch, options))
                        .await
                }
                Err(error) => Some(Err(error)),
            },
            method => Some(self.answer(&id, method).await),
        };
        if let Some(outcome) = outcome {
            let _ = connection.outgoing.send(&Response::new(id, outcome)).await;
        }
        if stops {
            self.stop.cancel();
        }
    }

    /// Runs a wait for as long as its client is there.
    async fn attend(
        &self,
        connection: &mut Connection,
        wait: impl Future<Output = Outcome>,
    ) -> Option<Outcome> {
        tokio::select! {
            biased;
            () = self.stop.cancelled() => Some(Err(stopping())),
            outcome = Box::pin(wait) => Some(outcome),
            () = connection.incoming.left() => None,
        }
    }

    async fn answer(&self, id: &str, method: Method) -> Outcome {
        let name = method.name();
        if let Some((need, _)) = UNSUPPORTED.iter().find(|(_, names)| names.contains(&name)) {
            return Err(refusal!(
                Unsupported,
                "{name} needs {need}, which this headless host lacks"
            ));
        }
        match name
            .split_once('.')
            .filter(|_| !matches!(method, Method::Other { .. }))
        {
            Some(("plugin", _)) => return Box::pin(self.plugins.call(id, method)).await,
            Some(("worktree", _)) => return Box::pin(self.worktrees.call(method)).await,
            Some(("integration", _)) => {
                return Box::pin(integrations::call(&self.handle, method)).await;
            }
            _ => {}
        }
        match method {
            Method::Ping(_) => {
                let capabilities = ServerCapabilities::default()
                    .with_terminal_socket(self.frames_path.to_string_lossy())
                    .with_terminal_keyboard();
                reply!(PongReply {
                    protocol: PROTOCOL,
                    version: VERSION.into(),
                    capabilities: Some(capabilities)
                })
            }
            Method::ServerStop(_) => reply!(OkReply {}),
            // The host has no configuration file, so what it runs with is always current.
            Method::ServerReloadConfig(_) => {
                reply!(ConfigReloadReply {
                    status: ConfigReloadStatus::Applied,
                    diagnostics: Vec::new()
                })
            }
            Method::ServerAgentManifests(_) => {
                reply!(AgentManifestStatusReply {
                    manifests: self.manifests(),
                    last_check_unix: None,
                    last_result: None
                })
            }
            Method::ServerReloadAgentManifests(_) => reply!(AgentManifestReloadReply {
                manifests: self.manifests()
            }),
            Method::NotificationShow(params) => {
                ensure!(
                    !params.title.trim().is_empty(),
                    InvalidParams,
                    "notification title is empty"
                );
                reply!(NotificationShowReply {
                    shown: false,
                    reason: NotificationShowReason::Disabled
                })
            }
            Method::PaneRead(params) => {
                let source = self.source(params.pane_id).await?;
                reply!(PaneReadReply {
                    read: source.read(params.source, params.format, params.lines)?
                })
            }
            Method::AgentRead(params) => {
                let source = self
                    .handle
                    .run(move |state| Ok(state.source(state.find_agent(&params.target)?)))
                    .await?;
                reply!(PaneReadReply {
                    read: source.read(params.source, params.format, params.lines)?
                })
            }
            Method::AgentExplain(params) => self.explain(params.target).await,
            Method::PaneProcessInfo(params) => self.process_info(params.pane_id).await,
            Method::AgentViewSet(params) => {
                if let Some(plugin_id) = params.source.trim().strip_prefix("plugin:") {
                    self.plugins.require_enabled(plugin_id).await?;
                }
                self.handle.call(Method::AgentViewSet(params)).await
            }
            method => self.handle.call(method).await,
        }
    }

    pub(super) async fn source(&self, pane_id: PaneId) -> Outcome<Source> {
        self.handle
            .run(move |state| Ok(state.source(state.find_pane(&pane_id)?)))
            .await
    }
}
