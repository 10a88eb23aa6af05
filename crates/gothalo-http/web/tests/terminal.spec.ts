import type { Page } from "@playwright/test";
import { type Bridge, button, expect, expectAccessible, test } from "./harness";

async function open(page: Page, bridge: Bridge, command?: string) {
  const pane = await bridge.shell(bridge.home, command);
  await bridge.pair(page);
  await page.goto(bridge.link(pane, "terminal"));
  await expect(page.getByText("Watching at 120×40")).toBeVisible();
  return pane;
}

const key = (page: Page, name: string) => button(page, name).click();

test("keys, the key row and a paste reach the program, and its output stays text", async ({ page, bridge }) => {
  await open(page, bridge, `stty raw -echo; printf '\\033[?1000;1004;1006h<b>%s</b>\\r\\n' ready; cat -vT`);
  const screen = page.locator(".xterm-rows");
  await expect(screen).toContainText("<b>ready</b>");
  await page.locator(".xterm-screen").click({ position: { x: 40, y: 40 } });
  await page.keyboard.type("hi");
  for (const name of ["Tab", "Up", "Left", "Ctrl"]) await key(page, name);
  await page.keyboard.type("cc");
  await key(page, "Esc");
  await expect(screen).toContainText("hi^I^[[A^[[D^Cc^[");
  // The program asked for clicks and changes of focus, and must get neither.
  await expect(screen).not.toContainText(/\^\[\[[<IO]/);
  await key(page, "Paste");
  await page.getByLabel("Text to paste").fill("pasted");
  await page.getByRole("dialog").getByRole("button", { name: "Paste" }).click();
  await expect(screen).toContainText("^Cc^[pasted");
  await expectAccessible(page);
});

test("the pane keeps its size until it is fitted, and then gets it back", async ({ page, bridge }) => {
  await open(page, bridge, "while :; do stty size >next; mv next size; sleep 0.1; done");
  const hasSize = (size: string) => expect(() => expect(bridge.read("size").trim()).toBe(size)).toPass();
  await key(page, "Show every column");
  const width = async () => (await page.locator(".xterm-screen").boundingBox())?.width;
  await expect.poll(width).toBeLessThan(390);
  await hasSize("40 120");

  await key(page, "Fit to my screen");
  const fitted = page.getByText(/Resized to \d\d×/);
  const [cols, rows] = (await fitted.innerText()).match(/\d+/g) ?? [];
  await hasSize(`${rows} ${cols}`);
  expect(await width()).toBeLessThan(390);
  await key(page, "Fit to my screen");
  await hasSize("40 120");
});

test("what is typed while the link is down is never sent", async ({ page, bridge }) => {
  const pane = await open(page, bridge);
  await page.locator(".term-view").click();
  await bridge.stop();
  await expect(page.getByRole("button", { name: "Enter" })).toBeDisabled();
  await page.keyboard.type("lost");
  await expect(page.getByText("That was not typed.")).toBeVisible();
  await bridge.resume();
  await expect(page.getByRole("button", { name: "Enter" })).toBeEnabled();
  await page.keyboard.type("echo $((6*7))\n");
  await expect(page.locator(".xterm-rows")).toContainText("42");
  expect(await bridge.screen(pane)).not.toContain("lost");
});
