// What outlives the page: small values that are needed at once, and larger ones kept for reading offline.

import { type Signal, signal } from "@preact/signals";
import { delMany, get, keys, set } from "idb-keyval";

/** A signal that is saved in localStorage and shared between tabs. */
export function stored<T>(name: string, initial: T): Signal<T> {
  const key = `gothalo.${name}`;
  const read = (): T => {
    try {
      return JSON.parse(localStorage.getItem(key) ?? "null") ?? initial;
    } catch {
      return initial;
    }
  };
  const value = signal(read());
  value.subscribe((now) => {
    try {
      localStorage.setItem(key, JSON.stringify(now));
    } catch {
      // Storage is full or forbidden. The value still holds for this visit.
    }
  });
  addEventListener("storage", (event) => {
    if (event.key === key) value.value = read();
  });
  return value;
}

const ignore = () => undefined;

/** Each machine's copies for reading offline. They are a convenience, so a failure to keep one is not an error. */
export const offline = {
  get: <T>(machine: string, name: string) => get<T>([machine, name]).catch(ignore),
  set: (machine: string, name: string, value: unknown) => set([machine, name], value).catch(ignore),
  /** Drops a machine's copies: all of them, or those that `which` picks. */
  drop: (machine: string, which: (name: string) => boolean = () => true) =>
    keys<[string, string]>()
      .then((all) => delMany(all.filter(([owner, name]) => owner === machine && which(name))))
      .catch(ignore),
};
