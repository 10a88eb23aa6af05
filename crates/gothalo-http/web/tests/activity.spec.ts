import type { Agent, TimelineEntry } from "../src/api/types";
import { lanes } from "../src/screens/activity/spans";
import { expect, expectAccessible, test } from "./harness";

test("the chart, the quota and the alert log show what happened", async ({ page, bridge }) => {
  // The bridge's own reading of the provider is tested in Rust, on a mock.
  const claude = { available: true, five_hour: { utilization: 42.4 }, seven_day: { utilization: 91 } };
  await page.route("**/usage", (route) => route.fulfill({ json: { fetched_at: new Date(), claude } }));
  await bridge.scripted("work");
  const waiting = await bridge.scripted("run");
  await bridge.agent(({ agent_status }) => agent_status === "blocked");
  await bridge.pair(page);
  await page.getByRole("link", { name: "Activity" }).click();

  await expect(page.getByRole("link", { name: /work \(scripted\).*s working/ })).toBeVisible();
  await expect(page.getByRole("meter", { name: "Five hours" })).toHaveAttribute("aria-valuenow", "42");
  const log = page.getByRole("region", { name: "Alert log" });
  await log.getByText("Needed you · not sent").click();
  await expect(log.locator("details[open] li").first()).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("link", { name: /run \(scripted\).*s waiting/ }).click();
  await page.waitForURL(bridge.link(waiting.pane_id));
});

test("time that the bridge did not see is not counted", () => {
  const entries: TimelineEntry[] = [
    { ts: 90, pane: "here", agent: "claude", from: "working", to: "blocked" },
    { ts: 60, pane: "here", agent: "claude", from: "blocked", to: "working", prev_ms: 10 },
    { ts: 50, pane: "here", agent: "claude", from: "working", to: "blocked", prev_ms: 45 },
    { ts: 40, pane: "vanished", agent: "claude", to: "working" },
  ];
  const agents = new Map([["here", { agent_status: "blocked" } as Agent]]);
  expect(lanes(entries, agents, 20, 100).map(({ spans }) => spans)).toEqual([
    [
      { status: "blocked", start: 90, end: 100 },
      { status: "blocked", start: 50, end: 60 },
      { status: "working", start: 20, end: 50 },
    ],
  ]);
});
