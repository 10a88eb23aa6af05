// Draws the home-screen icons from public/icons/icon.svg: `npx tsx icons.ts`. Phones round the corners themselves.

import { readFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import config from "./playwright.config";

const square = readFileSync("public/icons/icon.svg", "utf8").replace(/ rx="\d+"/, "");
const browser = await chromium.launch(config.use?.launchOptions);
for (const size of [180, 192, 512]) {
  const page = await browser.newPage({ viewport: { width: size, height: size } });
  await page.setContent(`<style>body { margin: 0 } svg { display: block }</style>${square}`);
  await page.screenshot({ path: `public/icons/icon-${size}.png` });
}
await browser.close();
