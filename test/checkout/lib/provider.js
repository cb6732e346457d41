// What the pretend providers share: a server on loopback, a payment page, and notices.

import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const escaped = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** An answer that a handler throws. */
export class Refusal extends Error {
  constructor(status, code) {
    super(code);
    Object.assign(this, { status, code });
  }
}

export function demand(condition, code, status = 400) {
  if (!condition) throw new Refusal(status, code);
}

export function paymentPage(title, price, isOpen) {
  const body = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1"><title>Pretend payment</title>
<main style="font: 1rem/1.5 system-ui; max-width: 26rem; margin: 10vh auto; padding: 0 1.5rem 1.5rem; border: 3px dashed #888; border-radius: 1rem">
<h1>Pretend payment</h1><p>This page stands in for a payment provider's. No money changes hands.</p><p>${escaped(title)}</p>
${isOpen ? `<form method="post"><button style="padding: 0.75rem; font: inherit">Pretend to pay ${price}</button></form>` : "<p>This page is closed.</p>"}</main>`;
  return { headers: { "content-type": "text/html; charset=utf-8" }, body };
}

/** A subclass has handle(request, url, body), and post(notice), which resolves to the answer. */
export class PretendProvider {
  /** With this off, notices only collect, for a test to post as it likes. */
  postsByItself = false;
  notices = [];
  #server = createServer(async (request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    await once(request, "end").catch(() => {});
    const answer = await this.handle(request, new URL(request.url, this.url), Buffer.concat(chunks).toString());
    response.writeHead(answer.status ?? 200, answer.headers).end(answer.body);
  });

  async start(port = 0) {
    await once(this.#server.listen(port, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  stop() {
    this.postsByItself = false;
    this.#server.close();
    this.#server.closeAllConnections();
  }

  notify(notice) {
    this.notices.push(notice);
    this.#insist(notice);
    return notice;
  }

  async #insist(notice) {
    while (this.postsByItself && (await this.post(notice).catch(() => 0)) !== 200) await sleep(1000);
  }
}
