// A comment on one line, which goes to the agent as a message.

import { Send } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, newKey } from "../../api/client";
import type { Sent } from "../../api/types";
import { addToDraft } from "../../state/drafts";
import { needsYou } from "../../state/naming";
import { Button } from "../../ui/button";
import { Sheet } from "../../ui/sheet";
import { toast } from "../../ui/toast";
import type { PaneProps } from "../agent";
import { asPrompt, type Line } from "./patch";

export function Comment({
  machine,
  pane,
  path,
  line,
  onClose,
}: PaneProps & { path: string; line: Line; onClose(): void }) {
  const [text, setText] = useState("");
  const field = useRef<HTMLTextAreaElement>(null);
  /** The key of a send whose outcome is unknown, so that trying again cannot say it twice. */
  const unsure = useRef<{ prompt: string; key: string }>(undefined);
  useEffect(() => field.current?.focus(), []);
  const agent = machine.agents.value.get(pane);
  const waiting = agent && needsYou(agent);
  const prompt = asPrompt(path, line, text);

  const keep = () => {
    addToDraft(machine, pane, prompt);
    toast("Added to your message in the chat.");
    onClose();
  };
  const send = async () => {
    if (unsure.current?.prompt !== prompt) unsure.current = { prompt, key: newKey() };
    const sent = await machine.post<Sent>("/send", { pane, text: `${prompt}\r` }, unsure.current).catch((error) => {
      if (error instanceof ApiError && error.status !== 0) unsure.current = undefined;
      throw error;
    });
    const taken = sent.receipt === "submitted" || sent.receipt === "delivered";
    toast(taken ? "Sent to the agent." : (sent.reason ?? "Typed, but not seen to be sent. Look at the terminal."));
    onClose();
  };
  return (
    <Sheet title={`Comment on line ${line.number}`} onClose={onClose}>
      <pre class="code comment-line">{line.text.trim() || " "}</pre>
      <textarea
        ref={field}
        class="input"
        rows={3}
        aria-label="Comment"
        placeholder="What should change?"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {waiting && <p class="notice">The agent is waiting for an answer, so it cannot take a message yet.</p>}
      <div class="actions">
        <Button disabled={!text.trim()} onClick={keep}>
          Add to draft
        </Button>
        <Button kind="primary" icon={Send} disabled={!text.trim() || waiting || !machine.canWrite.value} onClick={send}>
          Send
        </Button>
      </div>
    </Sheet>
  );
}
