// A push service on loopback, in place of the browser maker's. It decrypts what the bridge posts (RFC 8291),
// and hands it to the browser's own service worker.

import { createDecipheriv, createECDH, hkdfSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { Page } from "@playwright/test";

export async function pushService(page: Page) {
  const pair = createECDH("prime256v1");
  const [ours, auth] = [pair.generateKeys(), randomBytes(16)];
  const decrypt = (body: Buffer) => {
    const [salt, theirs, sealed] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
    const info = Buffer.concat([Buffer.from("WebPush: info\0"), ours, theirs]);
    const secret = Buffer.from(hkdfSync("sha256", pair.computeSecret(theirs), auth, info, 32));
    const derive = (what: string, size: number) =>
      Buffer.from(hkdfSync("sha256", secret, salt, `Content-Encoding: ${what}\0`, size));
    const cipher = createDecipheriv("aes-128-gcm", derive("aes128gcm", 16), derive("nonce", 12));
    cipher.setAuthTag(sealed.subarray(-16));
    const padded = Buffer.concat([cipher.update(sealed.subarray(0, -16)), cipher.final()]);
    return padded.subarray(0, padded.lastIndexOf(2)).toString();
  };

  const browser = await page.context().newCDPSession(page);
  let worker = { registrationId: "", origin: "" };
  browser.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
    for (const { registrationId, scopeURL } of registrations) {
      if (scopeURL.includes("/push/")) worker = { registrationId, origin: new URL(scopeURL).origin };
    }
  });
  await browser.send("ServiceWorker.enable");
  const server = createServer(async (request, reply) => {
    const data = decrypt(await buffer(request));
    await browser.send("ServiceWorker.deliverPushMessage", { ...worker, data }).catch(() => undefined);
    reply.writeHead(201).end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  await page.context().grantPermissions(["notifications"]);
  const keys = { p256dh: ours.toString("base64url"), auth: auth.toString("base64url") };
  await page.addInitScript(
    (json) => {
      const made = { toJSON: () => json, unsubscribe: async () => sessionStorage.removeItem("subscribed") };
      const subscription = made as unknown as PushSubscription;
      PushManager.prototype.getSubscription = async () => (sessionStorage.subscribed ? subscription : null);
      PushManager.prototype.subscribe = async (options) => {
        const key = String(options?.applicationServerKey);
        if (!options?.userVisibleOnly || !/^B[\w-]{86}$/.test(key)) throw new Error("not a P-256 key in base64url");
        sessionStorage.subscribed = true;
        return subscription;
      };
    },
    { endpoint: `${origin}/phone`, keys },
  );
  return origin;
}
