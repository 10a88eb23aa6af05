// A pane's terminal. It leaves the pane's size alone until it is asked to fit.

import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import { ClipboardPaste, ZoomIn, ZoomOut } from "lucide";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button } from "../../ui/button";
import { Icon } from "../../ui/icon";
import { Sheet } from "../../ui/sheet";
import { sentence } from "../../ui/toast";
import type { PaneProps } from "../agent";
import { Suggestions } from "../lifecycle/suggestions";
import { DRAWN, type Key, NAMED } from "./keys";
import { Session } from "./session";

export function Terminal({ machine, pane }: PaneProps) {
  const view = useRef<HTMLDivElement>(null);
  const [session, setSession] = useState<Session>();
  useEffect(() => {
    const opened = view.current ? new Session(machine, pane, view.current) : undefined;
    setSession(opened);
    return () => opened?.close();
  }, [machine, pane]);
  const live = session?.live.value ?? false;
  const writable = live && machine.canWrite.value;
  return (
    <div class="term">
      {session && <SizeBar session={session} writable={writable} />}
      {/* biome-ignore lint/a11y: xterm.js's own field takes the keyboard, and a tap anywhere goes to it. */}
      <div ref={view} class={live ? "term-view" : "term-view stale"} onClick={() => session?.focus()} />
      {!machine.agents.value.has(pane) && <Suggestions machine={machine} pane={pane} />}
      {session && <KeyRow session={session} writable={writable} />}
    </div>
  );
}

interface Props {
  session: Session;
  writable: boolean;
}

function SizeBar({ session, writable }: Props) {
  const sizing = session.sizing.value;
  const problem = session.problem.value;
  const state = `${sizing === "fit" ? "Resized to" : "Watching at"} ${session.size.value}`;
  return (
    <div class="term-bar">
      <span class="grow clip small muted" role="status">
        {session.live.value ? state : problem ? sentence(problem) : "Connecting…"}
      </span>
      {sizing !== "fit" && (
        <Button
          kind="quiet"
          icon={sizing === "whole" ? ZoomIn : ZoomOut}
          label={sizing === "whole" ? "Zoom in" : "Show every column"}
          onClick={() => session.resize(sizing === "whole" ? "pane" : "whole")}
        />
      )}
      <button
        type="button"
        class="chip"
        aria-pressed={sizing === "fit"}
        disabled={!writable && sizing !== "fit"}
        onClick={() => session.resize(sizing === "fit" ? "pane" : "fit")}
      >
        Fit to my screen
      </button>
    </div>
  );
}

function KeyRow({ session, writable }: Props) {
  const [pasting, setPasting] = useState<string>();
  const key = ({ name, bytes, icon }: Key) => (
    <KeyCap key={name} name={name} press={() => session.type(bytes)}>
      {icon ? <Icon of={icon} size={18} /> : name}
    </KeyCap>
  );
  const control = () => {
    session.control.value = !session.control.value;
    session.focus();
  };
  // Without HTTPS or leave, the clipboard cannot be read, but a field can still be pasted into.
  const paste = async () => setPasting((await navigator.clipboard?.readText().catch(() => "")) ?? "");
  return (
    <>
      <fieldset class="term-keys" aria-label="Keys" disabled={!writable}>
        {NAMED.map(key)}
        <KeyCap name="Ctrl" held={session.control.value} press={control}>
          Ctrl
        </KeyCap>
        {DRAWN.map(key)}
        <KeyCap name="Paste" press={paste}>
          <Icon of={ClipboardPaste} size={18} />
        </KeyCap>
      </fieldset>
      {pasting !== undefined && (
        <Sheet title="Paste into the terminal" onClose={() => setPasting(undefined)}>
          <textarea
            class="input"
            rows={4}
            aria-label="Text to paste"
            autocapitalize="off"
            spellcheck={false}
            value={pasting}
            onInput={(event) => setPasting(event.currentTarget.value)}
          />
          {pasting.includes("\n") && <p class="notice">A shell may run each line as it arrives.</p>}
          <Button
            kind="primary"
            disabled={!pasting || !writable}
            onClick={() => {
              session.paste(pasting);
              setPasting(undefined);
            }}
          >
            Paste
          </Button>
        </Sheet>
      )}
    </>
  );
}

/** It takes no focus, so the phone's keyboard stays up. */
function KeyCap(props: { name: string; held?: boolean; press: () => void; children: ComponentChildren }) {
  return (
    <button
      type="button"
      aria-label={props.name}
      aria-pressed={props.held}
      onMouseDown={(event) => event.preventDefault()}
      onClick={props.press}
    >
      {props.children}
    </button>
  );
}
