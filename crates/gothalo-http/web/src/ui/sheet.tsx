// A modal that rises from the bottom of a phone, and a question asked in one.

import { signal } from "@preact/signals";
import { X } from "lucide";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./button";

/** It is open while it is rendered. */
export function Sheet(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const title = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the click is the backdrop's, and Esc closes a dialog natively.
    <dialog
      ref={dialog}
      class="sheet"
      aria-labelledby={title}
      onClose={props.onClose}
      onClick={(event) => event.target === dialog.current && props.onClose()}
    >
      <header tabIndex={-1} autofocus>
        <h2 id={title}>{props.title}</h2>
        <Button kind="quiet" icon={X} label="Close" onClick={props.onClose} />
      </header>
      <div class="sheet-body stack">{props.children}</div>
    </dialog>
  );
}

interface Question {
  title: string;
  /** What would be lost. */
  body: ComponentChildren;
  /** The label of the button that says yes. */
  action: string;
}

const asked = signal<(Question & { settle(yes: boolean): void }) | undefined>(undefined);

/** Asks before something is lost. */
export function confirm(question: Question): Promise<boolean> {
  asked.value?.settle(false);
  return new Promise((resolve) => {
    const settle = (yes: boolean) => {
      asked.value = undefined;
      resolve(yes);
    };
    asked.value = { ...question, settle };
  });
}

export function Confirmations() {
  const question = asked.value;
  if (!question) return null;
  return (
    <Sheet title={question.title} onClose={() => question.settle(false)}>
      <div class="stack muted">{question.body}</div>
      <div class="actions">
        <Button onClick={() => question.settle(false)}>Cancel</Button>
        <Button kind="danger" onClick={() => question.settle(true)}>
          {question.action}
        </Button>
      </div>
    </Sheet>
  );
}
