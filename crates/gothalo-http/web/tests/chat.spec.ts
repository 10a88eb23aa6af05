import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { button, expect, expectAccessible, say, test } from "./harness";

/** Adds what the model said to a transcript. */
function append(transcript: string, ...texts: string[]) {
  const line = (text: string) => JSON.stringify({ type: "assistant", message: { content: [{ type: "text", text }] } });
  appendFileSync(transcript, texts.map((text) => `${line(text)}\n`).join(""));
}

test("the demo's chats show thinking, diffs, results and a subagent", async ({ page, demo }) => {
  await demo.pair(page);
  await page.getByRole("link", { name: /Fix the login redirect/ }).click();
  const question = page.getByRole("region", { name: "Question" });
  await expect(question.locator("pre")).toContainText("npm test -- login");
  await expect(page.locator(".diff .added").last()).toContainText("toLowerCase()");
  await expect(button(question, "Yes")).toBeEnabled();
  await expectAccessible(page);
  await button(question, "Yes").click();
  await expect(page.locator(".markdown .hljs-string").first()).toHaveText('"/basket"');
  await page.locator("summary", { hasText: "npm test" }).click();
  await expect(page.getByText("2 passed")).toBeVisible();
  await expect(page.getByText("where it gets lost")).toBeHidden();
  await page.getByText("Thinking").click();
  await expect(page.getByText("where it gets lost")).toBeVisible();
  await expectAccessible(page);

  await button(page, "Back").click();
  await page.getByRole("link", { name: /Make search faster/ }).click();
  await button(page, "1 subagent running").click();
  await page
    .getByRole("dialog")
    .getByRole("link", { name: /Profile the search/ })
    .click();
  await expect(page.getByText("pretending to measure")).toBeVisible();
  await page.getByRole("button", { name: /^Subagent/ }).click();
  await button(page, "Interrupt").click();
  await expect(page.getByText("Stopped at your word.")).toBeVisible();
});

test("a form takes a choice, boxes with text, and a review", async ({ page, bridge }) => {
  await bridge.chat(page, "form");
  const question = page.getByRole("region", { name: "Question" });
  await expect(question).toContainText("Question 1 of 2");
  await question.getByRole("button", { name: /PostgreSQL/ }).click();
  await question.getByRole("checkbox", { name: /Replies/ }).click();
  await question.getByRole("checkbox", { name: /Moderation/ }).click();
  await button(question, "Type something else").click();
  await question.getByRole("textbox").fill("Votes");
  // The keyboard comes up.
  await page.setViewportSize({ width: 390, height: 420 });
  await expect(button(question, "Next")).toBeInViewport();
  await page.setViewportSize({ width: 390, height: 844 });
  await expectAccessible(page);
  await button(question, "Next").click();
  await expect(question.locator("pre")).toContainText("Replies, Moderation, Votes");
  await button(question, "Submit answers").click();
  await expect(page.getByText("A real agent would build that now.")).toBeVisible();

  await say(page, "ask");
  await button(question, "Cancel").click();
  await expect(page.getByText("Stopped at your word.")).toBeVisible();
});

test("for OpenCode, whose service submits at the first box, text is sent alone", async ({ page, bridge }) => {
  await page.route("**/agent-state*", async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), agent_kind: "opencode" } });
  });
  const { pane_id, state_change_seq } = await bridge
    .scripted("form")
    .then(() => bridge.agent((it) => !it.attention_rank));
  await bridge.call("/answer", { pane: pane_id, prompt_id: `p${state_change_seq}`, option: 1 });
  await bridge.pair(page);
  await page.goto(bridge.link(pane_id));
  await page.getByRole("checkbox", { name: /Replies/ }).click();
  await button(page, "Type something else").click();
  await page.getByRole("textbox").fill("Votes");
  await expect(page.getByRole("checkbox", { name: /Replies/ })).not.toBeChecked();
  await button(page, "Next").click();
  await expect(page.locator(".prompt pre")).toHaveText(/Features: +Votes$/);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("the composer keeps a draft, offers commands, changes the mode and uploads", async ({ page, bridge }) => {
  bridge.write(".claude/commands/ship.md", "---\ndescription: Ship it\n---\n");
  const { transcript } = await bridge.chat(page);
  await page.getByLabel("Message").fill("/sh");
  await page.getByRole("button", { name: /\/ship Ship it/ }).click();
  await expect(page.getByLabel("Message")).toHaveValue("/ship ");
  await page.getByRole("button", { name: /Asks first/ }).click();
  await expect(page.getByRole("button", { name: /Accepts edits/ })).toBeVisible();

  const picture = readFileSync("public/icons/icon-192.png");
  await page.locator("input[type=file]").setInputFiles([
    { name: "shot.png", mimeType: "image/png", buffer: picture },
    { name: "notes.pdf", mimeType: "application/pdf", buffer: Buffer.from("not a PDF") },
  ]);
  await expect(page.getByText("Could not attach notes.pdf.")).toBeVisible();
  await page.getByLabel("Message").fill("Look at\nthis");
  await page.reload();
  await expect(page.getByLabel("Message")).toHaveValue("Look at\nthis");
  await expect(button(page, "Remove shot.png")).toBeVisible();
  await button(page, "Send").click();

  await expect(page.locator(".said")).toHaveText(/^Look at\sthis.*\.png\s*Delivered$/);
  const images = join(bridge.home, ".gothalo/images");
  const saved = join(images, readdirSync(images)[0] ?? "");
  expect(readFileSync(saved)).toEqual(picture);
  expect(readFileSync(transcript, "utf8")).toContain(JSON.stringify(`Look at\nthis\n${saved}`));
  await expect(page.getByLabel("Message")).toHaveValue("");
});

test("a message is never drawn twice as its entry takes its place", async ({ page, bridge }) => {
  await bridge.chat(page);
  const counts = await page.evaluateHandle(() => {
    const seen = new Set<number>();
    const count = () => {
      seen.add(document.querySelectorAll(".said").length);
      requestAnimationFrame(count);
    };
    count();
    return seen;
  });
  await say(page, "once");
  await expect(page.getByText("Delivered")).toBeVisible();
  await expect.poll(() => counts.evaluate((seen) => [...seen])).toEqual([0, 1]);
});

test("a message that is refused says why, and goes back to the draft", async ({ page, bridge }) => {
  const { pane_id } = await bridge.chat(page);
  await bridge.call("/send", { pane: pane_id, text: "typed at the desk" });
  await say(page, "from the phone");
  await expect(page.getByText(/Not sent\. .*unsent draft/)).toBeVisible();
  await button(page, "Edit").click();
  await expect(page.getByLabel("Message")).toHaveValue("from the phone");
  await expect(page.locator(".said")).toHaveCount(0);
});

test("older pages load on scroll, and neither they nor new entries move what is being read", async ({
  page,
  bridge,
}) => {
  const { transcript, pane_id } = await bridge.scripted();
  append(transcript, ...Array.from({ length: 400 }, (_, at) => `Line ${at}.`));
  await bridge.pair(page);
  await page.goto(bridge.link(pane_id));
  const line = (at: number) => page.getByText(`Line ${at}.`, { exact: true });
  await expect(line(399)).toBeInViewport();
  await expect(line(249)).toHaveCount(0);

  const top = await line(255).evaluate((element) => {
    element.scrollIntoView();
    return element.getBoundingClientRect().y;
  });
  await expect(line(100)).toHaveCount(1);
  append(transcript, "Line 400.");
  await expect(line(400)).toHaveCount(1);
  expect(Math.abs(((await line(255).boundingBox())?.y ?? 0) - top)).toBeLessThan(2);
  await line(100).scrollIntoViewIfNeeded();
  await expect(page.locator(".markdown")).toHaveCount(401);

  await button(page, "Go to the end").click();
  append(transcript, "Line 401.");
  await expect(line(401)).toBeInViewport();
});

test("hostile Markdown stays inert", async ({ page, bridge, link }) => {
  // Anything that the page fetched from the other origin would pass through `link`.
  const away = link.url;
  const { transcript } = await bridge.chat(page);
  const html = [
    "<script>document.title = 'run'</script>",
    `<img src="${away}/tag" onerror="document.title = 'run'">`,
    `text <pre><iframe src="${away}/frame"></iframe> <style>body { display: none }</style>`,
    `<form action="${away}"><button class="button primary">Allow</button></form>`,
  ];
  append(
    transcript,
    ...html,
    `![secret](${away}/image) ![x](x" onerror="alert(1))`,
    "[script](javascript:alert(1)) [coded](&#106;avascript:alert(1)) [data](data:text/html,x) [inside](#/settings)",
    '```js" onclick="alert(1)\n</code><b>bold</b>\n```\n\n```html\n<b onclick="x">bold</b>\n```',
    `${">".repeat(9000)} deep`,
    "| a | b |\n|--|--:|\n| **1** | 2 |\n\n- [x] done\n\nThe end.",
  );
  const chat = page.getByRole("region", { name: "Conversation" });
  await expect(chat.getByText("The end.")).toBeVisible();
  await expect(chat.locator(".hljs-name").first()).toBeAttached();
  for (const text of html) await expect(chat).toContainText(text);
  await expect(chat.locator("td strong")).toHaveText("1");
  await expect(chat.locator("script, img, iframe, style, form, button, input, b, [onclick], [onerror]")).toHaveCount(0);
  const links = await chat.locator("a[href]").evaluateAll((all) => all.map((it) => it.outerHTML));
  expect(links).toContain(`<a href="${away}/image" target="_blank" rel="noreferrer">Image: secret</a>`);
  expect(links.filter((it) => !it.startsWith(`<a href="${away}`))).toEqual([]);
  await expect(page).not.toHaveTitle("run");
  expect(link.requests).toEqual([]);
});

test("an agent that gothalo cannot read shows its screen, and is answered in the terminal", async ({
  page,
  bridge,
}) => {
  const pane_id = await bridge.shell(bridge.home, "echo Thinking about $((6*7))");
  const report = (state: string) =>
    bridge.herdr("pane.report_agent", { pane_id, source: "test", agent: "other", state });
  await report("idle");
  await bridge.pair(page);
  await page.goto(bridge.link(pane_id));
  await expect(page.locator(".follow pre")).toContainText("Thinking about 42");
  await say(page, "echo $((6*8))");
  await expect(page.locator(".follow pre")).toContainText("48");
  await report("blocked");
  await page.getByRole("link", { name: "Answer in the terminal" }).click();
  await expect(page.locator(".xterm-rows")).toContainText("48");
});
