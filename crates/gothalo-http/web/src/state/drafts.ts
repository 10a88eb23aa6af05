// What has been typed to each agent and not sent yet.

import type { Machine } from "./machine";
import { stored } from "./stored";

const drafts = stored<Record<string, string>>("drafts", {});

export const draftOf = (machine: Machine, pane: string) => drafts.value[`${machine.id} ${pane}`] ?? "";

export function setDraft(machine: Machine, pane: string, text: string) {
  const key = `${machine.id} ${pane}`;
  const { [key]: _, ...others } = drafts.value;
  drafts.value = text ? { ...others, [key]: text } : others;
}

export function dropDrafts(machine: Machine) {
  drafts.value = Object.fromEntries(Object.entries(drafts.value).filter(([key]) => !key.startsWith(`${machine.id} `)));
}
