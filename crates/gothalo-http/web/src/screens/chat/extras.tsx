// What lies above the message field: slash commands, the permission mode and the subagents.

import { ChevronRight, Shield, Users } from "lucide";
import { useState } from "preact/hooks";
import { paths } from "../../paths";
import { count } from "../../ui/count";
import { Icon } from "../../ui/icon";
import { useLoad } from "../../ui/load";
import { Sheet } from "../../ui/sheet";
import { toastError } from "../../ui/toast";
import type { ChatProps } from "./chat";

interface Command {
  name: string;
  description?: string;
  argument_hint?: string;
}

const MODES: Record<string, string> = {
  default: "Asks first",
  acceptEdits: "Accepts edits",
  plan: "Plan mode",
  auto: "Auto mode",
  dontAsk: "Does not ask",
  bypassPermissions: "Bypasses permissions",
};
/** Subagents that are listed: the running ones, and then the latest. */
const LISTED = 100;

export function Commands({
  machine,
  pane,
  typed,
  onChoose,
}: ChatProps & { typed: string; onChoose(name: string): void }) {
  const { data } = useLoad(() => machine.get<{ commands: Command[] }>("/commands", { pane }), []);
  const place = ({ name }: Command) => name.toLowerCase().indexOf(typed.toLowerCase());
  const found = data?.commands.filter((it) => place(it) >= 0).sort((a, b) => Math.sign(place(a)) - Math.sign(place(b)));
  if (!found?.length) return null;
  return (
    <fieldset class="list commands" aria-label="Commands">
      {found.map((command) => (
        <button key={command} type="button" class="item" onClick={() => onChoose(command.name)}>
          <span class="grow">
            <span class="clip">
              <b>/{command.name}</b> <span class="small muted">{command.argument_hint}</span>
            </span>
            <span class="clip small muted">{command.description}</span>
          </span>
        </button>
      ))}
    </fieldset>
  );
}

export function Mode({ machine, pane }: ChatProps) {
  const [busy, setBusy] = useState(false);
  const card = machine.cards.all.value[pane];
  const mode = card?.permission_mode;
  if (!mode) return null;
  const cycle = async () => {
    setBusy(true);
    await machine.post<{ permission_mode?: string }>("/agent-mode/cycle", { pane }).then(({ permission_mode }) => {
      if (permission_mode) machine.cards.put({ ...card, permission_mode });
      machine.cards.fetch(pane);
    }, toastError);
    setBusy(false);
  };
  return (
    <button type="button" class="chip" disabled={busy || !machine.canWrite.value} onClick={cycle}>
      <Icon of={Shield} size={16} /> <span class="unseen-text">Permission mode:</span> {MODES[mode] ?? mode}
    </button>
  );
}

export function Subagents({ machine, pane, transcript }: ChatProps) {
  const [open, setOpen] = useState(false);
  const all = transcript.subagents.value;
  const running = all.filter(({ done }) => !done);
  if (all.length === 0) return null;
  const listed = [...running, ...all.filter(({ done }) => done).reverse()].slice(0, LISTED);
  return (
    <>
      <button type="button" class="chip" onClick={() => setOpen(true)}>
        <Icon of={Users} size={16} />
        {running.length > 0 ? `${count(running.length, "subagent")} running` : count(all.length, "subagent")}
      </button>
      {open && (
        <Sheet title="Subagents" onClose={() => setOpen(false)}>
          <div class="list">
            {listed.map(({ agent_id, agent_type, description, done }) => (
              <a key={agent_id} class="item" href={paths.agent(machine.id, pane, "chat", agent_id)}>
                <span class={done ? "dot done" : "dot working"} />
                <span class="grow two-lines">
                  <span>{description || agent_type || "Subagent"}</span>
                  <span class="small muted">{[done ? "Done" : "Running", agent_type].filter(Boolean).join(" · ")}</span>
                </span>
                <Icon of={ChevronRight} size={16} />
              </a>
            ))}
          </div>
          {all.length > LISTED && <p class="small muted">Earlier ones open from their place in the chat.</p>}
        </Sheet>
      )}
    </>
  );
}
