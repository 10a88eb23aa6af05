import type { Page } from "@playwright/test";
import QRCode from "qrcode";
import { type Bridge, button, expect, expectAccessible, offlineCopies, test } from "./harness";

const devices = async (bridge: Bridge) => (await bridge.call<{ devices: { id: string }[] }>("/admin/devices")).devices;
const inbox = (page: Page) => page.getByRole("heading", { name: "Inbox" });

test("a spent link says so, a typed code pairs, and signing out revokes the device", async ({ page, bridge }) => {
  await page.goto(`${bridge.url}/#pair=00000000`);
  await expect(page.getByRole("alert")).toContainText("wrong, used or over five minutes old");
  expect(page.url()).not.toContain("00000000");
  await expectAccessible(page);
  const code = (await bridge.code()).toUpperCase();
  await page.getByLabel("Code").fill(` ${code.slice(0, 4)}-${code.slice(4)} `);
  await button(page, "Pair").click();
  await expect(inbox(page)).toBeVisible();
  await page.goto(`${bridge.url}/#pair=${code}`);
  await expect(page.getByText("Already paired")).toBeVisible();
  expect(await devices(bridge)).toHaveLength(1);

  await page.getByRole("link", { name: "Settings" }).click();
  await button(page, "Sign out").click();
  await button(page.getByRole("dialog"), "Sign out").click();
  await expect(page.getByRole("heading", { name: "Pair with your computer" })).toBeVisible();
  expect(await devices(bridge)).toEqual([]);
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("bearer");
});

test("a code is scanned by the camera, and a revoked device keeps nothing", async ({ page, bridge }) => {
  await bridge.scripted("run");
  const picture = await QRCode.toDataURL(`${bridge.url}/#pair=${await bridge.code()}`, { width: 400 });
  // A camera that looks at that picture.
  await page.addInitScript((src) => {
    navigator.mediaDevices.getUserMedia = async () => {
      const image = Object.assign(new Image(), { src });
      const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
      setInterval(() => canvas.getContext("2d")?.drawImage(image, 120, 40), 100);
      return canvas.captureStream();
    };
  }, picture);
  await page.goto(bridge.url);
  await button(page, "Scan the code").click();
  await expect(page.getByText("npm test -- login")).toBeVisible();
  await expect.poll(() => offlineCopies(page)).toContain("npm test");

  await bridge.call("/admin/devices/revoke", (await devices(bridge))[0]);
  await expect(page.getByText("has signed this device out")).toBeVisible();
  await expect(page.getByRole("listitem")).toHaveCount(0);
  await expect.poll(() => offlineCopies(page)).toBe("[]");
  await page.getByRole("link", { name: "Pair again" }).click();
  await expect(page.getByLabel("Address")).toHaveValue(`${bridge.url}/`);
});

test("two machines are merged, and each bearer goes only to its own", async ({ page, bridge, startBridge }) => {
  const other = await startBridge({ env: { GOTHALO_SERVER_NAME: "Attic" } });
  await Promise.all([bridge.scripted("ask"), other.scripted("run")]);
  const sentTo = new Map<string, Set<string>>();
  const note = (url: string, bearer?: string | null) => {
    if (bearer) sentTo.set(bearer, (sentTo.get(bearer) ?? new Set<string>()).add(new URL(url).host));
  };
  page.on("request", (request) => note(request.url(), request.headers().authorization?.slice("Bearer ".length)));
  page.on("websocket", (socket) => note(socket.url(), new URL(socket.url()).searchParams.get("token")));
  await bridge.pair(page);
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByRole("link", { name: "Add a machine" }).click();
  await page.getByLabel("Code").fill(`${other.url}/#pair=${await other.code()}`);
  await button(page, "Pair").click();
  await expect(page.getByRole("alert")).toContainText(`GOTHALO_ALLOWED_ORIGINS=${bridge.url}`);

  await other.stop();
  await other.resume({ GOTHALO_ALLOWED_ORIGINS: bridge.url });
  await page.evaluate(() => Object.defineProperty(navigator, "mediaDevices", { value: undefined }));
  await button(page, "Scan the code").click();
  const buffer = await QRCode.toBuffer(JSON.stringify({ url: other.url, code: await other.code() }), { width: 1500 });
  await page.locator("input[type=file]").setInputFiles({ name: "photo.png", mimeType: "image/png", buffer });

  await expect(page.getByRole("list", { name: "Needs you" }).getByRole("listitem")).toHaveCount(2);
  await button(page.getByRole("listitem").filter({ hasText: "Attic" }), "Allow").click();
  await other.agent(({ agent_status }) => agent_status !== "blocked");
  await bridge.agent(({ agent_status }) => agent_status === "blocked");
  for (const screen of ["Activity", "Settings"]) {
    await page.getByRole("link", { name: screen }).click();
    await expect(page.getByRole("heading", { name: screen, level: 1 })).toBeVisible();
    await expect(button(page, "Attic")).toHaveAttribute("aria-pressed", "false");
    await button(page, "Attic").click();
    await expect(button(page, "Attic")).toHaveAttribute("aria-pressed", "true");
  }
  expect([...sentTo.values()].map((hosts) => [...hosts])).toEqual(
    [bridge, other].map(({ url }) => [new URL(url).host]),
  );
});

test("a read-only device sees the question and cannot answer", async ({ page, bridge }) => {
  await bridge.scripted("run");
  await bridge.pair(page, { read_only: true });
  await page.getByRole("link", { name: /Do you want to proceed/ }).click();
  await expect(page.getByText("This device may only look.")).toBeVisible();
  await expect(button(page, "Yes")).toBeDisabled();
  await expect(page.getByLabel("Message")).toHaveCount(0);
});
