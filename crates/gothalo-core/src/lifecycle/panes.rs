//! Making and closing panes.

use std::collections::BTreeMap;
use std::time::Duration;

use herdr_proto::{PaneInfo, PaneSplitParams, SplitDirection, TabCreateParams, call};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::given;
use crate::directory::check_directory;
use crate::events::BridgeEvent;
use crate::ids::{qualify, split};
use crate::{Bridge, ErrorKind, PaneRef, Result};

/// How long a new pane's command waits for the shell.
const SHELL_START: Duration = Duration::from_secs(60);
/// How long the reply waits for that. The Flutter app gives up after 8 s.
const REPLY_WITHIN: Duration = Duration::from_secs(5);
/// Bytes in a command. A shell without a line editor gets no more from the terminal in one line.
const MAX_COMMAND: usize = if cfg!(target_os = "macos") {
    1000
} else {
    4000
};

/// Where to make a pane: beside another, or else in a new tab.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NewPane {
    /// The pane to split.
    pub split_from: Option<String>,
    /// Which side of it the new pane goes; below by default.
    pub direction: Option<Direction>,
    /// The workspace to add a tab to.
    pub workspace_id: Option<String>,
    /// That tab's label.
    pub label: Option<String>,
    /// The shell's directory: absolute, with no `.`, `..` or doubled slash.
    pub cwd: Option<String>,
}

/// A side of a pane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// To its right.
    Right,
    /// Below it.
    #[serde(alias = "")]
    Down,
}

/// A pane to make, and what to run in it.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PaneRequest {
    /// Where.
    #[serde(flatten)]
    pub place: NewPane,
    /// A command line for its shell.
    pub command: Option<String>,
}

/// Where a pane is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PaneMade {
    /// The pane.
    pub pane_id: PaneRef,
    /// Its tab.
    pub tab_id: String,
    /// Its workspace.
    pub workspace_id: String,
}

impl PaneMade {
    pub(super) fn of(session: &str, pane: &PaneInfo) -> Self {
        Self {
            pane_id: PaneRef::new(session, &pane.pane_id),
            tab_id: qualify(session, pane.tab_id.as_str()),
            workspace_id: qualify(session, pane.workspace_id.as_str()),
        }
    }
}

impl NewPane {
    /// The session and the bare id of the pane or workspace that this is relative to.
    pub(super) fn anchor(&self) -> Option<(&str, &str)> {
        given(self.split_from.as_ref())
            .or(given(self.workspace_id.as_ref()))
            .map(split)
    }
}

impl Bridge {
    /// Makes a pane without moving the desk's focus. Its command is typed once the shell takes
    /// commands, which for a slow shell is after this returns.
    pub async fn new_pane(&self, request: PaneRequest) -> Result<PaneMade> {
        let command = given(request.command.as_ref()).map(|command| command.trim_end().to_owned());
        if command
            .as_ref()
            .is_some_and(|command| command.len() > MAX_COMMAND)
        {
            return Err(
                ErrorKind::TooLarge.because(format_args!("command is over {MAX_COMMAND} bytes"))
            );
        }
        self.finish(|bridge| async move {
            check_directory("cwd", given(request.place.cwd.as_ref())).await?;
            let made = bridge.make_pane(&request.place).await?;
            let turn = bridge.0.lifecycle.operations.turn(&made.pane_id).await;
            let PaneMade {
                pane_id,
                tab_id,
                workspace_id,
            } = made.clone();
            bridge.0.events.publish(&BridgeEvent::PaneCreated {
                pane_id: pane_id.clone(),
                tab_id,
                workspace_id,
            });
            let Some(command) = command else {
                return Ok(made);
            };
            let (typing, typed) = oneshot::channel::<()>();
            bridge.write_later(|bridge| async move {
                let _held = (turn, typing);
                let run = async {
                    bridge.await_shell(&pane_id, SHELL_START).await?;
                    bridge.hand(&pane_id).await?.run_line(&command).await
                };
                if let Err(error) = run.await {
                    tracing::warn!(%error, "the command for the new pane {pane_id} was not run");
                }
            });
            // Either way the pane exists, and the client can attach to it.
            let _ = timeout(REPLY_WITHIN, typed).await;
            Ok(made)
        })
        .await
    }

    /// Closes a pane and ends what runs in it.
    pub async fn close_pane(&self, pane: &PaneRef) -> Result<()> {
        let pane = pane.clone();
        self.finish(|bridge| async move {
            let _turn = bridge.0.lifecycle.operations.turn(&pane).await?;
            bridge
                .client(pane.session())?
                .call(call::PaneClose(pane.pane_id().into()))
                .await?;
            bridge.show_write(pane.session()).await;
            bridge
                .0
                .events
                .publish(&BridgeEvent::PaneClosed { pane_id: pane });
            Ok(())
        })
        .await
    }

    pub(super) async fn make_pane(&self, place: &NewPane) -> Result<PaneMade> {
        self.make_pane_with(place, BTreeMap::new()).await
    }

    /// The same, with these variables on top of the backend's.
    pub(super) async fn make_pane_with(
        &self,
        place: &NewPane,
        env: BTreeMap<String, String>,
    ) -> Result<PaneMade> {
        let (session, id) = place
            .anchor()
            .ok_or_else(|| ErrorKind::Invalid.because("want split_from or workspace_id"))?;
        let (client, cwd) = (
            self.client(session)?,
            given(place.cwd.as_ref()).map(str::to_owned),
        );
        let pane = if given(place.split_from.as_ref()).is_some() {
            let direction = if place.direction == Some(Direction::Right) {
                SplitDirection::Right
            } else {
                SplitDirection::Down
            };
            let params = PaneSplitParams {
                target_pane_id: Some(id.into()),
                direction,
                cwd,
                env,
                ..Default::default()
            };
            client.call(call::PaneSplit(params)).await?.pane
        } else {
            let label = given(place.label.as_ref()).map(str::to_owned);
            let params = TabCreateParams {
                workspace_id: Some(id.into()),
                label,
                cwd,
                env,
                ..Default::default()
            };
            client.call(call::TabCreate(params)).await?.root_pane
        };
        self.show_write(session).await;
        Ok(PaneMade::of(session, &pane))
    }
}
