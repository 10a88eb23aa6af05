// Keeps things still under a finger, and keeps a tap that was meant for one thing from landing on another.

import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";

/** How long things stay still after each event. A press has a limit too, in case its end is never reported. */
const HOLD_MS = { pointerdown: 10_000, touchmove: 3000, pointerup: 350, touchend: 350, touchcancel: 350, wheel: 350 };
/** About the time from deciding to tap to touching the glass. */
const ARM_MS = 500;

const touching = signal(false);
let release: ReturnType<typeof setTimeout> | undefined;
for (const [type, ms] of Object.entries(HOLD_MS)) {
  const hold = () => {
    touching.value = true;
    clearTimeout(release);
    release = setTimeout(() => (touching.value = false), ms);
  };
  addEventListener(type, hold, { capture: true, passive: true });
}

/** `value` as it was when a finger came down, until just after that lifts. A change of `cause` gets through. */
export function useSteady<T>(value: T, cause?: unknown): T {
  const held = useRef({ value, cause });
  if (!touching.value || held.current.cause !== cause) held.current = { value, cause };
  return held.current.value;
}

/** False from each change of `what` until it has been in view for a moment with no finger down. */
export function useArmed(what: string): boolean {
  const [armed, setArmed] = useState<string>();
  useEffect(() => {
    let stop = () => {};
    setArmed(undefined);
    const timer = setTimeout(() => {
      let done = false;
      stop = touching.subscribe((down) => {
        if (!down && !done) setArmed(what);
        done ||= !down;
      });
    }, ARM_MS);
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [what]);
  return armed === what;
}
