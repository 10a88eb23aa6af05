import type { PaneProps } from "../agent";

export function Terminal(_: PaneProps) {
  return null;
}
