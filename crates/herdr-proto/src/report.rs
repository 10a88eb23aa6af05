//! What hooks and other programs report about panes and workspaces.

use std::collections::BTreeMap;

use crate::{PaneId, WorkspaceId};

records! {
    /// Parameters of `pane.clear_agent_authority`.
    pub struct PaneClearAgentAuthorityParams {
        /// The pane.
        pane_id: PaneId,
        /// Orders one source's reports, so that a late one is ignored.
        seq: Option<u64>,
        /// Who reports this.
        source: Option<String>,
    }

    /// Parameters of `pane.release_agent`.
    pub struct PaneReleaseAgentParams {
        /// The pane.
        pane_id: PaneId,
        /// The kind of agent, such as `claude`.
        agent: String,
        /// Who reports this.
        source: String,
        /// Orders one source's reports, so that a late one is ignored.
        seq: Option<u64>,
    }

    /// Parameters of `pane.report_agent`.
    pub struct PaneReportAgentParams {
        /// The pane.
        pane_id: PaneId,
        /// The kind of agent, such as `claude`.
        agent: String,
        /// Who reports this.
        source: String,
        /// Its state.
        state: PaneAgentState,
        /// The id of the agent's conversation.
        agent_session_id: Option<String>,
        /// The file of the agent's conversation.
        agent_session_path: Option<String>,
        /// A note on the state.
        message: Option<String>,
        /// Orders one source's reports, so that a late one is ignored.
        seq: Option<u64>,
    }

    /// Parameters of `pane.report_agent_session`.
    pub struct PaneReportAgentSessionParams {
        /// The pane.
        pane_id: PaneId,
        /// The kind of agent, such as `claude`.
        agent: String,
        /// Who reports this.
        source: String,
        /// The id of the agent's conversation.
        agent_session_id: Option<String>,
        /// The file of the agent's conversation.
        agent_session_path: Option<String>,
        /// Orders one source's reports, so that a late one is ignored.
        seq: Option<u64>,
        /// What started the conversation.
        session_start_source: Option<String>,
    }

    /// Parameters of `pane.report_metadata`.
    pub struct PaneReportMetadataParams {
        /// The pane.
        pane_id: PaneId,
        /// Who reports this.
        source: String,
        /// The kind of agent, such as `claude`.
        agent: Option<String>,
        /// Apply only while this source reports the agent.
        applies_to_source: Option<String>,
        /// Remove the shown name.
        clear_display_agent: bool = false,
        /// Remove the status words.
        clear_state_labels: bool = false,
        /// Remove the title.
        clear_title: bool = false,
        /// A name to show in place of the kind.
        display_agent: Option<String>,
        /// Orders one source's reports, so that a late one is ignored.
        seq: Option<u64>,
        /// Words to show in place of each status.
        state_labels: BTreeMap<String, String> as sparse,
        /// The title to show.
        title: Option<String>,
        /// Named values to set; `None` removes one.
        tokens: BTreeMap<String, Option<String>> as sparse,
        /// How long the report holds, in milliseconds.
        ttl_ms: Option<u64>,
    }

    /// Parameters of `workspace.report_metadata`.
    pub struct WorkspaceReportMetadataParams {
        /// The workspace.
        workspace_id: WorkspaceId,
        /// Who reports this.
        source: String,
        /// Named values to set; `None` removes one.
        tokens: BTreeMap<String, Option<String>>,
        /// Orders one source's reports, so that a late one is ignored.
        seq: Option<u64>,
        /// How long the report holds, in milliseconds.
        ttl_ms: Option<u64>,
    }
}

string_enums! {
    /// A status that can be reported for an agent.
    pub enum PaneAgentState {
        Unknown = "unknown",
        Idle = "idle",
        Working = "working",
        Blocked = "blocked",
    }
}
