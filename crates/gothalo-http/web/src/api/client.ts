// Requests to one bridge. This is the only code that sends a bearer.

import { Socket, type SocketHandlers } from "./socket";
import { backOff } from "./wake";

export type Query = Record<string, string | number | boolean | undefined>;

export interface WriteOptions {
  query?: Query;
  /** Pass the same key again to repeat a write whose outcome is unknown. */
  key?: string;
  /** For each attempt. */
  timeoutMs?: number;
  /** No attempt starts later than this. */
  retryMs?: number;
}

const READ_MS = 20_000;
const WRITE_MS = 20_000;
/** How long a write is tried for. After that the person may not want it any more. */
const RETRY_MS = 45_000;

/** A refusal, in the bridge's words. `status` is 0 when it was not reached, and a write may or may not have acted. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** An idempotency key. `crypto.randomUUID` would need HTTPS. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export class Client {
  readonly #bearer?: string;

  /** `base` ends in a slash, and may have a path when the bridge is behind a proxy. */
  constructor(
    readonly base: string,
    bearer?: string,
  ) {
    this.#bearer = bearer;
  }

  get<T>(route: string, query?: Query): Promise<T> {
    return this.#fetch(this.#url(route, query), READ_MS, {});
  }

  /** Sends JSON, or a file's bytes. It acts once, however often a bad link makes it try. */
  async post<T>(route: string, body: object = {}, options: WriteOptions = {}): Promise<T> {
    const { query, key = newKey(), timeoutMs = WRITE_MS, retryMs = RETRY_MS } = options;
    const raw = body instanceof Blob;
    const init = {
      method: "POST",
      body: raw ? body : JSON.stringify(body),
      headers: { "Idempotency-Key": key, "Content-Type": raw ? "application/octet-stream" : "application/json" },
    };
    const deadline = Date.now() + retryMs;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#fetch<T>(this.#url(route, query), timeoutMs, init);
      } catch (error) {
        // Keys belong to a bearer, so a request without one cannot be repeated safely.
        if (!this.#bearer || !(error instanceof ApiError) || error.status !== 0) throw error;
        await backOff(attempt);
        if (Date.now() > deadline) throw error;
      }
    }
  }

  /** Opens a socket that redials until it is closed. `query` is asked at each dial. */
  socket(route: string, query: () => Query, handlers: SocketHandlers): Socket {
    return new Socket(() => {
      const url = this.#url(route, { ...query(), token: this.#bearer });
      url.protocol = url.protocol.replace("http", "ws");
      return url;
    }, handlers);
  }

  #url(route: string, query: Query = {}): URL {
    const url = new URL(this.base);
    url.pathname += route.slice(1);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    return url;
  }

  async #fetch<T>(url: URL, timeoutMs: number, init: RequestInit): Promise<T> {
    const headers = new Headers(init.headers);
    if (this.#bearer) headers.set("Authorization", `Bearer ${this.#bearer}`);
    const unreachable = () => {
      throw new ApiError(0, `Cannot reach ${url.host}.`);
    };
    const signal = AbortSignal.timeout(timeoutMs);
    // A redirect could take the request to another origin.
    const reply = await fetch(url, { ...init, headers, signal, redirect: "error", cache: "no-store" }).catch(
      unreachable,
    );
    const text = (await reply.text().catch(unreachable)).trim();
    const type = reply.headers.get("Content-Type") ?? "";
    if (reply.ok) return text ? JSON.parse(text) : (undefined as T);
    if (type.startsWith("application/json")) throw new ApiError(reply.status, JSON.parse(text).error ?? text);
    if (text && type.startsWith("text/plain")) throw new ApiError(reply.status, text);
    // The bridge words its own errors, so this one is a proxy's.
    if (reply.status >= 502) unreachable();
    throw new ApiError(reply.status, `${url.host} answered ${reply.status}.`);
  }
}
