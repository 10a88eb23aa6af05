// Answers to prompts. See docs/prompts.md.

import { ApiError } from "../api/client";
import type { Card, Prompt } from "../api/types";
import { sentence } from "../ui/toast";
import type { Machine } from "./machine";

export type Answer = { option: number } | { options: number[] } | { text: string } | { decline: true };

const PERMISSIONS = ["shell", "edit", "write", "read", "permission", "trust", "plan"];

/** Whether a yes lets the agent act, as opposed to telling it something. */
export const isPermission = ({ kind = "" }: Prompt) => PERMISSIONS.includes(kind);

/** Answers exactly the prompt on this card, or throws why not. */
export async function answer(machine: Machine, card: Card, how: Answer) {
  const request = { pane: card.pane_id, prompt_id: card.blocked?.prompt_id, ...how };
  const { applied, reason, state } = await machine
    .post<{ applied: boolean; reason?: string; state?: Card }>("/answer", request)
    .catch((error) => {
      const unsure = error instanceof ApiError && error.status === 0;
      throw unsure ? new Error(`${sentence(error)} The answer may not have arrived.`) : error;
    });
  if (state) machine.cards.put(state);
  if (!applied) throw new Error(`Not answered. ${sentence(reason)}`);
}
