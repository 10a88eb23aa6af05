// What every test imports.

import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Bridge, type Options } from "./bridge";
import { Link } from "./link";

export { Bridge, expect };

interface Fixtures {
  /** Starts another bridge, which ends with the test. */
  startBridge: (options?: Options) => Promise<Bridge>;
  /** A bridge with no panes. */
  bridge: Bridge;
  /** A link to `bridge` that can be broken. */
  link: Link;
  /** `gothalo demo`. */
  demo: Bridge;
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  startBridge: async ({}, use) => {
    const started: Bridge[] = [];
    await use(async (options) => {
      const bridge = await Bridge.start(options);
      started.push(bridge);
      return bridge;
    });
    await Promise.all(started.map((bridge) => bridge.close()));
  },
  bridge: async ({ startBridge }, use) => use(await startBridge()),
  link: async ({ bridge }, use) => {
    const link = await Link.to(bridge.url);
    await use(link);
    link.close();
  },
  // biome-ignore lint/correctness/noEmptyPattern: as above.
  demo: async ({}, use) => {
    const demo = await Bridge.demo();
    await use(demo);
    await demo.close();
  },
  // An uncaught error, or something that the Content Security Policy had to stop, fails the test.
  page: async ({ page }, use) => {
    const problems: string[] = [];
    page.on("pageerror", (error) => problems.push(String(error.stack)));
    page.on("console", (line) => line.text().includes("Content Security Policy") && problems.push(line.text()));
    await use(page);
    expect(problems).toEqual([]);
  },
});

/** Fails if axe finds something serious on the page as it stands, in either theme. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    // The legacy mode spares a second page, and differs only for frames.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const found = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    expect(found, `in the ${colorScheme} theme`).toEqual([]);
  }
}

export const button = (page: Page | Locator, name: string) => page.getByRole("button", { name, exact: true });

/** Sends a message from the chat that is open. */
export async function say(page: Page, text: string) {
  await page.getByLabel("Message").fill(text);
  await button(page, "Send").click();
}

/** All that the app keeps for reading offline, as JSON. */
export const offlineCopies = (page: Page) =>
  page.evaluate(async () => {
    const done = <T>(request: IDBRequest<T>) =>
      new Promise<T>((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const store = await done(indexedDB.open("keyval-store"));
    return JSON.stringify(await done(store.transaction("keyval").objectStore("keyval").getAll()));
  });
