// One paired bridge, and its live state.

import { batch, computed, signal } from "@preact/signals";
import { ApiError, Client } from "../api/client";
import type { Socket } from "../api/socket";
import type { BridgeEvent, Info, Snapshot, TimelineEntry } from "../api/types";
import { offline } from "./stored";

export interface Pairing {
  /** The bridge's `server_id`. */
  id: string;
  name: string;
  base: string;
  bearer: string;
}

/** `no-backend`: the bridge answers, but Herdr does not. `revoked`: it no longer takes this bearer. */
export type Link = "connecting" | "live" | "offline" | "no-backend" | "revoked";

interface Kept {
  snapshot: Snapshot;
  since: Record<string, number>;
  asOf: number;
}

type Frame = { type: "snapshot"; snapshot: { result: { snapshot: Snapshot } } } | (BridgeEvent & { snapshot?: never });

/** Two missed heartbeats. */
const SILENCE_MS = 45_000;
/** The least time between two fetches of the snapshot. */
const REFRESH_GAP_MS = 150;
/** The least time between two writes of the offline copy. */
const KEEP_GAP_MS = 500;

export class Machine extends Client {
  readonly id: string;
  readonly name: string;
  readonly link = signal<Link>("connecting");
  /** Whether what is shown is current. Nothing may be answered otherwise. */
  readonly live = computed(() => this.link.value === "live");
  /** Whether this device may change anything now. */
  readonly canWrite = this.live;
  readonly snapshot = signal<Snapshot | undefined>(undefined);
  /** When the bridge was last heard, in Unix ms. */
  readonly asOf = signal<number | undefined>(undefined);
  /** When each pane's agent took its present status, where that is known. */
  readonly since = signal<Record<string, number>>({});
  readonly features = signal<string[]>([]);
  readonly agents = computed(() => new Map(this.snapshot.value?.agents.map((agent) => [agent.pane_id, agent])));
  readonly panes = computed(() => new Map(this.snapshot.value?.panes.map((pane) => [pane.pane_id, pane])));
  readonly workspaces = computed(() => new Map(this.snapshot.value?.workspaces.map((w) => [w.workspace_id, w])));

  readonly #events: Socket;
  readonly #listeners = new Set<(event: BridgeEvent) => void>();
  #refreshing = false;
  #stale = false;
  #keeping?: ReturnType<typeof setTimeout>;
  #stopped = false;

  constructor(readonly pairing: Pairing) {
    super(pairing.base, pairing.bearer);
    this.id = pairing.id;
    this.name = pairing.name;
    void offline.get<Kept>(this.id, "inbox").then((kept) => {
      if (!kept || this.snapshot.value) return;
      batch(() => {
        this.snapshot.value = kept.snapshot;
        this.since.value = kept.since;
        this.asOf.value = kept.asOf;
      });
    });
    this.#events = this.socket("/events", () => ({}), {
      silenceMs: SILENCE_MS,
      message: (data) => this.#heard(JSON.parse(data as string)),
      down: (code) => this.#down(code),
    });
  }

  /** Calls back with each delta of `/events`. Gives the way to stop. */
  onEvent(listener: (event: BridgeEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  redial() {
    this.#events.redial();
  }

  stop() {
    this.#stopped = true;
    clearTimeout(this.#keeping);
    this.#events.close();
  }

  /** Fetches the snapshot. Calls made meanwhile become one more fetch. */
  async refresh() {
    this.#stale = true;
    if (this.#refreshing) return;
    this.#refreshing = true;
    while (this.#stale && !this.#stopped) {
      this.#stale = false;
      try {
        this.snapshot.value = (await this.get<{ result: { snapshot: Snapshot } }>("/snapshot")).result.snapshot;
        this.#keep();
      } catch {
        // A change has been missed, and a new socket starts with a snapshot.
        if (this.live.value) this.redial();
      }
      await new Promise((resolve) => setTimeout(resolve, REFRESH_GAP_MS));
    }
    this.#refreshing = false;
  }

  #heard(frame: Frame) {
    this.asOf.value = Date.now();
    this.#keep();
    if (frame.snapshot) {
      // A fetch that is under way may be older than this frame, and would replace it.
      this.#stale ||= this.#refreshing;
      if (!this.live.value) void this.#catchUp();
      batch(() => {
        this.snapshot.value = frame.snapshot.result.snapshot;
        this.link.value = "live";
      });
    } else if (frame.type !== "heartbeat") {
      const pane = String(frame.payload.pane_id);
      const status = frame.payload.agent_status;
      const looked = status === "idle" && this.agents.value.get(pane)?.agent_status === "done";
      if (frame.type === "pane_agent_status_changed" && !looked) {
        this.since.value = { ...this.since.value, [pane]: Date.now() };
      }
      for (const listener of this.#listeners) listener(frame);
      void this.refresh();
    }
  }

  /** Fetches what the snapshot does not tell. A failure only leaves times out. */
  async #catchUp() {
    const [info, timeline] = await Promise.allSettled([
      this.get<Info>("/info"),
      this.get<{ entries: TimelineEntry[] }>("/timeline", { limit: 1500 }),
    ]);
    if (info.status === "fulfilled") this.features.value = info.value.features;
    if (timeline.status === "rejected") return;
    const since: Record<string, number> = {};
    for (const { pane, ts } of timeline.value.entries) since[pane] ??= ts;
    for (const [pane, ts] of Object.entries(this.since.value)) {
      if (this.agents.value.has(pane)) since[pane] = Math.max(ts, since[pane] ?? 0);
    }
    this.since.value = since;
  }

  #down(code: number) {
    if (code === 1008) return this.#revoked();
    this.link.value = code === 1011 ? "no-backend" : code === 1000 || code === 4000 ? "connecting" : "offline";
    if (code !== 1006) return;
    // A browser does not say why a handshake failed, but a plain request does.
    this.get("/info").catch((error) => error instanceof ApiError && error.status === 401 && this.#revoked());
  }

  /** A revoked phone may be a lost one, so it keeps nothing to read. */
  #revoked() {
    this.stop();
    void offline.drop(this.id);
    batch(() => {
      this.link.value = "revoked";
      this.snapshot.value = undefined;
    });
  }

  #keep() {
    if (this.#stopped) return;
    this.#keeping ??= setTimeout(() => {
      this.#keeping = undefined;
      const [snapshot, since, asOf] = [this.snapshot.value, this.since.value, this.asOf.value];
      if (snapshot && asOf) void offline.set(this.id, "inbox", { snapshot, since, asOf } satisfies Kept);
    }, KEEP_GAP_MS);
  }
}
