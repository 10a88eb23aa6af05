// Messages from when they are sent until the agent's own transcript shows them.

import { signal } from "@preact/signals";
import { ApiError, newKey } from "../api/client";
import type { Entry, Sent } from "../api/types";
import { sentence } from "../ui/toast";
import type { Machine } from "./machine";
import { perPane } from "./per-pane";

export interface Message {
  /** Its idempotency key. It is saved before the first attempt, so not even a reload can make two of it. */
  key: string;
  text: string;
  ts: number;
  /** The conversation that it was sent to, and how long that was. */
  session: string;
  after: number;
  /** `unsure`: no reply came. `refused`: the bridge said no. */
  state: "unsure" | "refused" | Sent["receipt"];
  reason?: string;
  /** The entry that it became. */
  seq?: number;
}

/** For each pane. */
const KEPT = 20;
/** The bridge knows a key for 24 hours, after which trying again could say it twice. */
const KEY_LIFE_MS = 23 * 3_600_000;
/** How long a message that was taken waits for its entry. Many a slash command never gets one. */
const PATIENCE_MS = { message: 30 * 60_000, command: 10_000 };

const outbox = perPane<Message[]>("outbox");
/** The keys of the messages that are on their way. */
export const sending = signal<string[]>([]);

export const wasTaken = ({ state }: Message) => state === "submitted" || state === "delivered";

export function messagesOf(machine: Machine, pane: string, now = Date.now()): Message[] {
  return (outbox.get(machine, pane) ?? []).filter((message) => {
    const patience = PATIENCE_MS[message.text.startsWith("/") ? "command" : "message"];
    return now - message.ts < (wasTaken(message) && !message.seq ? patience : KEY_LIFE_MS);
  });
}

function change(machine: Machine, pane: string, how: (messages: Message[]) => Message[]) {
  const messages = how(messagesOf(machine, pane)).slice(-KEPT);
  outbox.set(machine, pane, messages.length > 0 ? messages : undefined);
}

export function discard(machine: Machine, pane: string, message: Message) {
  change(machine, pane, (messages) => messages.filter(({ key }) => key !== message.key));
}

/** Sends a message, or under its old key one whose outcome is unknown. */
export async function send(
  machine: Machine,
  pane: string,
  { key = newKey(), ts = Date.now(), ...rest }: Pick<Message, "text" | "session" | "after"> & Partial<Message>,
) {
  const message: Message = { ...rest, key, ts, state: "unsure", reason: undefined };
  sending.value = [...sending.value, key];
  change(machine, pane, (messages) => [...messages.filter((other) => other.key !== key), message]);
  const outcome = await machine.post<Sent>("/send", { pane, text: `${message.text}\r` }, { key }).then(
    ({ receipt, reason }): Partial<Message> => ({ state: receipt, reason: reason && sentence(reason) }),
    (error): Partial<Message> => ({
      state: error instanceof ApiError && error.status !== 0 ? "refused" : "unsure",
      reason: sentence(error),
    }),
  );
  // The transcript may have shown it before the reply came.
  change(machine, pane, (messages) => messages.map((it) => (it.key === key && !it.seq ? { ...it, ...outcome } : it)));
  sending.value = sending.value.filter((other) => other !== key);
}

const ink = (text = "") => text.replace(/\s+/g, "");

/** Finds the entry that each message became. */
export function settle(machine: Machine, pane: string, session: string, entries: Entry[]) {
  const before = messagesOf(machine, pane);
  // Some agents have no session until their first message. Any other change of session leaves a message behind.
  const messages = before.filter((it) => it.session === session || !wasTaken(it) || (!it.session && !it.seq));
  const claimed = new Set(messages.map(({ seq }) => seq));
  const said = entries.filter(({ role, kind }) => role === "user" && kind === "message");
  const after = messages.map((message): Message => {
    if (message.seq || message.state === "refused" || (message.session && message.session !== session)) return message;
    const later = said.filter(({ seq }) => seq > message.after && !claimed.has(seq));
    // An agent may store a picture in place of its path, and a very long entry is cut.
    const words = ink(message.text.replace(/^.*\/\.gothalo\/images\/.*$/gm, "")).slice(0, 1000);
    const whole = words === ink(message.text);
    const entry = later.find(({ text }) => (whole ? ink(text) === words : ink(text).includes(words)));
    if (!entry) return message;
    claimed.add(entry.seq);
    return { ...message, session, state: "delivered", reason: undefined, seq: entry.seq };
  });
  if (before.some((message, at) => message !== after[at])) change(machine, pane, () => after);
}
