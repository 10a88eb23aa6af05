// A short message that goes by itself.

import { signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";

const shown = signal<{ text: string; failed: boolean } | undefined>(undefined);

export function toast(text: string) {
  shown.value = { text, failed: false };
}

/** An error as a sentence. */
export function sentence(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!…]$/.test(text) ? "" : ".");
}

export function toastError(error: unknown) {
  shown.value = { text: sentence(error), failed: true };
}

export function Toasts() {
  const message = shown.value;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = box.current;
    if (!message || !element) return;
    // Only a popover can lie above an open sheet. Safari has them from version 17.
    element.showPopover?.();
    const timer = setTimeout(() => (shown.value = undefined), message.failed ? 7000 : 3000);
    return () => {
      clearTimeout(timer);
      if (element.isConnected) element.hidePopover?.();
    };
  }, [message]);
  return (
    <div role="status">
      {message && (
        <div ref={box} popover="manual" class={message.failed ? "toast failed" : "toast"}>
          {message.text}
        </div>
      )}
    </div>
  );
}
