// Each decision about an alert, and what became of it.

import { Bell, BellOff, Hourglass } from "lucide";
import { useState } from "preact/hooks";
import { kindName } from "../../state/naming";
import { Button } from "../../ui/button";
import { Icon } from "../../ui/icon";
import { clock } from "../../ui/time";
import { sentence } from "../../ui/toast";

interface Delivery {
  name: string;
  purpose: "alert" | "reminder" | "dismiss";
  result: string;
  detail?: string;
  acknowledged_ts?: number;
}

export interface Alert {
  id: number;
  ts: number;
  agent: string;
  title: string;
  to: string;
  decision: "alerted" | "held" | "skipped";
  reason: string;
  ended?: { ts: number; reason: string };
  deliveries: Delivery[];
}

const ICONS = { alerted: Bell, held: Hourglass, skipped: BellOff };
const EVENTS: Record<string, string> = {
  blocked: "Needed you",
  needs_input: "Needed you",
  working: "Began work",
  done: "Finished",
  idle: "Went idle",
  gone: "Closed",
};
const RESULTS: Record<string, string> = {
  pending: "on its way",
  accepted: "sent",
  gone: "its address is dead",
  skipped: "not sent",
};
/** Entries listed at first, and at each request for more. */
const PAGE = 15;

export function Log({ alerts }: { alerts: Alert[] }) {
  const [everything, setEverything] = useState(false);
  const [limit, setLimit] = useState(PAGE);
  const shown = alerts.filter(({ decision }) => everything || decision === "alerted");
  return (
    <>
      <section class="list" aria-label="Alert log">
        <label class="item">
          <span class="grow">Show what raised no alert</span>
          <input type="checkbox" class="switch" checked={everything} onChange={() => setEverything(!everything)} />
        </label>
        {shown.slice(0, limit).map((alert) => (
          <Entry key={alert.id} alert={alert} />
        ))}
        {shown.length === 0 && <p class="item small muted">No alerts yet.</p>}
      </section>
      {shown.length > limit && <Button onClick={() => setLimit(limit + PAGE)}>Earlier entries</Button>}
    </>
  );
}

function Entry({ alert }: { alert: Alert }) {
  const deliveries = alert.deliveries.filter(({ purpose }) => purpose !== "dismiss");
  const sent = deliveries.some(({ result }) => result === "accepted");
  const pending = deliveries.some(({ result }) => result === "pending");
  const fate = alert.decision === "held" || pending ? "held back" : sent ? "sent" : "not sent";
  return (
    <details class="logged">
      <summary class="item">
        <Icon of={ICONS[alert.decision] ?? Bell} size={18} />
        <span class="grow">
          <b class="clip">{alert.title || kindName(alert.agent)}</b>
          <span class="small muted">
            {EVENTS[alert.to] ?? "Changed"} · {fate}
          </span>
        </span>
        <span class="small muted">{clock(alert.ts)}</span>
      </summary>
      <ul class="small muted">
        <li>{sentence(alert.reason)}</li>
        {deliveries.map((delivery) => (
          <li key={delivery}>{sentence(describe(delivery))}</li>
        ))}
        {alert.ended && <li>{sentence(`ended at ${clock(alert.ended.ts)}: ${alert.ended.reason}`)}</li>}
      </ul>
    </details>
  );
}

function describe({ name, purpose, result, detail, acknowledged_ts }: Delivery): string {
  const outcome = acknowledged_ts ? `arrived at ${clock(acknowledged_ts)}` : (RESULTS[result] ?? result);
  return `${purpose === "reminder" ? "reminder to" : "to"} ${name}: ${outcome}${detail ? ` (${detail})` : ""}`;
}
