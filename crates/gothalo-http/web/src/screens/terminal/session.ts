// One pane's stream, drawn by xterm.js.

import { signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import type { Socket } from "../../api/socket";
import type { Machine } from "../../state/machine";
import { toastError } from "../../ui/toast";
import { withControl } from "./keys";

/** `pane`: the pane's own size. `whole`: the same, in type small enough to show every column. `fit`: this screen's. */
export type Sizing = "pane" | "whole" | "fit";

type Frame = { type: "size"; cols: number; rows: number } | { type: "mode" };

const FONT_PX = 13;
/** Half of what the bridge takes in one frame. */
const MAX_INPUT = 512 * 1024;
/** The phone's keyboard slides in, and the program should redraw once, at the end. */
const SETTLE_MS = 120;
/** The tap that raises the keyboard must not click a dialog's button, and looking must type nothing. */
const isReport = (input: string) => input.startsWith("\x1b[") && /^(<[\d;]+[Mm]|[IO])$/.test(input.slice(2));

/** Programs pick their colours for a dark terminal, so it is dark in both themes. */
const THEME = { background: "#121315", foreground: "#e6e6e3", cursor: "#6fd0b2", selectionBackground: "#6fd0b255" };

export class Session {
  readonly live = signal(false);
  /** The bridge's last reason for closing, while there is no stream. */
  readonly problem = signal("");
  readonly size = signal("");
  readonly sizing = signal<Sizing>("pane");
  /** Whether Ctrl is held for the next key. */
  readonly control = signal(false);

  readonly #terminal: Terminal;
  readonly #fit = new FitAddon();
  readonly #socket: Socket;
  readonly #observer = new ResizeObserver(() => {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#layOut(), SETTLE_MS);
  });
  #settling?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly machine: Machine,
    pane: string,
    private readonly view: HTMLElement,
  ) {
    const terminal = new Terminal({
      theme: THEME,
      fontSize: FONT_PX,
      fontFamily: getComputedStyle(view).getPropertyValue("--mono"),
      minimumContrastRatio: 4.5,
      // A program's links are text like the rest.
      linkHandler: { activate() {} },
    });
    this.#terminal = terminal;
    terminal.loadAddon(this.#fit);
    terminal.open(view);
    terminal.onData((input) => isReport(input) || this.type(input));
    this.#observer.observe(view);
    this.#socket = machine.socket("/attach", () => ({ pane, sizes: 1 }), {
      open: () => {
        // The stream begins with the scrollback and a whole screen.
        terminal.write("\x1bc");
        this.live.value = true;
        this.problem.value = "";
        this.#layOut();
      },
      message: (data) =>
        typeof data === "string" ? this.#told(JSON.parse(data)) : terminal.write(new Uint8Array(data)),
      down: (_, reason) => {
        this.live.value = false;
        this.problem.value = reason;
        if (reason.startsWith("input stopped")) toastError(reason);
      },
    });
  }

  /** Sends input now or never: a key that waited for the link could answer something else. */
  type(input: string) {
    const bytes = new TextEncoder().encode(this.control.value ? withControl(input) : input);
    this.control.value = false;
    if (bytes.length > MAX_INPUT) return toastError("that is over 512 KiB, so it was not typed");
    if (!this.machine.canWrite.value || !this.#socket.send(bytes)) return toastError("that was not typed");
    this.#terminal.scrollToBottom();
    this.#showCursor();
  }

  paste(text: string) {
    this.control.value = false;
    this.#terminal.paste(text);
  }

  focus() {
    if (this.machine.canWrite.value) this.#terminal.focus();
  }

  resize(sizing: Sizing) {
    const leaving = this.sizing.value === "fit";
    this.sizing.value = sizing;
    // The pane gets its size back when the client that changed it goes.
    if (leaving) this.#socket.redial();
    this.#layOut();
  }

  close() {
    clearTimeout(this.#settling);
    this.#observer.disconnect();
    this.#socket.close();
    this.#terminal.dispose();
  }

  /** Writing is queued, so these take their turn behind the bytes that came before. */
  #told(frame: Frame) {
    if (frame.type === "mode") this.#terminal.write("\x1bc");
    if (frame.type !== "size") return;
    this.#terminal.write("", () => {
      this.#terminal.resize(frame.cols, frame.rows);
      this.size.value = `${frame.cols}×${frame.rows}`;
      if (this.sizing.value !== "fit") this.#layOut();
    });
  }

  #layOut() {
    const { options, cols } = this.#terminal;
    options.fontSize = FONT_PX;
    const room = this.#fit.proposeDimensions();
    if (!room?.cols) return;
    if (this.sizing.value === "fit") this.#socket.send(JSON.stringify({ type: "resize", ...room }));
    if (this.sizing.value === "whole") options.fontSize = FONT_PX * Math.min(1, room.cols / cols);
    requestAnimationFrame(() => this.#showCursor());
  }

  /** A pane taller than the view scrolls, and its cursor's row is where things happen. */
  #showCursor() {
    const { rows, buffer } = this.#terminal;
    const below = ((buffer.active.cursorY + 3) / rows) * this.view.scrollHeight - this.view.clientHeight;
    this.view.scrollTop = Math.max(0, below);
  }
}
