// Where the time went, how much quota is left, and which alerts were raised.

import "./activity.css";
import { useState } from "preact/hooks";
import type { Machine } from "../../state/machine";
import { machineById, machines } from "../../state/machines";
import { LinkNotice } from "../../ui/link";
import { Failed, useLoad } from "../../ui/load";
import { MachineChoice } from "../../ui/machine-choice";
import { useReloadOn } from "../../ui/reload";
import { Loading, Screen } from "../../ui/screen";
import { Chart, type Timeline } from "./chart";
import { type Alert, Log } from "./log";
import { Quota } from "./quota";

/** Asking at each event would never end with a busy herd. */
const POLL_MS = 5000;
const ENTRIES = { timeline: 500, alerts: 200 };

export function Activity() {
  const [chosen, setChosen] = useState("");
  const machine = machineById(chosen) ?? machines.value[0];
  if (!machine) return null;
  return (
    <Screen title="Activity" top={<LinkNotice machine={machine} />}>
      <MachineChoice chosen={machine.id} onChoose={setChosen} />
      <OfMachine key={machine.id} machine={machine} />
    </Screen>
  );
}

function OfMachine({ machine }: { machine: Machine }) {
  const load = () =>
    Promise.all([
      machine.get<Timeline>("/timeline", { limit: ENTRIES.timeline }),
      machine.get<{ alerts: Alert[] }>("/alerts", { limit: ENTRIES.alerts }),
    ]);
  const { data, error, reload } = useLoad(load, []);
  // A slow link must get its first answer before another request takes its place.
  useReloadOn([machine.live.value], reload, data && POLL_MS);
  if (!data) return error ? <Failed error={error} retry={reload} /> : <Loading />;
  return (
    <>
      <Chart machine={machine} timeline={data[0]} />
      <h2 class="heading">Claude’s quota</h2>
      <Quota machine={machine} />
      <h2 class="heading">Alerts</h2>
      <Log alerts={data[1].alerts} />
    </>
  );
}
