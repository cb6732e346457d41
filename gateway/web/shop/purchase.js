// The buyer's purchases, of one sale or of a basket, from the gate to a definite answer.
//
// A purchase belongs to the buyer, not to a view or a tab. It is written down with its
// Idempotency-Key before it is sent, where every tab sees it, and nothing else can be bought while
// it is in doubt. Only a press of the button sends it. Afterwards any tab just looks for an order
// with that key. If there is none, the next purchase of the same thing takes the key over, so that
// the two make one order even if the first was only slow.

import { newKey } from "/common/api.js";
import { formatCount } from "/common/format.js";
import { fullName } from "/common/members.js";
import { remembered } from "/common/storage.js";
import { repeat } from "/common/timing.js";
import { basket } from "./basket.js";
import { passGate } from "./gate.js";
import { isWin } from "./outcome.js";
import { changeOrder, insist } from "./send.js";
import { requestOwn, session } from "./session.js";

const LOOK_MS = 3000;

/** A purchase that was held up on its way can still arrive after a look has found nothing. */
const MAX_LOOKS = 20;
const MAX_DOUBTS = 20;

/**
 * @typedef {object} Doubt a purchase with no definite answer yet
 * @property {string} id
 * @property {string} key
 * @property {Purchase} subject
 * @property {number} looks that found no order; at MAX_LOOKS it only keeps its key
 */

/** @param {string | undefined} buyerId */
function doubtsOf(buyerId) {
  /** @type {ReturnType<typeof remembered<Doubt[]>>} the newest first */
  const stored = remembered("localStorage", `doubts.${buyerId}`);
  const all = () => stored.get() ?? [];
  const save = (/** @type {Doubt[]} */ doubts) => stored.set(doubts.length > 0 ? doubts.slice(0, MAX_DOUBTS) : null);
  return {
    all,
    put: (/** @type {Doubt} */ doubt) => save([doubt, ...all().filter(({ id }) => id !== doubt.id)]),
    /** @type {(doubt: Doubt, hasWon: boolean) => void} a key that has won answers for all who share it */
    settle: (doubt, hasWon) => save(all().filter(({ id, key }) => (hasWon ? key !== doubt.key : id !== doubt.id))),
  };
}

const ownDoubts = () => doubtsOf(session.buyer?.buyer_id);
const otherTabs = new BroadcastChannel("seckill.purchases");

/** @type {Purchase | undefined} what this tab is buying */
let underWay;

/** @type {PurchaseNews | undefined} the latest outcome, until a till takes it or the buyer moves on */
let news;

/** @type {(buyerId: string | undefined, told: PurchaseNews) => void} */
function hear(buyerId, told) {
  if (buyerId !== session.buyer?.buyer_id) return;
  news = told;
  purchases.changes.dispatchEvent(new Event(isWin(told) ? "win" : "refusal"));
}

/** @type {(buyerId: string | undefined, told: PurchaseNews) => void} */
function announce(buyerId, told) {
  if (isWin(told) && told.subject.place === "basket") basket.remove(told.subject.saleIds);
  if (isWin(told) || told.result === "not_found") otherTabs.postMessage([buyerId, told]);
  hear(buyerId, told);
}

/**
 * @param {PurchaseItem[]} items
 * @returns {[path: string, body: object]}
 */
function requestFor(items) {
  const [{ sale_id, seats, ...only }] = items;
  if (seats) return ["/v1/bookings", { seats: seats.map((seat, i) => ({ sale_id, seat, ...(i === 0 && { token: only.token, max_price: only.max_price }) })) }];
  return items.length > 1 ? ["/v1/baskets", { lines: items }] : [`/v1/sales/${sale_id}/orders`, only];
}

/**
 * The outcome has `items` only if their results differ, and so have something to add.
 * @param {PurchaseItem[]} items
 * @param {string} key
 * @returns {Promise<Outcome>}
 */
async function send(items, key) {
  const [path, body] = requestFor(items);
  const { lines = [], ...outcome } = await insist("POST", path, { headers: { "Idempotency-Key": key }, body });
  // The page checks each item, so all that can be wrong with the request is its size.
  if (outcome.result === "invalid" && items.length > 1 && lines.length === 0) return { result: "too_many_items" };
  return lines.every(({ result }) => result === outcome.result) ? { ...lines[0], ...outcome } : { ...outcome, items: lines };
}

/**
 * @param {Wish[]} wishes
 * @returns {Promise<PurchaseItem[] | Outcome>} what to send, or the gate's refusal
 */
async function passGates(wishes) {
  const items = [];
  /** @type {Map<string, Outcome>} one token serves all the members of a group */
  const passages = new Map();
  for (const { sale, quantity, seats } of wishes) {
    const scope = sale.group_id ?? sale.sale_id;
    const passage = passages.get(scope) ?? (await passGate(sale, "buy"));
    if (passage.result !== "ok") return passage;
    passages.set(scope, passage);
    items.push({ sale_id: sale.sale_id, quantity, seats, token: passage.token, max_price: sale.price ?? "0" });
  }
  return items;
}

/**
 * Buys all of them or none, and for no more than the page showed.
 * @param {string} place
 * @param {Wish[]} wishes
 */
async function buy(place, wishes) {
  if (purchases.pending()) return;
  const [buyerId, doubts] = [session.buyer?.buyer_id, ownDoubts()];
  const saleIds = wishes.map(({ sale }) => sale.sale_id);
  const title = wishes.map(({ sale, quantity }) => `${formatCount(quantity)} × ${fullName(sale.name, sale.group_name)}`).join(", ");
  const subject = { place, saleIds, title };
  const earlier = doubts.all().find((each) => each.subject.saleIds.some((id) => saleIds.includes(id)));
  const doubt = { id: newKey(), key: earlier?.key ?? newKey(), subject, looks: 0 };
  [underWay, news] = [subject, undefined];

  // A captcha takes time, in which another tab can buy the same. Then that one uses this key.
  doubts.put({ ...doubt, looks: MAX_LOOKS });
  const items = await passGates(wishes);
  if (Array.isArray(items)) doubts.put(doubt);
  const outcome = Array.isArray(items) ? await send(items, doubt.key) : items;
  const isFree = wishes.every(({ sale }) => sale.price !== null && Number(sale.price) === 0);
  if (isFree && isWin(outcome) && outcome.state === "held") await changeOrder({ sale_id: saleIds[0], order_id: outcome.order_id ?? "" }, "confirm");
  underWay = undefined;

  if (outcome.result === "unknown") {
    if (doubts.all().some(({ id }) => id === doubt.id)) doubts.put(doubt);
    return;
  }
  const told = earlier && outcome.result === "request_conflict" ? { result: "replayed", subject: earlier.subject } : { ...outcome, subject };
  doubts.settle(doubt, isWin(told));
  announce(buyerId, told);
}

/** Looks for the orders of the purchases in doubt, and buys nothing. */
async function look() {
  const [buyerId, doubts] = [session.buyer?.buyer_id, ownDoubts()];
  for (const sought of doubts.all().filter(({ looks }) => looks < MAX_LOOKS && !underWay)) {
    const { subject } = sought;
    const reply = await requestOwn("GET", `/v1/sales/${subject.saleIds[0]}/requests/${sought.key}`);
    const doubt = doubts.all().find(({ id }) => id === sought.id);
    if (!doubt || underWay || buyerId !== session.buyer?.buyer_id) continue;
    if (reply.status === 200) {
      doubts.settle(doubt, true);
      announce(buyerId, { ...reply.body, result: "replayed", subject });
    } else if (reply.status === 404) {
      doubts.put({ ...doubt, looks: doubt.looks + 1 });
      if (doubt.looks === 0) announce(buyerId, { result: "not_found", subject });
    }
  }
}

export const purchases = {
  /** Fires "win" or "refusal" when there is news. */
  changes: new EventTarget(),
  buy,
  look,

  /** @returns {PurchaseNews | undefined} the purchase that must be settled before any other */
  pending() {
    const subject = underWay ?? ownDoubts().all().find(({ looks }) => looks === 0)?.subject;
    return subject && { result: underWay ? "buying" : "unknown", subject };
  },

  /** Whether an order may yet turn up for a purchase that had no answer. */
  isUnsure: () => ownDoubts().all().some(({ looks }) => looks < MAX_LOOKS),
  news: () => news,
  dismiss: () => void (news = undefined),
};

export function followPurchases() {
  otherTabs.addEventListener("message", ({ data: [buyerId, told] }) => {
    // A hidden tab would show it when it is old, and one that is buying will soon know better.
    if (!document.hidden && (!underWay || isWin(told))) hear(buyerId, told);
  });
  session.changes.addEventListener("change", () => {
    purchases.dismiss();
    look();
  });
  repeat(look, LOOK_MS);
}
