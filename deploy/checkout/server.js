// The two addresses: a buyer's pay link, and where a provider sends its notices.

import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Forgery, log, messageOf } from "./common.js";

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { Provider } from "./types.js" */
/** @typedef {{status: number, body?: string, headers?: Record<string, string>}} Answer */
/** @typedef {Provider & ReturnType<typeof import("./pages.js").openPages>} Till */

const MAX_NOTICE_BYTES = 262_144;

/** How long a request waits for its page: before the buyer is told of the queue, and afterwards. */
const FIRST_WAIT_MS = 2000;
const LATER_WAIT_MS = 20_000;

const WORDS = {
  en: {
    waiting: "Many people are paying right now. Your order is kept while you wait, and the payment page will open by itself.",
    closed: "This order is not waiting for payment.",
    failed: "The payment page could not be opened. Nothing was charged. Please try again.",
    back: "Back to the shop",
  },
  zh: {
    waiting: "当前付款人数较多。等待期间订单会为您保留，付款页面将自动打开。",
    closed: "此订单无需付款，或已不能付款。",
    failed: "无法打开付款页面，未产生任何扣款，请重试。",
    back: "返回商店",
  },
};

/** @type {(location: string) => Answer} */
const redirect = (location) => ({ status: 303, headers: { location } });

/** @type {(request: IncomingMessage, status: number, saying: keyof typeof WORDS.en, wayBack: string, more?: Record<string, string>) => Answer} */
function tell(request, status, saying, wayBack, more) {
  const language = /^zh/i.test(request.headers["accept-language"] ?? "") ? "zh" : "en";
  const words = WORDS[language];
  const body = `<!doctype html><html lang="${language}"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${words[saying]}</title>
<main style="font: 1.1rem/1.5 system-ui; max-width: 28rem; margin: 15vh auto; padding: 0 1rem">
<h1 style="font: inherit">${words[saying]}</h1><p><a href="${wayBack.replace(/[&"<>]/g, (c) => `&#${c.charCodeAt(0)};`)}">${words.back}</a></main>`;
  return { status, body, headers: { "content-type": "text/html; charset=utf-8", ...more } };
}

/**
 * Nothing, if it is too long.
 * @param {IncomingMessage} request
 */
async function bodyOf(request) {
  const chunks = [];
  let length = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    if ((length += chunk.length) > MAX_NOTICE_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/**
 * @param {Till[]} tills the first that takes a currency gets its bills
 * @param {import("./ledger.js").Ledger} ledger
 * @param {URL} shopUrl
 */
export function checkoutServer(tills, ledger, shopUrl) {
  /** @param {string | null} asked is followed only within the shop's own site */
  function wayBackFor(asked) {
    const url = asked && asked.length <= 200 && URL.canParse(asked) ? new URL(asked) : undefined;
    return url?.href.startsWith(`${shopUrl.origin}/`) ? url.href : new URL("#/orders", shopUrl).href;
  }

  /** @type {(request: IncomingMessage, query: URLSearchParams, link: string[]) => Promise<Answer>} */
  async function pay(request, query, [saleId, orderId, token]) {
    const wayBack = wayBackFor(query.get("return_to"));
    try {
      const bill = await ledger.bill(saleId, orderId, token);
      if (!bill) return tell(request, 404, "closed", wayBack);
      const till = tills.find(({ takes }) => takes(bill.currency));
      if (!till) throw new Error(`no provider takes ${bill.currency}`);

      const waitMs = query.has("waiting") ? LATER_WAIT_MS : FIRST_WAIT_MS;
      const page = await Promise.race([till.pageFor(bill, wayBack).catch(() => null), sleep(waitMs)]);
      if (page === null) return tell(request, 502, "failed", wayBack);
      if (page) return redirect(page.url);
      return tell(request, 202, "waiting", wayBack, { refresh: `1; url=?${new URLSearchParams({ return_to: wayBack, waiting: "" })}` });
    } catch (error) {
      log(`cannot bill order ${orderId} of sale ${saleId}: ${messageOf(error)}`);
      return tell(request, 503, "failed", wayBack);
    }
  }

  /**
   * A provider sends a notice again until it is thanked, which happens only after the commit.
   * @type {(request: IncomingMessage, provider: Provider) => Promise<Answer>}
   */
  async function takeNotice(request, provider) {
    try {
      const body = await bodyOf(request);
      if (!body) return { status: 413, body: `A notice has at most ${MAX_NOTICE_BYTES} bytes.`, headers: { connection: "close" } };
      const payment = await provider.read(body, request.headers);
      if (payment) await ledger.record(payment);
      return { status: 200, body: provider.thanks };
    } catch (error) {
      log(`a notice for ${provider.name} was not taken: ${messageOf(error)}`);
      return error instanceof Forgery ? { status: 400, body: "The signature is wrong." } : { status: 503, body: "Send it again later." };
    }
  }

  /** @type {(request: IncomingMessage) => Promise<Answer> | Answer} */
  function route(request) {
    const [, path, query] = /^([^?]*)(.*)/s.exec(request.url ?? "") ?? [];
    const link = /^\/pay\/([^/]+)\/([^/]+)\/([^/]+)$/.exec(path);
    const provider = tills.find(({ name }) => path === `/notices/${name}`);
    if (link && request.method === "GET") return pay(request, new URLSearchParams(query), link.slice(1));
    if (provider && request.method === "POST") return takeNotice(request, provider);
    return path === "/live" ? { status: 200, body: "ok" } : { status: 404, body: "There is no such address." };
  }

  return createServer({ requestTimeout: 30_000, headersTimeout: 10_000 }, async (request, /** @type {ServerResponse} */ response) => {
    const { status, body, headers } = await route(request);
    response.writeHead(status, {
      "content-type": "text/plain; charset=utf-8", "cache-control": "no-store", "referrer-policy": "no-referrer", ...headers,
    }).end(body);
  });
}
