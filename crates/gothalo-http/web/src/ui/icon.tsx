import type { IconNode } from "lucide";
import { h } from "preact";

/** Draws one of Lucide's icons: `<Icon of={Check} />`. It is decoration, so name its button. */
export function Icon({ of, size = 20 }: { of: IconNode; size?: number }) {
  return (
    <svg class="icon" width={size} height={size} viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}
