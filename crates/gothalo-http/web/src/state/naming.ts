// What a pane is called on screen.

import type { Agent, Pane } from "../api/types";
import type { Machine } from "./machine";

const KINDS: Record<string, string> = { claude: "Claude Code", codex: "Codex", opencode: "OpenCode", hermes: "Hermes" };

export const kindName = (kind?: string | null) => (kind ? (KINDS[kind] ?? kind) : "Shell");

export const baseName = (path: string) => path.replace(/\/+$/, "").split("/").pop() || path;

/** The bridge names an agent that it starts after its kind and pane, such as `claude-w1-p2`, which tells nothing. */
const chosenName = ({ name }: Partial<Agent>) => (/-w[0-9a-z]+-p[0-9a-z]+$/.test(name ?? "") ? "" : name);

export const titleOf = (pane: Pane & Partial<Agent>) =>
  chosenName(pane) || pane.label || pane.title || pane.terminal_title_stripped || kindName(pane.agent);

/** The repository, or else the directory. */
export const placeOf = (machine: Machine, pane: Pane) =>
  machine.workspaces.value.get(pane.workspace_id)?.worktree?.repo_name ??
  baseName(pane.foreground_cwd || pane.cwd || "");

export const needsYou = (agent: Agent) => agent.attention_rank === 0;
