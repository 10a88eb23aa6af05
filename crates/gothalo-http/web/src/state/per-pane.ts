// Small things that this device remembers about each pane.

import { stored } from "./stored";

/** Panes that each kind of thing is kept for. The one that was written longest ago gives way. */
const PANES = 500;

interface Owner {
  id: string;
}

const forgetters: ((machine: Owner) => void)[] = [];

export function perPane<T>(name: string) {
  const all = stored<Record<string, T>>(name, {});
  const keep = (wanted: (key: string) => boolean) => Object.entries(all.peek()).filter(([key]) => wanted(key));
  forgetters.push(({ id }) => {
    all.value = Object.fromEntries(keep((key) => !key.startsWith(`${id} `)));
  });
  return {
    get: (machine: Owner, pane: string): T | undefined => all.value[`${machine.id} ${pane}`],
    set(machine: Owner, pane: string, value: T | undefined) {
      const own = `${machine.id} ${pane}`;
      const others = Object.fromEntries(keep((key) => key !== own).slice(1 - PANES));
      all.value = value === undefined ? others : { ...others, [own]: value };
    },
  };
}

export function forgetPanes(machine: Owner) {
  for (const forget of forgetters) forget(machine);
}
