// One pane: its title, and its three views.

import { Ellipsis, Ghost } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { type AgentView, paths } from "../paths";
import { replace } from "../router";
import type { Machine } from "../state/machine";
import { machines } from "../state/machines";
import { placeOf, titleOf } from "../state/naming";
import { clearNotifications } from "../state/push";
import { markSeen } from "../state/seen";
import { Button } from "../ui/button";
import { LinkNotice } from "../ui/link";
import { lazy } from "../ui/load";
import { Empty, Loading, Screen } from "../ui/screen";
import { StatusDot, statusLabel } from "../ui/status";
import { Chat } from "./chat/chat";

/** What each view of a pane is given. It is mounted anew for another pane. */
export interface PaneProps {
  machine: Machine;
  pane: string;
}

const Terminal = lazy(async () => (await import("./terminal/terminal")).Terminal);
const Changes = lazy(async () => (await import("./changes/changes")).Changes);
const PaneMenu = lazy(async () => (await import("./lifecycle/menu")).PaneMenu, true);

const VIEWS = [
  ["chat", "Chat"],
  ["terminal", "Terminal"],
  ["changes", "Changes"],
] as const;

export function AgentScreen({ machine, pane, view, subagent }: PaneProps & { view: AgentView; subagent?: string }) {
  const [menu, setMenu] = useState(false);
  const agent = machine.agents.value.get(pane);
  const info = agent ?? machine.panes.value.get(pane);
  useEffect(() => {
    if (!agent || document.hidden || !machine.live.value) return;
    markSeen(machine, agent);
    clearNotifications(machine, pane).catch(() => undefined);
  }, [agent?.state_change_seq, agent?.last_activity_ts, machine.live.value]);
  const machineName = machines.value.length > 1 && machine.name;
  const where =
    info && [agent && statusLabel(agent), machineName, placeOf(machine, info), agent?.branch].filter(Boolean);
  return (
    <Screen
      fill
      back={paths.inbox}
      title={info ? titleOf(info) : "Agent"}
      subtitle={
        <>
          {agent && <StatusDot agent={agent} />} {where?.join(" · ")}
        </>
      }
      actions={
        info && (
          <Button
            kind="quiet"
            icon={Ellipsis}
            label="More"
            disabled={!machine.live.value}
            onClick={() => setMenu(true)}
          />
        )
      }
      top={
        <>
          <nav class="views" aria-label="Views">
            <div class="segments">
              {VIEWS.map(([name, label]) => (
                <a
                  key={name}
                  href={paths.agent(machine.id, pane, name)}
                  aria-current={name === view ? "page" : undefined}
                  onClick={(event) => {
                    event.preventDefault();
                    replace(paths.agent(machine.id, pane, name));
                  }}
                >
                  {label}
                </a>
              ))}
            </div>
          </nav>
          <LinkNotice machine={machine} />
        </>
      }
    >
      {!info ? (
        <Missing machine={machine} />
      ) : view === "terminal" ? (
        <Terminal machine={machine} pane={pane} />
      ) : view === "changes" ? (
        <Changes machine={machine} pane={pane} />
      ) : (
        <Chat key={subagent} machine={machine} pane={pane} subagent={subagent} />
      )}
      {menu && <PaneMenu machine={machine} pane={pane} onClose={() => setMenu(false)} />}
    </Screen>
  );
}

function Missing({ machine }: { machine: Machine }) {
  if (machine.link.value === "connecting") return <Loading />;
  return (
    <Empty icon={Ghost} title={machine.live.value ? "This pane has closed" : "Nothing to show"}>
      <a href={paths.inbox}>Go to the inbox</a>
    </Empty>
  );
}
