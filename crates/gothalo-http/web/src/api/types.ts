// What the bridge sends, as far as several screens use it. See docs/api.md and docs/prompts.md.

export type Status = "idle" | "working" | "blocked" | "done" | "unknown";

export interface Pane {
  pane_id: string;
  tab_id: string;
  workspace_id: string;
  session: string;
  agent_status: Status;
  agent?: string | null;
  cwd?: string | null;
  foreground_cwd?: string | null;
  label?: string | null;
  title?: string | null;
  terminal_title_stripped?: string | null;
}

export interface Agent extends Pane {
  name?: string | null;
  state_change_seq: number;
  attention_rank: number;
  recency_rank: number;
  needs_input?: boolean;
  branch: string;
  last_activity_ts?: number;
  subagents?: { total: number; running: number };
}

export interface Workspace {
  workspace_id: string;
  session: string;
  label: string;
  worktree?: { checkout_path: string; is_linked_worktree: boolean; repo_name: string; repo_root: string } | null;
}

export interface Snapshot {
  agents: Agent[];
  panes: Pane[];
  workspaces: Workspace[];
  sessions: string[];
  unavailable_sessions: { session: string; reason: string }[];
}

/** A delta of `/events`. */
export interface BridgeEvent {
  source: string;
  type: string;
  ts: number;
  payload: Record<string, unknown>;
}

export interface TimelineEntry {
  ts: number;
  pane: string;
  agent: string;
  title?: string;
  from?: Status;
  to: Status | "gone";
  prev_ms?: number;
}

export interface Choice {
  /** 0 for an option that is only a key. */
  index: number;
  label: string;
  key?: string;
  description?: string;
  checked?: boolean;
  opens_text?: boolean;
  meaning: "allow_once" | "allow_always" | "decline" | "other";
}

export interface Prompt {
  question: string;
  options: Choice[];
  /** Absent when the dialog could not be read. */
  prompt_id?: string;
  kind?: string;
  form?: { page: number; questions: number };
  takes_text?: boolean;
  detail_cut?: boolean;
}

export interface Card {
  pane_id: string;
  agent_kind: string;
  agent_status: Status;
  state_change_seq?: number;
  permission_mode?: string;
  headline: string;
  detail: string;
  blocked?: Prompt;
  transcript?: string[];
  parsed: boolean;
}

export interface Sent {
  receipt: "unknown" | "typed" | "submitted" | "delivered";
  reason?: string;
  message_id?: string;
}

export interface ToolCall {
  id?: string;
  name?: string;
  title?: string;
  subtitle?: string;
  command?: string;
  file?: string;
  diff?: string;
  diff_truncated?: boolean;
  input_summary?: string;
}

export interface ToolResult {
  for_id?: string;
  ok?: boolean;
  output_summary?: string;
  diff?: string;
  truncated?: boolean;
}

/** One piece of a conversation. */
export interface Entry {
  seq: number;
  role: "user" | "assistant" | "system" | "tool";
  kind: "message" | "thinking" | "tool_call" | "tool_result" | "attachment";
  text?: string;
  tool?: ToolCall;
  result?: ToolResult;
  parsed: boolean;
}

export interface Subagent {
  agent_id: string;
  tool_use_id?: string;
  agent_type?: string;
  description?: string;
  done: boolean;
}
