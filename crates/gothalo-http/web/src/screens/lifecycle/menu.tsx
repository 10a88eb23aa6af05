import type { PaneProps } from "../agent";

export function PaneMenu(_: PaneProps & { onClose: () => void }) {
  return null;
}
