// Real Claude Code against the rig's scripted model. A `[word]` in a message picks what the model does.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { button, expect, say, test } from "./harness";

const project = join(homedir(), "demo");
const toldTheModel = () => readFileSync(join(homedir(), "../../requests.jsonl"), "utf8");

test("Claude Code is trusted, allowed, refused, asked and shown a picture", async ({ page, bridge }) => {
  const pane_id = await bridge.shell(project);
  const start = { name: "real", kind: "claude", pane_id, args: ["--permission-mode", "default"] };
  await expect(() => bridge.herdr("agent.start", start)).toPass();
  await bridge.pair(page);
  const question = page.getByRole("region", { name: "Question" });

  await test.step("the folder", async () => {
    await page.getByRole("link", { name: "Answer" }).click();
    await question.getByRole("button", { name: /I trust this folder/ }).click();
    await expect(page.getByRole("button", { name: /Asks first/ })).toBeVisible();
  });

  await test.step("a command, from the inbox", async () => {
    await say(page, "Make the marker [shell]");
    await expect(page.locator(".said")).toHaveText(/Make the marker \[shell\]\s*Delivered/);
    await button(page, "Back").click();
    await expect(page.locator(".row pre")).toContainText("touch marker.txt");
    expect(existsSync(join(project, "marker.txt"))).toBe(false);
    await button(page, "Allow").click();
    await expect.poll(() => existsSync(join(project, "marker.txt"))).toBe(true);
    await page.goto(bridge.link(pane_id));
    await expect(page.getByText("The shell step is over.")).toBeVisible();
  });

  await test.step("an edit, refused with a reason", async () => {
    await say(page, "Change the greeting [edit]");
    await expect(question.locator(".added")).toContainText("Hello, {name}!");
    await button(question, "No, and say why").click();
    await question.getByRole("textbox").fill("Keep the plus sign");
    await button(question, "Decline with this").click();
    await expect(page.locator("summary", { hasText: "Failed" })).toBeVisible();
    await expect.poll(() => toldTheModel().includes("Keep the plus sign")).toBe(true);
    expect(readFileSync(join(project, "greet.py"), "utf8")).toContain('"Hello " + name');
  });

  await test.step("a question in three parts", async () => {
    await bridge.agent(({ agent_status }) => agent_status === "idle" || agent_status === "done");
    await say(page, "Ask me [several]");
    await expect(question).toContainText("Question 1 of 3");
    await question.getByRole("button", { name: /PostgreSQL/ }).click();
    await question.getByRole("checkbox", { name: /Lint/ }).click();
    await question.getByRole("checkbox", { name: /Type check/ }).click();
    await button(question, "Next").click();
    await expect(question).toContainText("Which licence");
    await button(question, "Type something else").click();
    await question.getByRole("textbox").fill("Zlib");
    await button(question, "Next").click();
    await expect(question.locator("pre")).toHaveText(/PostgreSQL.*Lint, Type check.*Zlib/s);
    await button(question, "Submit answers").click();
    await expect(page.getByText("Thanks for all the answers.")).toBeVisible();
    expect(toldTheModel()).toContain("Zlib");
  });

  await test.step("a picture", async () => {
    await page.locator("input[type=file]").setInputFiles("public/icons/icon-192.png");
    await expect(button(page, "Remove icon-192.png")).toBeVisible();
    await say(page, "Look at this");
    await expect(page.locator(".said", { hasText: "Look at this" })).toHaveText(/Delivered$/);
    await expect.poll(() => toldTheModel().includes("image/png")).toBe(true);
    await expect(page.getByText("Understood.")).toBeVisible();
  });

  await test.step("a message that is long enough to be folded as a paste", async () => {
    const list = "A list:\n\n1\n2\n3\n4\n5\n6";
    await say(page, list);
    await expect(page.locator(".said", { hasText: "A list" })).toHaveText(`${list} Delivered`);
  });

  await test.step("an interrupt", async () => {
    await say(page, "Take your time [slow]");
    await expect.poll(() => bridge.screen(pane_id)).toContain("Let me think about that.");
    await button(page, "Interrupt").click();
    await expect(page.getByText("Interrupted", { exact: true })).toBeVisible();
  });

  await test.step("a plan, sent back", async () => {
    await page.getByRole("button", { name: /Asks first/ }).click();
    await page.getByRole("button", { name: /Accepts edits/ }).click();
    await expect(page.getByRole("button", { name: /Plan mode/ })).toBeVisible();
    await say(page, "Plan some tests [plan]");
    await expect(question.locator("pre")).toContainText("Cover the empty name");
    await button(question, "Tell Claude what to change").click();
    await question.getByRole("textbox").fill("Cover long names too");
    await button(question, "Send").click();
    await expect.poll(() => toldTheModel().includes("Cover long names too")).toBe(true);
  });
});
