// Keeps the app's own files, so that it opens at once and without a link. It never holds an API reply.

declare const self: ServiceWorkerGlobalScope;
/** A digest of the whole app, so that a new build is a new worker. */
declare const VERSION: string;
/** The files without which nothing shows. The rest are kept when they are first used. */
declare const FIRST_LOAD: string[];

/** How long a start waits for the bridge before it uses the kept page. */
const PATIENCE_MS = 1500;
const home = self.registration.scope;
const prefix = `gothalo ${home} `;
const kept = () => caches.open(prefix + VERSION);

self.addEventListener("install", (event) => {
  event.waitUntil(
    kept()
      .then((cache) => cache.addAll([home, ...FIRST_LOAD]))
      .then(() => self.skipWaiting()),
  );
});

self.addEventListener("activate", (event) => {
  event.waitUntil(dropOlderBuilds().then(() => self.clients.claim()));
});

self.addEventListener("fetch", (event) => {
  const url = new URL(event.request.url);
  const address = url.origin + url.pathname;
  if (event.request.method !== "GET") return;
  if (address === home) event.respondWith(page(event.request));
  else if (address.startsWith(`${home}assets/`) || address.startsWith(`${home}icons/`)) {
    event.respondWith(asset(event.request));
  }
});

async function dropOlderBuilds() {
  const older = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== prefix + VERSION);
  await Promise.all(older.map((name) => caches.delete(name)));
}

/** The bridge's page comes first, since it names the current build and carries the current CSP. */
async function page(request: Request): Promise<Response> {
  const fresh = fetch(request);
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fresh, late]).catch(() => undefined);
  // A proxy answers 502 for a bridge that is down, and may redirect to a sign-in page.
  if (response && response.status < 500) return response;
  return (await (await kept()).match(home, { ignoreVary: true })) ?? fresh;
}

async function asset(request: Request): Promise<Response> {
  const cache = await kept();
  const held = await cache.match(request, { ignoreVary: true });
  if (held) return held;
  const response = await fetch(request);
  if (response.ok) void cache.put(request, response.clone());
  return response;
}

export {};
