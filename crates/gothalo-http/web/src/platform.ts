// Fitting in with the browser: the service worker, new builds, and the phone's keyboard.

import { effect } from "@preact/signals";
import { go, route } from "./router";
import { machines } from "./state/machines";
import { sending } from "./state/outbox";
import { ownBase } from "./state/pairing";

/** How long a reload waits for the new build to be kept, on a slow link. */
const TAKEOVER_MS = 15_000;
const ignore = () => undefined;
const assetsIn = (html: string) => String(html.match(/assets\/main-\w+\.\w+/g) ?? "");

export function settleIn() {
  // There is none without HTTPS, and the app then only needs the bridge to start.
  const worker = navigator.serviceWorker?.register("sw.js").catch(ignore);
  navigator.serviceWorker?.addEventListener("message", ({ data }) => data?.open && go(data.open));
  navigator.serviceWorker?.startMessages();
  followBuilds(async () => {
    const registration = await worker;
    if (registration) await renew(registration);
  });
  avoidKeyboard();
}

/** A reload while the new worker takes over can leave Chromium with the old one, and so with the old build. */
async function renew(registration: ServiceWorkerRegistration) {
  await registration.update();
  const next = registration.installing ?? registration.waiting;
  if (!next) return;
  await new Promise<void>((resolve) => {
    next.addEventListener("statechange", () => ["activated", "redundant"].includes(next.state) && resolve());
    setTimeout(resolve, TAKEOVER_MS);
  });
}

/** A home-screen app may never be loaded again, so it looks for a new build whenever its bridge comes back. */
function followBuilds(updateWorker: () => Promise<unknown>) {
  const running = assetsIn(document.head.innerHTML);
  const look = async () => {
    const served = assetsIn(await (await fetch(ownBase, { cache: "no-cache", redirect: "error" })).text());
    // On a slow link a reload may get the kept page, and must not then go round for ever.
    if (!served || served === running || sessionStorage.getItem("gothalo.build") === served) return;
    await updateWorker().catch(ignore);
    const reload = () => {
      sessionStorage.setItem("gothalo.build", served);
      location.reload();
    };
    const busy = document.querySelector("dialog[open], input:focus, textarea:focus, [aria-busy=true]");
    if (route.value.screen === "inbox" && !busy && sending.value.length === 0) reload();
    else addEventListener("hashchange", reload);
  };
  effect(() => {
    if (machines.value.find(({ base }) => base === ownBase)?.live.value) look().catch(ignore);
  });
}

/** Safari lays its keyboard over the page and scrolls the page away, where Chrome makes the page shorter. */
function avoidKeyboard() {
  const view = visualViewport;
  view?.addEventListener("resize", () => {
    const root = document.documentElement;
    const covered = view.scale > 1.01 ? 0 : Math.max(0, Math.round(root.clientHeight - view.height));
    root.style.setProperty("--keyboard", `${covered}px`);
    root.style.setProperty("--safe-bottom", covered > 0 ? "0px" : null);
    if (covered > 0) scrollTo(0, 0);
  });
}
