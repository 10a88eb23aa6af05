import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import { button, expect, expectAccessible, offlineCopies, say, test } from "./harness";

const heard = (transcript: string, text: string) =>
  readFileSync(transcript, "utf8").split(`"content":"${text}"`).length - 1;
const controlled = (page: Page) => page.waitForFunction(() => navigator.serviceWorker.controller);

test("a link that drops in mid-send gives one message, even across a reload", async ({ page, bridge, link }) => {
  const { transcript } = await bridge.chat(page, "", link.url);
  const sends = () => link.requests.filter((request) => request === "POST /send").length;
  await controlled(page);
  link.cutAfter("POST /send");
  await say(page, "first");
  await expect(page.getByText(/is out of reach/)).toBeVisible();
  link.mend();
  await expect.poll(sends).toBe(2);
  await expect(page.locator(".said")).toHaveText(/^first\s*Delivered$/);
  await expect(page.getByText("I am only a script.")).toBeVisible();

  // This one is cut off before it leaves, and the page that was trying it is gone.
  const keys = new Set<string | undefined>();
  page.on("request", (request) => request.url().endsWith("/send") && keys.add(request.headers()["idempotency-key"]));
  await page.route("**/send", (route) => route.abort());
  await say(page, "second");
  await expect(page.getByText("Sending…")).toBeVisible();
  await expect.poll(() => keys.size).toBe(1);
  await page.reload();
  await page.unroute("**/send");
  await expect(page.getByText("It may not have arrived.")).toBeVisible();
  await button(page, "Try again").click();
  await expect(page.locator(".said")).toHaveText([/^first/, /^second\s*Delivered$/]);
  await expect(page.getByText("I am only a script.")).toHaveCount(2);
  expect([heard(transcript, "first"), heard(transcript, "second")]).toEqual([1, 1]);
  expect([...keys]).toEqual([expect.any(String)]);
});

test("offline, the app opens with its last inbox and chat, and answers nothing", async ({ page, bridge, link }) => {
  await bridge.chat(page, "run", link.url);
  await expect(button(page, "Yes")).toBeEnabled();
  await controlled(page);
  await expect.poll(() => offlineCopies(page)).toContain("tool_call");
  await expect.poll(() => offlineCopies(page)).toContain("Do you want to proceed?");
  link.cut();
  await expect(button(page, "Yes")).toBeDisabled();
  await page.reload();
  await expect(page.getByText(/is out of reach · as of \d/)).toBeVisible();
  await expect(page.locator("summary")).toContainText("npm test -- login");
  await expect(button(page, "Yes")).toBeDisabled();
  await button(page, "Back").click();
  await expect(page.locator(".row pre")).toContainText("npm test -- login");
  await expect(button(page, "Allow")).toBeDisabled();
  await expectAccessible(page);

  // With the page's timers stopped, only the wake itself can bring the link back.
  await page.clock.install();
  await page.reload();
  await expect(page.getByText(/is out of reach/)).toBeVisible();
  await page.clock.pauseAt(Date.now() + 60_000);
  link.mend();
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await expect(page.locator(".link-notice")).toBeHidden();
  await page.clock.resume();
  await button(page, "Allow").click();
  await bridge.agent(({ agent_status }) => agent_status !== "blocked");
});

test("a new build replaces the one that is open, and the one that is kept", async ({ page, bridge }) => {
  await bridge.pair(page);
  await controlled(page);
  const next = join(bridge.home, "next");
  cpSync("dist", next, { recursive: true });
  const style = /assets\/main-\w+\.css/.exec(bridge.read("next/index.html"))?.[0] ?? "";
  renameSync(join(next, style), join(next, "assets/main-NEXT.css"));
  writeFileSync(join(next, "assets/main-NEXT.css"), "h1 { order: 7 }", { flag: "a" });
  for (const name of ["next/index.html", "next/sw.js"]) {
    bridge.write(
      name,
      bridge
        .read(name)
        .replace(style, "assets/main-NEXT.css")
        .replaceAll(/"[0-9a-f]{12}"/g, '"next"'),
    );
  }
  await bridge.stop();
  await bridge.resume({ GOTHALO_WEB_DIR: next });
  await expect(page.locator("h1")).toHaveCSS("order", "7");
  // The page is loaded anew only once the new worker has taken over.
  expect(await page.evaluate(() => caches.keys())).toEqual([expect.stringMatching(/ next$/)]);
  await bridge.stop();
  await page.reload();
  await expect(page.locator("h1")).toHaveCSS("order", "7");
});

test("the first load, up to a chat, is under 100 KiB gzipped and all from the bridge", async ({ page, bridge }) => {
  const fetched = new Set<string>();
  page.context().on("request", (request) => fetched.add(request.url().split("#")[0] ?? ""));
  await bridge.chat(page);
  await controlled(page);
  expect([...fetched].filter((url) => !url.startsWith(`${bridge.url}/`))).toEqual([]);
  const files = [...fetched].filter((url) => /\/$|\.\w+$/.test(new URL(url).pathname));
  expect(files.filter((url) => /main-/.test(url))).toHaveLength(2);
  let bytes = 0;
  for (const url of files) bytes += gzipSync(await (await fetch(url)).arrayBuffer()).length;
  console.log(`The first load is ${(bytes / 1024).toFixed(1)} KiB.`);
  expect(bytes).toBeLessThan(100 * 1024);

  const { icons } = await (await fetch(`${bridge.url}/manifest.webmanifest`)).json();
  const touch = await page.locator("link[rel=apple-touch-icon]").getAttribute("href");
  for (const src of [touch, ...icons.map((icon: { src: string }) => icon.src)]) {
    expect((await fetch(`${bridge.url}/${src}`)).headers.get("Content-Type")).toBe("image/png");
  }
});
