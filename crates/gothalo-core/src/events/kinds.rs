//! The events that the bridge itself announces.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{DeviceId, PaneRef, StateSeq};

/// An event with `source: "gothalo"`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum BridgeEvent {
    /// An approval was handled. `reason` is empty when it was applied.
    ApproveApplied {
        pane: PaneRef,
        seq: StateSeq,
        applied: bool,
        reason: String,
    },
    /// An answer was handled. `reason` is empty when it was applied.
    AnswerApplied {
        pane: PaneRef,
        prompt_id: String,
        applied: bool,
        reason: String,
    },
    /// An agent's seq moved while its status stayed: its prompt came, went or was replaced.
    PromptChanged {
        pane_id: PaneRef,
        state_change_seq: StateSeq,
        needs_input: bool,
    },
    /// The snapshot changed in a way that no other event tells, such as a branch or a title.
    SnapshotChanged {},
    /// A message from `/send` appeared in the agent's own transcript.
    MessageDelivered {
        pane: PaneRef,
        message_id: String,
        receipt: crate::Receipt,
    },
    /// A client made a pane.
    PaneCreated {
        pane_id: PaneRef,
        tab_id: String,
        workspace_id: String,
    },
    /// A client closed a pane.
    PaneClosed { pane_id: PaneRef },
    /// A client cycled the permission mode. The mode is empty if it was not read back.
    ModeCycled {
        pane: PaneRef,
        permission_mode: String,
    },
    /// A client started an agent.
    AgentStarted {
        pane_id: PaneRef,
        kind: String,
        name: String,
        created_pane: bool,
    },
    /// A client stopped an agent.
    AgentStopped { pane_id: PaneRef, kind: String },
    /// A client restarted an agent.
    AgentRestarted {
        pane_id: PaneRef,
        kind: String,
        name: String,
    },
    /// A device was paired.
    DevicePaired { id: DeviceId, name: String },
    /// An alert went out to `sent` of `total` targets.
    PushSent {
        agent: String,
        status: String,
        title: String,
        seq: StateSeq,
        sent: usize,
        total: usize,
        server_id: String,
    },
    /// An alert was withdrawn.
    NotificationCleared { pane: PaneRef, server_id: String },
    /// The bridge subscribed to a session.
    HerdrConnected { socket: String, session: String },
    /// A session was lost, or could not be reached.
    HerdrDisconnected { reason: String, session: String },
    /// A session is back after a gap, so a client should fetch the snapshot.
    HerdrResync { reason: String, session: String },
}
