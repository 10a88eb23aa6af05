// A real bridge and host in a throw-away home.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { expect, type Page } from "@playwright/test";
import type { Agent, Snapshot } from "../../src/api/types";
import { type AgentView, paths } from "../../src/paths";
import { BINARY, cleanEnv, type Env, Program } from "./program";

export interface Options {
  /** Added to the environment of the bridge and its panes. */
  env?: Env;
  /** Its config.json. */
  config?: object;
}

export class Bridge {
  /** Its origin, without a slash. */
  url = "";
  /** Its `server_id`. */
  id = "";
  #token = "";
  #serve?: Program;

  private constructor(
    readonly home: string,
    private readonly env: Env,
    /** The host, or the demo that holds it. */
    private readonly host: Program,
  ) {}

  /** A bridge with no panes. Its `claude` is the demo's script, except in the rig, where it is the real one. */
  static async start({ env: extra, config = {} }: Options = {}): Promise<Bridge> {
    const home = realpathSync(mkdtempSync("/tmp/gothalo-web-"));
    const scripted = { ...cleanEnv, HOME: home, PATH: `${home}/.bin:${cleanEnv.PATH}`, SHELL: "/bin/sh", PS1: "$ " };
    const env = {
      ...(process.env.GOTHALO_IN_RIG ? process.env : { ...scripted, CLAUDE_CONFIG_DIR: `${home}/.claude` }),
      GOTHALO_DIR: `${home}/.gothalo`,
      HERDR_SOCK: `${home}/.host.sock`,
      ...extra,
    };
    const bridge = new Bridge(home, env, new Program(["host", "--socket", env.HERDR_SOCK], env));
    bridge.write(".bin/claude", `#!/bin/sh\n"${BINARY}" demo-agent "$@"\nexit\n`, 0o700);
    bridge.write(".gothalo/config.json", JSON.stringify(config));
    await bridge.host.printed(/listening on/);
    await bridge.resume();
    return bridge;
  }

  /** `gothalo demo`, with its agents in code/shop, code/shop-search, code/blog and code/blog-typos. */
  static async demo(): Promise<Bridge> {
    const demo = new Program(["demo"], cleanEnv);
    const url = await demo.printed(/^(http:\S+)\/#pair=/m);
    const home = await demo.printed(/Its files are in (\S+),/);
    const bridge = new Bridge(home, { HERDR_SOCK: `${home}/.host.sock` }, demo);
    await bridge.#meet(url);
    return bridge;
  }

  /** Stops the bridge. Its panes go on. */
  async stop() {
    await this.#serve?.stop();
  }

  /** Starts it again on the same port, with these variables added. */
  async resume(env: Env = {}) {
    const addr = this.url ? new URL(this.url).host : "127.0.0.1:0";
    this.#serve = new Program(["serve", "--addr", addr], { ...this.env, ...env });
    await this.#meet(await this.#serve.printed(/listening on (http:\S+)\n/));
  }

  async close() {
    await this.stop();
    await this.host.stop();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  async #meet(url: string) {
    this.url = url;
    const config = JSON.parse(this.read(".gothalo/config.json"));
    [this.#token, this.id] = [config.admin_token, config.server_id];
    await expect(() => this.snapshot()).toPass({ intervals: [20] });
  }

  /** Calls a route with the admin token: a GET, or a POST if there is a body. */
  async call<T>(route: string, body?: object): Promise<T> {
    const headers = { Authorization: `Bearer ${this.#token}` };
    const reply = await fetch(this.url + route, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    if (!reply.ok) throw new Error(`${route}: ${reply.status} ${await reply.text()}`);
    return reply.json();
  }

  /** Calls the host, past the bridge. */
  async herdr<T>(method: string, params: object = {}): Promise<T> {
    const socket = connect(this.env.HERDR_SOCK ?? "");
    socket.write(`${JSON.stringify({ id: "test", method, params })}\n`);
    const [line] = await once(createInterface(socket), "line");
    socket.destroy();
    const { result, error } = JSON.parse(line);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async snapshot(): Promise<Snapshot> {
    return (await this.call<{ result: { snapshot: Snapshot } }>("/snapshot")).result.snapshot;
  }

  async code(terms: object = {}): Promise<string> {
    return (await this.call<{ code: string }>("/admin/pairing", terms)).code;
  }

  /** Pairs the page through a link, and leaves it in the inbox. */
  async pair(page: Page, { origin = this.url, ...terms }: { origin?: string; read_only?: boolean } = {}) {
    await page.goto(`${origin}/#pair=${await this.code(terms)}`);
    await page.getByRole("navigation", { name: "Screens" }).waitFor();
  }

  /** Pairs the page, and opens the chat of a new scripted agent. */
  async chat(page: Page, message = "", origin = this.url) {
    const [agent] = await Promise.all([this.scripted(message), this.pair(page, { origin })]);
    await page.goto(`${origin}/${paths.agent(this.id, agent.pane_id)}`);
    await page.getByText("No model is behind it.").waitFor();
    return agent;
  }

  /** The address of one view of a pane. */
  link(pane: string, view?: AgentView): string {
    return `${this.url}/${paths.agent(this.id, pane, view)}`;
  }

  /** Opens a shell in a new workspace, types the command if there is one, and gives the pane's id. */
  async shell(cwd = this.home, command?: string): Promise<string> {
    const made = await this.herdr<{ root_pane: { pane_id: string } }>("workspace.create", { cwd });
    const { pane_id } = made.root_pane;
    if (command) await this.herdr("pane.send_input", { pane_id, text: command, keys: ["enter"] });
    return pane_id;
  }

  /** Starts a scripted agent. A message that begins `run`, `edit`, `ask` or `form` blocks it, and `work` busies it. */
  async scripted(message = "", cwd = this.home): Promise<Agent & { transcript: string }> {
    const pane = await this.shell(cwd, message ? `claude '${message}'` : "claude");
    type Reporting = Agent & { agent_session?: { value: string } };
    const agent: Reporting = await this.agent((it: Reporting) => it.pane_id === pane && Boolean(it.agent_session));
    return { ...agent, transcript: join(this.home, `.claude/projects/demo/${agent.agent_session?.value}.jsonl`) };
  }

  /** Waits for an agent that passes the test. */
  async agent(test: (agent: Agent) => unknown): Promise<Agent> {
    let found: Agent | undefined;
    const look = async () => (found = (await this.snapshot()).agents.find(test));
    await expect.poll(look, { intervals: [50], message: `an agent for which ${test}` }).toBeDefined();
    return found as Agent;
  }

  async screen(pane_id: string): Promise<string> {
    return (await this.herdr<{ read: { text: string } }>("pane.read", { pane_id, source: "visible" })).read.text;
  }

  /** Writes a file under the home, and gives its path. */
  write(name: string, text: string, mode = 0o600): string {
    const path = join(this.home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
    return path;
  }

  read(name: string): string {
    return readFileSync(join(this.home, name), "utf8");
  }

  /** Runs git in a directory of the home. */
  git(directory: string, ...args: string[]): string {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    const options = { cwd: join(this.home, directory), env: { ...cleanEnv, HOME: this.home } };
    return execFileSync("git", [...identity, ...args], { ...options, encoding: "utf8", stdio: "pipe" });
  }
}
