// What the bridge thinks is worth doing in a pane, as chips.

import "./lifecycle.css";
import { ExternalLink, FileDiff, type IconNode, Info, MessageSquarePlus, Play } from "lucide";
import { useState } from "preact/hooks";
import { paths } from "../../paths";
import { go, replace } from "../../router";
import { addToDraft, draftOf } from "../../state/drafts";
import { Icon } from "../../ui/icon";
import { useLoad } from "../../ui/load";
import { useReloadOn } from "../../ui/reload";
import { Sheet } from "../../ui/sheet";
import type { PaneProps } from "../agent";

interface Suggestion {
  label: string;
  detail?: string;
  action: string;
  params: { url?: string; prompt?: string; note?: string };
}

/** Nothing announces a new server or a changed file. */
const POLL_MS = 10_000;

export function Suggestions({ machine, pane }: PaneProps) {
  const { data, reload } = useLoad(() => machine.get<{ suggestions: Suggestion[] }>("/suggestions", { pane }), [pane]);
  useReloadOn([machine.agents.value.get(pane)?.state_change_seq, machine.live.value], reload, POLL_MS);
  const [noted, setNoted] = useState<Suggestion>();
  if (!data?.suggestions.length || !machine.live.value) return null;

  /** The prompt goes into the composer, where it is read and edited before it is sent. */
  const draft = ({ params: { prompt = "" } }: Suggestion) => {
    if (!draftOf(machine, pane).includes(prompt)) addToDraft(machine, pane, prompt);
  };
  const actions: Record<string, [IconNode, (suggestion: Suggestion) => void] | false> = {
    open_diff: [FileDiff, () => replace(paths.agent(machine.id, pane, "changes"))],
    show_note: [Info, setNoted],
    prompt_agent: machine.canWrite.value && [MessageSquarePlus, draft],
    start_agent: machine.canWrite.value && [
      Play,
      () => go(`${paths.newWork}?${new URLSearchParams({ machine: machine.id, pane })}`),
    ],
  };
  const chip = (suggestion: Suggestion) => {
    const { label, detail, action, params } = suggestion;
    if (action === "open_url" && /^https?:\/\//.test(params.url ?? "")) {
      return (
        <a key={label} class="chip" href={params.url} target="_blank" rel="noreferrer" title={detail}>
          <Icon of={ExternalLink} size={16} /> {label}
        </a>
      );
    }
    const [icon, act] = actions[action] || [];
    return (
      icon && (
        <button key={label} type="button" class="chip" title={detail} onClick={() => act?.(suggestion)}>
          <Icon of={icon} size={16} /> {label}
        </button>
      )
    );
  };
  return (
    <>
      <fieldset class="chips suggestions" aria-label="Suggestions">
        {data.suggestions.map(chip)}
      </fieldset>
      {noted && (
        <Sheet title={noted.label} onClose={() => setNoted(undefined)}>
          <p>{noted.params.note}</p>
        </Sheet>
      )}
    </>
  );
}
