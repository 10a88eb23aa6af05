//! The shapes of the snapshot and of the event stream.
//!
//! The bridge splices these together as text, around Herdr's own JSON, so that each is serialised once
//! and nothing that a newer Herdr adds is lost. Tests hold every real one to these types.
#![expect(dead_code, reason = "only their schemas are used")]

use gothalo_core::events::BridgeEvent;
use gothalo_core::{PaneRef, StateSeq};
use herdr_proto::{
    AgentInfo, PaneInfo, PaneLayoutSnapshot, SessionSnapshot, TabInfo, WorkspaceInfo,
};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value};

/// Makes examples of the values of Herdr's enums, since a newer Herdr's pass through.
pub(super) fn open_herdrs_enums(definitions: &mut Map<String, Value>) {
    let mut herdrs = SchemaGenerator::default();
    herdrs.subschema_for::<SessionSnapshot>();
    for name in herdrs.definitions().keys() {
        if let Some(Value::Object(schema)) = definitions.get_mut(name)
            && let Some(values) = schema.remove("enum")
        {
            schema.insert("examples".into(), values);
        }
    }
}

/// Herdr's reply to `session.snapshot`, joined over all sessions.
#[derive(JsonSchema)]
pub(crate) struct SnapshotReply {
    id: String,
    result: SnapshotResult,
}

#[derive(JsonSchema)]
struct SnapshotResult {
    snapshot: Snapshot,
}

/// The state of all sessions. Its other fields are those of the default session's snapshot.
#[derive(JsonSchema)]
struct Snapshot {
    agents: Vec<AgentRow>,
    panes: Vec<InSession<PaneInfo>>,
    tabs: Vec<InSession<TabInfo>>,
    workspaces: Vec<InSession<WorkspaceInfo>>,
    layouts: Vec<InSession<PaneLayoutSnapshot>>,
    /// The sessions that answer.
    sessions: Vec<String>,
    /// Those that do not.
    unavailable_sessions: Vec<UnavailableSession>,
}

#[derive(JsonSchema)]
#[schemars(rename = "{T}InSession")]
struct InSession<T> {
    #[schemars(flatten)]
    item: T,
    /// The session that it belongs to.
    session: String,
}

#[derive(JsonSchema)]
struct UnavailableSession {
    session: String,
    reason: String,
}

/// Herdr's record of an agent, and what the bridge adds.
#[derive(JsonSchema)]
struct AgentRow {
    #[schemars(flatten)]
    info: InSession<AgentInfo>,
    /// Names this status and this dialog. It never repeats.
    state_change_seq: StateSeq,
    /// 0 if it waits for a person, 1 if done, 2 if working, 3 if idle, and otherwise 4.
    attention_rank: u8,
    /// 0 for the agent that was active last.
    recency_rank: u32,
    /// The git branch of its directory, or empty.
    branch: String,
    /// Its screen shows a dialog although it is not `blocked`.
    #[schemars(skip_serializing_if = "Option::is_none")]
    needs_input: Option<bool>,
    /// When its transcript last grew, in Unix milliseconds.
    #[schemars(skip_serializing_if = "Option::is_none")]
    last_activity_ts: Option<i64>,
    #[schemars(skip_serializing_if = "Option::is_none")]
    subagents: Option<SubagentCount>,
}

/// How many agents it has delegated to, and how many of them still work.
#[derive(JsonSchema)]
struct SubagentCount {
    total: u32,
    running: u32,
}

/// What `/events` sends. Every `ts` is in Unix milliseconds.
#[derive(JsonSchema)]
#[schemars(untagged)]
pub(crate) enum EventFrame {
    Framing(Framing),
    Delta(Delta),
}

#[derive(JsonSchema)]
#[schemars(tag = "type", rename_all = "snake_case")]
pub(crate) enum Framing {
    /// The whole state, which holds every delta up to `seq`.
    Snapshot {
        source: String,
        seq: u64,
        ts: i64,
        snapshot: Box<SnapshotReply>,
    },
    /// The link is alive.
    Heartbeat { ts: i64 },
}

/// One change. Deltas are numbered without holes.
#[derive(JsonSchema)]
#[schemars(tag = "source", rename_all = "snake_case")]
pub(crate) enum Delta {
    Gothalo {
        seq: u64,
        ts: i64,
        #[schemars(flatten)]
        event: BridgeEvent,
    },
    Herdr {
        seq: u64,
        ts: i64,
        /// An `EventKind` of herdr-api.json, or one from a newer Herdr.
        r#type: String,
        payload: HerdrPayload,
    },
}

/// Herdr's `EventData`, with the prefix of its session on every id.
#[derive(JsonSchema)]
pub(crate) struct HerdrPayload {
    session: String,
    #[schemars(skip_serializing_if = "Option::is_none")]
    pane_id: Option<PaneRef>,
    /// In `pane_agent_status_changed`, unless the agent has left.
    #[schemars(skip_serializing_if = "Option::is_none")]
    state_change_seq: Option<StateSeq>,
    #[schemars(flatten)]
    rest: Map<String, Value>,
}
