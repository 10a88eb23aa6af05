import type { PaneProps } from "../agent";

export function Suggestions(_: PaneProps) {
  return null;
}
