// The frame, and which screen is in it.

import { signal } from "@preact/signals";
import { Activity as ActivityIcon, CirclePlus, Inbox as InboxIcon, MessagesSquare, Settings2 } from "lucide";
import { paths } from "./paths";
import { type Route, route } from "./router";
import { AgentScreen } from "./screens/agent";
import { Inbox } from "./screens/inbox/inbox";
import { Pair } from "./screens/pair/pair";
import { Settings } from "./screens/settings/settings";
import { machineById, machines } from "./state/machines";
import { needsYou } from "./state/naming";
import { Icon } from "./ui/icon";
import { lazy } from "./ui/load";
import { Empty } from "./ui/screen";
import { Confirmations } from "./ui/sheet";
import { Toasts } from "./ui/toast";

const NewWork = lazy(async () => (await import("./screens/new/new")).NewWork);
const Activity = lazy(async () => (await import("./screens/activity/activity")).Activity);

const TABS = [
  ["inbox", "Inbox", paths.inbox, InboxIcon],
  ["new", "New work", paths.newWork, CirclePlus],
  ["activity", "Activity", paths.activity, ActivityIcon],
  ["settings", "Settings", paths.settings, Settings2],
] as const;

const twoColumns = matchMedia("(min-width: 900px)");
const wide = signal(twoColumns.matches);
twoColumns.addEventListener("change", () => {
  wide.value = twoColumns.matches;
});

export function App() {
  const at = route.value;
  const pairing = at.screen === "pair" || machines.value.length === 0;
  return (
    <div class="shell">
      {wide.value && !pairing && (
        <aside aria-label="Inbox">
          <Inbox />
        </aside>
      )}
      <main>{pairing ? <Pair /> : <Current at={at} />}</main>
      {!pairing && (wide.value || at.screen !== "agent") && <Tabs at={at} />}
      <Confirmations />
      <Toasts />
    </div>
  );
}

function Current({ at }: { at: Route }) {
  if (at.screen === "new") return <NewWork />;
  if (at.screen === "activity") return <Activity />;
  if (at.screen === "settings") return <Settings />;
  const machine = at.screen === "agent" && machineById(at.machine);
  if (machine) return <AgentScreen key={`${machine.id} ${at.pane}`} {...at} machine={machine} />;
  return wide.value ? <Empty icon={MessagesSquare} title="Choose an agent" /> : <Inbox />;
}

function Tabs({ at }: { at: Route }) {
  const waiting = machines.value.flatMap((machine) => machine.snapshot.value?.agents.filter(needsYou) ?? []).length;
  const current = at.screen === "agent" ? "inbox" : at.screen;
  return (
    <nav class="tabs" aria-label="Screens">
      {TABS.map(([screen, label, path, icon]) => (
        <a key={screen} href={path} aria-current={screen === current ? "page" : undefined}>
          <Icon of={icon} size={23} />
          {label}
          {screen === "inbox" && waiting > 0 && <span class="badge">{waiting}</span>}
        </a>
      ))}
    </nav>
  );
}
