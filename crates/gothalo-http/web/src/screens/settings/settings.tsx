// Alerts and their rules, and the machines that this device is paired with.

import "./settings.css";
import { Plus } from "lucide";
import { useState } from "preact/hooks";
import { paths } from "../../paths";
import type { Link, Machine } from "../../state/machine";
import { machineById, machines, removeMachine } from "../../state/machines";
import { signOut } from "../../state/pairing";
import { Button } from "../../ui/button";
import { Icon } from "../../ui/icon";
import { LinkNotice } from "../../ui/link";
import { MachineChoice } from "../../ui/machine-choice";
import { Screen } from "../../ui/screen";
import { confirm } from "../../ui/sheet";
import { sentence } from "../../ui/toast";
import { Alerts } from "./alerts";
import { Rules } from "./rules";

const LINKS: Record<Link, string> = {
  live: "Connected",
  connecting: "Connecting",
  offline: "Out of reach",
  "no-backend": "Herdr is not answering",
  revoked: "Signed out",
};

export function Settings() {
  const [chosen, setChosen] = useState("");
  const machine = machineById(chosen) ?? machines.value[0];
  if (!machine) return null;
  return (
    <Screen title="Settings" top={<LinkNotice machine={machine} />}>
      <MachineChoice chosen={machine.id} onChoose={setChosen} />
      <Alerts key={`alerts ${machine.id}`} machine={machine} />
      <Rules key={`rules ${machine.id}`} machine={machine} />
      <h2 class="heading">Machines</h2>
      <ul class="list" aria-label="Machines">
        {machines.value.map((it) => (
          <li key={it.id} class="item">
            <span class={it.live.value ? "dot done" : "dot"} />
            <span class="grow two-lines">
              <b>{it.name}</b>
              <span class="small muted">
                {[LINKS[it.link.value], it.pairing.readOnly && "may only look"].filter(Boolean).join(", ")} ·{" "}
                {new URL(it.base).host}
              </span>
            </span>
            <Button kind="quiet" class="sign-out" onClick={() => leave(it)}>
              Sign out
            </Button>
          </li>
        ))}
        <li>
          <a class="item action" href={paths.pair}>
            <Icon of={Plus} /> Add a machine
          </a>
        </li>
      </ul>
    </Screen>
  );
}

async function leave(machine: Machine) {
  const body = <p>This device loses its access, its drafts and its alerts. The agents go on.</p>;
  if (!(await confirm({ title: `Sign out of ${machine.name}?`, body, action: "Sign out" }))) return;
  try {
    await signOut(machine);
  } catch (error) {
    const body = (
      <p>
        {sentence(error)} This device can forget it all the same. Then end its access at the computer, with{" "}
        <code class="inline">gothalo devices revoke {machine.pairing.device}</code>.
      </p>
    );
    const title = `${machine.name} was not told`;
    if (await confirm({ title, body, action: "Forget it" })) removeMachine(machine);
  }
}
