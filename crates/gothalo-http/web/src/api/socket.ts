// A WebSocket that redials by itself.

import { backOff, onWake } from "./wake";

export interface SocketHandlers {
  message(data: string | ArrayBuffer): void;
  open?(): void;
  /** The link is down. `code` is 1006 when the bridge gave none. Call `close` on the socket to stop redialling. */
  down?(code: number, reason: string): void;
  /** For a route with a heartbeat: this long without a frame means that the link is dead. */
  silenceMs?: number;
}

/** For the handshake. A browser would wait for minutes. */
const DIAL_MS = 10_000;

export class Socket {
  #socket?: WebSocket;
  #attempt = 0;
  /** Counts dials and hang-ups, so that a wait which has been overtaken does nothing. */
  #turn = 0;
  #closed = false;
  #watchdog?: ReturnType<typeof setTimeout>;
  readonly #stopWaking = onWake(() => this.redial());
  readonly #offline = () => this.#lost(1006, "");

  /** `url` is asked at each dial, so it can say where to resume. */
  constructor(
    private readonly url: () => URL,
    private readonly handlers: SocketHandlers,
  ) {
    addEventListener("offline", this.#offline);
    this.redial();
  }

  /** False if the link is down. Nothing is queued, since a late key could answer something else. */
  send(data: string | Uint8Array<ArrayBuffer>): boolean {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(data);
    return true;
  }

  close() {
    this.#closed = true;
    this.#stopWaking();
    removeEventListener("offline", this.#offline);
    this.#hangUp();
  }

  /** Starts afresh now. After a sleep a socket can look open for minutes with nobody at the other end. */
  redial() {
    if (this.#socket?.readyState === WebSocket.OPEN) this.handlers.down?.(1000, "");
    this.#hangUp();
    if (this.#closed) return;
    const socket = new WebSocket(this.url());
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    this.#expect(DIAL_MS);
    socket.onopen = () => {
      this.#expect(this.handlers.silenceMs);
      this.handlers.open?.();
    };
    socket.onmessage = ({ data }) => {
      this.#attempt = 0;
      this.#expect(this.handlers.silenceMs);
      this.handlers.message(data);
    };
    socket.onclose = ({ code, reason }) => this.#lost(code, reason);
  }

  #expect(ms?: number) {
    clearTimeout(this.#watchdog);
    if (ms) this.#watchdog = setTimeout(() => this.#lost(1006, ""), ms);
  }

  #hangUp() {
    this.#turn++;
    this.#expect();
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = undefined;
  }

  #lost(code: number, reason: string) {
    this.#hangUp();
    const turn = this.#turn;
    this.handlers.down?.(code, reason);
    void backOff(this.#attempt++).then(() => turn === this.#turn && this.redial());
  }
}
