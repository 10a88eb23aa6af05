//! Agents: their status, and starting, prompting and reading them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{Extra, PaneId, ReadFormat, ReadSource, TabId, TerminalId, WorkspaceId};

records! {
    /// A pane that holds an agent.
    pub struct AgentInfo {
        /// The pane.
        pane_id: PaneId,
        /// The tab.
        tab_id: TabId,
        /// The terminal in the pane.
        terminal_id: TerminalId,
        /// The workspace.
        workspace_id: WorkspaceId,
        /// The agent's status.
        agent_status: AgentStatus,
        /// Whether it has the focus.
        focused: bool,
        /// A change counter.
        revision: u64,
        /// The kind of agent, such as `claude`.
        agent: Option<String>,
        /// The agent's conversation.
        agent_session: Option<AgentSessionInfo>,
        /// The working directory.
        cwd: Option<String>,
        /// A name to show in place of the kind.
        display_agent: Option<String>,
        /// The working directory of the foreground process.
        foreground_cwd: Option<String>,
        /// Whether a started agent can take a prompt.
        interactive_ready: bool as sparse,
        /// Whether the agent is still starting.
        launch_pending: bool as sparse,
        /// Its name.
        name: Option<String>,
        /// Whether the status comes from reports alone.
        screen_detection_skipped: bool as sparse,
        /// The server's counter at the last change of status. It restarts with the server.
        state_change_seq: u64 = 0,
        /// Words to show in place of each status.
        state_labels: BTreeMap<String, String> as sparse,
        /// The title that the program set.
        terminal_title: Option<String>,
        /// That title without its activity marker.
        terminal_title_stripped: Option<String>,
        /// The title to show.
        title: Option<String>,
        /// Named values attached by reporters.
        tokens: BTreeMap<String, String> as sparse,
    }

    /// The conversation that an agent is in.
    pub struct AgentSessionInfo {
        /// The kind of agent, such as `claude`.
        agent: String,
        /// Which kind it is.
        kind: AgentSessionRefKind,
        /// Who reports this.
        source: String,
        /// The id or the path.
        value: String,
    }

    /// What to wait for after a prompt.
    pub struct AgentPromptWaitOptions {
        /// The longest wait, in milliseconds.
        timeout_ms: Option<u64>,
        /// The statuses that end the wait; empty means the server's choice.
        until: Vec<AgentStatus> as sparse,
    }

    /// Names an agent.
    pub struct AgentTarget {
        /// An agent's name, or its pane's id.
        target: String,
    }

    /// Parameters of `agent.prompt`.
    pub struct AgentPromptParams {
        /// An agent's name, or its pane's id.
        target: String,
        /// The text.
        text: String,
        /// Wait for a status before answering.
        wait: Option<AgentPromptWaitOptions>,
    }

    /// Parameters of `agent.read`.
    pub struct AgentReadParams {
        /// An agent's name, or its pane's id.
        target: String,
        /// Which part of the pane.
        source: ReadSource,
        /// The format.
        format: ReadFormat = ReadFormat::Text,
        /// How many lines, counted from the end.
        lines: Option<u32>,
        /// Whether to drop escape sequences.
        strip_ansi: bool = true,
    }

    /// Parameters of `agent.rename`.
    pub struct AgentRenameParams {
        /// An agent's name, or its pane's id.
        target: String,
        /// Its name.
        name: Option<String>,
    }

    /// Parameters of `agent.send_keys`.
    pub struct AgentSendKeysParams {
        /// An agent's name, or its pane's id.
        target: String,
        /// Key names, such as `enter` or `ctrl+c`.
        keys: Vec<String>,
    }

    /// Parameters of `agent.start`.
    pub struct AgentStartParams {
        /// The pane.
        pane_id: PaneId,
        /// The kind of agent, such as `claude`.
        kind: String,
        /// Its name.
        name: String,
        /// Arguments for the agent's program.
        args: Vec<String> as sparse,
        /// The longest wait, in milliseconds.
        timeout_ms: Option<u64>,
    }

    /// Parameters of `agent.wait`.
    pub struct AgentWaitParams {
        /// An agent's name, or its pane's id.
        target: String,
        /// The longest wait, in milliseconds.
        timeout_ms: Option<u64>,
        /// The statuses that end the wait; empty means the server's choice.
        until: Vec<AgentStatus> as sparse,
    }

    /// The reply to `agent.get`, `agent.rename`, `agent.focus` and `agent.wait`.
    pub struct AgentInfoReply {
        /// The agent.
        agent: AgentInfo,
    }

    /// The reply to `agent.start`.
    pub struct AgentStartedReply {
        /// The agent.
        agent: AgentInfo,
        /// The program and its arguments.
        argv: Vec<String>,
    }

    /// The reply to `agent.prompt`.
    pub struct AgentPromptedReply {
        /// The agent.
        agent: AgentInfo,
    }

    /// The reply to `agent.list`.
    pub struct AgentListReply {
        /// The panes that hold an agent.
        agents: Vec<AgentInfo>,
    }

    /// The reply to `agent.explain`.
    pub struct AgentExplainReply {
        /// How the status was reached. The API gives this no fixed shape.
        explain: Value,
    }
}

string_enums! {
    /// How a conversation is named.
    pub enum AgentSessionRefKind {
        Id = "id",
        Path = "path",
    }

    /// What an agent is doing. `Done` is idle with a result that nobody has looked at.
    pub enum AgentStatus {
        Unknown = "unknown",
        Idle = "idle",
        Working = "working",
        Blocked = "blocked",
        Done = "done",
    }
}

impl From<PaneId> for AgentTarget {
    fn from(pane_id: PaneId) -> Self {
        Self {
            target: pane_id.to_string(),
            extra: Extra::new(),
        }
    }
}
