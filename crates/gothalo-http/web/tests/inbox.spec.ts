import type { Page } from "@playwright/test";
import { button, expect, expectAccessible, test } from "./harness";

const row = (page: Page, text: string) => page.getByRole("listitem").filter({ hasText: text });

test("the demo's agents are listed, searched, allowed, and marked until they are seen", async ({ page, demo }) => {
  await demo.pair(page);
  const login = row(page, "Fix the login redirect");
  await expect(login).toContainText("Do you want to proceed?");
  await expect(login).toContainText("fix/login");
  await expect(login.locator("pre")).toContainText("npm test -- login");
  await expect(row(page, "Make search faster")).toContainText("1 subagent");
  await expect(row(page, "Add comments").getByRole("link", { name: "Answer" })).toBeVisible();
  await expect(page.locator(".heading").first()).toHaveText("Needs you 2");
  await expectAccessible(page);

  await page.getByLabel("Search").fill("SHOP npm");
  await expect(page.getByRole("listitem")).toHaveCount(1);
  await button(login, "Allow").click();
  await page.getByLabel("Search").fill("");
  await expect(login).toContainText("Both tests pass.");
  await expect(login.getByText("New", { exact: true })).toBeVisible();
  await login.getByRole("link").click();
  await expect(page.getByText("Both tests pass.")).toBeVisible();
  await button(page, "Back").click();
  await expect(login).toBeVisible();
  await expect(login.getByText("New", { exact: true })).toBeHidden();
});

test("a row keeps its place and its prompt under a finger", async ({ page, bridge }) => {
  await bridge.pair(page);
  await expect(page.getByText("gothalo run claude")).toBeVisible();
  bridge.write("README.md", "## Status\n");
  const { pane_id } = await bridge.scripted("run");
  const allow = button(page, "Allow");
  await expect(allow).toBeEnabled();
  await allow.hover();
  const place = await page.locator(".row").boundingBox();
  await page.mouse.down();

  // At the desk, the command is declined and an edit takes its place.
  const hold = setInterval(() => page.dispatchEvent("body", "pointerdown").catch(() => undefined), 1000);
  await bridge.call("/send", { pane: pane_id, key: "esc" });
  await bridge.agent(({ agent_status }) => agent_status !== "blocked");
  await bridge.call("/send", { pane: pane_id, text: "edit\r" });
  await bridge.scripted("ask");
  await expect(page.locator(".badge")).toHaveText("2");
  clearInterval(hold);
  await expect(page.locator(".row pre")).toContainText("npm test");
  expect(await page.locator(".row").boundingBox()).toEqual(place);
  await page.mouse.up();

  await expect(page.getByText("Not answered. Stale prompt")).toBeVisible();
  await expect(page.locator(".row pre")).toContainText("A scripted agent was here.");
  await button(page, "Decline").click();
  await expect(row(page, "Stopped at your word.")).toBeVisible();
  expect(bridge.read("README.md")).toBe("## Status\n");
});

test("300 agents are drawn as they are scrolled to, in the bridge's order", async ({ page, bridge }) => {
  // Starting 300 panes would take most of this suite's time, so the bridge's snapshot of one is multiplied.
  await bridge.scripted();
  const real = await bridge.snapshot();
  const agents = Array.from({ length: 300 }, (_, at) => ({
    ...real.agents[0],
    pane_id: `w1:p${at}`,
    name: `Task ${at}`,
    agent_status: at % 3 ? "unknown" : "working",
    attention_rank: at % 3 ? 4 : 2,
    recency_rank: 299 - at,
  }));
  const snapshot = { result: { snapshot: { ...real, agents, panes: agents } } };
  await page.routeWebSocket(/\/events/, (socket) => socket.send(JSON.stringify({ type: "snapshot", snapshot })));
  await bridge.pair(page);
  const titles = page.locator(".row b");
  await expect(titles).toHaveCount(40);
  await page.getByLabel("Search").fill("task 298");
  await expect(titles).toHaveText(["Task 298"]);
  await page.getByLabel("Search").fill("");
  await expect(async () => {
    await titles.last().scrollIntoViewIfNeeded();
    expect(await titles.count()).toBe(300);
  }).toPass({ intervals: [50] });
  const ranked = [2, 4].flatMap((rank) => agents.filter(({ attention_rank }) => attention_rank === rank).reverse());
  expect(await titles.allTextContents()).toEqual(ranked.map(({ name }) => name));
  await titles.nth(250).click();
  await button(page, "Back").click();
  await expect(titles.nth(250)).toBeInViewport();
});

test("a command that is too long for a row cannot be allowed from it", async ({ page, bridge }) => {
  const detail = `${"echo step\n".repeat(60)}rm -rf \u202edliub`;
  await page.route("**/agent-state*", async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), detail } });
  });
  await bridge.scripted("run");
  await bridge.pair(page);
  await expect(button(page, "Decline")).toBeEnabled();
  await expect(button(page, "Allow")).toHaveCount(0);
  await page.getByRole("link", { name: "Read it all" }).click();
  await expect(page.getByText("Scroll for the answers")).toBeVisible();
  await expect(button(page, "Yes")).not.toBeInViewport();
  await button(page, "Yes").scrollIntoViewIfNeeded();
  await expect(page.getByText("Scroll for the answers")).toBeHidden();
  await expect(page.locator(".prompt pre")).toContainText("rm -rf <U+202e>dliub");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
