// One paired bridge, and its live state.

import { batch, computed, signal } from "@preact/signals";
import { ApiError, Client } from "../api/client";
import type { Socket } from "../api/socket";
import type { Agent, BridgeEvent, Card, Snapshot, TimelineEntry } from "../api/types";
import { Cards } from "./cards";
import { forgetPanes } from "./per-pane";
import { renewSubscription } from "./push";
import { offline } from "./stored";

export interface Pairing {
  /** The bridge's `server_id`. */
  id: string;
  name: string;
  base: string;
  bearer: string;
  /** This device's id there. */
  device: string;
  readOnly?: boolean;
}

/** `no-backend`: the bridge answers, but Herdr does not. `revoked`: it no longer takes this bearer. */
export type Link = "connecting" | "live" | "offline" | "no-backend" | "revoked";

interface Kept {
  snapshot: Snapshot;
  since: Record<string, number>;
  cards: Record<string, Card>;
  asOf: number;
}

type Frame = { type: "snapshot"; snapshot: { result: { snapshot: Snapshot } } } | (BridgeEvent & { snapshot?: never });

/** Two missed heartbeats. */
const SILENCE_MS = 45_000;
/** The least time between two fetches of the snapshot. */
const REFRESH_GAP_MS = 150;
/** The least time between two writes of the offline copy. */
const KEEP_GAP_MS = 500;
/** The most that the bridge gives at once. */
const TIMELINE_ENTRIES = 500;

const ignore = () => undefined;

export class Machine extends Client {
  readonly id: string;
  readonly name: string;
  readonly link = signal<Link>("connecting");
  /** Whether what is shown is current. Nothing may be answered otherwise. */
  readonly live = computed(() => this.link.value === "live");
  /** Whether this device may change anything now. */
  readonly canWrite = computed(() => this.live.value && !this.pairing.readOnly);
  readonly snapshot = signal<Snapshot | undefined>(undefined);
  /** When the bridge was last heard, in Unix ms. */
  readonly asOf = signal<number | undefined>(undefined);
  /** When each pane's agent took its present status, where that is known. */
  readonly since = signal<Record<string, number>>({});
  readonly cards = new Cards(this);
  /** Each with the label of its pane. */
  readonly agents = computed<Map<string, Agent>>(() => {
    const labelled = (agent: Agent) => ({ ...agent, label: this.panes.value.get(agent.pane_id)?.label });
    return new Map(this.snapshot.value?.agents.map((agent) => [agent.pane_id, labelled(agent)]));
  });
  readonly panes = computed(() => new Map(this.snapshot.value?.panes.map((pane) => [pane.pane_id, pane])));
  readonly workspaces = computed(() => new Map(this.snapshot.value?.workspaces.map((w) => [w.workspace_id, w])));

  readonly #events: Socket;
  #refreshing = false;
  #stale = false;
  /** Callers of `refresh` that wait for the next fetch. */
  #waiting: (() => void)[] = [];
  #subscribed = false;
  #keeping?: ReturnType<typeof setTimeout>;
  #stopped = false;

  constructor(readonly pairing: Pairing) {
    super(pairing.base, pairing.bearer);
    this.id = pairing.id;
    this.name = pairing.name;
    void offline.get<Kept>(this.id, "inbox").then((kept) => {
      if (!kept || this.snapshot.value || this.#stopped) return;
      batch(() => {
        this.snapshot.value = kept.snapshot;
        this.since.value = kept.since;
        this.cards.all.value = kept.cards ?? {};
        this.asOf.value = kept.asOf;
      });
    });
    this.cards.all.subscribe(() => this.#keep());
    this.#events = this.socket("/events", () => ({}), {
      silenceMs: SILENCE_MS,
      message: (data) => this.#heard(JSON.parse(data as string)),
      down: (code) => this.#down(code),
    });
  }

  redial() {
    this.#events.redial();
  }

  stop() {
    this.#stopped = true;
    clearTimeout(this.#keeping);
    this.#events.close();
  }

  /** Keeps something for reading offline, unless this device has been signed out. */
  keepCopy(name: string, value: unknown) {
    if (!this.#stopped) void offline.set(this.id, name, value);
  }

  /** Fetches the snapshot. Calls made meanwhile become one more fetch. */
  refresh(): Promise<void> {
    this.#stale = true;
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      if (!this.#refreshing) void this.#fetchWhileStale();
    });
  }

  async #fetchWhileStale() {
    this.#refreshing = true;
    while (this.#stale && !this.#stopped) {
      this.#stale = false;
      const waiting = this.#waiting.splice(0);
      try {
        this.snapshot.value = (await this.get<{ result: { snapshot: Snapshot } }>("/snapshot")).result.snapshot;
        this.#keep();
      } catch {
        // A change has been missed, and a new socket starts with a snapshot.
        if (this.live.value) this.redial();
      }
      for (const resolve of waiting) resolve();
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
      batch(() => {
        this.snapshot.value = frame.snapshot.result.snapshot;
        if (!this.live.value) void this.#catchUp();
        this.link.value = "live";
      });
    } else if (frame.type !== "heartbeat") {
      const pane = String(frame.payload.pane_id);
      const status = frame.payload.agent_status;
      const looked = status === "idle" && this.agents.value.get(pane)?.agent_status === "done";
      if (frame.type === "pane_agent_status_changed" && !looked) {
        this.since.value = { ...this.since.value, [pane]: Date.now() };
      }
      void this.refresh();
    }
  }

  /** Fetches what the snapshot does not tell. A failure only leaves times out. */
  async #catchUp() {
    const agents = this.agents.value;
    this.cards.renew(agents);
    void offline.drop(this.id, (name) => name.startsWith("chat ") && !agents.has(name.split(" ")[1] ?? ""));
    if (!this.#subscribed) renewSubscription(this).then(() => (this.#subscribed = true), ignore);
    const timeline = await this.get<{ entries: TimelineEntry[] }>("/timeline", { limit: TIMELINE_ENTRIES }).catch(
      ignore,
    );
    if (!timeline) return;
    const since: Record<string, number> = {};
    for (const { pane, ts } of timeline.entries) since[pane] ??= ts;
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
    forgetPanes(this);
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
      const cards = this.cards.all.value;
      if (snapshot && asOf) this.keepCopy("inbox", { snapshot, since, cards, asOf } satisfies Kept);
    }, KEEP_GAP_MS);
  }
}
