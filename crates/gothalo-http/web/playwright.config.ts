// The tests drive the real binary, which `cargo build` must have made, in the Chromium on PATH.

import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const find = "command -v chromium || command -v chromium-browser || command -v google-chrome";
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", find], { encoding: "utf8" }).trim();
/** These need real agents, so they run inside the rig: `npm run test:rig`. */
const real = "claude.spec.ts";

export default defineConfig({
  testDir: "tests",
  ...(process.env.GOTHALO_IN_RIG ? { testMatch: real } : { testIgnore: real }),
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 390, height: 844 },
    isMobile: true,
    hasTouch: true,
    locale: "en-GB",
    reducedMotion: "reduce",
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath, args: ["--disable-gpu", "--disable-quic"] },
  },
});
