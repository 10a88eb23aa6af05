// What one machine's agents ask or last said, fetched as it is needed.

import { signal } from "@preact/signals";
import { ApiError, type Client } from "../api/client";
import type { Agent, Card } from "../api/types";
import { backOff } from "../api/wake";

/** Requests at once. A browser has six connections to a host, and an answer must not wait for one. */
const AT_ONCE = 3;
const ATTEMPTS = 5;

export class Cards {
  readonly all = signal<Record<string, Card>>({});
  /** The state that each pane's card was last asked for at. */
  readonly #asked = new Map<string, string>();
  readonly #queue = new Map<string, number>();
  #running = 0;

  constructor(private readonly client: Client) {}

  /** Its card, unless that shows an earlier state. */
  of(agent: Agent): Card | undefined {
    const card = this.all.value[agent.pane_id];
    return card && (card.state_change_seq ?? 0) >= agent.state_change_seq ? card : undefined;
  }

  /** Fetches its card once for each state. */
  want({ pane_id, state_change_seq, last_activity_ts }: Agent) {
    // An agent's last words may reach its transcript after its status has changed.
    const state = `${state_change_seq} ${last_activity_ts}`;
    if (this.#asked.get(pane_id) === state) return;
    this.#asked.set(pane_id, state);
    this.fetch(pane_id);
  }

  fetch(pane: string, attempt = 0) {
    this.#queue.set(pane, attempt);
    if (this.#running < AT_ONCE) void this.#work();
  }

  put(card: Card) {
    const held = this.all.peek();
    if ((held[card.pane_id]?.state_change_seq ?? 0) > (card.state_change_seq ?? 0)) return;
    this.all.value = { ...held, [card.pane_id]: card };
  }

  /** Drops the cards of agents that have gone, and lets those that never came be asked for again. */
  renew(agents: Map<string, Agent>) {
    for (const pane of this.#asked.keys()) {
      const agent = agents.get(pane);
      if (!agent || !this.of(agent)) this.#asked.delete(pane);
    }
    this.all.value = Object.fromEntries(Object.entries(this.all.peek()).filter(([pane]) => agents.has(pane)));
  }

  async #work() {
    this.#running++;
    for (const [pane, attempt] of this.#queue) {
      this.#queue.delete(pane);
      try {
        this.put(await this.client.get<Card>("/agent-state", { pane }));
      } catch (error) {
        const passing = error instanceof ApiError && (error.status === 0 || error.status >= 429);
        if (passing && attempt < ATTEMPTS) void backOff(attempt + 1).then(() => this.fetch(pane, attempt + 1));
      }
    }
    this.#running--;
  }
}
