// Follows the buyer's orders. Any of them can change: a late payment brings back one that
// expired, and the shop can cancel one that was paid.

import { repeat } from "/common/timing.js";
import { asOfNow } from "./clock.js";
import { loadPages } from "./load.js";
import { liveUnitsOf } from "./order-list.js";
import { purchases } from "./purchase.js";
import { loadOwn, session } from "./session.js";
import { standings } from "./standing.js";

const POLL_MS = 3000;

/** @typedef {ReturnType<typeof followOrders>} Orders */

/** @type {(a: Order, b: Order) => number} */
const unpaidFirst = (a, b) => Number(b.state === "held") - Number(a.state === "held") || Date.parse(b.created_at) - Date.parse(a.created_at);

/**
 * The latest orders, and every one that is unpaid. No basket is cut in two, for its total would be wrong.
 * @param {string} path
 * @param {number} pageCount
 * @param {AbortSignal} signal
 * @returns {Promise<{orders: Order[], hasMore: boolean} | undefined>}
 */
async function loadOrders(path, pageCount, signal) {
  const pages = await loadPages(path, pageCount, signal, loadOwn);
  if (!pages) return undefined;
  /** @type {Order[]} */
  const latest = pages.flatMap((page) => page.orders);
  if (!pages.at(-1).next) return { orders: latest, hasMore: false };

  const unpaid = await loadPages(`${path}?state=held&limit=1000`, Infinity, signal, loadOwn);
  const whole = latest.filter(({ basket_id }) => !basket_id || basket_id !== latest.at(-1)?.basket_id);
  const byId = new Map([...whole, ...(unpaid ?? []).flatMap((page) => page.orders)].map((order) => [order.order_id, order]));
  return unpaid && { orders: [...byId.values()], hasMore: true };
}

/**
 * @param {string | null} productId null for all sales
 * @param {() => void} onRead
 * @param {AbortSignal} signal
 */
export function followOrders(productId, onRead, signal) {
  /** @type {Awaited<ReturnType<typeof loadOrders>>} */
  let read;
  let pageCount = 1;
  let lastAsked = 0;
  const states = () => String(read?.orders.map(({ order_id, state }) => order_id + state));

  /** Once the session has lapsed nothing can be followed, but a hold must not lose its way to pay. */
  const current = () => (read?.orders ?? []).map(asOfNow).filter((order) => session.buyer || order.state === "held").sort(unpaidFirst);

  async function refresh() {
    if (!session.buyer) return;
    const asked = ++lastAsked;
    const latest = await loadOrders(productId ? `/v1/sales/${productId}/orders` : "/v1/orders", pageCount, signal);
    // An answer that a later one overtook would bring back the past.
    if (asked !== lastAsked || !latest || signal.aborted) return;
    const before = read && states();
    read = latest;
    if (before !== undefined && before !== states()) standings.refreshTurns();
    onRead();
  }

  function followSession() {
    lastAsked++;
    if (!session.hasLapsed) read = undefined;
    refresh();
  }

  session.changes.addEventListener("change", followSession, { signal });
  purchases.changes.addEventListener("win", refresh, { signal });
  // A buyer with no order costs a sale no poll, but may have bought on another device.
  const isFollowed = () => !productId || read?.orders.length !== 0;
  document.addEventListener("visibilitychange", () => document.hidden || isFollowed() || refresh(), { signal });
  repeat(() => isFollowed() && refresh(), POLL_MS, signal);

  return {
    current,
    refresh,
    isRead: () => read !== undefined,
    hasMore: () => Boolean(read?.hasMore),
    readMore() {
      pageCount++;
      return refresh();
    },
    /** @param {string} [saleId] without one, in all */
    liveUnits: (saleId) => current().filter((order) => order.sale_id === (saleId ?? order.sale_id)).reduce((sum, order) => sum + liveUnitsOf(order), 0),
    /** @type {(orderId?: string) => boolean | undefined} undefined until the order has been read */
    isLive: (orderId) => current().filter((order) => order.order_id === orderId).map((order) => liveUnitsOf(order) > 0)[0],
  };
}
