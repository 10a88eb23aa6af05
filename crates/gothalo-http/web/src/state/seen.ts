// Which agents have news that this device has not looked at.

import type { Agent } from "../api/types";
import type { Machine } from "./machine";
import { needsYou } from "./naming";
import { perPane } from "./per-pane";

const seen = perPane<number>("seen");

/** The transcript's time comes first, since a seq also moves when the bridge restarts. */
const markOf = (agent: Agent) => agent.last_activity_ts ?? agent.state_change_seq;

export function isUnseen(machine: Machine, agent: Agent): boolean {
  const last = seen.get(machine, agent.pane_id);
  if (needsYou(agent) || agent.agent_status === "done") return last !== markOf(agent);
  // The backend calls an agent idle when it finishes in the focused tab, whoever is at the desk.
  return agent.agent_status === "idle" && last !== undefined && last < (agent.last_activity_ts ?? 0);
}

export function markSeen(machine: Machine, agent: Agent) {
  if (seen.get(machine, agent.pane_id) !== markOf(agent)) seen.set(machine, agent.pane_id, markOf(agent));
}
