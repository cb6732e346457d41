// The real checkout, as a process of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";

export async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

export class Checkout {
  log = [];
  #child;

  /** Takes a port, and has the pretend providers send their notices there. */
  static async before(...providers) {
    const checkout = new Checkout();
    const address = `127.0.0.1:${await freePort()}`;
    checkout.url = `http://${address}`;
    checkout.template = `${checkout.url}/pay/{sale_id}/{order_id}/{pay_token}?return_to={return_to}`;
    checkout.settings = Object.assign({ CHECKOUT_LISTEN: address, ALIPAY_NOTIFY_URL: `${checkout.url}/notices/alipay` }, ...providers.map(({ settings }) => settings));
    for (const provider of providers) provider.noticeUrl = `${checkout.url}/notices/stripe`;
    return checkout;
  }

  /** The settings are kept for the next start. It gets no others, so it can reach nothing but the test's own servers. */
  start(settings) {
    this.#child = spawn(process.execPath, ["deploy/checkout/main.js"], { env: Object.assign(this.settings, settings), stdio: ["ignore", "ignore", "pipe"] });
    return new Promise((resolve, reject) => {
      this.#child.on("close", (status) => reject(new Error(`status ${status}: ${this.log.at(-1)}`)));
      createInterface({ input: this.#child.stderr }).on("line", (line) => {
        console.error(line);
        this.log.push(line);
        if (line.includes("listening on")) resolve(this);
      });
    });
  }

  async kill() {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
  }

  hasLogged = (pattern) => this.log.some((line) => pattern.test(line));
}
