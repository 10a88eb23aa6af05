// The agents of every machine, as the rows of one list.

import type { Agent, Card, Pane } from "../../api/types";
import type { Machine } from "../../state/machine";
import { kindName, needsYou, placeOf, titleOf } from "../../state/naming";
import { isUnseen } from "../../state/seen";

/** Everything that a row shows, so that holding a row holds all of it still. */
export interface Row {
  key: string;
  machine: Machine;
  pane: Pane;
  agent?: Agent;
  card?: Card;
  group: string;
  title: string;
  /** The machine, if there are several, and the repository. */
  place: string;
  since?: number;
  unseen: boolean;
}

const GROUPS = ["Needs you", "Finished", "Working", "Idle", "Running"];

/** Each machine's rows keep the bridge's order, and those of different machines interleave by their last activity. */
export function rowsOf(machines: Machine[]): Row[] {
  const row = (machine: Machine, pane: Pane, agent?: Agent): Row => ({
    key: `${machine.id} ${pane.pane_id}`,
    machine,
    pane,
    agent,
    card: agent && wantsCard(agent) ? machine.cards.of(agent) : undefined,
    group: agent ? (GROUPS[agent.attention_rank] ?? "Running") : "Shells",
    title: titleOf(pane),
    place: [machines.length > 1 && machine.name, placeOf(machine, pane)].filter(Boolean).join(" · "),
    since: agent && (machine.since.value[pane.pane_id] ?? agent.last_activity_ts),
    unseen: agent ? isUnseen(machine, agent) : false,
  });
  const agents = machines.flatMap((machine) => {
    const ordered = [...machine.agents.value.values()].sort(
      (a, b) => a.attention_rank - b.attention_rank || a.recency_rank - b.recency_rank,
    );
    let ts = 0;
    return ordered.map((agent, at) => {
      const first = ordered[at - 1]?.attention_rank !== agent.attention_rank;
      ts = Math.min(agent.last_activity_ts ?? 0, first ? Number.MAX_SAFE_INTEGER : ts);
      return { machine, agent, ts };
    });
  });
  agents.sort((a, b) => a.agent.attention_rank - b.agent.attention_rank || b.ts - a.ts);
  const shells = machines.flatMap((machine) =>
    [...machine.panes.value.values()].flatMap((it) => (machine.agents.value.has(it.pane_id) ? [] : row(machine, it))),
  );
  return [...agents.map(({ machine, agent }) => row(machine, agent, agent)), ...shells];
}

/** A row tells what its agent asks, or the last thing that it said. */
export const wantsCard = (agent: Agent) => needsYou(agent) || ["done", "idle"].includes(agent.agent_status);

export function matching(rows: Row[], search: string): Row[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return rows;
  return rows.filter(({ title, place, pane, agent, card }) => {
    const text = [title, place, kindName(pane.agent), agent?.branch, card?.headline, card?.detail].join(" ");
    return words.every((word) => text.toLowerCase().includes(word));
  });
}
