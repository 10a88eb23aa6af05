// The moments at which a link that was dead may work again, and one that looks alive may be dead.

const listeners = new Set<() => void>();
const wake = () => {
  for (const listener of [...listeners]) listener();
};

addEventListener("online", wake);
addEventListener("pageshow", (event) => event.persisted && wake());
document.addEventListener("visibilitychange", () => !document.hidden && wake());

// Wi-Fi to mobile data raises no `online`. This event also fires for each new speed estimate, hence the comparison.
const { connection } = navigator as { connection?: EventTarget & { type?: string } };
let network = connection?.type;
connection?.addEventListener("change", () => {
  if (network !== connection.type) wake();
  network = connection.type;
});

/** Calls back when the app returns to the screen or the network changes. Gives the way to stop. */
export function onWake(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Waits before the next attempt: longer each time, and not at all after a wake. */
export function backOff(attempt: number): Promise<void> {
  const ms = Math.min(250 * 2 ** attempt, 8000) * (0.75 + Math.random() / 2);
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      stop();
      resolve();
    };
    const timer = setTimeout(done, ms);
    const stop = onWake(done);
  });
}
