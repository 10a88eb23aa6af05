// A link to a bridge that a test can break.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export class Link {
  /** The origin to use in place of the bridge's. */
  url = "";
  /** The first line of each request that got through. */
  readonly requests: string[] = [];
  #up = true;
  #fatal?: string;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer((phone) => this.#carry(phone));

  private constructor(private readonly target: URL) {}

  static async to(url: string): Promise<Link> {
    const link = new Link(new URL(url));
    await once(link.#server.listen(0, "127.0.0.1"), "listening");
    link.url = `http://127.0.0.1:${(link.#server.address() as AddressInfo).port}`;
    return link;
  }

  cut() {
    this.#up = false;
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Lets the next request that begins so through, and goes down in place of its reply. */
  cutAfter(request: string) {
    this.#fatal = request;
  }

  mend() {
    this.#up = true;
  }

  close() {
    this.cut();
    this.#server.close();
  }

  #carry(phone: Socket) {
    if (!this.#up) return void phone.destroy();
    const bridge = connect(Number(this.target.port), this.target.hostname);
    let doomed = false;
    phone.on("data", (bytes) => {
      const line = /^(GET|POST) \S+/.exec(bytes.toString("latin1", 0, 200))?.[0];
      if (line) this.requests.push(line);
      if (this.#fatal && line === this.#fatal) [doomed, this.#fatal] = [true, undefined];
      bridge.write(bytes);
    });
    bridge.on("data", (bytes) => (doomed ? this.cut() : phone.write(bytes)));
    for (const [socket, other] of [
      [phone, bridge],
      [bridge, phone],
    ] as const) {
      this.#sockets.add(socket);
      socket.setNoDelay().on("error", () => other.destroy());
      socket.on("close", () => this.#sockets.delete(socket) && other.end());
    }
  }
}
