// Which screen the address names.

import { signal } from "@preact/signals";
import { type AgentView, paths } from "./paths";

export type Route = { query: URLSearchParams } & (
  | { screen: "inbox" | "new" | "activity" | "settings" | "pair" }
  | { screen: "agent"; machine: string; pane: string; view: AgentView; subagent?: string }
);

function parse(hash: string): Route {
  // The link of `gothalo pair --web`.
  if (hash.startsWith("#pair=")) return { screen: "pair", query: new URLSearchParams(hash.slice(1)) };
  const [path = "", search] = hash.split("?");
  const query = new URLSearchParams(search);
  let parts: string[];
  try {
    parts = path.split("/").slice(1).map(decodeURIComponent);
  } catch {
    parts = [];
  }
  const [screen, machine, pane, view, subagent] = parts;
  if (screen === "agent" && machine && pane) {
    return { screen, query, machine, pane, subagent, view: view === "terminal" || view === "changes" ? view : "chat" };
  }
  const known = screen === "new" || screen === "activity" || screen === "settings" || screen === "pair";
  return { screen: known ? screen : "inbox", query };
}

export const route = signal(parse(location.hash));

/** How many of the app's own history entries lie behind this one. */
let depth: number = history.state?.depth ?? 0;

addEventListener("hashchange", () => {
  depth = history.state?.depth ?? depth + 1;
  history.replaceState({ depth }, "");
  route.value = parse(location.hash);
});
history.replaceState({ depth }, "");

export function go(path: string) {
  location.hash = path;
}

/** Goes there without a new history entry. */
export function replace(path: string) {
  history.replaceState({ depth }, "", path);
  route.value = parse(path);
}

/** Goes back, or to `otherwise` when the app was opened on this screen. */
export function back(otherwise: string = paths.inbox) {
  if (depth > 0) history.back();
  else replace(otherwise);
}
