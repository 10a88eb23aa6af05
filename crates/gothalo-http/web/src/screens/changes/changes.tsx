import type { PaneProps } from "../agent";

export function Changes(_: PaneProps) {
  return null;
}
