// An agent's conversation, what it asks, and the way to write to it.

import "./chat.css";
import { ChevronLeft, MessagesSquare, SquareTerminal } from "lucide";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import type { Agent, Card } from "../../api/types";
import { paths } from "../../paths";
import { back } from "../../router";
import { kindName, needsYou } from "../../state/naming";
import { messagesOf, settle } from "../../state/outbox";
import { Transcript } from "../../state/transcript";
import { Icon } from "../../ui/icon";
import { WhenNear } from "../../ui/near";
import { useReloadOn } from "../../ui/reload";
import { Empty, Loading } from "../../ui/screen";
import { useSteady } from "../../ui/steady";
import { now } from "../../ui/time";
import { sentence } from "../../ui/toast";
import type { PaneProps } from "../agent";
import { Composer } from "./composer";
import { Entries } from "./entries";
import { Follow } from "./follow";
import { Pending } from "./pending";
import { PromptCard } from "./prompt";

export interface ChatProps extends PaneProps {
  agent: Agent;
  transcript: Transcript;
}

/** Nothing announces a mode that was changed at the desk, or what an agent without a transcript prints. */
const POLL_MS = { mode: 15_000, screen: 3000 };

export function Chat({ machine, pane, subagent }: PaneProps & { subagent?: string }) {
  const agent = machine.agents.value.get(pane);
  if (agent) return <Conversation {...{ machine, pane, agent, subagent }} />;
  return (
    <Empty icon={SquareTerminal} title="No agent in this pane">
      <a class="button" href={paths.agent(machine.id, pane, "terminal")}>
        Open the terminal
      </a>
    </Empty>
  );
}

function Conversation({ machine, pane, agent, subagent }: PaneProps & { agent: Agent; subagent?: string }) {
  const transcript = useMemo(() => new Transcript(machine, { pane, subagent }), []);
  useEffect(() => () => transcript.close(), []);
  const chat = { machine, pane, agent, transcript };
  const [entries, session, missing] = [transcript.entries.value, transcript.session.value, transcript.missing.value];
  const live = machine.live.value;

  const fetchCard = () => machine.live.value && machine.cards.fetch(pane);
  useEffect(() => void fetchCard(), [agent.state_change_seq, live]);
  useReloadOn([], fetchCard, missing ? POLL_MS.screen : POLL_MS.mode);
  // This socket has no heartbeat, so it takes the machine's word that the link was lost. And an agent that has
  // moved on may have begun its transcript.
  useReloadOn([live], () => live && transcript.redial());
  useReloadOn([agent.state_change_seq], () => missing && transcript.redial());

  const messages = subagent ? [] : messagesOf(machine, pane, Math.max(now.value, Date.now()));
  // Before the paint, or a message and the entry that it became would both be drawn.
  useLayoutEffect(() => {
    if (entries && !subagent && transcript.live.value) settle(machine, pane, session, entries);
  }, [entries, session, messages.length]);
  const delivered = messages.filter((message) => message.session === session).map(({ seq }) => seq);
  const pending = messages.filter(({ seq }) => !seq);

  const card = machine.cards.of(agent);
  const waiting = card ? Boolean(card.blocked) : needsYou(agent);
  const asked = useSteady(waiting ? card : undefined);
  return (
    <>
      {subagent && <SubagentBar {...chat} id={subagent} />}
      <Follow first={entries?.[0]?.seq} cause={pending.at(-1)?.key} onEnd={() => transcript.trim()}>
        {transcript.hasOlder.value && transcript.live.value && (
          <WhenNear key={entries?.[0]?.seq} label="Earlier messages" onNear={() => transcript.loadOlder()} />
        )}
        {entries && <Entries key={session} {...chat} entries={entries} delivered={delivered} />}
        {missing && <Unread why={missing} card={subagent ? undefined : machine.cards.all.value[pane]} />}
        {!entries && !missing && (live ? <Loading /> : <Empty icon={MessagesSquare} title="No copy of this chat" />)}
        {entries?.length === 0 && pending.length === 0 && !waiting && (
          <Empty icon={MessagesSquare} title={`Nothing said to ${kindName(agent.agent)} yet`} />
        )}
        {pending.map((message) => (
          <Pending key={message.key} {...chat} message={message} />
        ))}
        {live && !subagent && !waiting && agent.agent_status === "working" && (
          <p class="working small muted" role="status">
            <span class="spinner" /> Working
          </p>
        )}
      </Follow>
      {asked && <PromptCard key={asked.blocked?.prompt_id} machine={machine} card={asked} />}
      {!subagent && <Composer {...chat} waiting={waiting || Boolean(asked)} />}
    </>
  );
}

function SubagentBar({ machine, pane, transcript, id }: ChatProps & { id: string }) {
  const subagent = transcript.subagents.value.find(({ agent_id }) => agent_id === id);
  return (
    <button type="button" class="item subagent-bar" onClick={() => back(paths.agent(machine.id, pane))}>
      <Icon of={ChevronLeft} size={16} />
      <span class="grow clip">Subagent{subagent?.description && `: ${subagent.description}`}</span>
      <span class="small muted">{subagent && (subagent.done ? "Done" : "Running")}</span>
    </button>
  );
}

/** What the screen shows, for an agent whose conversation cannot be read. */
function Unread({ why, card }: { why: string; card?: Card }) {
  return (
    <>
      <p class="aside">
        {sentence(why)} {card?.transcript && "This is from its screen."}
      </p>
      {card?.transcript && <pre class={card.parsed ? "code prose" : "code"}>{card.transcript.join("\n")}</pre>}
    </>
  );
}
