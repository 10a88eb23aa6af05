// Photographs every screen of `gothalo demo`, at three widths and in both themes: `npx tsx screenshots.ts DIRECTORY`.

import { chromium } from "@playwright/test";
import config from "./playwright.config";
import { Bridge } from "./tests/harness/bridge";

const out = process.argv[2] ?? "test-results";
const SIZES = [
  { width: 360, height: 740 },
  { width: 1280, height: 800 },
  { width: 390, height: 844 },
];

const demo = await Bridge.demo();
const browser = await chromium.launch(config.use?.launchOptions);
try {
  const page = await browser.newPage({ deviceScaleFactor: 2, reducedMotion: "reduce", locale: "en-GB" });
  const shoot = async (name: string, ready: string) => {
    await page.locator(ready).last().waitFor({ state: "attached" });
    for (const size of SIZES) {
      await page.setViewportSize(size);
      await page.waitForFunction(() => !document.querySelector(".row button:disabled, .options:disabled"));
      for (const colorScheme of ["dark", "light"] as const) {
        await page.emulateMedia({ colorScheme });
        const scale = size.width > 900 ? "css" : "device";
        await page.screenshot({ path: `${out}/${name}-${size.width}-${colorScheme}.png`, scale });
      }
    }
  };
  const tap = (name: string | RegExp) => page.getByRole("button", { name }).last().click();
  const paneIn = async (folder: string) => (await demo.agent(({ cwd }) => cwd?.endsWith(`/${folder}`))).pane_id;
  const shop = await paneIn("shop");

  await page.goto(demo.url);
  await shoot("pair", ".pair");
  await demo.pair(page);
  await shoot("inbox", ".row-said");
  await page.goto(demo.link(shop));
  await shoot("prompt", ".option");
  await page.goto(demo.link(shop, "terminal"));
  await shoot("terminal", ".xterm-rows :text('proceed')");
  await page.goto(demo.link(shop, "changes"));
  await shoot("changes", ".patch .hljs-keyword");
  await page.goto(demo.link(shop));
  await tap(/^Yes/);
  await page.getByText("Both tests pass").waitFor();
  await page.getByLabel("Message").fill("Thank you");
  await tap("Send");
  await shoot("chat", ":text('I am only a script')");
  await page.getByLabel("Message").fill("/c");
  await shoot("commands", ".commands");
  await tap("More");
  await shoot("menu", "dialog");
  await page.goto(demo.link(await paneIn("blog")));
  await tap(/SQLite/);
  await page.getByRole("checkbox").first().click();
  await shoot("form", ".box");
  await page.goto(demo.link(await paneIn("shop-search")));
  await shoot("working", ".to-subagent");
  await page.goto(`${demo.url}/#/new`);
  await tap(/^shop$/);
  await shoot("new", ".switch");
  await page.goto(`${demo.url}/#/activity`);
  await shoot("activity", ".lane");
  await page.goto(`${demo.url}/#/settings`);
  await page.getByLabel("Quiet hours").check();
  await shoot("settings", "[type=time]");
  await page.goto(`${demo.url}/#/`);
  await page.context().setOffline(true);
  await shoot("offline", ".link-notice");
} finally {
  await browser.close();
  await demo.close();
}
