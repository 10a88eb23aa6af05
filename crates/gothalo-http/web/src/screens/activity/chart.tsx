// Who worked, and who waited for you.

import { useState } from "preact/hooks";
import type { TimelineEntry } from "../../api/types";
import { paths } from "../../paths";
import type { Machine } from "../../state/machine";
import { kindName, placeOf, titleOf } from "../../state/naming";
import { Button } from "../../ui/button";
import { clock, duration, now } from "../../ui/time";
import { type Lane, lanes, total } from "./spans";

export interface Timeline {
  entries: TimelineEntry[];
  limit: number;
}

const RANGES = [
  ["1 hour", 1],
  ["6 hours", 6],
  ["1 day", 24],
  ["3 days", 72],
] as const;
/** Lanes drawn at first, and at each request for more. */
const PAGE = 12;
const SHORTEST_AXIS_MS = 60_000;

export function Chart({ machine, timeline }: { machine: Machine; timeline: Timeline }) {
  const [hours, setHours] = useState(6);
  const [limit, setLimit] = useState(PAGE);
  const end = machine.live.value ? Math.max(now.value, Date.now()) : (machine.asOf.value ?? now.value);
  const from = end - hours * 3_600_000;
  const all = lanes(timeline.entries, machine.agents.value, from, end);
  const spans = all.flatMap((lane) => lane.spans);
  const start = Math.min(end - SHORTEST_AXIS_MS, ...spans.map((span) => span.start));
  const oldest = timeline.entries.length === timeline.limit && timeline.entries.at(-1)?.ts;
  return (
    <>
      <div class="segments">
        {RANGES.map(([label, value]) => (
          <button key={value} type="button" aria-pressed={value === hours} onClick={() => setHours(value)}>
            {label}
          </button>
        ))}
      </div>
      <section class="card chart" aria-label="Working and waiting time">
        <dl class="totals">
          <div>
            <dt>
              <span class="dot working" /> Working
            </dt>
            <dd>{duration(total(spans, "working"))}</dd>
          </div>
          <div>
            <dt>
              <span class="dot blocked" /> Waiting for you
            </dt>
            <dd>{duration(total(spans, "blocked"))}</dd>
          </div>
        </dl>
        {all.slice(0, limit).map((lane) => (
          <Row key={lane.pane} {...{ machine, lane, start, end }} />
        ))}
        {all.length === 0 ? (
          <p class="small muted">No agent worked or waited in this time.</p>
        ) : (
          <p class="axis small muted">
            <span>{clock(start)}</span>
            {end - start > 10 * SHORTEST_AXIS_MS && <span>{clock((start + end) / 2)}</span>}
            <span>{machine.live.value ? "now" : clock(end)}</span>
          </p>
        )}
        {all.length > limit && <Button onClick={() => setLimit(limit + PAGE)}>More agents</Button>}
        {oldest && oldest > from && <p class="small muted">Changes before {clock(oldest)} are not shown.</p>}
      </section>
    </>
  );
}

function Row({ machine, lane, start, end }: { machine: Machine; lane: Lane; start: number; end: number }) {
  const agent = machine.agents.value.get(lane.pane);
  const share = (ms: number) => `${(100 * ms) / (end - start)}%`;
  const times = [
    [total(lane.spans, "working"), "working"],
    [total(lane.spans, "blocked"), "waiting"],
  ] as const;
  return (
    <a class="lane" href={agent && paths.agent(machine.id, lane.pane)}>
      <b class="clip">{agent ? titleOf(agent) : lane.last.title || kindName(lane.last.agent)}</b>
      <span class="line small muted">
        <span class="grow clip">{agent ? placeOf(machine, agent) : "Closed"}</span>
        {times.flatMap(([ms, what]) => (ms ? `${duration(ms)} ${what}` : [])).join(" · ")}
      </span>
      <span class="track">
        {lane.spans.map((span) => (
          <i
            key={span}
            class={span.status}
            style={{ right: share(end - span.end), width: share(span.end - span.start) }}
          />
        ))}
      </span>
    </a>
  );
}
