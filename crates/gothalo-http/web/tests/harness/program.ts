// One run of the `gothalo` binary.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { expect } from "@playwright/test";

export const BINARY = resolve(process.env.GOTHALO_BIN ?? `${import.meta.dirname}/../../../../../target/debug/gothalo`);

export type Env = Record<string, string | undefined>;

/** All that a program learns of this process's environment. */
export const cleanEnv: Env = {
  PATH: "/usr/bin:/bin",
  LANG: "C.UTF-8",
  GOTHALO_WEB_DIR: process.env.GOTHALO_WEB_DIR && resolve(process.env.GOTHALO_WEB_DIR),
};

export class Program {
  output = "";
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown>;

  constructor(args: string[], env: Env) {
    this.#child = spawn(BINARY, args, { env, stdio: ["ignore", "pipe", "pipe"] });
    this.#ended = once(this.#child, "exit");
    for (const stream of [this.#child.stdout, this.#child.stderr]) stream?.on("data", (text) => (this.output += text));
  }

  /** Waits until it has printed a match, and gives the first group. */
  async printed(pattern: RegExp): Promise<string> {
    const settled = () => pattern.test(this.output) || this.#child.exitCode !== null;
    await expect.poll(settled, { intervals: [20], timeout: 90_000 }).toBe(true);
    expect(this.output).toMatch(pattern);
    return pattern.exec(this.output)?.[1] ?? "";
  }

  async stop() {
    this.#child.kill();
    await this.#ended;
  }
}
