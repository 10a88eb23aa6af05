// This browser's Web Push subscriptions: one for each machine. See workers/push.ts.

import type { Machine } from "./machine";

const scopeOf = (machine: Machine) => new URL(`push/${encodeURIComponent(machine.id)}/`, location.href).href;

async function registrationOf(machine: Machine) {
  const found = await navigator.serviceWorker?.getRegistration(scopeOf(machine));
  return found?.scope === scopeOf(machine) ? found : undefined;
}

export const subscriptionOf = async (machine: Machine) =>
  (await (await registrationOf(machine))?.pushManager?.getSubscription()) ?? undefined;

/** Call it straight from a tap, or Safari does not ask. */
export async function subscribe(machine: Machine) {
  if ((await Notification.requestPermission()) !== "granted") throw new Error("notifications were not allowed");
  const { key } = await machine.get<{ key: string }>("/webpush/key");
  const script = `push.js?${new URLSearchParams({ machine: machine.id, bridge: machine.base })}`;
  const registration = await navigator.serviceWorker.register(script, { scope: scopeOf(machine) });
  const starting = registration.installing ?? registration.waiting;
  while (starting && starting.state !== "activated" && starting.state !== "redundant") {
    await new Promise((resolve) => starting.addEventListener("statechange", resolve, { once: true }));
  }
  // One that was made for an earlier key of the bridge's would stand in the way.
  await (await registration.pushManager.getSubscription())?.unsubscribe();
  const subscription = await registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  await machine.post("/webpush/subscribe", subscription.toJSON()).catch(async (error) => {
    await subscription.unsubscribe();
    throw error;
  });
}

/** Ends it in this browser, after which the push service tells the bridge that the address is dead. */
export async function dropSubscription(machine: Machine) {
  await (await subscriptionOf(machine))?.unsubscribe();
  await (await registrationOf(machine))?.unregister();
}

/** A browser may replace a subscription, and a new pairing is a new device, so the bridge is told at each start. */
export async function renewSubscription(machine: Machine) {
  const subscription = await subscriptionOf(machine);
  if (!subscription) return;
  await machine.post("/webpush/subscribe", subscription.toJSON());
  // No page lies in its scope, so nothing else would look for a newer worker.
  await (await registrationOf(machine))?.update();
}

/** Takes down an agent's notification. An iPhone is sent no dismiss. */
export async function clearNotifications(machine: Machine, pane: string) {
  const shown = (await (await registrationOf(machine))?.getNotifications?.()) ?? [];
  for (const notification of shown) if (notification.data?.agent === pane) notification.close();
}
