import { devices, type Worker } from "@playwright/test";
import { button, expect, expectAccessible, test } from "./harness";
import { pushService } from "./harness/push";

/** What the push worker shows, as `body [buttons]`. */
const shown = (worker: Worker) =>
  worker.evaluate<string[]>(`registration.getNotifications()
    .then((all) => all.map((it) => it.body + " [" + it.actions.map(({ title }) => title) + "]"))`);

/** Taps a notification, or one of its buttons. Only a real tap may focus a window, so that part is refused. */
const tap = (worker: Worker, body: string, action = "") =>
  worker.evaluate(`registration.getNotifications().then((all) => new Promise((done) => {
    const notification = all.find((it) => it.body.includes(${JSON.stringify(body)}));
    const event = new NotificationEvent("notificationclick", { notification, action: "${action}" });
    event.waitUntil = (work) => work.then(() => done(), () => done());
    dispatchEvent(event);
  }))`);

test("one tap turns alerts on, a notification's button answers, and a tap opens the agent", async ({
  page,
  startBridge,
}) => {
  const bridge = await startBridge({ config: { push: { web_push_origins: [await pushService(page)] } } });
  await bridge.pair(page);
  await page.getByRole("link", { name: "Settings" }).click();
  const started = page.context().waitForEvent("serviceworker", (it) => it.url().includes("push.js"));
  await page.getByLabel("Alerts on this device").click();
  const worker = await started;
  await button(page, "Send a test alert").click();
  await expect(page.getByText("The push service took it.")).toBeVisible();
  await expect.poll(() => shown(worker)).toHaveLength(1);

  const running = await bridge.scripted("run");
  await expect
    .poll(() => shown(worker))
    .toContainEqual(expect.stringMatching(/^npm test -- login.*\[Allow,Decline\]$/s));
  await tap(worker, "npm test", "allow");
  await expect.poll(() => bridge.screen(running.pane_id)).toContain("Both tests pass.");

  const asking = await bridge.scripted("ask");
  await expect.poll(() => shown(worker)).toContainEqual(expect.stringContaining("comments be kept"));
  await tap(worker, "comments be kept");
  await page.waitForURL(bridge.link(asking.pane_id));
  await expect(page.getByRole("button", { name: /SQLite/ })).toBeEnabled();
});

test("the rules are saved for this device", async ({ page, bridge }) => {
  const pane = await bridge.shell();
  await bridge.pair(page);
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByLabel("When an agent finishes").uncheck();
  await page.getByLabel("Hide the details").check();
  await page.getByLabel("Remind me once").selectOption("After 15m");
  await page.getByLabel("Snooze").selectOption("For 1h");
  await page.getByLabel("Quiet hours").check();
  await page.getByLabel("Quiet until").fill("06:30");
  await expectAccessible(page);
  await page.getByRole("button", { name: /Muted workspaces/ }).click();
  await page.getByRole("dialog").getByRole("checkbox").check();

  const [device] = (await bridge.call<{ devices: { id: string }[] }>("/admin/devices")).devices;
  await expect
    .poll(() => bridge.call(`/alerts/rules?device=${device?.id}`))
    .toEqual({
      kinds: ["blocked", "needs_input"],
      private: true,
      remind_after_s: 900,
      snooze_until: expect.any(Number),
      quiet_hours: { from: "22:00", to: "06:30", time_zone: expect.any(String) },
      muted_workspaces: [pane.split(":")[0]],
    });
});

test.describe("on an iPhone", () => {
  test.use({ userAgent: devices["iPhone 15"].userAgent });

  test("the app says how to get alerts from a tab, and without HTTPS", async ({ page, bridge }) => {
    await page.addInitScript(() => Object.defineProperty(navigator, "maxTouchPoints", { value: 5 }));
    await bridge.pair(page);
    await page.getByRole("link", { name: "Settings" }).click();
    await expect(page.getByText("Add to Home Screen")).toBeVisible();
    await expect(page.getByLabel("Alerts on this device")).toBeDisabled();

    // Loopback counts as secure, so the page is told what it would find at another address.
    await page.addInitScript(() => {
      Object.defineProperty(window, "isSecureContext", { value: false });
      Reflect.deleteProperty(Navigator.prototype, "serviceWorker");
    });
    await page.reload();
    await expect(page.getByText("gothalo serve --tailscale")).toBeVisible();
  });
});
