// One conversation, kept up to date. See docs/transcripts.md.

import { batch, signal } from "@preact/signals";
import { ApiError } from "../api/client";
import type { Socket } from "../api/socket";
import type { Entry, Subagent } from "../api/types";
import type { Machine } from "./machine";
import { offline } from "./stored";

type Frame =
  | { type: "hello"; session_id: string; has_older: boolean; after_seq?: number; subagents?: Subagent[] }
  | { type: "entry"; live: boolean; entry: Entry }
  | { type: "backlog_complete" | "session_changed" }
  | { type: "page_complete"; has_older: boolean }
  | { type: "subagents"; subagents: Subagent[] };

interface Kept {
  session: string;
  entries: Entry[];
  subagents: Subagent[];
}

/** Entries in a page, and in the offline copy. */
const PAGE = 150;
/** Entries past which a chat that is being followed lets go of its older half. */
const HELD = 900;
/** The least time between two writes of the offline copy. */
const KEEP_GAP_MS = 500;

export class Transcript {
  /** Undefined until there is something to show. */
  readonly entries = signal<Entry[] | undefined>(undefined);
  readonly session = signal("");
  readonly subagents = signal<Subagent[]>([]);
  readonly hasOlder = signal(false);
  readonly live = signal(false);
  /** Why the bridge has no conversation to give. */
  readonly missing = signal("");

  readonly #socket: Socket;
  readonly #name: string;
  #hello?: Frame & { type: "hello" };
  /** The backlog or page that is arriving. */
  #arriving: Entry[] = [];
  /** Whether `entries` came from the bridge. An offline copy may be days behind, so it is replaced and not resumed. */
  #resumable = false;
  #paging = false;
  #keeping?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly machine: Machine,
    private readonly query: { pane: string; subagent?: string },
  ) {
    this.#name = `chat ${query.pane} ${query.subagent ?? ""}`;
    void offline.get<Kept>(machine.id, this.#name).then((kept) => {
      if (!kept || this.entries.value || this.missing.value) return;
      batch(() => {
        this.entries.value = kept.entries;
        this.session.value = kept.session;
        this.subagents.value = kept.subagents;
      });
    });
    const resume = () => (this.#resumable ? { session_id: this.session.peek(), after_seq: this.last } : {});
    this.#socket = machine.socket("/agent-transcript", () => ({ ...query, ...resume() }), {
      message: (data) => batch(() => this.#heard(JSON.parse(data as string))),
      down: (code) => this.#down(code),
    });
  }

  get last(): number {
    return this.entries.peek()?.at(-1)?.seq ?? 0;
  }

  loadOlder() {
    const before_seq = this.entries.peek()?.[0]?.seq;
    if (this.#paging || !this.live.peek() || !this.hasOlder.peek()) return;
    this.#paging = this.#socket.send(JSON.stringify({ type: "load_older", before_seq, limit: PAGE }));
  }

  /** For when only the end is in view. */
  trim() {
    const entries = this.entries.peek() ?? [];
    if (entries.length <= HELD || this.#paging) return;
    batch(() => {
      this.entries.value = entries.slice(-HELD / 2);
      this.hasOlder.value = true;
    });
  }

  redial() {
    this.#socket.redial();
  }

  close() {
    this.#socket.close();
  }

  #heard(frame: Frame) {
    const held = this.entries.value ?? [];
    switch (frame.type) {
      case "hello":
        this.#hello = frame;
        this.#arriving = [];
        this.#paging = false;
        return;
      case "entry":
        if (!frame.live) return void this.#arriving.push(frame.entry);
        this.entries.value = [...held, frame.entry];
        break;
      case "backlog_complete": {
        const resumed = this.#hello?.after_seq !== undefined;
        this.entries.value = [...(resumed ? held : []), ...this.#arriving.splice(0)];
        if (!resumed) this.hasOlder.value = this.#hello?.has_older ?? false;
        this.session.value = this.#hello?.session_id ?? "";
        this.subagents.value = this.#hello?.subagents ?? [];
        this.missing.value = "";
        this.live.value = this.#resumable = true;
        break;
      }
      case "page_complete":
        this.entries.value = [...this.#arriving.splice(0).filter(({ seq }) => seq < (held[0]?.seq ?? 0)), ...held];
        this.hasOlder.value = frame.has_older;
        this.#paging = false;
        break;
      case "session_changed":
        this.live.value = this.#resumable = false;
        return;
      case "subagents":
        this.subagents.value = frame.subagents;
    }
    this.#keep();
  }

  #down(code: number) {
    const wasLive = this.live.value;
    this.live.value = false;
    if (wasLive || code !== 1006) return;
    // A browser does not say why a handshake failed, but a plain request does.
    this.machine.get("/agent-transcript", this.query).catch((error) => {
      if (!(error instanceof ApiError) || [0, 401, 426].includes(error.status) || this.live.value) return;
      this.#resumable = false;
      batch(() => {
        this.entries.value = undefined;
        this.missing.value = error.message;
      });
    });
  }

  #keep() {
    this.#keeping ??= setTimeout(() => {
      this.#keeping = undefined;
      const entries = this.entries.value?.slice(-PAGE);
      if (!entries) return;
      const kept: Kept = { entries, session: this.session.value, subagents: this.subagents.value };
      this.machine.keepCopy(this.#name, kept);
    }, KEEP_GAP_MS);
  }
}
