import { useEffect, useRef } from "preact/hooks";

/** Calls `reload` when one of `causes` changes, and every `everyMs` while the page is in view. */
export function useReloadOn(causes: unknown[], reload: () => void, everyMs?: number) {
  const mounted = useRef(false);
  useEffect(() => {
    if (mounted.current) reload();
    mounted.current = true;
    const timer = everyMs && setInterval(() => document.hidden || reload(), everyMs);
    return () => clearInterval(timer);
  }, [...causes, everyMs]);
}
