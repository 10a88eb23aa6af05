// One agent in the inbox, with Allow and Decline where its whole question fits.

import { GitBranch, Users } from "lucide";
import { useState } from "preact/hooks";
import type { Card } from "../../api/types";
import { paths } from "../../paths";
import { type Answer, answer, isPermission } from "../../state/answers";
import type { Machine } from "../../state/machine";
import { needsYou } from "../../state/naming";
import { Button } from "../../ui/button";
import { Subject } from "../../ui/code";
import { count } from "../../ui/count";
import { Icon } from "../../ui/icon";
import { StatusDot } from "../../ui/status";
import { useArmed } from "../../ui/steady";
import { duration, now } from "../../ui/time";
import type { Row } from "./rows";

/** What a row has room for. Nobody should allow what they cannot read, so anything longer opens the chat. */
const ROOM = { lines: 8, characters: 480 };

/** `above` changes whenever this row may have moved. */
export function InboxRow({ row, above, current }: { row: Row; above: string; current: boolean }) {
  const { machine, pane, agent, card } = row;
  const waiting = agent && needsYou(agent);
  const subagents = agent?.subagents?.running ?? 0;
  const href = paths.agent(machine.id, pane.pane_id, agent ? "chat" : "terminal");
  return (
    <li class={waiting ? "row waiting" : "row"}>
      <a href={href} aria-current={current ? "page" : undefined}>
        {agent ? <StatusDot agent={agent} /> : <span class="dot" />}
        <span class="line">
          <b class="grow clip">{row.title}</b>
          {row.since && <Age since={row.since} machine={machine} />}
        </span>
        <span class="row-place small muted">
          <span class="clip">{row.place}</span>
          {agent?.branch && (
            <>
              <Icon of={GitBranch} size={13} />
              <span class="clip">{agent.branch}</span>
            </>
          )}
          {subagents > 0 && (
            <>
              <Icon of={Users} size={13} />
              <span>{count(subagents, "subagent")}</span>
            </>
          )}
          {row.unseen && <span class="unseen">New</span>}
        </span>
        {waiting ? (
          <span class="row-question">{card?.blocked?.question || (card ? "It is waiting at a dialog." : "…")}</span>
        ) : (
          card?.parsed &&
          card.transcript && <span class="row-said muted">{card.headline.replace(/\*\*|`|^#+ /g, "")}</span>
        )}
      </a>
      {waiting && card?.blocked && <Decision key={card.blocked.prompt_id} {...{ machine, card, href, above }} />}
    </li>
  );
}

function Age({ since, machine }: { since: number; machine: Machine }) {
  const ms = (machine.live.value ? now.value : (machine.asOf.value ?? since)) - since;
  return <span class="row-age small muted">{ms < 60_000 ? "now" : duration(ms)}</span>;
}

function Decision({ machine, card, href, above }: { machine: Machine; card: Card; href: string; above: string }) {
  const armed = useArmed(above);
  const [busy, setBusy] = useState(false);
  const prompt = card.blocked;
  const allow = prompt?.options.find(({ meaning }) => meaning === "allow_once");
  if (!prompt?.prompt_id || !allow || !isPermission(prompt)) {
    return (
      <div class="row-decision actions">
        <a class="button" href={href}>
          {prompt?.prompt_id ? "Answer" : "Look"}
        </a>
      </div>
    );
  }
  const shown = card.detail.slice(0, ROOM.characters).split("\n").slice(0, ROOM.lines).join("\n");
  const whole = shown === card.detail && !prompt.detail_cut;
  const disabled = !armed || busy || !machine.canWrite.value;
  const give = (how: Answer) => () => {
    setBusy(true);
    return answer(machine, card, how).finally(() => setBusy(false));
  };
  return (
    <div class="row-decision">
      {shown && <Subject kind={prompt.kind} text={whole ? shown : `${shown}\n…`} />}
      <div class="actions">
        {prompt.options.some(({ meaning }) => meaning === "decline") && (
          <Button disabled={disabled} onClick={give({ decline: true })}>
            Decline
          </Button>
        )}
        {whole ? (
          <Button kind="primary" disabled={disabled} onClick={give({ option: allow.index })}>
            Allow
          </Button>
        ) : (
          <a class="button primary" href={href}>
            Read it all
          </a>
        )}
      </div>
    </div>
  );
}
