// What has been typed to each agent and not sent yet.

import type { Machine } from "./machine";
import { perPane } from "./per-pane";

const drafts = perPane<string>("drafts");

export const draftOf = (machine: Machine, pane: string) => drafts.get(machine, pane) ?? "";

export const setDraft = (machine: Machine, pane: string, text: string) => drafts.set(machine, pane, text || undefined);

/** Adds a paragraph, and keeps what was there. */
export const addToDraft = (machine: Machine, pane: string, text: string) =>
  setDraft(machine, pane, [draftOf(machine, pane), text].filter(Boolean).join("\n\n"));
