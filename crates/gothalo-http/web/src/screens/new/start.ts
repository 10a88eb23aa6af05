// The calls that make a place to work and start an agent there. See docs/lifecycle.md.

import { paths } from "../../paths";
import { go } from "../../router";
import { setDraft } from "../../state/drafts";
import type { Machine } from "../../state/machine";
import { baseName } from "../../state/naming";
import { toast } from "../../ui/toast";

/** The bridge's longest wait is 120 s, for a checkout. */
export const SLOW = { timeoutMs: 130_000 };

export interface Place {
  path: string;
  is_repo: boolean;
  open_workspace_id?: string;
}

/** Opens a shell there, or in a new worktree of it on `branch`, and gives its pane. */
export async function openShell(machine: Machine, place: Place, branch?: string): Promise<string> {
  const { path: cwd, open_workspace_id: workspace_id } = place;
  if (!branch && workspace_id && machine.workspaces.value.has(workspace_id)) {
    return (await machine.post<{ pane_id: string }>("/pane/new", { workspace_id, cwd })).pane_id;
  }
  const call = branch
    ? { method: "worktree.create", params: { cwd, branch } }
    : { method: "workspace.create", params: { cwd, label: baseName(cwd) } };
  return (await machine.post<{ result: { root_pane: { pane_id: string } } }>("/herdr", call, SLOW)).result.root_pane
    .pane_id;
}

/** A prompt that the agent could not take yet waits in its composer. */
export async function startAgent(machine: Machine, pane: string, kind: string, prompt: string) {
  const request = { kind, pane_id: pane, prompt: prompt || undefined };
  const started = await machine.post<{ prompt_sent: boolean }>("/agent/start", request, SLOW);
  if (prompt && !started.prompt_sent) {
    setDraft(machine, pane, prompt);
    toast("The agent could not take your prompt yet, so it is kept as a draft.");
  }
}

/** Opens a pane that has only just been made. */
export async function visit(machine: Machine, pane: string, view?: "terminal") {
  await machine.refresh();
  go(paths.agent(machine.id, pane, view));
}

/** A branch named after the prompt's first words. */
export function branchFor(prompt: string): string {
  const words = prompt.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.slice(0, 4).join("-").slice(0, 48);
}
