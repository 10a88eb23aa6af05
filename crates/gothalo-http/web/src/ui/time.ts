// Times as people say them.

import { signal } from "@preact/signals";
import { onWake } from "../api/wake";

/** The time, to five seconds. What reads it is redrawn as it passes. */
export const now = signal(Date.now());
const tick = () => {
  now.value = Date.now();
};
setInterval(tick, 5000);
onWake(tick);

/** `40s`, `12m`, `3h 5m`, `2d`. */
export function duration(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return `${Math.max(0, Math.floor(ms / 1000))}s`;
  if (minutes < 60) return `${minutes}m`;
  if (minutes >= 24 * 60) return `${Math.floor(minutes / (24 * 60))}d`;
  return `${Math.floor(minutes / 60)}h${minutes % 60 ? ` ${minutes % 60}m` : ""}`;
}

/** The time of day, with the date unless that is today. */
export function clock(ts: number): string {
  const today = new Date(ts).toDateString() === new Date().toDateString();
  const day = today ? {} : ({ month: "short", day: "numeric" } as const);
  return new Date(ts).toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
}
