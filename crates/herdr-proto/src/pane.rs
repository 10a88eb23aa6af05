//! Panes: what they hold, reading them and typing into them.

use std::collections::BTreeMap;

use crate::{AgentSessionInfo, AgentStatus, Extra, PaneId, TabId, TerminalId, WorkspaceId};

records! {
    /// A pane.
    pub struct PaneInfo {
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
        /// The name shown to the user.
        label: Option<String>,
        /// The scroll position.
        scroll: Option<PaneScrollInfo>,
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

    /// How far a pane is scrolled back.
    pub struct PaneScrollInfo {
        /// The furthest it can scroll back, in rows.
        max_offset_from_bottom: u64,
        /// Rows scrolled back.
        offset_from_bottom: u64,
        /// Rows on screen.
        viewport_rows: u64,
    }

    /// Names a pane.
    pub struct PaneTarget {
        /// The pane.
        pane_id: PaneId,
    }

    /// Text read from a pane.
    pub struct PaneReadResult {
        /// The pane.
        pane_id: PaneId,
        /// The tab.
        tab_id: TabId,
        /// The workspace.
        workspace_id: WorkspaceId,
        /// The format.
        format: ReadFormat,
        /// A change counter.
        revision: u64,
        /// Which part of the pane.
        source: ReadSource,
        /// The text.
        text: String,
        /// Whether text was left out.
        truncated: bool,
    }

    /// What runs in a pane.
    pub struct PaneProcessInfo {
        /// The pane.
        pane_id: PaneId,
        /// The group that has the terminal.
        foreground_process_group_id: Option<u32>,
        /// The processes in that group.
        foreground_processes: Vec<PaneProcessInfoProcess> as sparse,
        /// The pane's first process.
        shell_pid: Option<u32>,
        /// The terminal device.
        tty: Option<String>,
    }

    /// A process in a pane's foreground.
    pub struct PaneProcessInfoProcess {
        /// Its name.
        name: String,
        /// The process id.
        pid: u32,
        /// The program and its arguments.
        argv: Option<Vec<String>>,
        /// The name it was started under.
        argv0: Option<String>,
        /// The command as one line.
        cmdline: Option<String>,
        /// The working directory.
        cwd: Option<String>,
    }

    /// Parameters of `pane.current`.
    pub struct PaneCurrentParams {
        /// The pane that the caller runs in.
        caller_pane_id: Option<PaneId>,
    }

    /// Parameters of `pane.input.set`.
    pub struct PaneInputSetParams {
        /// The pane.
        pane_id: PaneId,
        /// Who handles a right click.
        right_click: PaneRightClickTarget,
    }

    /// Parameters of `pane.list`.
    pub struct PaneListParams {
        /// The workspace.
        workspace_id: Option<WorkspaceId>,
    }

    /// Parameters of `pane.process_info`.
    pub struct PaneProcessInfoParams {
        /// The pane.
        pane_id: Option<PaneId>,
    }

    /// Parameters of `pane.read`.
    pub struct PaneReadParams {
        /// The pane.
        pane_id: PaneId,
        /// Which part of the pane.
        source: ReadSource,
        /// The format.
        format: ReadFormat = ReadFormat::Text,
        /// How many lines, counted from the end.
        lines: Option<u32>,
        /// Whether to drop escape sequences.
        strip_ansi: bool = true,
    }

    /// Parameters of `pane.rename`.
    pub struct PaneRenameParams {
        /// The pane.
        pane_id: PaneId,
        /// The name shown to the user.
        label: Option<String>,
    }

    /// Parameters of `pane.send_input`.
    pub struct PaneSendInputParams {
        /// The pane.
        pane_id: PaneId,
        /// Key names, such as `enter` or `ctrl+c`.
        keys: Vec<String> as sparse,
        /// The text.
        text: String as sparse,
    }

    /// Parameters of `pane.send_keys`.
    pub struct PaneSendKeysParams {
        /// The pane.
        pane_id: PaneId,
        /// Key names, such as `enter` or `ctrl+c`.
        keys: Vec<String>,
    }

    /// Parameters of `pane.send_text`.
    pub struct PaneSendTextParams {
        /// The pane.
        pane_id: PaneId,
        /// The text.
        text: String,
    }

    /// Parameters of `pane.wait_for_output`.
    pub struct PaneWaitForOutputParams {
        /// The pane.
        pane_id: PaneId,
        /// What to look for.
        r#match: OutputMatch,
        /// Which part of the pane.
        source: ReadSource,
        /// How many lines, counted from the end.
        lines: Option<u32>,
        /// Whether to drop escape sequences.
        strip_ansi: bool = true,
        /// The longest wait, in milliseconds.
        timeout_ms: Option<u64>,
    }

    /// The reply to `pane.split`, `pane.get`, `pane.focus` and `pane.rename`.
    pub struct PaneInfoReply {
        /// The pane.
        pane: PaneInfo,
    }

    /// The reply to `pane.list`.
    pub struct PaneListReply {
        /// The panes.
        panes: Vec<PaneInfo>,
    }

    /// The reply to `pane.current`.
    pub struct PaneCurrentReply {
        /// The pane.
        pane: PaneInfo,
    }

    /// The reply to `pane.process_info`.
    pub struct PaneProcessInfoReply {
        /// What runs there.
        process_info: PaneProcessInfo,
    }

    /// The reply to `agent.read` and `pane.read`.
    pub struct PaneReadReply {
        /// The text that was read.
        read: PaneReadResult,
    }

    /// The reply to `pane.wait_for_output`.
    pub struct OutputMatchedReply {
        /// The pane.
        pane_id: PaneId,
        /// The text that was read.
        read: PaneReadResult,
        /// A change counter.
        revision: u64,
        /// The line that matched.
        matched_line: Option<String>,
    }
}

tagged_enums! {
    /// What to look for in a pane's output.
    pub enum OutputMatch by "type" {
        /// Literal text.
        "substring" => Substring {
            /// The text or pattern.
            value: String,
        }
        /// A regular expression.
        "regex" => Regex {
            /// The text or pattern.
            value: String,
        }
    }
}

string_enums! {
    /// Who handles a right click.
    pub enum PaneRightClickTarget {
        Herdr = "herdr",
        Pane = "pane",
    }

    /// Whether text keeps its colours and styles.
    pub enum ReadFormat {
        Text = "text",
        Ansi = "ansi",
    }

    /// Which part of a pane to read.
    pub enum ReadSource {
        Visible = "visible",
        Recent = "recent",
        RecentUnwrapped = "recent_unwrapped",
        Detection = "detection",
    }
}

impl From<PaneId> for PaneTarget {
    fn from(pane_id: PaneId) -> Self {
        Self {
            pane_id,
            extra: Extra::new(),
        }
    }
}
