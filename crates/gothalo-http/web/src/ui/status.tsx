import type { Agent } from "../api/types";
import { needsYou } from "../state/naming";

const LABELS = { blocked: "Needs you", working: "Working", done: "Finished", idle: "Idle", unknown: "Running" };

const statusOf = (agent: Agent) => (needsYou(agent) ? "blocked" : agent.agent_status);

export const statusLabel = (agent: Agent) => LABELS[statusOf(agent)] ?? LABELS.unknown;

export function StatusDot({ agent }: { agent: Agent }) {
  return <span class={`dot ${statusOf(agent)}`} />;
}
