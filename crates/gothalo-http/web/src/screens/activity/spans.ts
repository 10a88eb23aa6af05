// The timeline's changes of status, as stretches of working and waiting.

import type { Agent, TimelineEntry } from "../../api/types";

export interface Span {
  status: "working" | "blocked";
  start: number;
  end: number;
}

export interface Lane {
  pane: string;
  /** Its latest entry. */
  last: TimelineEntry;
  spans: Span[];
}

/** One lane for each pane, latest first. Time that the bridge did not see is left blank. */
export function lanes(entries: TimelineEntry[], agents: Map<string, Agent>, from: number, now: number): Lane[] {
  const found = new Map<string, Lane>();
  for (const entry of entries) {
    const lane = found.get(entry.pane) ?? { pane: entry.pane, last: entry, spans: [] };
    found.set(entry.pane, lane);
    const add = (status: string | undefined, start: number, end: number) => {
      if ((status === "working" || status === "blocked") && end > from) {
        lane.spans.push({ status, start: Math.max(start, from), end });
      }
    };
    const goesOn = lane.last === entry && agents.get(entry.pane)?.agent_status === entry.to;
    // The machine's clock may be ahead of this one.
    if (goesOn) add(entry.to, entry.ts, Math.max(now, entry.ts));
    if (entry.prev_ms) add(entry.from, entry.ts - entry.prev_ms, entry.ts);
  }
  return [...found.values()].filter(({ spans }) => spans.length > 0);
}

export const total = (spans: Span[], status: Span["status"]) =>
  spans.reduce((sum, span) => sum + (span.status === status ? span.end - span.start : 0), 0);
