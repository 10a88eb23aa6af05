// How much of Claude's allowance is used.

import type { Machine } from "../../state/machine";
import { useLoad } from "../../ui/load";
import { useReloadOn } from "../../ui/reload";
import { clock, duration, now } from "../../ui/time";
import { sentence } from "../../ui/toast";

const WINDOWS = [
  ["five_hour", "Five hours"],
  ["seven_day", "Week"],
  ["seven_day_opus", "Week, Opus"],
  ["seven_day_sonnet", "Week, Sonnet"],
] as const;

interface Used {
  utilization: number;
  resets_at?: string;
}

interface Usage {
  fetched_at: string;
  claude: { available: boolean; reason?: string; stale?: boolean } & { [_ in (typeof WINDOWS)[number][0]]?: Used };
}

/** The bridge asks the provider no more often. */
const POLL_MS = 60_000;
/** Percent from which a bar warns. */
const HIGH = 80;

export function Quota({ machine }: { machine: Machine }) {
  const { data, error, reload } = useLoad(() => machine.get<Usage>("/usage"), []);
  useReloadOn([machine.live.value], reload, POLL_MS);
  const problem = error ?? data?.claude.reason;
  return (
    <section class="card stack" aria-label="Claude’s quota">
      {WINDOWS.map(([key, name]) => data?.claude[key] && <Bar key={key} name={name} {...data.claude[key]} />)}
      {(problem || !data) && (
        <p class="small muted">
          {data?.claude.available && `As of ${clock(Date.parse(data.fetched_at))}. `}
          {problem ? sentence(problem) : "Asking…"}
        </p>
      )}
    </section>
  );
}

function Bar({ name, utilization, resets_at }: Used & { name: string }) {
  const left = Date.parse(resets_at ?? "") - now.value;
  const percent = Math.round(utilization);
  return (
    <div class="quota">
      <p class="line">
        <b>{name}</b>
        <span class="grow small muted">{left > 0 && `resets in ${duration(left)}`}</span>
        <b>{percent}%</b>
      </p>
      {/* biome-ignore lint/a11y/useSemanticElements: browsers style a <meter> each in their own way. */}
      <span class="track" role="meter" aria-label={name} aria-valuenow={percent}>
        <i class={percent >= HIGH ? "blocked" : "used"} style={{ left: 0, width: `${percent}%` }} />
      </span>
    </div>
  );
}
