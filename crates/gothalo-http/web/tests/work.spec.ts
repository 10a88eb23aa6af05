import { existsSync } from "node:fs";
import { button, expect, expectAccessible, test } from "./harness";

test("a diff is read, expanded and commented on", async ({ page, bridge }) => {
  const lines = Array.from({ length: 30 }, (_, at) => `const line${at + 1} = ${at + 1};\n`).join("");
  bridge.write("shop/a.ts", lines);
  bridge.git("shop", "init", "-b", "main");
  bridge.git("shop", "add", ".");
  bridge.git("shop", "commit", "-m", "Start");
  bridge.git("shop", "checkout", "-b", "topic");
  bridge.write("shop/<b>.md", "<img src=x>\n");
  bridge.git("shop", "add", ".");
  bridge.git("shop", "commit", "-m", "Add a page");
  bridge.write("shop/a.ts", lines.replace("= 15", '= "fifteen"'));
  const { pane_id } = await bridge.scripted("", `${bridge.home}/shop`);
  await bridge.pair(page);
  await page.goto(bridge.link(pane_id, "changes"));

  await expect(page.locator(".patch-line.added .hljs-string")).toHaveText('"fifteen"');
  await button(page, "11 unchanged lines").click();
  await expect(page.locator(".patch-line").first()).toContainText("const line1 = 1;");
  await button(page, "Whole branch").click();
  await expect(page.getByRole("region", { name: "<b>.md" })).toContainText("<img src=x>");
  await expect(page.getByText("Add a page")).toBeVisible();
  await expectAccessible(page);

  await page.getByRole("button", { name: /fifteen/ }).click();
  await page.getByRole("textbox", { name: "Comment" }).fill("Keep it a number.");
  await button(page, "Send").click();
  await expect(page.getByText("Sent to the agent.")).toBeVisible();
  await page.getByRole("link", { name: "Chat" }).click();
  await expect(page.locator(".bubble")).toHaveText(/About line 15 of a\.ts:.*"fifteen".*Keep it a number\./s);
});

test("work starts in a new worktree, is restarted and stopped, and the worktree is removed", async ({
  page,
  bridge,
}) => {
  bridge.write("shop/README.md", "## Status\n");
  bridge.git("shop", "init", "-b", "main");
  bridge.git("shop", "add", ".");
  bridge.git("shop", "commit", "-m", "Start");
  bridge.git("shop", "remote", "add", "origin", "https://example.com/shop.git");
  await bridge.pair(page);
  await page.getByRole("link", { name: "Start an agent" }).click();
  await button(page, "Choose a folder").click();
  await button(page, "shop").click();
  await button(page, "Use shop").click();
  await page.getByLabel("Prompt").fill("edit the status");
  await page.getByLabel("In a new worktree").check();
  await expect(page.getByLabel("Branch")).toHaveValue("edit-the-status");
  await expectAccessible(page);
  await button(page, "Start Claude Code").click();
  await button(page, "Yes").click();
  await expect(page.getByText("I added a line")).toBeVisible();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("edit the status (scripted)");
  const { cwd } = await bridge.agent(({ branch }) => branch === "edit-the-status");

  // A suggestion that prompts the agent is only put in the composer.
  await page.getByRole("button", { name: /PR|pull request/i }).click();
  await expect(page.getByLabel("Message")).toHaveValue(/pull request/i);
  await expect(page.locator(".bubble")).toHaveCount(1);

  const sheet = page.getByRole("dialog").last();
  await button(page, "More").click();
  await button(sheet, "Restart").click();
  await expect(sheet).toContainText("Files stay as they are.");
  await button(sheet, "Restart").click();
  await expect(page.getByText("Restarted, with its conversation.")).toBeVisible();
  await button(page, "More").click();
  await button(sheet, "Stop").click();
  await expect(sheet).toContainText("The agent quits");
  await button(sheet, "Stop").click();
  await expect(page.getByText("No agent in this pane")).toBeVisible();

  await button(page, "More").click();
  await button(sheet, "Remove the worktree").click();
  await expect(sheet.getByLabel(/Delete the branch edit-the-status/)).toBeChecked();
  await button(sheet, "Remove").click();
  await button(page, "Lose them").click();
  await expect(page.getByText("Removed the worktree and edit-the-status")).toBeVisible();
  expect(existsSync(cwd ?? "/")).toBe(false);
  expect(bridge.git("shop", "branch")).toBe("* main\n");
});
