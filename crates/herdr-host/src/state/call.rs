//! The methods that the writer answers by itself.

use herdr_proto::{ErrorCode, Method, PaneRightClickTarget};

use super::State;
use crate::answer::{Outcome, unknown};

impl State {
    pub(crate) fn call(&mut self, method: Method) -> Outcome {
        match method {
            Method::SessionSnapshot(_) => reply!(SessionSnapshotReply {
                snapshot: self.snapshot()
            }),

            Method::WorkspaceCreate(params) => self.create_workspace(params),
            Method::WorkspaceList(_) => reply!(WorkspaceListReply {
                workspaces: self.workspace_infos()
            }),
            Method::WorkspaceGet(params) => {
                let index = self.find_workspace(&params.workspace_id)?;
                reply!(WorkspaceInfoReply {
                    workspace: self.workspace_info(index)
                })
            }
            Method::WorkspaceFocus(params) => {
                let index = self.find_workspace(&params.workspace_id)?;
                self.show(self.workspace_focus(index));
                reply!(WorkspaceInfoReply {
                    workspace: self.workspace_info(index)
                })
            }
            Method::WorkspaceRename(params) => self.rename_workspace(params),
            Method::WorkspaceMove(params) => self.move_workspace(params),
            Method::WorkspaceMoveBlock(params) => self.move_workspaces(params),
            Method::WorkspaceReportMetadata(params) => self.report_workspace_metadata(params),
            Method::WorkspaceClose(params) => self.close_workspaces(params),

            Method::TabCreate(params) => self.create_tab(params),
            Method::TabList(params) => {
                let index = params
                    .workspace_id
                    .map(|id| self.find_workspace(&id))
                    .transpose()?;
                reply!(TabListReply {
                    tabs: self.tab_infos(index)
                })
            }
            Method::TabGet(params) => reply!(TabInfoReply {
                tab: self.tab_info(self.find_tab(&params.tab_id)?)
            }),
            Method::TabFocus(params) => {
                let place = self.find_tab(&params.tab_id)?;
                self.show(place);
                reply!(TabInfoReply {
                    tab: self.tab_info(place)
                })
            }
            Method::TabRename(params) => self.rename_tab(params),
            Method::TabMove(params) => self.move_tab(params),
            Method::TabClose(params) => {
                self.close_tab(self.find_tab(&params.tab_id)?);
                reply!(OkReply {})
            }

            Method::AgentList(_) => reply!(AgentListReply {
                agents: self.agent_infos()
            }),
            Method::AgentGet(params) => {
                reply!(AgentInfoReply {
                    agent: self.agent_info(self.find_agent(&params.target)?)
                })
            }
            Method::AgentFocus(params) => {
                let place = self.find_agent(&params.target)?;
                self.show(place);
                reply!(AgentInfoReply {
                    agent: self.agent_info(place)
                })
            }
            Method::AgentSendKeys(params) => self.send_agent_keys(params),
            Method::AgentRename(params) => self.rename_agent(params),
            Method::AgentStart(params) => self.start_agent(params),
            Method::AgentViewSet(params) => self.set_view(params),
            Method::AgentViewClear(params) => self.clear_view(params.source.as_deref()),

            Method::LayoutExport(params) => {
                let place = self.find_layout(params.tab_id.as_ref(), params.pane_id.as_ref())?;
                reply!(LayoutExportReply {
                    layout: self.describe(place)
                })
            }
            Method::LayoutApply(params) => self.apply_layout(params),
            Method::LayoutSetSplitRatio(params) => self.set_split_ratio(params),

            method => self.call_pane(method),
        }
    }

    fn call_pane(&mut self, method: Method) -> Outcome {
        let failure = ErrorCode::PaneSendFailed;
        match method {
            Method::PaneSplit(params) => self.split_pane(params),
            Method::PaneSwap(params) => self.swap(params),
            Method::PaneMove(params) => self.move_pane(params),
            Method::PaneZoom(params) => self.zoom(params),
            Method::PaneNeighbor(params) => self.neighbor(params),
            Method::PaneEdges(params) => self.edges(params),
            Method::PaneFocusDirection(params) => self.focus_direction(params),
            Method::PaneResize(params) => self.resize(params),
            Method::PaneLayout(params) => {
                let place = self.find_pane_or_focus(params.pane_id.as_ref())?;
                reply!(PaneLayoutReply {
                    layout: self.layout_info(place)
                })
            }

            Method::PaneList(params) => {
                let index = params
                    .workspace_id
                    .map(|id| self.find_workspace(&id))
                    .transpose()?;
                let mut places = self.places();
                places.retain(|place| index.is_none_or(|index| place.workspace == index));
                reply!(PaneListReply {
                    panes: places
                        .into_iter()
                        .map(|place| self.pane_info(place))
                        .collect()
                })
            }
            Method::PaneCurrent(params) => {
                let place = self.find_pane_or_focus(params.caller_pane_id.as_ref())?;
                reply!(PaneCurrentReply {
                    pane: self.pane_info(place)
                })
            }
            Method::PaneGet(params) => reply!(PaneInfoReply {
                pane: self.pane_info(self.find_pane(&params.pane_id)?)
            }),
            Method::PaneFocus(params) => {
                let place = self.find_pane(&params.pane_id)?;
                self.show(place);
                reply!(PaneInfoReply {
                    pane: self.pane_info(place)
                })
            }
            Method::PaneRename(params) => self.rename_pane(params),
            Method::PaneClose(params) => {
                self.close_pane(self.find_pane(&params.pane_id)?);
                reply!(OkReply {})
            }

            // The host has no menu of its own, so under either setting a click reaches the pane.
            Method::PaneInputSet(params) => match params.right_click {
                PaneRightClickTarget::Other(other) => Err(unknown("right_click", other)),
                _ => self.find_pane(&params.pane_id).and(reply!(OkReply {})),
            },
            Method::PaneSendText(params) => {
                self.send(self.find_pane(&params.pane_id)?, params.text, failure)
            }
            Method::PaneSendKeys(params) => {
                self.type_into(self.find_pane(&params.pane_id)?, "", &params.keys, failure)
            }
            Method::PaneSendInput(params) => self.type_into(
                self.find_pane(&params.pane_id)?,
                &params.text,
                &params.keys,
                failure,
            ),

            Method::PaneReportAgent(params) => self.report_agent(params),
            Method::PaneReportAgentSession(params) => self.report_session(params),
            Method::PaneReportMetadata(params) => self.report_pane_metadata(params),
            Method::PaneReleaseAgent(params) => self.release_agent(params),
            Method::PaneClearAgentAuthority(params) => {
                let place = self.find_pane(&params.pane_id)?;
                self.change_agent(place, |agent| {
                    agent.clear_authority(params.source.as_deref(), params.seq)
                })?;
                reply!(OkReply {})
            }

            other => Err(unknown("method", other.name())),
        }
    }
}
