// Shows one machine's alerts. Each bridge signs with a key of its own and a registration holds one subscription,
// so this worker is registered once for each machine, whose address is in its query. It holds no bearer.

import { paths } from "../paths";
import { revealed } from "../revealed";

declare const self: ServiceWorkerGlobalScope;

interface Push {
  type: "alert" | "dismiss";
  server_id: string;
  agent: string;
  tag: string;
  title?: string;
  body?: string;
  question?: string;
  detail?: string;
  receipt?: string;
  actions?: ("allow" | "decline")[];
  token?: string;
}

const LABELS = { allow: "Allow", decline: "Decline" };
/** A notification cuts a longer command off, and nobody should allow what they cannot read. */
const READABLE = { characters: 160, lines: 3 };
/** The pane that a test alert names. */
const TEST_AGENT = "test-agent";
const query = new URLSearchParams(self.location.search);
const home = new URL(".", self.location.href).href;

self.addEventListener("install", () => void self.skipWaiting());

self.addEventListener("push", (event) => {
  const push: Push | undefined = event.data?.json();
  if (push) event.waitUntil(push.type === "dismiss" ? dismiss(push) : alert(push));
});

self.addEventListener("notificationclick", (event) => {
  const push: Push = event.notification.data;
  event.notification.close();
  event.waitUntil(event.action ? answer(push, event.action) : open(push));
});

function post(route: string, body: object): Promise<Response> {
  return fetch(new URL(route, query.get("bridge") ?? home), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    redirect: "error",
    signal: AbortSignal.timeout(15_000),
  });
}

function show(push: Push, body: string, actions: Push["actions"] = []): Promise<void> {
  // The DOM types lack the options that only some platforms have.
  const options: NotificationOptions & { renotify: boolean; actions: object[] } = {
    body: revealed(body),
    tag: push.tag,
    renotify: Boolean(push.tag),
    icon: `${home}icons/icon-192.png`,
    data: push,
    actions: actions.map((action) => ({ action, title: LABELS[action] })),
  };
  return self.registration.showNotification(push.title ?? "gothalo", options);
}

async function alert(push: Push) {
  const { detail = "" } = push;
  const readable = detail.length <= READABLE.characters && detail.split("\n").length <= READABLE.lines;
  const actions = push.actions?.filter((action) => action !== "allow" || readable);
  await show(push, detail ? [detail, push.question].filter(Boolean).join("\n") : (push.body ?? ""), actions);
  // The receipt only improves the log, and the bridge may be out of reach while the push service is not.
  if (push.receipt) await post("alerts/receipt", { receipt: push.receipt }).catch(() => undefined);
}

async function dismiss(push: Push) {
  for (const shown of await self.registration.getNotifications({ tag: push.tag })) shown.close();
}

async function answer(push: Push, action: string) {
  const verdict: { applied: boolean; reason?: string } = await post("alerts/answer", { token: push.token, action })
    .then((reply) => (reply.ok ? reply.json() : { applied: false, reason: "this alert is out of date" }))
    .catch(() => ({ applied: false, reason: "the machine could not be reached" }));
  if (!verdict.applied) await show(push, `Not answered: ${verdict.reason}. Tap to open the agent.`);
}

async function open(push: Push) {
  const path =
    push.agent && push.agent !== TEST_AGENT
      ? paths.agent(query.get("machine") ?? push.server_id, push.agent)
      : paths.inbox;
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const app = windows.find((client) => client.url.startsWith(home));
  if (!app) return void (await self.clients.openWindow(home + path));
  app.postMessage({ open: path });
  await app.focus();
}
