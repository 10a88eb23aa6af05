import type { IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon";
import { toastError } from "./toast";

interface Props {
  /** If it gives a promise, the button is busy until that settles, and a failure becomes a toast. */
  onClick?: () => unknown;
  kind?: "plain" | "primary" | "danger" | "quiet";
  icon?: IconNode;
  /** The name of a button that has only an icon. */
  label?: string;
  type?: "button" | "submit";
  disabled?: boolean;
  busy?: boolean;
  class?: string;
  children?: ComponentChildren;
}

export function Button({ onClick, kind = "plain", icon, label, type = "button", children, ...props }: Props) {
  const [working, setWorking] = useState(false);
  const busy = working || props.busy;
  const click = () => {
    const result = onClick?.();
    if (!(result instanceof Promise)) return;
    setWorking(true);
    result.catch(toastError).finally(() => setWorking(false));
  };
  return (
    <button
      type={type}
      class={`button ${kind} ${children ? "" : "round"} ${props.class ?? ""}`}
      aria-label={label}
      title={label}
      aria-busy={busy}
      disabled={props.disabled || busy}
      onClick={click}
    >
      {busy ? <span class="spinner" /> : icon && <Icon of={icon} />}
      {children}
    </button>
  );
}
