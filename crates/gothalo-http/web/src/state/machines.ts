// The machines that this browser is paired with.

import { signal } from "@preact/signals";
import { Machine, type Pairing } from "./machine";
import { forgetPanes } from "./per-pane";
import { dropSubscription } from "./push";
import { offline, stored } from "./stored";

const pairings = stored<Pairing[]>("machines", []);

export const machines = signal<Machine[]>([]);

pairings.subscribe((now) => {
  const before = machines.peek();
  const after = now.map((pairing) => before.find((m) => m.pairing.bearer === pairing.bearer) ?? new Machine(pairing));
  for (const machine of before) if (!after.includes(machine)) machine.stop();
  machines.value = after;
});

export const machineById = (id: string) => machines.value.find((machine) => machine.id === id);

/** Pairing again with a machine, or with a new bridge at its address, replaces the earlier pairing. */
export function addMachine(pairing: Pairing) {
  for (const old of machines.value) if (old.base === pairing.base && old.id !== pairing.id) removeMachine(old);
  const others = pairings.value.map((old) => (old.id === pairing.id ? pairing : old));
  pairings.value = others.includes(pairing) ? others : [...others, pairing];
}

export function removeMachine(machine: Machine) {
  pairings.value = pairings.value.filter(({ id }) => id !== machine.id);
  void offline.drop(machine.id);
  forgetPanes(machine);
  dropSubscription(machine).catch(() => undefined);
}
