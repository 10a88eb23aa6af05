// Where a message is written.

import "./composer.css";
import { ArrowUp, Paperclip, Square, X } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { draftOf, setDraft } from "../../state/drafts";
import { kindName } from "../../state/naming";
import { messagesOf, send, sending } from "../../state/outbox";
import { Button } from "../../ui/button";
import { Icon } from "../../ui/icon";
import { useArmed } from "../../ui/steady";
import { Suggestions } from "../lifecycle/suggestions";
import type { ChatProps } from "./chat";
import { Commands, Mode, Subagents } from "./extras";
import { ACCEPTED, upload, uploading, uploads } from "./uploads";

/** The keys that end a turn, where that is not one Esc. */
const INTERRUPTS: Record<string, string[]> = { opencode: ["esc", "esc"], hermes: ["ctrl+c"] };
/** A key that came later than this could decline a dialog that nobody has seen. */
const KEY_RETRY = { retryMs: 2000, timeoutMs: 5000 };
/** With a mouse there is a real keyboard, on which Enter sends. */
const atDesk = matchMedia("(hover: hover) and (pointer: fine)");

export function Composer({ waiting, ...chat }: ChatProps & { waiting: boolean }) {
  const { machine, pane, agent, transcript } = chat;
  const draft = draftOf(machine, pane);
  const attached = uploads.get(machine, pane) ?? [];
  const arriving = uploading.value.filter((it) => it.machine === machine && it.pane === pane);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const text = [draft.trim(), ...attached.map(({ path }) => path)].filter(Boolean).join("\n");
  const hidden = waiting && !text;
  useLayoutEffect(() => {
    const box = field.current;
    if (!box) return;
    box.style.height = "0";
    box.style.height = `${box.scrollHeight}px`;
  }, [draft, hidden]);
  const writable = machine.canWrite.value;
  const stoppable = agent.agent_status === "working" && !waiting && !text;
  // Stop takes the place of Send, and must not get the second half of a double tap.
  const armed = useArmed(String(stoppable));
  if (hidden) return null;
  if (machine.pairing.readOnly) return <p class="footer aside">This device may only look.</p>;

  // One at a time, so that they arrive in order.
  const behind = messagesOf(machine, pane).some(({ key, seq }) => !seq && sending.value.includes(key));
  // Its receipt is an entry that comes after the present end, so that must be known.
  const placed = transcript.live.value || Boolean(transcript.missing.value);
  const ready = writable && placed && Boolean(text) && !waiting && !behind && arriving.length === 0;
  const submit = () => {
    if (!ready) return;
    void send(machine, pane, { text, session: transcript.session.value, after: transcript.last });
    setDraft(machine, pane, "");
    uploads.set(machine, pane, undefined);
  };
  const interrupt = async () => {
    for (const key of INTERRUPTS[agent.agent ?? ""] ?? ["esc"]) await machine.post("/send", { pane, key }, KEY_RETRY);
  };
  const pressed = (event: KeyboardEvent) => {
    const sends = event.metaKey || event.ctrlKey || (atDesk.matches && !event.shiftKey);
    if (event.key !== "Enter" || event.isComposing || !sends) return;
    event.preventDefault();
    submit();
  };
  const pasted = (event: ClipboardEvent) => {
    const files = [...(event.clipboardData?.files ?? [])];
    // Text copied from a document may come with a picture of itself.
    if (files.length === 0 || !writable || event.clipboardData?.types.includes("text/plain")) return;
    event.preventDefault();
    void upload(machine, pane, files);
  };
  const chooseCommand = (name: string) => {
    setDraft(machine, pane, `/${name} `);
    field.current?.focus();
  };
  const detach = (path: string) => {
    const others = attached.filter((other) => other.path !== path);
    uploads.set(machine, pane, others.length > 0 ? others : undefined);
  };
  return (
    <div class="footer composer">
      {/^\/\S*$/.test(draft) && <Commands {...chat} typed={draft.slice(1)} onChoose={chooseCommand} />}
      <div class="chips" hidden={waiting}>
        {attached.map(({ name, path }) => (
          <button key={path} type="button" class="chip file" aria-label={`Remove ${name}`} onClick={() => detach(path)}>
            <span class="clip">{name}</span> <Icon of={X} size={14} />
          </button>
        ))}
        {arriving.map(({ file }) => (
          <span key={file} class="chip file" role="status" aria-busy>
            <span class="clip">{file.name}</span> <span class="spinner" />
          </span>
        ))}
        <Mode {...chat} />
        <Subagents {...chat} />
        <Suggestions machine={machine} pane={pane} />
      </div>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only keeps the focus, and so the keyboard, in the field. */}
      <div class="compose" onMouseDown={(event) => event.target === field.current || event.preventDefault()}>
        <Button
          kind="quiet"
          icon={Paperclip}
          label="Attach a photo or file"
          disabled={!writable}
          onClick={() => picker.current?.click()}
        />
        <input
          ref={picker}
          type="file"
          accept={ACCEPTED}
          multiple
          hidden
          onChange={({ currentTarget: input }) => {
            void upload(machine, pane, [...(input.files ?? [])]);
            input.value = "";
          }}
        />
        <textarea
          ref={field}
          rows={1}
          aria-label="Message"
          placeholder={`Message ${kindName(agent.agent)}`}
          value={draft}
          onInput={(event) => setDraft(machine, pane, event.currentTarget.value)}
          onKeyDown={pressed}
          onPaste={pasted}
        />
        {stoppable ? (
          <Button key="stop" icon={Square} label="Interrupt" disabled={!writable || !armed} onClick={interrupt} />
        ) : (
          <Button key="send" kind="primary" icon={ArrowUp} label="Send" disabled={!ready} onClick={submit} />
        )}
      </div>
    </div>
  );
}
