// Which alerts one machine sends to this device, and when. See docs/alerts.md.

import { ChevronRight } from "lucide";
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Machine } from "../../state/machine";
import { Icon } from "../../ui/icon";
import { useLoad } from "../../ui/load";
import { useReloadOn } from "../../ui/reload";
import { Sheet } from "../../ui/sheet";
import { clock, duration, now } from "../../ui/time";
import { sentence, toastError } from "../../ui/toast";

interface RuleSet {
  kinds: string[];
  muted_workspaces: string[];
  quiet_hours: { from: string; to: string; time_zone?: string } | null;
  snooze_until: number | null;
  remind_after_s: number | null;
  private: boolean;
}

const KINDS = [
  ["When an agent needs me", ["blocked", "needs_input"]],
  ["When an agent finishes", ["done"]],
] as const;
const REMINDERS_S = [300, 900, 3600];
const SNOOZES_MS = [1, 4, 8, 24].map((hours) => hours * 3_600_000);

const withAll = (list: string[], items: readonly string[], present: boolean) => [
  ...list.filter((item) => !items.includes(item)),
  ...(present ? items : []),
];

export function Rules({ machine }: { machine: Machine }) {
  const { data, error, reload } = useLoad(() => machine.get<RuleSet>("/alerts/rules"), []);
  useReloadOn([machine.live.value], reload);
  const [edited, setEdited] = useState<RuleSet>();
  const [muting, setMuting] = useState(false);
  /** Each save replaces all the rules, so they go one after another. */
  const saving = useRef<Promise<unknown>>(Promise.resolve());
  const rules = edited ?? data;
  if (!rules) return error && machine.live.value ? <p class="notice failed">{sentence(error)}</p> : null;

  const change = (fields: Partial<RuleSet>) => {
    const next = { ...rules, ...fields };
    setEdited(next);
    saving.current = saving.current
      .then(() => machine.post("/alerts/rules", next))
      .catch((error) => {
        toastError(`That was not saved. ${sentence(error)}`);
        setEdited(undefined);
        reload();
      });
  };
  const { kinds, quiet_hours: quiet, muted_workspaces: muted, remind_after_s: remind } = rules;
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const snoozed = (rules.snooze_until ?? 0) > now.value ? rules.snooze_until : null;
  const workspaces = machine.workspaces.value;
  const hour = (end: "from" | "to", label: string) => (
    <input
      type="time"
      class="input"
      aria-label={label}
      value={quiet?.[end]}
      onChange={({ currentTarget: { value } }) =>
        quiet && value && change({ quiet_hours: { ...quiet, [end]: value, time_zone } })
      }
    />
  );
  return (
    <>
      <h2 class="heading">Tell me</h2>
      <fieldset class="list" aria-label="Rules" disabled={!machine.live.value}>
        {KINDS.map(([label, these]) => (
          <Switch
            key={label}
            on={these.some((kind) => kinds.includes(kind))}
            set={(on) => change({ kinds: withAll(kinds, these, on) })}
          >
            {label}
          </Switch>
        ))}
        <label class="item">
          <span class="grow">Remind me once</span>
          <select
            value={remind ?? 0}
            onChange={(event) => change({ remind_after_s: Number(event.currentTarget.value) || null })}
          >
            <option value={0}>Never</option>
            {[...new Set([...REMINDERS_S, ...(remind ? [remind] : [])])].map((seconds) => (
              <option key={seconds} value={seconds}>
                After {duration(seconds * 1000)}
              </option>
            ))}
          </select>
        </label>
        <Switch on={rules.private} set={(on) => change({ private: on })}>
          <span>Hide the details</span>
          <span class="small muted">No names, questions or buttons</span>
        </Switch>
      </fieldset>
      <h2 class="heading">Leave me alone</h2>
      <fieldset class="list" aria-label="Quiet" disabled={!machine.live.value}>
        <label class="item">
          <span class="grow">Snooze</span>
          <select
            value={snoozed ? "held" : 0}
            onChange={({ currentTarget: { value } }) =>
              change({ snooze_until: Number(value) ? Date.now() + Number(value) : null })
            }
          >
            <option value={0}>Off</option>
            {snoozed && <option value="held">Until {clock(snoozed)}</option>}
            {SNOOZES_MS.map((ms) => (
              <option key={ms} value={ms}>
                For {duration(ms)}
              </option>
            ))}
          </select>
        </label>
        <Switch
          on={Boolean(quiet)}
          set={(on) => change({ quiet_hours: on ? { from: "22:00", to: "07:00", time_zone } : null })}
        >
          Quiet hours
        </Switch>
        {quiet && (
          <div class="item">
            {hour("from", "Quiet from")} to {hour("to", "Quiet until")}
          </div>
        )}
        <button type="button" class="item" onClick={() => setMuting(true)}>
          <span class="grow">Muted workspaces</span>
          <span class="muted">{muted.length || "None"}</span>
          <Icon of={ChevronRight} size={16} />
        </button>
      </fieldset>
      {muting && (
        <Sheet title="Muted workspaces" onClose={() => setMuting(false)}>
          <div class="list">
            {[...new Set([...workspaces.keys(), ...(data?.muted_workspaces ?? []), ...muted])].map((id) => (
              <Switch
                key={id}
                on={muted.includes(id)}
                set={(on) => change({ muted_workspaces: withAll(muted, [id], on) })}
              >
                {workspaces.get(id)?.label || (workspaces.has(id) ? id : `${id} (closed)`)}
              </Switch>
            ))}
            {workspaces.size + muted.length === 0 && <p class="item muted">No workspace is open.</p>}
          </div>
        </Sheet>
      )}
    </>
  );
}

function Switch({ on, set, children }: { on: boolean; set(on: boolean): void; children: ComponentChildren }) {
  return (
    <label class="item">
      <span class="grow two-lines">{children}</span>
      <input type="checkbox" class="switch" checked={on} onChange={() => set(!on)} />
    </label>
  );
}
