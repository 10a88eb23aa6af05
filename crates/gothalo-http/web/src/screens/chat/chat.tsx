import type { PaneProps } from "../agent";

export function Chat(_: PaneProps & { subagent?: string }) {
  return null;
}
